//! What is known of the machine so far.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use typed_path::Utf8TypedPath;

/// The environment, and the answers to earlier [`Need`]s.
#[derive(Debug, Default, Deserialize)]
#[serde(deny_unknown_fields)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Facts {
    /// Environment variables, with names in any case.
    pub env: BTreeMap<String, String>,
    /// The folders of `PATH`.
    pub path: Vec<String>,
    /// Each need so far, with its bytes or why there are none.
    pub answers: Vec<(Need, Result<Vec<u8>, String>)>,
}

/// A fact that the caller must gather.
#[derive(Debug, Deserialize, PartialEq, Serialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub enum Need {
    /// Whether this is a file. The answer has no bytes.
    File(String),
    /// This file's content.
    Read(String),
    /// The output of a program that exits with status 0.
    Run {
        /// The program and its arguments.
        argv: Vec<String>,
        /// How many milliseconds it may take.
        timeout: u64,
    },
}

impl Facts {
    /// The answer to a need. The outer error is the need itself, while nobody has answered it.
    pub(crate) fn ask(&self, need: Need) -> Result<Result<&[u8], &str>, Need> {
        match self.answers.iter().find(|(asked, _)| *asked == need) {
            Some((_, answer)) => Ok(answer.as_deref().map_err(String::as_str)),
            None => Err(need),
        }
    }

    pub(crate) fn is_file(&self, path: &str) -> Result<bool, Need> {
        Ok(self.ask(Need::File(path.into()))?.is_ok())
    }

    pub(crate) fn var(&self, name: &str) -> Option<&str> {
        let found = self.env.iter().find(|(key, value)| key.eq_ignore_ascii_case(name) && !value.is_empty());
        found.map(|(_, value)| value.as_str())
    }

    /// The absolute folders of `PATH`. A relative one would let a project supply its own shell.
    pub(crate) fn path_folders(&self) -> impl Iterator<Item = &str> {
        let folders = self.path.iter().map(|folder| folder.trim().trim_matches('"'));
        folders.filter(|folder| Utf8TypedPath::derive(folder).is_absolute())
    }
}

/// Joins a `/`-separated path to a folder, in the folder's own style.
pub(crate) fn join(folder: &str, relative: &str) -> String {
    Utf8TypedPath::derive(folder).join(relative).normalize().to_string()
}
