//! Pristine as a bundle: a package that `dsh plugin add` put in one profile.

use std::path::{Path, PathBuf};

use serde_json::Value;
use tracing::warn;

use super::home::Home;
use crate::advice::shell_word;
use crate::disk;
use crate::names::{PACKAGE, VERSION};

#[derive(Debug)]
pub(crate) struct Bundle {
    /// The name of the profile that has it switched on.
    pub(crate) profile: String,
    /// The package's folder, which may be missing.
    pub(crate) folder: PathBuf,
    /// What the profile depends on: a version, `link:` and a folder, `file:` and an archive, or a git URL.
    source: String,
}

impl Bundle {
    /// Every bundle of ours that is switched on in a home.
    pub(crate) fn active(home: &Home) -> Vec<Self> {
        home.profiles().filter_map(|profile| Self::in_profile(&profile)).collect()
    }

    fn in_profile(profile: &Path) -> Option<Self> {
        let package = package_json(profile);
        let path = profile.join("package.json");
        if package.is_null() && path.exists() {
            warn!("{} is not valid JSON, so any bundle in that profile goes unseen; correct it", path.display());
        }
        if !has_bundle(&package, PACKAGE) {
            return None;
        }
        Some(Self {
            profile: profile.file_name()?.to_string_lossy().into(),
            folder: profile.join("node_modules").join(PACKAGE),
            source: package["dependencies"][PACKAGE].as_str().unwrap_or_default().into(),
        })
    }

    /// How to bring its files to this version.
    pub(crate) fn upgrade_advice(&self) -> String {
        if self.source.is_empty() || self.source.starts_with("link:") {
            let clone = self.folder.canonicalize().unwrap_or_else(|_| self.folder.clone());
            return format!("run `git -C {} pull`", shell_word(&clone.to_string_lossy()));
        }
        let is_git_url = self.source.contains([':', '/']);
        let arguments = if self.source.starts_with("file:") {
            format!("add ./{PACKAGE}-{VERSION}.tgz")
        } else if is_git_url {
            format!("update {PACKAGE}")
        } else {
            format!("add {PACKAGE}@{VERSION}")
        };
        // pnpm does not restore the files of a package that is at the wanted version already.
        format!(
            "run `{}`; if that changes nothing, remove the bundle and add it again",
            self.plugin_command(&arguments)
        )
    }

    pub(crate) fn remove_command(&self) -> String {
        self.plugin_command(&format!("remove {PACKAGE}"))
    }

    fn plugin_command(&self, arguments: &str) -> String {
        format!("dsh plugin --profile {} {arguments}", shell_word(&self.profile))
    }
}

/// A folder's `package.json`, or null if it is missing or broken.
pub(crate) fn package_json(folder: &Path) -> Value {
    disk::read_json(&folder.join("package.json")).unwrap_or_default()
}

/// Whether a profile's `package.json` switches a bundle on.
pub(crate) fn has_bundle(package: &Value, name: &str) -> bool {
    let bundles = package["dsh"]["profile"]["bundles"].as_array();
    bundles.is_some_and(|bundles| bundles.iter().any(|bundle| bundle == name))
}
