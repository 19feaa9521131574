//! The settings that a first install takes over from the bundle, whose place it takes.
//!
//! A bundle's settings are in a row of the user's patch, or in its own settings file if the user has edited that. Both
//! are left as they are, so the bundle runs as before after an uninstall.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde_json::{Value, json};

use crate::disk;
use crate::dsh::home::Home;
use crate::dsh::profile::{Profile, WEB};
use crate::preset::manifest::{Manifest, State};
use crate::preset::{self, COMPOSITION, settings};
use crate::yaml::{List, flow};

pub(super) struct Carried {
    /// The new settings file.
    pub(super) rows: List,
    /// The user's files that those rows load, each with the place to copy it from.
    pub(super) files: Vec<(OsString, PathBuf)>,
    pub(super) remarks: Vec<String>,
}

/// The settings of the first profile that has any. An install serves every profile, and `web` is the usual one.
pub(super) fn carry(home: &Home) -> Result<Option<Carried>> {
    let mut names = vec![WEB.to_owned()];
    names.extend(home.profiles().filter_map(|folder| Some(folder.file_name()?.to_str()?.to_owned())));
    for name in names {
        let carried = of_profile(&Profile::read(home, &name))?;
        if !carried.remarks.is_empty() {
            return Ok(Some(carried));
        }
    }
    Ok(None)
}

fn of_profile(profile: &Profile) -> Result<Carried> {
    let mut carried = Carried { rows: List::parse(&preset::default_composition())?, files: vec![], remarks: vec![] };
    if let Some(folder) = profile.bundled_preset() {
        carried.take_edited_file(&folder)?;
    }
    // The row stays in the patch when the bundle is removed, so it counts with or without the bundle.
    if let Some((config, patch)) = settings::of_bundle_row(profile) {
        for (id, keys) in config {
            for (key, value) in keys.as_object().into_iter().flatten() {
                carried.take_key(id, key, value, patch);
            }
        }
    }
    Ok(carried)
}

impl Carried {
    fn take_edited_file(&mut self, folder: &Path) -> Result<()> {
        let file = folder.join(COMPOSITION);
        let manifest = Manifest::read(folder);
        if manifest.state(&file) != State::Edited {
            return Ok(());
        }
        let Some(rows) = List::read(&file)? else { return Ok(()) };
        self.rows = rows;
        self.remarks.push(format!("Carried over {}", file.display()));
        for name in disk::names(folder)? {
            let path = folder.join(&name);
            let is_named = self.rows.text().contains(&format!("./{}", name.to_string_lossy()));
            if is_named && manifest.state(&path) == State::Foreign {
                self.remarks.push(format!("Carried over {}", path.display()));
                self.files.push((name, path));
            }
        }
        Ok(())
    }

    fn take_key(&mut self, id: &str, key: &str, value: &Value, patch: &Path) {
        match with_key(&self.rows, id, key, value) {
            Ok(rows) => {
                self.rows = rows;
                self.remarks.push(format!("Carried over {key}: {} from {}", flow(value), patch.display()));
            }
            Err(error) => self.remarks.push(format!("Left {key} in {}: {error:#}", patch.display())),
        }
    }
}

fn with_key(list: &List, id: &str, key: &str, value: &Value) -> Result<List> {
    let rows = list.rows();
    let index = rows.iter().position(|row| row["id"] == id).with_context(|| format!("there is no row {id}"))?;
    if rows[index]["config"].is_object() {
        list.set(&format!("/{index}/config"), key, value)
    } else {
        list.set(&format!("/{index}"), "config", &json!({key: value}))
    }
}
