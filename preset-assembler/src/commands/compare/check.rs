//! Runs the user's check in the host's shell, and judges whether it is fit to be one.

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Result, anyhow, ensure};

use super::messages::{Command, Ran};
use super::paths::{self, Variables};
use super::sessions::Sessions;
use super::{interrupt, progress};
use crate::terminal;

const STDOUT_LIMIT: u32 = 1 << 20;
/// How many lines are shown from the end of stdout, and again of stderr.
const SHOWN_LINES: usize = 10;
/// A shell's statuses for a program that is not executable, and for one that is not found.
const CANNOT_RUN: [i64; 2] = [126, 127];
/// How the system words a sandbox's refusal. dsh looks only in stderr, and test runners report on stdout.
const DENIALS: [&str; 4] =
    ["read-only file system", "permission denied", "operation not permitted", "access is denied"];

pub(super) struct Check<'a> {
    pub(super) line: &'a str,
    pub(super) is_sandboxed: bool,
    pub(super) time_limit: Duration,
}

/// Where a session and its check run.
pub(super) struct Place {
    pub(super) copy: PathBuf,
    pub(super) cwd: PathBuf,
    /// The variables that differ from ours.
    pub(super) env: Variables,
}

impl Place {
    pub(super) fn all_variables(&self) -> Variables {
        let mut variables = paths::own_variables();
        variables.extend(self.env.clone());
        variables
    }
}

impl Check<'_> {
    pub(super) fn run(&self, sessions: &mut Sessions, place: &Place) -> Result<Ran> {
        let command = Command {
            line: self.line.into(),
            cwd: place.cwd.clone(),
            // dsh withholds the variables that look like secrets, unless they are given here.
            env: if self.is_sandboxed { place.env.clone() } else { place.all_variables() },
            mode: if self.is_sandboxed { "workspace-write" } else { "danger-full-access" },
            workspace: place.copy.clone(),
            timeout_ms: self.time_limit.as_millis().try_into()?,
            stdout_limit: STDOUT_LIMIT,
        };
        let ran = sessions.run_command(command);
        interrupt::ensure_none()?;
        let fix =
            if self.is_sandboxed { "if it has no sandbox here, add --check-unsandboxed" } else { "check --profile" };
        ran.map_err(|error| anyhow!("dsh cannot run the check ({error:#}); {fix}"))
    }

    /// The check must run and fail on an untouched copy. The user sees how it fails before paying for anything.
    pub(super) fn try_before_work(&self, sessions: &mut Sessions, place: &Place, project: &Path) -> Result<()> {
        let ran = self.run(sessions, place)?;
        progress(&format!("Before any work, the check {}.", ran.ending()));
        ran.show_end();
        if self.is_sandboxed && ran.was_denied() {
            progress("The sandbox denied the check something. It may write only to the copy and the temporary folder.");
            progress("If it needs more in order to pass, add --check-unsandboxed.");
        }
        let output = ran.output();
        if paths::replace_path(&output, project, &place.copy) != output {
            progress(&format!("Warning: its output names {}, so it may be testing the original.", project.display()));
        }
        ensure!(
            !ran.has_passed(),
            "the check passes before any work is done; give one that fails until the task is solved"
        );
        ensure!(
            !ran.could_not_run(),
            "the check cannot run, so it would fail whatever the model did; correct the command or install what it \
             needs. If the task is to create the program, begin the check with `test -x PROGRAM &&`"
        );
        Ok(())
    }
}

impl Ran {
    pub(super) fn has_passed(&self) -> bool {
        self.status == Some(0) && !self.timed_out
    }

    /// What it printed on stdout, and then what it printed on stderr.
    pub(super) fn output(&self) -> String {
        let is_line_open = !self.stdout.is_empty() && !self.stdout.ends_with('\n');
        format!("{}{}{}", self.stdout, if is_line_open { "\n" } else { "" }, self.stderr)
    }

    fn ending(&self) -> String {
        match self.status {
            _ if self.timed_out => "reaches the time limit, which counts as failing".into(),
            Some(0) => "passes".into(),
            Some(status) => format!("fails with exit status {status}"),
            None => "is ended by a signal, which counts as failing".into(),
        }
    }

    fn show_end(&self) {
        for text in [&self.stdout, &self.stderr] {
            let lines: Vec<&str> = text.lines().filter(|line| !line.trim().is_empty()).collect();
            for line in &lines[lines.len().saturating_sub(SHOWN_LINES)..] {
                progress(&format!("  | {}", terminal::excerpt(line, 200)));
            }
        }
    }

    fn was_denied(&self) -> bool {
        let stdout = self.stdout.to_lowercase();
        self.denied || DENIALS.iter().any(|denial| stdout.contains(denial))
    }

    /// A pipe or a later command can hide the status, so the shell's own complaints count too.
    fn could_not_run(&self) -> bool {
        self.status.is_some_and(|status| CANNOT_RUN.contains(&status)) || self.output().lines().any(is_shell_complaint)
    }
}

/// Whether bash or PowerShell says that it cannot parse the check, or find a command in it.
fn is_shell_complaint(line: &str) -> bool {
    let is_about_syntax = line.starts_with("bash: -c: ") || line.starts_with("ParserError:");
    let is_from_bash = line.starts_with("bash: ") && line.ends_with(": command not found");
    is_about_syntax || is_from_bash || line.contains("is not recognized as a name of a cmdlet")
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    fn run_in_bash(check: &str) -> Ran {
        let output = std::process::Command::new("bash").args(["-c", check]).env("LC_ALL", "C").output().unwrap();
        let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        Ran { status: output.status.code().map(Into::into), timed_out: false, denied: false, stdout, stderr }
    }

    #[test]
    fn a_check_that_bash_cannot_run_is_told_from_one_that_fails() {
        for check in ["./Cargo.toml", "no-such-runner && true", "no-such-runner | grep ok", "test 'unclosed"] {
            assert!(run_in_bash(check).could_not_run(), "{check}");
        }
        for check in ["false", "ls absent", "echo 'expected: command not found'; exit 2"] {
            assert!(!run_in_bash(check).could_not_run(), "{check}");
        }
    }
}
