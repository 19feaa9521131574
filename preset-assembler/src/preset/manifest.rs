//! The record, in each folder that we write, of which files are ours and what they held.
//!
//! It is a file of the preset like any other, so a folder that was copied by hand has it too.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use pristine_loader::LOADER;
use serde::{Deserialize, Serialize};

use super::{Emitted, PLUGINS, REGISTER};
use crate::disk;

pub(super) const NAME: &str = "pristine-manifest.json";

/// What 0.1.1 wrote. Versions up to that one left no manifest.
const RELEASE_0_1_1: &str = include_str!("manifest-0.1.1.json");

#[derive(Debug, Default, Deserialize, Serialize)]
pub(crate) struct Manifest {
    /// The CRC-32 of each file as we wrote it.
    files: BTreeMap<String, String>,
}

/// What a file in the folder is to us.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum State {
    /// Ours and as we wrote it, so nothing is lost when it goes.
    Unchanged,
    /// Ours, but the user has changed it.
    Edited,
    /// The user's.
    Foreign,
}

impl Manifest {
    /// The manifest of these files, as one more file.
    pub(super) fn file(files: &[Emitted]) -> Emitted {
        let text = serde_json::to_string_pretty(&Self::of(files)).expect("a map of strings is JSON") + "\n";
        Emitted { name: NAME, bytes: text.into_bytes().into(), editable: false }
    }

    /// A folder's manifest. It lists nothing if we never wrote there.
    pub(crate) fn read(folder: &Path) -> Self {
        let path = folder.join(NAME);
        if !disk::exists(&path) {
            let release: Self = serde_json::from_str(RELEASE_0_1_1).expect("the tests read it");
            return release.part_in(folder);
        }
        // A manifest can be damaged, or be a link into a checkout that is gone.
        disk::read_json(&path).unwrap_or_else(|| Self::of(&super::all()).part_in(folder))
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.files.is_empty()
    }

    /// Whether the folder is a whole preset of ours, and not the user's own with plugins added.
    pub(crate) fn is_whole_preset(&self) -> bool {
        self.files.contains_key(REGISTER)
    }

    pub(crate) fn state(&self, path: &Path) -> State {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        if name == NAME {
            return State::Unchanged;
        }
        let Some(written) = self.files.get(&*name) else { return State::Foreign };
        match fs::read(path) {
            Ok(bytes) if checksum(&bytes) == *written => State::Unchanged,
            _ => State::Edited,
        }
    }

    fn of(files: &[Emitted]) -> Self {
        Self { files: files.iter().map(|file| (file.name.into(), checksum(&file.bytes))).collect() }
    }

    /// Narrows a whole preset's manifest to what we wrote in a folder that has no record of its own.
    fn part_in(mut self, folder: &Path) -> Self {
        let has = |name: &str| disk::exists(&folder.join(name));
        // The JavaScript dsh-pristine uses our shims' names, but has no wasm and no loader.
        let plugins: Vec<_> = PLUGINS.into_iter().filter(|plugin| has(plugin.wasm.name)).collect();
        if plugins.is_empty() && !LOADER.iter().any(|file| has(file.name)) {
            return Self::default();
        }
        if !has(REGISTER) {
            let added = super::plugin_files(&plugins);
            self.files.retain(|name, _| added.iter().any(|file| file.name == name));
        }
        self
    }
}

fn checksum(bytes: &[u8]) -> String {
    format!("{:08x}", crc32fast::hash(bytes))
}
