//! Runs sessions, one at a time, on one host. `sessions.mjs` is the other end.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::{Result, bail, ensure};
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::folders::Folders;
use super::interrupt;
use crate::dsh::home::Home;
use crate::dsh::process::{Dsh, Host, Launch};
use crate::{advice, disk};

/// How long the host may take over anything but the model's work.
const ANSWER_LIMIT: Duration = Duration::from_secs(120);
/// A subagent, a goal or a job wakes an idle session a moment after its own last sign of life.
const WAKE_WAIT: Duration = Duration::from_secs(1);
/// A background job wakes the session when it ends, but a server that was left running never ends.
const JOB_WAIT: Duration = Duration::from_secs(60);

#[derive(Debug, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(tag = "kind", rename_all = "camelCase")]
enum Request {
    Model,
    /// What Pristine's plugins have found wrong so far.
    Warnings,
    /// Opens and closes a session, without a prompt.
    Probe {
        preset: String,
        cwd: PathBuf,
    },
    Start(Job),
    /// Answered when the session is idle, or after a tenth of a second.
    Activity,
    Close,
}

#[derive(Debug, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub(super) struct Job {
    pub(super) preset: String,
    pub(super) cwd: PathBuf,
    pub(super) task: String,
    pub(super) env: BTreeMap<String, String>,
    /// The user's project, if it lies where the sandbox would let the model write. No tool call may name it.
    pub(super) forbidden_path: Option<PathBuf>,
}

#[derive(Debug, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(tag = "kind", rename_all = "camelCase", rename_all_fields = "camelCase", deny_unknown_fields)]
enum Answer {
    Model { provider: String, model: String, effort: Option<String> },
    Warnings { texts: Vec<String> },
    Probed { error: Option<String> },
    Started { id: String },
    Activity { is_working: bool, has_running_job: bool, can_be_woken: bool },
    Closed,
}

pub(super) struct Sessions(Host);

#[derive(Debug)]
pub(super) struct Finished {
    pub(super) id: String,
    pub(super) time: Duration,
    pub(super) timed_out: bool,
}

impl Sessions {
    pub(super) fn start(dsh: &Dsh, home: &Home, profile: &str, folders: &Folders) -> Result<Self> {
        let launch = Launch {
            profile,
            plugin: include_str!("sessions.mjs"),
            logs: Some(&folders.logs),
            scratch_in: Some(folders.scratch()),
            // A title would cost one more request for each session.
            patch: vec![json!({"id": "session-title-llm", "disabled": true})],
            env: vec![],
        };
        Ok(Self(Host::start(dsh, home, launch)?))
    }

    pub(super) fn ensure_presets_open(&mut self, presets: &[String], cwd: &Path) -> Result<()> {
        for preset in presets {
            let probe = Request::Probe { preset: preset.clone(), cwd: cwd.into() };
            let answer = self.call(&probe)?;
            // dsh logs even a session without a prompt.
            for name in disk::names(self.0.logs())? {
                disk::remove(&self.0.logs().join(name))?;
            }
            if let Answer::Probed { error: Some(error) } = answer {
                let fix = if preset == crate::preset::ID {
                    format!("run `{}`", advice::command("install"))
                } else {
                    "check --preset and --profile".into()
                };
                bail!("dsh cannot open the preset {preset} ({error}); {fix}");
            }
        }
        Ok(())
    }

    pub(super) fn warnings(&mut self) -> Result<Vec<String>> {
        let Answer::Warnings { texts } = self.call(&Request::Warnings)? else { unreachable!("warnings are listed") };
        Ok(texts.iter().map(|text| self.0.with_real_paths(text)).collect())
    }

    /// The user's default model, in words.
    pub(super) fn model(&mut self) -> Result<String> {
        match self.call(&Request::Model)? {
            Answer::Model { provider, model, effort: None } => Ok(format!("{model} ({provider})")),
            Answer::Model { provider, model, effort: Some(effort) } => {
                Ok(format!("{model} ({provider}, {effort} effort)"))
            }
            other => unreachable!("asked for the model, and got {other:?}"),
        }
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
        self.0.send(request)?;
        let start = Instant::now();
        loop {
            interrupt::ensure_none()?;
            if let Some(answer) = self.0.receive(Duration::from_millis(100))? {
                return Ok(answer);
            }
            ensure!(start.elapsed() < ANSWER_LIMIT, "dsh stopped answering; run `{}`", advice::command("doctor"));
        }
    }
}

#[test]
fn types_are_current() {
    let file = concat!(env!("CARGO_MANIFEST_DIR"), "/src/commands/compare/sessions.types.d.ts");
    plugin_abi::types::assert_current::<Request, Answer>(file);
}
