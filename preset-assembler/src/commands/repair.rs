//! `pristine repair`. It finds the logs that a message without an id has locked, asks, and has each mended.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use rayon::prelude::*;

use crate::Answer;
use crate::dsh::home::Home;
use crate::logs::{self, DamagedLog};
use crate::terminal::{self, printable, say};

#[derive(Debug, clap::Args)]
pub(crate) struct Options {
    /// A log, or a folder of them [default: the sessions in the dsh home]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Say what would be repaired, and change nothing
    #[arg(long)]
    dry_run: bool,
    /// Do not ask first
    #[arg(short, long)]
    yes: bool,
}

pub(crate) fn run(options: &Options) -> Result<Answer> {
    let files = log_files(&options.paths)?;
    let examined: Vec<_> = files.par_iter().map(|file| DamagedLog::examine(file)).collect();
    let mut damaged = Vec::new();
    let mut unreadable = 0;
    for (file, result) in files.iter().zip(examined) {
        match result {
            Ok(found) => damaged.extend(found),
            Err(error) => {
                complain("Cannot read", file, &error);
                unreadable += 1;
            }
        }
    }
    // One log may have been reached by several paths.
    damaged.sort_by(|a, b| a.path.cmp(&b.path));
    damaged.dedup_by(|a, b| a.path == b.path);

    if damaged.is_empty() {
        say!("Nothing to repair in {}.", count_of_logs(files.len() - unreadable));
    } else if !repair_all(&damaged, options)? {
        return Ok(Answer::No);
    }
    Ok(if unreadable > 0 { Answer::CannotTell } else { Answer::Yes })
}

fn log_files(paths: &[PathBuf]) -> Result<Vec<PathBuf>> {
    let mut roots = paths.to_vec();
    if paths.is_empty() {
        roots.push(Home::resolve()?.sessions());
        roots.retain(|sessions| sessions.exists());
    }
    let mut files: Vec<PathBuf> = roots.iter().flat_map(|root| logs::find(root)).collect();
    // An export in a folder is passed over. One that was named gets an explanation.
    files.retain(|file| !logs::is_zip(file) || paths.contains(file));
    Ok(files)
}

/// Returns whether no log had to be left alone.
fn repair_all(damaged: &[DamagedLog], options: &Options) -> Result<bool> {
    if !options.yes && !options.dry_run {
        for log in damaged {
            say!("A message has no id in {}", shown(&log.path));
        }
        let question = format!("Repair {}, keeping a backup of each?", count_of_logs(damaged.len()));
        ensure!(terminal::confirm(&question)?, "nothing was changed");
    }
    let mut repaired = 0;
    for log in damaged {
        match repair_one(log, options.dry_run) {
            Ok(()) => repaired += 1,
            Err(error) => complain("Left alone", &log.path, &error),
        }
    }
    if repaired > 0 && !options.dry_run {
        say!("Repaired {}. Restart dsh if it is running.", count_of_logs(repaired));
    }
    Ok(repaired == damaged.len())
}

fn repair_one(log: &DamagedLog, dry_run: bool) -> Result<()> {
    if dry_run {
        log.claim()?;
        say!("Would repair {}", shown(&log.path));
        return Ok(());
    }
    let backup = log.repair()?;
    say!("Repaired {}, and kept the old log as {}", shown(&log.path), shown(backup.file_name().unwrap_or_default()));
    Ok(())
}

fn complain(what: &str, path: &Path, error: &anyhow::Error) {
    eprintln!("{what} {}: {}", shown(path), printable(&format!("{error:#}")));
}

fn shown(path: impl AsRef<Path>) -> String {
    printable(&path.as_ref().to_string_lossy())
}

fn count_of_logs(count: usize) -> String {
    if count == 1 { "1 log".into() } else { format!("{count} logs") }
}
