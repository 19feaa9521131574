//! The choice of shell.

use serde::{Deserialize, Serialize};

use crate::{Facts, Need, Settings, git_bash, wsl};

/// The shell for sessions in Full access.
#[derive(Debug, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum Choice {
    /// This bash.
    Bash(Bash),
    /// pwsh, as configured.
    Pwsh {},
    /// pwsh, because the configured shell is unavailable. The text gives the cause and the next step.
    Unavailable(String),
}

/// How to start a bash.
#[derive(Debug, Deserialize, PartialEq, Serialize)]
pub struct Bash {
    /// The program.
    pub path: String,
    /// What led to it.
    pub why: String,
    pub(crate) args: Vec<String>,
    /// The value that `WSLENV` must have. Only a WSL bash has one.
    pub(crate) wslenv: Option<String>,
}

/// A bash that reads none of the user's startup files, which could change its prompt or its directory.
pub(crate) const INTERACTIVE: [&str; 3] = ["--noprofile", "--norc", "-i"];

/// Chooses the shell, or names the next fact that the choice needs.
pub fn select(settings: &Settings, facts: &Facts) -> Result<Choice, Need> {
    match settings {
        Settings::GitBash(Some(path)) => git_bash::explicit(path, facts),
        Settings::GitBash(None) => git_bash::find(facts),
        Settings::Wsl(distro) => wsl::find(distro.as_deref(), facts),
        Settings::Pwsh => Ok(Choice::Pwsh {}),
    }
}
