//! The choice of shell.

use crate::choice::Choice;
use crate::facts::{Facts, Need};
use crate::settings::Settings;
use crate::{git_bash, wsl};

/// Chooses the shell, or names the next fact that the choice needs.
pub fn select(settings: &Settings, facts: &Facts) -> Result<Choice, Need> {
    match settings {
        Settings::GitBash(Some(path)) => git_bash::explicit(path, facts),
        Settings::GitBash(None) => git_bash::find(facts),
        Settings::Wsl(distro) => wsl::find(distro.as_deref(), facts),
        Settings::Pwsh => Ok(Choice::Pwsh {}),
    }
}
