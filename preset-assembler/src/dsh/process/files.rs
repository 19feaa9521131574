//! The private folder of one host: the copy of the home, our patch and modules, and what the host prints.

use std::path::{Path, PathBuf};
use std::{env, fs};

use anyhow::Result;
use serde_json::json;
use tempfile::TempDir;

use super::channel::Listener;
use super::copy::HomeCopy;
use super::{Launch, isolation};
use crate::dsh::home::Home;
use crate::dsh::profile::Profile;
use crate::{disk, yaml};

/// How many lines of the host's output are shown.
const SHOWN_LINES: usize = 12;

#[derive(Debug)]
pub(super) struct Files {
    pub(super) folder: TempDir,
    pub(super) copy: HomeCopy,
    pub(super) logs: PathBuf,
}

impl Files {
    pub(super) fn create(home: &Home, profile: &Profile, launch: &Launch, listener: &Listener) -> Result<Self> {
        let parent = std::path::absolute(launch.scratch_in.map_or_else(env::temp_dir, Path::to_owned))?;
        let folder = disk::private_folder(&parent, "pristine-dsh-")?;
        let logs = std::path::absolute(launch.logs.map_or_else(|| folder.path().join("logs"), Path::to_owned))?;
        let copy = HomeCopy::create(home, profile, folder.path().join("root"))?;
        let files = Self { folder, copy, logs };
        fs::write(files.path("bridge.mjs"), include_str!("bridge.mjs"))?;
        fs::write(files.path("plugin.mjs"), launch.plugin)?;

        let bridge = disk::url(&files.path("bridge.mjs"))?;
        let mut patch = isolation::patch(profile, files.folder.path(), &files.logs);
        patch.push(json!({"insert": [{"id": "pristine-bridge", "name": bridge, "config": listener.address()?}]}));
        patch.extend(launch.patch.iter().cloned());
        fs::write(files.path("patch.yml"), yaml::flow(&patch.into()))?;
        Ok(files)
    }

    pub(super) fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    /// The start of what dsh printed, without stack traces.
    pub(super) fn output(&self) -> String {
        let bytes = fs::read(self.path("output")).unwrap_or_default();
        let text = self.copy.with_real_paths(&String::from_utf8_lossy(&bytes));
        let says_something =
            |line: &&str| line.contains(char::is_alphanumeric) && !line.trim_start().starts_with("at ");
        text.lines().filter(says_something).take(SHOWN_LINES).collect::<Vec<_>>().join("\n")
    }
}
