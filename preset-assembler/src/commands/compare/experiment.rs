//! Makes the runs: a copy, a session, the check, and what the logs say of it.

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{env, fs};

use anyhow::{Result, bail, ensure};
use serde::Serialize;

use super::check::{self, Checked};
use super::folders::Folders;
use super::measures::Measures;
use super::progress;
use super::project::{self, Project, replace_path};
use super::sessions::{Job, Sessions};
use crate::logs::{self, Transcript};
use crate::{advice, terminal};

pub(super) struct Experiment<'a> {
    folders: &'a Folders,
    sessions: Sessions,
    /// The project as it was at the start, so that the user can go on working in it.
    snapshot: Project,
    task: &'a str,
    check: &'a str,
    time_limit: Duration,
    logs_read: HashSet<PathBuf>,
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
    pub(super) fn prepare(
        folders: &'a Folders,
        sessions: Sessions,
        task: &'a str,
        check: &'a str,
        time_limit: Duration,
    ) -> Result<Self> {
        progress(&format!("Copying {} and trying the check.", folders.project.display()));
        let root = folders.copy("start");
        Project::list(&folders.project)?.copy_to(&root)?;
        let snapshot = Project::list(&root)?;
        Ok(Self { folders, sessions, snapshot, task, check, time_limit, logs_read: HashSet::new(), runs: vec![] })
    }

    /// Also shows how it fails, so that the user can see a mistyped check before paying for it.
    pub(super) fn ensure_check_fails(&self) -> Result<()> {
        let copy = self.folders.copy("0");
        let output = self.folders.scratch().join("check.txt");
        self.snapshot.copy_to(&copy)?;
        let checked = self.run_check(&copy, &output)?;
        ensure!(
            checked != Checked::Passed,
            "the check passes before any work is done; give one that fails until the task is solved"
        );
        progress(&format!("Before any work, {checked}."));
        let printed = fs::read(&output)?;
        if let Some(line) = String::from_utf8_lossy(&printed).trim_end().lines().next_back() {
            progress(&format!("Its last line: {}", terminal::excerpt(line, 200)));
        }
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

    /// Ends the host.
    pub(super) fn finish(self) -> Vec<Run> {
        self.runs
    }

    fn run_one(&mut self, preset: &str, copy: &Path, number: usize) -> Result<Run> {
        self.snapshot.copy_to(copy)?;
        let original = &self.folders.project;
        let job = Job {
            preset: preset.into(),
            cwd: self.folders.working_folder(copy),
            task: replace_path(self.task, original, copy),
            env: self.environment(copy),
            forbidden_path: self.folders.is_project_temporary().then(|| original.clone()),
        };
        let session = self.sessions.run(job, self.time_limit)?;
        let (log, measures) = self.measure(&session.id, session.timed_out)?;

        let mut timed_out = session.timed_out;
        let outcome = if measures.is_lost() {
            Outcome::Lost
        } else {
            let checked = self.run_check(copy, &self.folders.logs.join(format!("check-{number}.txt")))?;
            timed_out |= checked == Checked::TimedOut;
            if checked == Checked::Passed { Outcome::Passed } else { Outcome::Failed }
        };
        let seconds = session.time.as_millis() as f64 / 1000.0;
        Ok(Run { preset: preset.into(), outcome, seconds, timed_out, measures, log: log.display().to_string() })
    }

    fn run_check(&self, copy: &Path, output: &Path) -> Result<Checked> {
        let folder = self.folders.working_folder(copy);
        check::run(self.check, &folder, &self.environment(copy), output, self.time_limit)
    }

    /// The variables that name the project, as `PATH` does in an active Python environment, changed to name a copy.
    fn environment(&self, copy: &Path) -> BTreeMap<String, String> {
        let mut changed = BTreeMap::new();
        for (name, value) in env::vars_os() {
            let (Some(name), Some(value)) = (name.to_str(), value.to_str()) else { continue };
            let moved = replace_path(value, &self.folders.project, copy);
            if moved != value && !name.starts_with("DSH_") {
                changed.insert(name.into(), moved);
            }
        }
        changed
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
