//! What the model reads of a call.
//!
//! A result ends in the line with which Standard gives an exit status or a signal, which is where plugins look for it.

use serde::{Deserialize, Serialize};

use crate::output::{Limits, Output, as_lines};

const STATE_IS_GONE: &str = "Its variables, functions and background jobs are gone.";
const EXIT_CODE: &str = "[exit code: ";
const SIGNAL: &str = "[killed by signal: ";

/// A call that has ended.
#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
#[cfg_attr(feature = "types", derive(ts_rs::TS))]
pub struct EndedCall {
    limits: Limits,
    /// What happened to the shell before the call.
    change: Option<Change>,
    /// What was printed between the previous command and this one.
    background: Output,
    output: Output,
    ran_in_subshell: bool,
    ending: Ending,
}

/// How a command ended.
#[derive(Debug, Deserialize)]
#[serde(tag = "kind", rename_all = "camelCase", deny_unknown_fields)]
#[cfg_attr(feature = "types", derive(ts_rs::TS))]
enum Ending {
    Finished {
        status: i32,
    },
    /// The shell exited.
    Exited {
        status: i32,
    },
    /// The shell and its supervisor were killed.
    Killed {
        signal: String,
    },
    TimedOut,
    ModeChanged,
    /// The shell did not start, or could not enter its directory. It has printed why.
    NotRun,
}

/// Something that happened to the shell outside a call, or in one whose result the model never reads.
#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
#[cfg_attr(feature = "types", derive(ts_rs::TS))]
pub enum Change {
    /// The user changed the access mode.
    ModeChanged,
    /// The user stopped a command.
    Stopped,
    /// The shell exited.
    Exited,
    /// The sandbox's policy changed within one mode, so that commands run in another shell.
    OtherShell,
}

/// A result, as a client's terminal card shows it.
#[derive(Debug, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
#[cfg_attr(feature = "types", derive(ts_rs::TS))]
pub struct Card {
    pub(crate) output: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) exit_code: Option<i32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) signal: Option<String>,
}

/// The result, or the error of a command that was not run.
pub(crate) fn describe(call: &EndedCall) -> Result<String, String> {
    let background = as_lines(&call.background.cut(call.limits.background_characters));
    let mut text = as_lines(&call.change.map(notice).unwrap_or_default());
    let (remark, last_line) = match &call.ending {
        Ending::Finished { status } => (String::new(), format!("{EXIT_CODE}{status}]")),
        Ending::Exited { status } => {
            (shell_ended("The command ended the bash shell."), format!("{EXIT_CODE}{status}]"))
        }
        Ending::Killed { signal } => (shell_ended("The bash shell was killed."), format!("{SIGNAL}{signal}]")),
        Ending::TimedOut => {
            let seconds = call.limits.timeout_ms.div_ceil(1000);
            let cause = format!("The command timed out after {seconds} seconds, which ended the bash shell.");
            (shell_ended(&cause), format!("{SIGNAL}SIGTERM]"))
        }
        Ending::ModeChanged => {
            let cause = "The access mode changed, which ended the bash shell before this command had finished.";
            (shell_replaced(cause, "the directory that this command began in"), format!("{SIGNAL}SIGKILL]"))
        }
        Ending::NotRun => {
            let cause =
                "The command was not run, because the bash shell did not start or could not enter its directory.";
            return Err(format!("{text}{}\n{background}", shell_ended(cause)));
        }
    };
    if !background.is_empty() {
        text += &format!("[Printed by background jobs since the last call:]\n{background}[This command's output:]\n");
    }
    let output = call.output.cut(call.limits.command_characters);
    text += &as_lines(if output.is_empty() { "(no output)" } else { &output });
    if call.ran_in_subshell {
        text += "bash could not parse this command as a whole, so it ran line by line in a subshell. \
                 Any change that it made to the directory or to variables is not kept.\n";
    }
    Ok(text + &as_lines(&remark) + &last_line)
}

pub(crate) fn notice(change: Change) -> String {
    match change {
        Change::ModeChanged => {
            shell_replaced("The access mode changed, which ended the bash shell.", "the same directory")
        }
        Change::Stopped => shell_ended("The user stopped a command, which ended the bash shell."),
        Change::Exited => shell_replaced("The bash shell exited after its last command.", "the same directory"),
        Change::OtherShell => "The folders that commands may write to have changed, so they now run in another bash \
            shell. The earlier one keeps its variables, functions and background jobs, and is used again if the \
            folders change back."
            .into(),
    }
}

fn shell_ended(cause: &str) -> String {
    shell_replaced(cause, "the session's working directory")
}

fn shell_replaced(cause: &str, directory: &str) -> String {
    format!("{cause} {STATE_IS_GONE} A fresh shell takes its place, in {directory}.")
}

/// Reads a stored result back. One that another plugin or an earlier release wrote has no card.
pub(crate) fn card(result: &str) -> Option<Card> {
    let (output, last_line) = result.strip_suffix(']')?.rsplit_once('\n')?;
    let exit_code = last_line.strip_prefix(EXIT_CODE).and_then(|status| status.parse().ok());
    let signal = last_line.strip_prefix(SIGNAL).map(String::from);
    (exit_code.is_some() || signal.is_some()).then(|| Card { output: output.into(), exit_code, signal })
}
