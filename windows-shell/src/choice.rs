//! The outcome of looking for a shell.

use persistent_shell::Launch;
use serde::{Deserialize, Serialize};

/// The shell for sessions in Full access.
#[derive(Debug, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
#[cfg_attr(test, derive(ts_rs::TS))]
pub enum Choice {
    /// This bash.
    Bash(Bash),
    /// pwsh, as configured.
    Pwsh {},
    /// pwsh, because the configured shell is unavailable. The text gives the cause and the next step.
    Unavailable(String),
}

/// A bash that was found.
#[derive(Debug, Deserialize, PartialEq, Serialize)]
#[serde(deny_unknown_fields)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Bash {
    /// The program.
    pub path: String,
    /// What led to it.
    pub why: String,
    pub(crate) launch: Launch,
}
