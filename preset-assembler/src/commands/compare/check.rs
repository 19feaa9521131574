//! Runs the user's check.

use std::collections::BTreeMap;
use std::fmt;
use std::fs::File;
use std::path::Path;
use std::process::{Command, ExitStatus, Stdio};
use std::time::Duration;

use anyhow::{Context, Result, ensure};

use super::interrupt;
use super::project::replace_path;
use crate::dsh::process::Running;

/// A check that prints without end is stopped before it fills the disk.
const OUTPUT_LIMIT: u64 = 64 << 20;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Checked {
    Passed,
    Failed(ExitStatus),
    TimedOut,
    PrintedTooMuch,
}

pub(super) fn ensure_usable(check: &str, project: &Path) -> Result<()> {
    ensure!(
        replace_path(check, project, Path::new("")) == check,
        "the check names {}, so it would test your project and not the copy; use relative paths",
        project.display()
    );
    Ok(())
}

/// What the check started is ended with it.
pub(super) fn run(
    check: &str,
    folder: &Path,
    env: &BTreeMap<String, String>,
    output: &Path,
    limit: Duration,
) -> Result<Checked> {
    let output = File::create(output).with_context(|| format!("cannot write {}", output.display()))?;
    let mut command = shell(check);
    command.current_dir(folder).envs(env).stdin(Stdio::null());
    let mut running = Running::start(&mut command, &output).context("cannot start the check")?;
    let printed_too_much = || output.metadata().is_ok_and(|file| file.len() > OUTPUT_LIMIT);
    let status = running.wait(limit, || printed_too_much() || interrupt::ensure_none().is_err());
    interrupt::ensure_none()?;
    Ok(match status {
        Some(status) if status.success() => Checked::Passed,
        Some(status) => Checked::Failed(status),
        None if printed_too_much() => Checked::PrintedTooMuch,
        None => Checked::TimedOut,
    })
}

#[cfg(unix)]
fn shell(line: &str) -> Command {
    let mut command = Command::new("/bin/sh");
    command.args(["-c", line]);
    command
}

/// cmd has quoting rules of its own. With `/S` it removes the outer quotes and leaves the rest alone.
#[cfg(windows)]
fn shell(line: &str) -> Command {
    use std::os::windows::process::CommandExt;
    let mut command = Command::new("cmd");
    command.args(["/D", "/S", "/C"]).raw_arg(format!("\"{line}\""));
    command
}

impl fmt::Display for Checked {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Passed => write!(f, "the check passes"),
            Self::Failed(status) => write!(f, "the check fails ({status})"),
            Self::TimedOut => write!(f, "the check reaches the time limit, which counts as failing"),
            Self::PrintedTooMuch => write!(f, "the check prints over 64 MiB, which counts as failing"),
        }
    }
}
