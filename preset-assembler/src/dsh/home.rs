//! The dsh home, and the places in it that concern us.

use std::env;
use std::path::{Component, Path, PathBuf};

use anyhow::{Context, Result};

use crate::{disk, names};

pub(crate) const PATCH: &str = "cordis.patch.yml";
pub(crate) const PRESETS: &str = ".agent-presets";
pub(crate) const PROFILES: &str = "profiles";

#[derive(Debug)]
pub(crate) struct Home(pub(crate) PathBuf);

impl Home {
    /// Resolves the home as the host does: a blank `DSH_HOME` is unset, `~` expands, and `..` is taken literally.
    pub(crate) fn resolve() -> Result<Self> {
        let given = env::var_os("DSH_HOME").filter(|value| !value.to_string_lossy().trim().is_empty());
        let given = given.unwrap_or_else(|| "~/.dsh".into());
        let under_user = given.to_str().and_then(|text| match text {
            "~" => Some(""),
            _ => text.strip_prefix("~/").or(text.strip_prefix("~\\")),
        });
        let path = match under_user {
            Some(rest) => env::home_dir().context("cannot find your user folder; set DSH_HOME")?.join(rest),
            None => given.into(),
        };
        let mut home = PathBuf::new();
        for component in std::path::absolute(path)?.components() {
            match component {
                Component::ParentDir => drop(home.pop()),
                _ => home.push(component),
            }
        }
        Ok(Self(home))
    }

    /// Where older hosts look for presets. They skip names that begin with a dot.
    pub(crate) fn presets(&self) -> PathBuf {
        self.0.join(PRESETS)
    }

    pub(crate) fn preset(&self) -> PathBuf {
        self.presets().join(names::ID)
    }

    /// The patch that applies to every profile.
    pub(crate) fn patch(&self) -> PathBuf {
        self.0.join(PATCH)
    }

    pub(crate) fn sessions(&self) -> PathBuf {
        self.0.join("sessions")
    }

    /// A name for a new backup of the preset folder.
    pub(crate) fn next_backup(&self) -> PathBuf {
        disk::unused_name(&self.presets().join(format!(".{}-backup", names::ID)))
    }

    /// The folder of one profile.
    pub(crate) fn profile(&self, name: impl AsRef<Path>) -> PathBuf {
        self.0.join(PROFILES).join(name)
    }

    /// The folders of the host's profiles, by name.
    pub(crate) fn profiles(&self) -> impl Iterator<Item = PathBuf> {
        let names = disk::names(&self.0.join(PROFILES)).unwrap_or_default();
        names
            .into_iter()
            .map(|name| self.profile(name))
            .filter(|path| path.join("package.json").is_file() || path.join(PATCH).is_file())
    }

    pub(crate) fn path(&self) -> &Path {
        &self.0
    }
}
