//! Runs sessions and checks, one at a time, on one host. `sessions.mjs` is the other end.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use serde_json::{Value, json};

use super::folders::Folders;
use super::interrupt;
use super::messages::{Answer, Command, Job, Ran, Request};
use super::model::{Listed, Model};
use crate::dsh::home::Home;
use crate::dsh::process::{Dsh, Host, Launch};
use crate::logs::{self, Transcript};
use crate::{advice, disk};

/// How long the host may take over anything but the model's work.
const ANSWER_LIMIT: Duration = Duration::from_secs(120);
/// A subagent, a goal or a job wakes an idle session a moment after its own last sign of life.
const WAKE_WAIT: Duration = Duration::from_secs(1);
/// A background job wakes the session when it ends, but a server that was left running never ends.
const JOB_WAIT: Duration = Duration::from_secs(60);

pub(super) struct Sessions(Host);

#[derive(Debug)]
pub(super) struct Finished {
    pub(super) id: String,
    pub(super) time: Duration,
    pub(super) timed_out: bool,
}

impl Sessions {
    pub(super) fn start(dsh: &Dsh, home: &Home, profile: &str, folders: &Folders) -> Result<Self> {
        let no_changes = folders.scratch().join("no-changes.mjs");
        disk::replace(&no_changes, include_bytes!("no-changes.mjs"))?;
        let launch = Launch {
            profile,
            plugin: include_str!("sessions.mjs"),
            logs: Some(&folders.logs),
            scratch_in: Some(folders.scratch()),
            patch: vec![
                // A title would cost one more request for each session.
                json!({"id": "session-title-llm", "disabled": true}),
                json!({"id": "workspace-changes", "disabled": true}),
                json!({"insert": [{"id": "pristine-no-changes", "name": disk::url(&no_changes)?}]}),
            ],
            env: vec![],
        };
        Ok(Self(Host::start(dsh, home, launch)?))
    }

    /// The copy of the home on which the host runs.
    pub(super) fn home(&self) -> Home {
        self.0.home()
    }

    /// A preset's rows as YAML, and their file if this host keeps presets in folders.
    pub(super) fn read_preset(&mut self, id: &str) -> Result<(String, Option<PathBuf>)> {
        let Answer::Preset { text, file } = self.call(&Request::ReadPreset { id: id.into() })? else {
            unreachable!("a preset is read");
        };
        Ok((text, file))
    }

    pub(super) fn register_preset(&mut self, id: &str, rows: Vec<Value>) -> Result<()> {
        self.call(&Request::RegisterPreset { id: id.into(), rows }).map(drop)
    }

    /// How a session opens, up to its first request, which is not sent. No log of it is kept.
    pub(super) fn probe(&mut self, preset: &str, model: &Model, cwd: &Path) -> Result<Transcript> {
        let probed = self.call(&Request::Probe { preset: preset.into(), cwd: cwd.into(), model: model.clone() });
        let log = logs::find(self.0.logs()).into_iter().next();
        let transcript = log.context("it wrote no log").and_then(|log| Transcript::read(&log));
        for name in disk::names(self.0.logs())? {
            disk::remove(&self.0.logs().join(name))?;
        }
        probed.and(transcript)
    }

    pub(super) fn warnings(&mut self) -> Result<Vec<String>> {
        let Answer::Warnings { texts } = self.call(&Request::Warnings)? else { unreachable!("warnings are listed") };
        Ok(texts.iter().map(|text| self.0.with_real_paths(text)).collect())
    }

    pub(super) fn default_model(&mut self) -> Result<Model> {
        let Answer::DefaultModel { model } = self.call(&Request::DefaultModel)? else { unreachable!("it is named") };
        Ok(model)
    }

    pub(super) fn models(&mut self) -> Result<Vec<Listed>> {
        let Answer::Models { models } = self.call(&Request::Models)? else { unreachable!("models are listed") };
        Ok(models)
    }

    /// Runs a command in the host's shell.
    pub(super) fn run_command(&mut self, command: Command) -> Result<Ran> {
        let limit = Duration::from_millis(command.timeout_ms.into()) + ANSWER_LIMIT;
        let Answer::Ran(ran) = self.call_within(&Request::Run(command), limit)? else { unreachable!("it has run") };
        Ok(ran)
    }

    /// When this returns, the session's processes have ended and its logs are written.
    pub(super) fn run(&mut self, job: Job, limit: Duration) -> Result<Finished> {
        let Answer::Started { id } = self.call(&Request::Start(job))? else { unreachable!("a start is confirmed") };
        let (time, timed_out) = self.wait_until_done(limit)?;
        self.call(&Request::Close)?;
        Ok(Finished { id, time, timed_out })
    }

    /// How long the session and its subagents worked, and whether they were still working at the limit.
    fn wait_until_done(&mut self, limit: Duration) -> Result<(Duration, bool)> {
        let start = Instant::now();
        let mut worked = Duration::ZERO;
        let mut last_sign_of_life = Duration::ZERO;
        let mut was_working = true;
        loop {
            let Answer::Activity { is_working, has_running_job, can_be_woken } = self.call(&Request::Activity)? else {
                unreachable!("activity is reported");
            };
            let now = start.elapsed();
            if was_working {
                worked = now;
            }
            was_working = is_working;
            if is_working || (has_running_job && now - worked < JOB_WAIT) {
                last_sign_of_life = now;
            } else if !can_be_woken || now - last_sign_of_life.max(worked) > WAKE_WAIT {
                return Ok((worked, false));
            }
            if now > limit {
                return Ok((worked, is_working));
            }
            interrupt::pause()?;
        }
    }

    fn call(&mut self, request: &Request) -> Result<Answer> {
        self.call_within(request, ANSWER_LIMIT)
    }

    fn call_within(&mut self, request: &Request, limit: Duration) -> Result<Answer> {
        self.0.send(request)?;
        let start = Instant::now();
        loop {
            interrupt::ensure_none()?;
            match self.0.receive(Duration::from_millis(100))? {
                Some(Answer::Failed { error }) => bail!(self.0.with_real_paths(&error)),
                Some(answer) => return Ok(answer),
                None => ensure!(start.elapsed() < limit, "dsh stopped answering; run `{}`", advice::command("doctor")),
            }
        }
    }
}
