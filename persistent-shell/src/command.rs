//! How a command runs: in which directory, with which variables, and by which scripts.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::launch::Launch;
use crate::{check_provider, script};

/// The model's command, and the facts at that moment.
#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
#[cfg_attr(feature = "types", derive(ts_rs::TS))]
pub struct Command {
    text: String,
    launch: Launch,
    /// What the shell prints to show that a report is its own.
    marker: String,
    /// The path of `pristine-shell.bash`.
    line_file: String,
    /// What [`check_provider`] takes. A provider can be replaced while dsh runs.
    provider_packages: Vec<String>,
    /// Where the host says that this session works.
    working_directory: String,
    /// The variables that the host and its plugins give this command.
    variables: BTreeMap<String, String>,
    /// The shell that is to run it, unless one must be started.
    shell: Option<Shell>,
    /// Where the previous command left off, unless it ended the shell.
    previous: Option<Previous>,
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
#[cfg_attr(feature = "types", derive(ts_rs::TS))]
struct Shell {
    /// The names of the host's variables that its last command got.
    exported: Vec<String>,
    ran_previous_command: bool,
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
#[cfg_attr(feature = "types", derive(ts_rs::TS))]
struct Previous {
    working_directory: String,
    /// As bash spells it.
    shell_directory: String,
}

/// The scripts to write to the shell, each of which ends in one report.
#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
#[cfg_attr(feature = "types", derive(ts_rs::TS))]
pub struct Plan {
    /// Starts the shell if it is new, and sets its directory and variables. The command runs only if the shell lives on.
    pub(crate) prepare: String,
    pub(crate) run: String,
    /// For a command that did not begin, because bash could not parse it as one piece.
    pub(crate) run_in_subshell: String,
}

pub(crate) fn plan(command: &Command) -> Result<Plan, String> {
    if let Err(why) = check_provider(&command.provider_packages) {
        return Err(format!("The command was not run: {why}. The user must restart dsh."));
    }
    if command.text.contains('\0') {
        return Err(r"The command was not run: bash cannot take a NUL character. Write one with printf '\0'.".into());
    }
    let mut prepare = String::new();
    if command.shell.is_some() {
        prepare += script::REPORT_ENDED_JOBS;
    }
    if let Some(directory) = directory_to_enter(command) {
        prepare += &script::enter(&directory);
    }
    let exported = command.shell.as_ref().map_or(&[][..], |shell| &shell.exported);
    prepare += &script::export(&command.variables, exported);

    let Command { text, launch, marker, line_file, .. } = command;
    let start = if command.shell.is_none() { script::start(launch, marker) } else { String::new() };
    let reported = |script: &str| script::run_and_report(script, line_file, marker);
    Ok(Plan {
        prepare: start + &reported(&prepare),
        run: reported(&script::run_whole(text, marker)),
        run_in_subshell: reported(&script::run_in_subshell(text, marker)),
    })
}

/// The word for the directory that the shell must go to first, if it is not there. A new shell starts in the working
/// directory.
fn directory_to_enter(command: &Command) -> Option<String> {
    let previous = command.previous.as_ref().filter(|previous| previous.working_directory == command.working_directory);
    match (previous, &command.shell) {
        (Some(_), Some(shell)) if shell.ran_previous_command => None,
        (Some(previous), _) => Some(script::quote(&previous.shell_directory)),
        (None, Some(_)) => Some(script::host_path(&command.launch, &command.working_directory)),
        (None, None) => None,
    }
}
