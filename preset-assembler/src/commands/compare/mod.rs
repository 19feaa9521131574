//! `pristine compare`: runs one task under several presets on the user's own model, and counts what passes a check.
//!
//! `presets`, `reach` and `check` refuse what would give a wrong result, before any money is spent. `experiment` makes
//! the runs, each in a copy from `project`. `report` turns them into figures and one sentence.

mod changes;
mod check;
mod experiment;
mod folders;
mod git;
mod interrupt;
mod measures;
mod messages;
mod model;
mod paths;
mod presets;
mod project;
mod python;
mod reach;
mod report;
mod sessions;
mod statistics;
mod table;

use std::io::{self, Write};
use std::path::Path;
use std::thread;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use clap::value_parser;

use self::check::Check;
use self::experiment::{Experiment, Plan};
use self::folders::Folders;
use self::model::Model;
use self::report::Report;
use self::sessions::Sessions;
use crate::dsh::home::Home;
use crate::dsh::process::{self, Dsh};
use crate::terminal::{self, say};
use crate::{Answer, disk, preset};

#[derive(Debug, clap::Args)]
pub(crate) struct Options {
    /// What to ask of the model, or @FILE to read that from a file
    task: String,
    /// A shell command to run after each session; exit status 0 is a pass
    #[arg(long, value_name = "COMMAND")]
    check: String,
    /// Run the check with your full rights, outside dsh's sandbox
    #[arg(long)]
    check_unsandboxed: bool,
    /// How many sessions to run for each preset
    #[arg(long, value_name = "N", default_value_t = 5, value_parser = value_parser!(u64).range(1..=200))]
    runs: u64,
    /// A preset to compare; may be repeated. pristine-no-warmup is your Pristine without the warmup
    #[arg(long = "preset", value_name = "ID", default_values = ["standard", "minimal", preset::ID])]
    presets: Vec<String>,
    /// The model, as ID or PROVIDER/ID [default: your default in dsh]
    #[arg(long, value_name = "ID")]
    model: Option<String>,
    /// The time limit of each session, and of each check
    #[arg(long, value_name = "SECONDS", default_value_t = 900, value_parser = value_parser!(u64).range(1..=86_400))]
    timeout: u64,
    #[command(flatten)]
    host: process::Options,
    /// Do not ask first
    #[arg(short, long)]
    yes: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub(crate) fn run(options: &Options) -> Result<Answer> {
    let task = read_task(&options.task)?;
    for (place, preset) in options.presets.iter().enumerate() {
        ensure!(!options.presets[..place].contains(preset), "--preset {preset} is given twice; name each preset once");
    }
    let dsh = Dsh::find(options.host.dsh.as_deref())?;
    interrupt::listen()?;

    let folders = Folders::create()?;
    let mut sessions = Sessions::start(&dsh, &Home::resolve()?, &options.host.profile, &folders)?;
    let mut model = sessions.default_model()?;
    if let Some(wanted) = &options.model {
        model = model::choose(wanted, &model, &sessions.models()?)?;
    }
    presets::prepare(&mut sessions, &options.presets, &model, folders.scratch())?;

    let time_limit = Duration::from_secs(options.timeout);
    let check = Check { line: &options.check, is_sandboxed: !options.check_unsandboxed, time_limit };
    let plan = Plan { task: &task, model: &model, check, time_limit };
    let mut experiment = Experiment::prepare(&folders, sessions, plan)?;
    experiment.try_check()?;
    announce(options, &model);
    if !options.yes {
        confirm()?;
    }

    let stopped = experiment.run_all(&shuffled_rounds(&options.presets, options.runs)).err();
    let runs = experiment.finish();
    let report = Report::new(&options.presets, runs, stopped, model.to_string(), &folders.logs);
    let json = terminal::json(&report)?;
    folders.keep("result.json", &format!("{json}\n"));
    if options.json {
        say!("{json}");
    } else {
        say!("{}", table::render(&report));
    }
    Ok(if report.complete { Answer::Yes } else { Answer::CannotTell })
}

fn read_task(argument: &str) -> Result<String> {
    let text = match argument.strip_prefix('@') {
        Some(file) => disk::read_text(Path::new(file))?.with_context(|| format!("there is no task file {file}"))?,
        None => argument.into(),
    };
    let task = text.trim_start_matches('\u{feff}').trim().replace("\r\n", "\n");
    ensure!(!task.is_empty(), "the task is empty; say what the model is to do");
    Ok(task)
}

fn announce(options: &Options, model: &Model) {
    let Options { runs, presets, timeout, .. } = options;
    let sessions = *runs * presets.len() as u64;
    progress(&format!("Sessions to run: {sessions} ({runs} each for {}), on {model}.", presets.join(", ")));
    progress(&format!("They are paid for with your key, and each may take up to {timeout} s."));
    if options.check_unsandboxed {
        progress("The check runs outside the sandbox, on code that the model has changed.");
    }
    if presets.len() > 1 {
        let fewest = statistics::fewest_useful_runs(presets.len());
        if *runs < fewest {
            progress(&format!("With fewer than {fewest} runs each, no result can name a winner."));
        }
    }
}

fn confirm() -> Result<()> {
    // Ctrl-C does not end a read, so another thread does the reading.
    let question = thread::spawn(|| terminal::confirm("Run them?"));
    while !question.is_finished() {
        interrupt::pause()?;
    }
    ensure!(question.join().expect("asking does not panic")?, "nothing was run");
    Ok(())
}

/// Each round has every preset once, so a slow hour at the API, or an early stop, falls on all alike.
fn shuffled_rounds(presets: &[String], rounds: u64) -> Vec<String> {
    let mut order = Vec::new();
    for _ in 0..rounds {
        let mut round = presets.to_vec();
        fastrand::shuffle(&mut round);
        order.extend(round);
    }
    order
}

/// A closed terminal must not keep the copies from being removed, so a failure to print is ignored.
fn progress(line: &str) {
    let _ = writeln!(io::stderr(), "{}", terminal::printable(line));
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_round_has_every_preset_in_a_random_order() {
        fastrand::seed(1);
        let presets = ["a", "b", "c"].map(String::from);
        let order = shuffled_rounds(&presets, 10);
        let rounds: Vec<&[String]> = order.chunks(presets.len()).collect();
        assert_eq!(rounds.len(), 10);
        assert!(rounds.iter().all(|round| presets.iter().all(|preset| round.contains(preset))), "{order:?}");
        assert!(rounds.iter().any(|round| *round != rounds[0]), "{order:?}");
    }
}
