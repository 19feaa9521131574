//! Runs one session on the user's dsh, with a stand-in for the model. `trial.mjs` is the other end.

use std::net::TcpListener;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::Context;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::dsh::home::Home;
use crate::dsh::patch;
use crate::dsh::process::{Dsh, Failure, Host, Launch};
use crate::dsh::profile::{App, Profile};
use crate::preset::settings::Loading;
use crate::{disk, logs, preset};

const TIME_LIMIT: Duration = Duration::from_secs(60);

/// Everything that the trial showed.
#[derive(Debug)]
pub(super) struct Trial {
    /// `None` if dsh did not boot.
    pub(super) presets: Option<Presets>,
    pub(super) session: Result<Session, Failure>,
    pub(super) log: Option<logs::Session>,
    /// Whether the session failed, and one on the Standard preset did too.
    pub(super) standard_fails_too: bool,
}

/// The first message of `trial.mjs`: where the booted profile gets its presets.
#[derive(Clone, Copy, Debug, Deserialize, PartialEq)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "lowercase")]
pub(super) enum Presets {
    None,
    Folders,
    Registered,
}

/// Asks `trial.mjs` for one session.
#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
struct Order {
    preset: Option<&'static str>,
    cwd: PathBuf,
}

/// The answer to an [`Order`].
#[derive(Debug, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub(super) struct Session {
    /// Why it could not be opened or did not finish.
    pub(super) error: Option<String>,
    pub(super) rows: Vec<Row>,
    /// The tools that the host gives every session, whatever its preset.
    pub(super) host_tools: Vec<String>,
    pub(super) findings: Vec<Finding>,
}

/// A mounted plugin row.
#[derive(Debug, Deserialize, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub(super) struct Row {
    pub(super) id: String,
    pub(super) name: String,
    pub(super) disabled: bool,
    pub(super) depth: usize,
}

/// What one of our plugins told the user.
#[derive(Debug, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub(super) struct Finding {
    pub(super) level: Level,
    pub(super) plugin: String,
    pub(super) text: String,
}

#[derive(Debug, Deserialize, PartialEq)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "lowercase")]
pub(super) enum Level {
    Warning,
    Notice,
}

pub(super) fn run(dsh: &Dsh, home: &Home, profile: &Profile) -> Trial {
    let (mut host, presets, _nowhere) = match boot(dsh, home, profile) {
        Ok(booted) => booted,
        Err(failure) => return Trial { presets: None, session: Err(failure), log: None, standard_fails_too: false },
    };
    let has_preset = loading(profile, Some(presets)) != Loading::WarmupOnly;
    let session = run_session(&mut host, has_preset.then_some(preset::ID));
    let log = logs::find(host.logs()).iter().flat_map(|file| logs::judge_file(file)).min_by_key(|log| log.created_at);

    let has_error = |session: &Result<Session, Failure>| session.as_ref().is_ok_and(|session| session.error.is_some());
    let standard_fails_too = has_preset && has_error(&session) && has_error(&run_session(&mut host, Some("standard")));
    Trial { presets: Some(presets), session, log, standard_fails_too }
}

/// How the profile would load Pristine. A dsh that could not be asked is taken to be a recent one.
pub(super) fn loading(profile: &Profile, presets: Option<Presets>) -> Loading {
    let has_presets = match profile.app() {
        App::Web => true,
        // Newer hosts give it the preset service, but it runs no preset unless it is told to.
        App::Headless => false,
        App::Other => profile.row(patch::WARMUP_ID).is_none() && presets.is_some_and(|found| found != Presets::None),
    };
    if !has_presets {
        Loading::WarmupOnly
    } else if presets == Some(Presets::Folders) {
        Loading::Folder
    } else {
        Loading::Registration
    }
}

/// The stand-in answers inside the host. Should anything call the API all the same, it finds the returned port.
fn boot(dsh: &Dsh, home: &Home, profile: &Profile) -> Result<(Host, Presets, TcpListener), Failure> {
    let nowhere = TcpListener::bind("127.0.0.1:0").context("cannot open a loopback port")?;
    let address = nowhere.local_addr().context("cannot open a loopback port")?;
    let launch = Launch {
        profile: &profile.name,
        plugin: include_str!("trial.mjs"),
        env: vec![("DEEPSEEK_BASE_URL", format!("http://{address}").into())],
        ..Launch::default()
    };
    let mut host = Host::start(dsh, home, launch)?;
    let presets = answer(&mut host)?;
    Ok((host, presets, nowhere))
}

fn run_session(host: &mut Host, preset: Option<&'static str>) -> Result<Session, Failure> {
    let cwd = host.scratch().join("project");
    disk::create_folder(&cwd.join(".git"))?;
    disk::replace(&cwd.join("AGENTS.md"), b"These project rules must wait for request 2.\n")?;
    host.send(&Order { preset, cwd })?;

    let mut session: Session = answer(host)?;
    session.error = session.error.map(|error| host.with_real_paths(&error));
    for finding in &mut session.findings {
        finding.text = host.with_real_paths(&finding.text);
    }
    Ok(session)
}

fn answer<T: DeserializeOwned>(host: &mut Host) -> Result<T, Failure> {
    host.receive(TIME_LIMIT)?.ok_or_else(|| host.timed_out(TIME_LIMIT))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn types_are_current() {
        let file = concat!(env!("CARGO_MANIFEST_DIR"), "/src/commands/doctor/trial.types.d.ts");
        plugin_abi::types::assert_current::<Order, (Presets, Session)>(file);
    }
}
