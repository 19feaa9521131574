//! Settings that the user wrote for one way of installing Pristine, while the profile runs it in another way.

use std::fmt;
use std::path::{Path, PathBuf};

use plugin_abi::rows;
use serde_json::Value;

use super::manifest::{Manifest, State};
use super::settings::{self, BUNDLE_ROW, Loading, Settings};
use super::{COMPOSITION, PLUGINS};
use crate::dsh::home::Home;
use crate::dsh::profile::Profile;
use crate::yaml::{List, flow};

/// A file with settings that are not in force.
#[derive(Debug)]
pub(crate) struct Unused {
    pub(crate) file: PathBuf,
    /// Each setting or row of the user's that the profile runs without.
    lost: Vec<String>,
}

impl fmt::Display for Unused {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "these settings in {} are not in force: {}", self.file.display(), self.lost.join(", "))
    }
}

/// Looks in the home's folder, in the bundle's, and in the row of a bundle that has been removed.
pub(crate) fn find(home: &Home, profile: &Profile, loading: Loading) -> Vec<Unused> {
    let running = settings::folder(home, profile, loading);
    let in_force = settings::in_force(home, profile, loading).unwrap_or_default();
    if in_force.is_empty() || loading == Loading::WarmupOnly {
        return vec![];
    }

    let mut found = Vec::new();
    for folder in [Some(home.preset()), profile.bundled_preset()].into_iter().flatten() {
        if folder != running {
            found.push(Unused { file: folder.join(COMPOSITION), lost: lost_in_folder(&folder, &running, &in_force) });
        }
    }
    let is_bundle_gone = profile.row(BUNDLE_ROW).is_some_and(|row| row.inserted_by.is_none());
    if is_bundle_gone && let Some((config, patch)) = settings::of_bundle_row(profile) {
        let lost = in_force.iter().filter_map(|settings| Some(lost_keys(config.get(settings.plugin.id)?, settings)));
        found.push(Unused { file: patch.into(), lost: lost.flatten().collect() });
    }
    found.retain(|unused| !unused.lost.is_empty());
    found
}

fn lost_in_folder(folder: &Path, running: &Path, in_force: &[Settings]) -> Vec<String> {
    let file = folder.join(COMPOSITION);
    if Manifest::read(folder).state(&file) != State::Edited {
        return vec![];
    }
    let written = List::rows_in(&file);
    let mut lost = Vec::new();
    for settings in in_force {
        let Some(row) = rows::find(&written, &|row| row["id"] == settings.plugin.id) else { continue };
        // A settings file shows every key, so one at its default was not chosen.
        let defaults = super::default_config(settings.plugin);
        let mut chosen = row["config"].as_object().cloned().unwrap_or_default();
        chosen.retain(|key, value| *value != defaults[key]);
        lost.extend(lost_keys(&chosen.into(), settings));
    }

    let running_rows = List::rows_in(&running.join(COMPOSITION));
    for row in &written {
        let is_ours = PLUGINS.iter().any(|plugin| row["id"] == plugin.id);
        if !is_ours && !running_rows.contains(row) {
            lost.push(format!("your row {}", row["id"].as_str().or(row["name"].as_str()).unwrap_or_default()));
        }
    }
    lost
}

/// The keys of a row's `config` that have another value in force.
fn lost_keys(config: &Value, in_force: &Settings) -> Vec<String> {
    let keys = config.as_object().into_iter().flatten();
    let lost = keys.filter(|(key, value)| in_force.config[key] != **value);
    lost.map(|(key, value)| format!("{key}: {}", flow(value))).collect()
}
