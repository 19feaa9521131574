//! How a command runs: in which shell and directory, with which variables, and what the model is told.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{Launch, check_provider, script};

const STATE_IS_GONE: &str = "Its variables, functions and background jobs are gone.";
/// What the tool sends to each new shell. Ours has no terminal, so starting that program would only cost time.
const TERMINAL_SETUP: &str = "stty -echo";

/// A line that the `bash` tool sends, and the facts at that moment.
#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
#[cfg_attr(feature = "types", derive(ts_rs::TS))]
pub struct Command {
    line: String,
    launch: Launch,
    /// What the shell prints to show that a report is its own.
    marker: String,
    /// What [`check_provider`] takes. A provider can be replaced while dsh runs.
    provider_packages: Vec<String>,
    /// Where the host says that this session works.
    working_directory: String,
    /// The variables that the host and its plugins give this command.
    variables: BTreeMap<String, String>,
    shell_is_running: bool,
    /// What the previous plan asked to be remembered.
    previous: Option<Previous>,
    /// Where the previous command left the shell, as bash spells it.
    shell_directory: Option<String>,
}

/// The facts of the previous command that the next one is compared with.
#[derive(Debug, Deserialize, Serialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
#[cfg_attr(feature = "types", derive(ts_rs::TS))]
pub(super) struct Previous {
    working_directory: String,
    variable_names: Vec<String>,
}

/// The scripts to write to the shell, each of which ends in a report.
#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
#[cfg_attr(feature = "types", derive(ts_rs::TS))]
pub struct Plan {
    /// Sets up a new shell, or moves a running one. The command runs only if the shell is ready after this.
    pub(super) prepare: Option<String>,
    /// What to tell the model, before the shell's own words, if it is not.
    failure: &'static str,
    pub(super) command: String,
    pub(super) remember: Previous,
}

pub(super) fn plan(command: Command) -> Result<Plan, String> {
    if let Err(why) = check_provider(&command.provider_packages) {
        return Err(format!("The command was not run: {why}. The user must restart dsh."));
    }
    let mut prepare = String::new();
    if !command.shell_is_running {
        prepare += &script::start(&command.launch, &command.marker);
    }
    if let Some(directory) = directory_to_enter(&command) {
        prepare += &script::enter(&directory);
    }
    let line = if command.line == TERMINAL_SETUP { ":" } else { &command.line };
    let ready = script::ready(&command.marker);
    let exported = command.previous.map(|previous| previous.variable_names).unwrap_or_default();
    Ok(Plan {
        prepare: if prepare.is_empty() { None } else { Some(prepare + &ready) },
        failure: "The command was not run, because the shell did not start or could not enter its directory. \
                  The next call gets a fresh shell in the session's working directory.",
        command: script::export(&command.variables, &exported) + &script::run(line) + &ready,
        remember: Previous {
            working_directory: command.working_directory,
            variable_names: command.variables.into_keys().collect(),
        },
    })
}

/// The word for the directory that the shell must go to first, if it is not there. A new shell starts in the working
/// directory.
fn directory_to_enter(command: &Command) -> Option<String> {
    let previous = command.previous.as_ref()?;
    if previous.working_directory != command.working_directory {
        return Some(script::host_path(&command.launch, &command.working_directory));
    }
    if command.shell_is_running {
        return None;
    }
    command.shell_directory.as_deref().map(script::quote)
}

/// An end of the shell that the `bash` tool does not tell the model of.
#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
#[cfg_attr(feature = "types", derive(ts_rs::TS))]
pub enum Ending {
    /// The access mode changed between two commands.
    ModeChanged,
    /// The access mode changed while a command ran.
    ModeChangedDuringCommand,
    /// The user stopped a command.
    Stopped,
    /// The shell exited between two commands.
    Exited,
}

pub(super) fn notice(ending: &Ending) -> String {
    let cause = match ending {
        Ending::ModeChanged => "The access mode changed, which ended the bash shell.",
        Ending::ModeChangedDuringCommand => {
            "The access mode changed, which ended the bash shell before this command had finished."
        }
        Ending::Stopped => "The user stopped a command, which ended the bash shell.",
        Ending::Exited => "The bash shell exited after its last command.",
    };
    let directory = match ending {
        Ending::ModeChanged | Ending::Exited => "the same directory",
        Ending::ModeChangedDuringCommand => "the directory that this command began in",
        Ending::Stopped => "the session's working directory",
    };
    format!("{cause} {STATE_IS_GONE} A fresh shell takes its place, in {directory}.")
}
