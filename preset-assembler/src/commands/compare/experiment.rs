//! Makes the runs: a copy, a session, the check, and what the logs say of it.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Result, bail};
use serde::Serialize;

use super::changes::Baseline;
use super::check::{Check, Place};
use super::folders::{self, Folders};
use super::measures::Measures;
use super::messages::Job;
use super::model::Model;
use super::project::{self, Project};
use super::sessions::Sessions;
use super::{paths, progress, python, reach};
use crate::logs::{self, Transcript};
use crate::{advice, terminal};

/// What is the same in every run.
pub(super) struct Plan<'a> {
    pub(super) task: &'a str,
    pub(super) model: &'a Model,
    pub(super) check: Check<'a>,
    pub(super) time_limit: Duration,
}

pub(super) struct Experiment<'a> {
    folders: &'a Folders,
    sessions: Sessions,
    /// The project as it was at the start, so that the user can go on working in it.
    snapshot: Project,
    plan: Plan<'a>,
    logs_read: HashSet<PathBuf>,
    /// Names and texts of files for the logs. They stay in memory until the end, since a run can read any file.
    held_files: Vec<(String, String)>,
    runs: Vec<Run>,
}

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Run {
    pub(super) preset: String,
    pub(super) outcome: Outcome,
    pub(super) seconds: f64,
    /// The session or the check was stopped at the time limit.
    pub(super) timed_out: bool,
    #[serde(flatten)]
    pub(super) measures: Measures,
    pub(super) log: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) enum Outcome {
    Passed,
    Failed,
    /// The API failed, which says nothing about the preset.
    Lost,
}

impl<'a> Experiment<'a> {
    pub(super) fn prepare(folders: &'a Folders, sessions: Sessions, plan: Plan<'a>) -> Result<Self> {
        progress(&format!("Copying {} and trying the check.", folders.project.display()));
        let root = folders.copy("start");
        Project::list(&folders.project)?.copy_to(&root)?;
        let snapshot = Project::list(&root)?;
        Ok(Self { folders, sessions, snapshot, plan, logs_read: HashSet::new(), held_files: vec![], runs: vec![] })
    }

    /// Refuses a check that could not judge the runs, and shows how it fails before any work.
    pub(super) fn try_check(&mut self) -> Result<()> {
        let copy = self.folders.copy("0");
        let place = self.make_copy(&copy)?;
        let (check, original) = (&self.plan.check, &self.folders.project);
        reach::ensure_stays_in_copy(check.line, &place, original)?;
        python::ensure_imports_copy(check, &place, original)?;
        check.try_before_work(&mut self.sessions, &place, original)?;
        project::remove(&copy)
    }

    /// An error says why it stopped early. The runs before it stand.
    pub(super) fn run_all(&mut self, presets: &[String]) -> Result<()> {
        for (number, preset) in (1..).zip(presets) {
            let label = format!("[{number}/{}] {preset}", presets.len());
            progress(&format!("{label}: running"));
            let copy = self.folders.copy(&number.to_string());
            let run = self.run_one(preset, &copy, number)?;
            progress(&format!("{label}: {}", run.describe()));
            let key_error = run.measures.key_error().map(str::to_owned);
            self.runs.push(run);
            if let Some(error) = key_error {
                bail!("the API key is missing or was refused ({error}); set a working one in dsh");
            }
            // The next run could read a copy that was left.
            project::remove(&copy)?;
        }
        Ok(())
    }

    /// Ends the host, and writes each run's diff and the output of its check.
    pub(super) fn finish(self) -> Vec<Run> {
        drop(self.sessions);
        for (name, text) in &self.held_files {
            self.folders.keep(name, text);
        }
        self.runs
    }

    fn run_one(&mut self, preset: &str, copy: &Path, number: usize) -> Result<Run> {
        let place = self.make_copy(copy)?;
        let baseline = Baseline::of(copy);
        let original = &self.folders.project;
        let job = Job {
            preset: preset.into(),
            cwd: place.cwd.clone(),
            model: self.plan.model.clone(),
            task: paths::redirect(self.plan.task, original, copy),
            env: place.env.clone(),
            forbidden_path: folders::is_temporary(original).then(|| original.clone()),
        };
        let session = self.sessions.run(job, self.plan.time_limit)?;
        let (log, measures) = self.measure(&session.id, session.timed_out)?;
        let name = format!("{number}-{}", preset.replace(|c: char| !c.is_alphanumeric(), "-"));
        self.held_files.push((format!("{name}.diff"), baseline.diff(&self.snapshot.root)));

        let mut timed_out = session.timed_out;
        let outcome = if measures.is_lost() {
            Outcome::Lost
        } else {
            let checked = self.plan.check.run(&mut self.sessions, &place)?;
            self.held_files.push((format!("{name}.check.txt"), checked.output()));
            timed_out |= checked.timed_out;
            if checked.has_passed() { Outcome::Passed } else { Outcome::Failed }
        };
        let seconds = session.time.as_millis() as f64 / 1000.0;
        Ok(Run { preset: preset.into(), outcome, seconds, timed_out, measures, log: log.display().to_string() })
    }

    fn make_copy(&self, copy: &Path) -> Result<Place> {
        self.snapshot.copy_to(copy)?;
        let mut env = paths::redirected_variables(&self.folders.project, copy);
        if self.snapshot.has_python() {
            python::redirect_imports(&self.folders.project, copy, &mut env)?;
        }
        Ok(Place { copy: copy.into(), cwd: self.folders.working_folder(copy), env })
    }

    /// The logs that are new belong to the session and its subagents.
    fn measure(&mut self, id: &str, timed_out: bool) -> Result<(PathBuf, Measures)> {
        let mut own = None;
        let mut children = Vec::new();
        for path in logs::find(&self.folders.logs) {
            if !self.logs_read.insert(path.clone()) {
                continue;
            }
            let transcript = Transcript::read(&path)?;
            if transcript.id == id {
                own = Some((path, transcript));
            } else if transcript.parent.is_some() {
                children.push(transcript);
            }
        }
        let Some((path, transcript)) = own else {
            bail!("dsh wrote no log of the session; run `{}`", advice::command("doctor"))
        };
        Ok((path, Measures::of(&transcript, &children, timed_out)))
    }
}

impl Run {
    fn describe(&self) -> String {
        let mut text = match self.outcome {
            Outcome::Passed => format!("passed, {:.1} s", self.seconds),
            Outcome::Failed => format!("failed, {:.1} s", self.seconds),
            Outcome::Lost => "lost to the API".into(),
        };
        if self.timed_out {
            text += ", stopped at the time limit";
        }
        if let Some(error) = &self.measures.error {
            text += &format!(" ({})", terminal::excerpt(&error.message, 200));
        }
        text
    }
}
