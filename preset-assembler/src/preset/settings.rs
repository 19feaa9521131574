//! The settings in force: which copy of the preset a profile runs, and what the user's patches change in it.

use std::path::{Path, PathBuf};

use anyhow::Result;
use plugin_abi::{Plugin, rows};
use serde_json::{Map, Value};

use super::{COMPOSITION, PLUGINS};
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
    /// The keys of `config` that come from a patch, and that patch. The last entry for a key counts.
    pub(crate) overridden: Vec<(String, PathBuf)>,
}

impl Settings {
    /// The file in which the value of a key is written. With no key, the settings file.
    pub(crate) fn source_of(&self, key: Option<&str>) -> &Path {
        let overridden = self.overridden.iter().rfind(|(overridden, _)| Some(overridden.as_str()) == key);
        overridden.map_or(&self.file, |(_, patch)| patch)
    }
}

/// The settings of each of our plugins that the profile runs.
pub(crate) fn in_force(home: &Home, profile: &Profile, loading: Loading) -> Result<Vec<Settings>> {
    // A warmup row that the user put in a patch takes the place of the settings file's.
    if loading == Loading::WarmupOnly
        && let Some(row) = profile.active_row(warmup_bootstrap::PLUGIN.id)
        && let Some(patch) = row.source_of("config")
    {
        let config = row.value["config"].clone();
        return Ok(vec![Settings {
            plugin: &warmup_bootstrap::PLUGIN,
            config,
            file: patch.into(),
            overridden: vec![],
        }]);
    }

    let file = folder(home, profile, loading).join(COMPOSITION);
    let mut rows = List::read(&file)?.map(|list| list.rows()).unwrap_or_default();
    let registrations = if loading == Loading::Registration { registrations(profile).collect() } else { vec![] };
    for registration in &registrations {
        // The host prints these warnings when it registers the preset.
        pristine_loader::apply_overrides(&mut rows, registration.value["config"].clone(), &mut Vec::new());
    }

    let mut all = Vec::new();
    for plugin in PLUGINS {
        if loading == Loading::WarmupOnly && plugin.id != warmup_bootstrap::PLUGIN.id {
            continue;
        }
        if let Some(row) = rows::find(&rows, &|row| row["id"] == plugin.id) {
            let overridden = overridden_keys(&registrations, plugin.id);
            all.push(Settings { plugin, config: row["config"].clone(), file: file.clone(), overridden });
        }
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
        Loading::Registration => beside_module_of(patch::ID).or_else(|| profile.bundled_preset()),
        Loading::WarmupOnly => beside_module_of(patch::WARMUP_ID),
    };
    found.unwrap_or_else(|| home.preset())
}

/// What the user gave the bundle's row, by row id, and the patch that holds it. The bundle itself may be gone.
pub(crate) fn of_bundle_row(profile: &Profile) -> Option<(&Map<String, Value>, &Path)> {
    let row = profile.row(BUNDLE_ROW)?;
    Some((row.value["config"].as_object()?, row.source_of("config")?))
}

/// The rows whose `config` overrides the settings file, in the order in which they apply.
fn registrations(profile: &Profile) -> impl Iterator<Item = &Row> {
    let bundle_row = profile.row(BUNDLE_ROW).filter(|row| row.inserted_by.is_some());
    let home_row = profile.active_row(patch::ID).filter(|row| row.module().is_some_and(|module| module.exists()));
    bundle_row.into_iter().chain(home_row)
}

/// The keys that those rows give one plugin, each with its patch.
fn overridden_keys(registrations: &[&Row], plugin: &str) -> Vec<(String, PathBuf)> {
    let mut overridden = Vec::new();
    for row in registrations {
        if let (Some(keys), Some(patch)) = (row.value["config"][plugin].as_object(), row.source_of("config")) {
            overridden.extend(keys.keys().map(|key| (key.clone(), patch.into())));
        }
    }
    overridden
}
