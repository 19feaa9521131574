//! The files of the emitted preset. The same folder serves every host and system, wherever it is put.

pub(crate) mod manifest;
pub(crate) mod output;
pub(crate) mod package;
pub(crate) mod settings;
pub(crate) mod takeover;
pub(crate) mod unused;
pub(crate) mod warmup_patch;

use std::borrow::Cow;
use std::fs;
use std::path::Path;

use plugin_abi::{File, Plugin};
use pristine_loader::{LOADER, REGISTRATION};
use serde_json::Value;

use self::manifest::Manifest;
use crate::disk;
pub(crate) use crate::names::{ID, PACKAGE, REGISTER, VERSION};
use crate::yaml::List;

pub(crate) const COMPOSITION: &str = "agent.cordis.yml";

pub(crate) const PLUGINS: [&Plugin; 3] = [&warmup_bootstrap::PLUGIN, &catalog_swap::PLUGIN, &windows_shell::PLUGIN];

const HEADING: &str = "\
# Pristine's settings. Restart dsh after a change; `pristine doctor` checks them.
# Rows of your own can follow these. `pristine install --upgrade` keeps your changes.
";

/// One file of the folder.
#[derive(Debug)]
pub(crate) struct Emitted {
    pub(crate) name: &'static str,
    pub(crate) bytes: Cow<'static, [u8]>,
    /// Whether it holds settings, which makes it the user's once it is written.
    pub(crate) editable: bool,
}

impl Emitted {
    fn program(File { name, bytes }: File) -> Self {
        Self { name, bytes: bytes.into(), editable: false }
    }

    fn settings(name: &'static str, text: String) -> Self {
        Self { name, bytes: text.into_bytes().into(), editable: true }
    }

    /// Whether `folder` holds exactly this file, directly or through a link.
    pub(crate) fn is_in(&self, folder: &Path) -> bool {
        let path = folder.join(self.name);
        path.metadata().is_ok_and(|file| file.len() == self.bytes.len() as u64)
            && fs::read(path).is_ok_and(|bytes| bytes == *self.bytes)
    }
}

/// The whole preset.
pub(crate) fn all() -> Vec<Emitted> {
    files(&PLUGINS)
}

/// A preset of these plugins. Its manifest comes last.
fn files(plugins: &[&Plugin]) -> Vec<Emitted> {
    macro_rules! asset {
        ($name:literal) => {
            Emitted::program(File { name: $name, bytes: include_bytes!(concat!("../../assets/", $name)) })
        };
    }
    let mut files = plugin_files(plugins);
    files.extend(REGISTRATION.map(Emitted::program));
    files.extend([asset!("cordis.patch.yml"), asset!("NOTICE"), asset!("LICENSE")]);
    files.push(Emitted { name: "package.json", bytes: package::manifest().into_bytes().into(), editable: false });
    files.push(Emitted::settings("preset.yml", include_str!("../../assets/preset.yml").into()));
    if plugins.iter().any(|plugin| plugin.id == warmup_bootstrap::PLUGIN.id) {
        files.push(asset!("profile-warmup.mjs"));
        files.push(Emitted::settings(warmup_patch::NAME, warmup_patch::text()));
    }
    files.push(Emitted::settings(COMPOSITION, composition(plugins.iter().map(|plugin| plugin.row))));
    files.push(Manifest::file(&files));
    files
}

/// What these plugins need in a preset of the user's own. Their manifest comes last.
fn lone_plugins(plugins: &[&Plugin]) -> Vec<Emitted> {
    let mut files = plugin_files(plugins);
    files.push(Manifest::file(&files));
    files
}

/// The loader and the plugins' own files. Plugins share some modules.
fn plugin_files(plugins: &[&Plugin]) -> Vec<Emitted> {
    let mut files = Vec::from(LOADER.map(Emitted::program));
    for file in plugins.iter().flat_map(|plugin| plugin.files()) {
        if files.iter().all(|other| other.name != file.name) {
            files.push(Emitted::program(file));
        }
    }
    files
}

/// The settings file of a new install.
pub(crate) fn default_composition() -> String {
    composition(PLUGINS.map(|plugin| plugin.row))
}

/// The `config` of a plugin's row in a new install.
pub(crate) fn default_config(plugin: &Plugin) -> Value {
    List::parse(plugin.row).expect("the tests read it").rows()[0]["config"].clone()
}

fn composition<'a>(rows: impl IntoIterator<Item = &'a str>) -> String {
    [HEADING].into_iter().chain(rows).collect::<Vec<_>>().join("\n")
}

/// Whether some version of this program wrote the folder.
pub(crate) fn is_ours(folder: &Path) -> bool {
    !Manifest::read(folder).is_empty()
}

/// The version in a folder's `package.json`.
pub(crate) fn version(folder: &Path) -> Option<String> {
    let package: Value = disk::read_json(&folder.join("package.json"))?;
    package["version"].as_str().map(Into::into)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn each_row_shows_its_plugins_defaults() {
        let [warmup, catalog, windows] = PLUGINS.map(default_config);
        let same = |shown: Value, default: Value| assert_eq!(shown, default);
        same(
            json!(warmup_bootstrap::Settings::resolve(warmup)),
            json!(warmup_bootstrap::Settings::resolve(Value::Null)),
        );
        same(json!(catalog_swap::Settings::resolve(catalog)), json!(catalog_swap::Settings::resolve(Value::Null)));
        same(json!(windows_shell::Settings::resolve(windows)), json!(windows_shell::Settings::resolve(Value::Null)));
    }
}
