//! `pristine verify`. It only reads: it has each log judged, and `report` prints the verdicts.

mod report;
#[cfg(test)]
mod tests;

use std::collections::HashSet;
use std::io::{self, IsTerminal};
use std::path::PathBuf;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use anyhow::{Result, anyhow};
use rayon::prelude::*;

use crate::Answer;
use crate::dsh::home::Home;
use crate::logs::{Session, Verdict, find, has_database, judge_file};
use crate::terminal::say;

#[derive(Debug, clap::Args)]
pub(crate) struct Options {
    /// An exported zip, a log, a folder, or - for stdin [default: the Pristine sessions in the dsh home]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub(crate) fn run(options: &Options) -> Result<Answer> {
    let scans_home = options.paths.is_empty();
    let roots = if scans_home { vec![Home::resolve()?.sessions()] } else { options.paths.clone() };
    // A new home has no folder for sessions yet, which is no error.
    let files: Vec<PathBuf> =
        roots.iter().filter(|root| !scans_home || root.exists()).flat_map(|root| find(root)).collect();
    let mut sessions = judge_all(&files);
    for root in roots.iter().filter(|root| has_database(root)) {
        let error = anyhow!("dsh keeps sessions in SQLite here; export them from its UI, and name the zip");
        sessions.push(Session::unreadable(root.display().to_string(), &error));
    }
    let found = sessions.len();
    if scans_home {
        keep_ours(&mut sessions);
    }
    let others = found - sessions.len();
    let answer = answer(&sessions);

    let tree = report::arrange(sessions);
    let places = roots.iter().map(|root| root.display().to_string()).collect::<Vec<_>>().join(", ");
    if options.json {
        say!("{}", report::json(&tree, answer)?);
    } else if !tree.is_empty() {
        say!("{}", report::table(&tree, others));
    } else if scans_home {
        say!("No Pristine sessions in {places}. Start one, or name an exported zip.");
    } else {
        say!("No session logs in {places}. Name a .jsonl, .zstd or exported .zip file, or a folder of them.");
    }
    Ok(answer)
}

fn judge_all(files: &[PathBuf]) -> Vec<Session> {
    let progress = Progress { total: files.len(), done: AtomicUsize::new(0), start: Instant::now() };
    let judge = |file: &PathBuf| {
        let mut sessions = judge_file(file);
        // The requests are not shown, and would take most of the memory.
        sessions.iter_mut().for_each(|session| session.requests = Vec::new());
        progress.step();
        sessions
    };
    let sessions = files.par_iter().flat_map_iter(judge).collect();
    progress.clear();
    sessions
}

/// Keeps the sessions that ran Pristine, or may have. A child that names no preset ran its parent's.
fn keep_ours(sessions: &mut Vec<Session>) {
    let ours: HashSet<String> =
        sessions.iter().filter(|session| session.pristine).filter_map(|session| session.id.clone()).collect();
    let inherits = |session: &Session| {
        session.preset.is_none() && session.parent.as_ref().is_some_and(|parent| ours.contains(parent))
    };
    sessions.retain(|session| session.pristine || inherits(session) || session.verdict == Verdict::Unreadable);
}

/// One fault outweighs any doubt, and one doubt any number of passes.
fn answer(sessions: &[Session]) -> Answer {
    let any = |verdict| sessions.iter().any(|session| session.verdict == verdict);
    if sessions.iter().any(Session::is_faulty) {
        Answer::No
    } else if any(Verdict::Unreadable) || !(any(Verdict::Pure) || any(Verdict::Exempt)) {
        Answer::CannotTell
    } else {
        Answer::Yes
    }
}

/// A counter on a terminal's stderr, once a scan has taken long enough to need one.
struct Progress {
    total: usize,
    done: AtomicUsize,
    start: Instant,
}

impl Progress {
    fn step(&self) {
        let done = self.done.fetch_add(1, Ordering::Relaxed) + 1;
        if done.is_multiple_of(self.total.div_ceil(200)) && self.is_shown() {
            eprint!("\rRead {done} of {} files", self.total);
        }
    }

    fn clear(&self) {
        if self.is_shown() {
            eprint!("\r{:40}\r", "");
        }
    }

    fn is_shown(&self) -> bool {
        self.start.elapsed() > Duration::from_millis(200) && io::stderr().is_terminal()
    }
}
