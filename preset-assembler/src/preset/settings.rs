//! The settings in force: which copy of the preset a profile runs, and what the user's patches change in it.

use std::path::{Path, PathBuf};

use anyhow::Result;
use plugin_abi::{Plugin, rows};
use serde_json::{Map, Value};

use super::{COMPOSITION, PACKAGE, PLUGINS};
use crate::dsh::home::Home;
use crate::dsh::patch;
use crate::dsh::profile::{Profile, Row};
use crate::yaml::List;

/// The id of the row in the bundle's patch.
pub(crate) const BUNDLE_ROW: &str = "pristine";

/// How a profile comes to run Pristine.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Loading {
    /// dsh finds the folder in `.agent-presets`, as it does before 0.1.7. No patch has a say.
    Folder,
    /// A row registers the preset, and its `config` overrides the settings file.
    Registration,
    /// The profile has no presets, and a row gives it the warmup alone.
    WarmupOnly,
}

/// The settings of one plugin.
#[derive(Debug)]
pub(crate) struct Settings {
    pub(crate) plugin: &'static Plugin,
    /// The `config` that the plugin is given.
    pub(crate) config: Value,
    file: PathBuf,
    /// The keys of `config` that come from a patch, and that patch.
    pub(crate) overridden: Vec<(String, PathBuf)>,
}

impl Settings {
    /// The file in which the value of a key is written. With no key, the settings file.
    pub(crate) fn source_of(&self, key: Option<&str>) -> &Path {
        let overridden = self.overridden.iter().find(|(overridden, _)| Some(overridden.as_str()) == key);
        overridden.map_or(&self.file, |(_, patch)| patch)
    }
}

/// The settings of each of our plugins that the profile runs.
pub(crate) fn in_force(home: &Home, profile: &Profile, loading: Loading) -> Result<Vec<Settings>> {
    let file = folder(home, profile, loading).join(COMPOSITION);
    let rows = List::read(&file)?.map(|list| list.rows()).unwrap_or_default();
    let mut all = Vec::new();
    for plugin in PLUGINS {
        let Some(row) = rows::find(&rows, &|row| row["id"] == plugin.id) else { continue };
        if loading == Loading::WarmupOnly && plugin.id != warmup_bootstrap::PLUGIN.id {
            continue;
        }
        let mut settings = Settings { plugin, config: row["config"].clone(), file: file.clone(), overridden: vec![] };
        if loading == Loading::Registration
            && let Some((keys, patch)) = overrides(profile, plugin.id)
        {
            let mut config = settings.config.as_object().cloned().unwrap_or_default();
            config.extend(keys.clone());
            settings.config = config.into();
            settings.overridden = keys.keys().map(|key| (key.clone(), patch.into())).collect();
        }
        all.push(settings);
    }
    Ok(all)
}

/// The folder of the preset that the profile runs. If it runs none, it is where `install` would put it.
pub(crate) fn folder(home: &Home, profile: &Profile, loading: Loading) -> PathBuf {
    let beside_module_of = |id: &str| {
        let module = profile.active_row(id).and_then(Row::module).filter(|module| module.exists())?;
        module.parent().map(Path::to_owned)
    };
    let found = match loading {
        Loading::Folder => None,
        Loading::Registration => beside_module_of(patch::ID).or_else(|| profile.bundle(PACKAGE)),
        Loading::WarmupOnly => beside_module_of(patch::WARMUP_ID),
    };
    found.unwrap_or_else(|| home.preset())
}

/// What the registration gives one plugin, and the patch that says so. The home's row outranks the bundle's.
fn overrides<'a>(profile: &'a Profile, plugin: &str) -> Option<(&'a Map<String, Value>, &'a Path)> {
    let home_row = profile.active_row(patch::ID).filter(|row| row.module().is_some_and(|module| module.exists()));
    let bundle_row = profile.row(BUNDLE_ROW).filter(|row| row.inserted_by.is_some());
    let row = home_row.into_iter().chain(bundle_row).find(|row| row.value["config"].get(plugin).is_some())?;
    Some((row.value["config"][plugin].as_object()?, row.source_of("config")?))
}
