//! Runs the user's dsh with a plugin of ours, on a copy of their home.
//!
//! [`Host::start`] boots it, and `bridge.mjs` calls the plugin's `run(ctx, bridge)` inside it. The two sides then
//! exchange JSON messages until the [`Host`] is dropped. What dsh prints is kept only to be shown.

mod channel;
mod copy;
mod files;
mod isolation;
mod program;
mod running;

use std::ffi::OsString;
use std::fmt;
use std::fs::File;
use std::path::Path;
use std::process::Stdio;
use std::sync::mpsc::RecvTimeoutError;
use std::time::{Duration, Instant};

use anyhow::Context;
use serde::de::{DeserializeOwned, IgnoredAny};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use self::channel::{Channel, Listener};
pub(crate) use self::copy::too_large_to_copy;
use self::files::Files;
pub(crate) use self::program::{Dsh, Options};
use self::running::Running;
pub(crate) use self::running::output_of;
use super::home::Home;
use super::profile::Profile;

const BOOT_LIMIT: Duration = Duration::from_secs(60);
/// How long a host gets to end its shells and exit, before it is killed.
const EXIT_LIMIT: Duration = Duration::from_secs(5);

/// What to run in the host.
#[derive(Debug, Default)]
pub(crate) struct Launch<'a> {
    pub(crate) profile: &'a str,
    /// An ES module that exports `run(ctx, bridge)`.
    pub(crate) plugin: &'a str,
    /// Where session logs go and stay. By default they are deleted with the copy of the home.
    pub(crate) logs: Option<&'a Path>,
    /// Where that copy goes, in place of the temporary folder. dsh runs what is in the copy, and its sandbox lets a
    /// model write to the temporary folder, so a caller that uses a real model must give this.
    pub(crate) scratch_in: Option<&'a Path>,
    /// Patch rows, which are applied last.
    pub(crate) patch: Vec<Value>,
    /// Added to our own environment.
    pub(crate) env: Vec<(&'a str, OsString)>,
}

/// Why a host gave no answer.
#[derive(Debug)]
pub(crate) enum Failure {
    /// Our side failed, so nothing is known about the host.
    Setup(anyhow::Error),
    /// dsh ended by itself.
    Exited { output: String },
    /// dsh did not boot or answer in time.
    TimedOut { limit: Duration, output: String },
    /// The plugin's `run` threw this.
    Threw(String),
}

/// What `bridge.mjs` sends.
#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum Envelope<T> {
    Booted,
    Message(T),
    Threw(String),
}

/// A running dsh. Dropping it ends dsh and what dsh started, and deletes the copy of the home.
#[derive(Debug)]
pub(crate) struct Host {
    channel: Channel,
    process: Running,
    /// Fields are dropped in order, so the files outlive the process.
    files: Files,
}

impl Host {
    /// Starts dsh in the current folder, and returns once it has booted.
    pub(crate) fn start(dsh: &Dsh, home: &Home, launch: Launch) -> Result<Self, Failure> {
        let profile = Profile::read(home, launch.profile);
        let listener = Listener::open().context("cannot open a loopback port")?;
        let files = Files::create(home, &profile, &launch, &listener)?;

        let mut command = dsh.command(&files.copy.home);
        command.args(["--profile", launch.profile, "--patch"]).arg(files.path("patch.yml"));
        // Profiles that serve a client on stdin exit when it closes.
        command.args(isolation::arguments(&profile)).envs(launch.env).stdin(Stdio::piped());
        let started = File::create(files.path("output")).and_then(|output| Running::start(&mut command, &output));
        let mut process = started.with_context(|| format!("cannot run {}", dsh.path().display()))?;

        let start = Instant::now();
        let channel = loop {
            if let Some(channel) = listener.accept() {
                break channel;
            }
            if process.wait(Duration::from_millis(10)).is_some() {
                return Err(Failure::Exited { output: files.output() });
            }
            if start.elapsed() > BOOT_LIMIT {
                return Err(Failure::TimedOut { limit: BOOT_LIMIT, output: files.output() });
            }
        };
        let mut host = Self { channel, process, files };
        match host.next::<IgnoredAny>(BOOT_LIMIT.saturating_sub(start.elapsed()))? {
            Some(Envelope::Threw(error)) => Err(Failure::Threw(host.with_real_paths(&error))),
            Some(_) => Ok(host),
            None => Err(host.timed_out(BOOT_LIMIT)),
        }
    }

    pub(crate) fn send(&mut self, message: &impl Serialize) -> Result<(), Failure> {
        self.channel.send(message).map_err(|_| self.exited())
    }

    /// The plugin's next message, or `None` if none comes within `limit`.
    pub(crate) fn receive<T: DeserializeOwned>(&mut self, limit: Duration) -> Result<Option<T>, Failure> {
        match self.next(limit)? {
            Some(Envelope::Message(message)) => Ok(Some(message)),
            Some(Envelope::Threw(error)) => Err(Failure::Threw(self.with_real_paths(&error))),
            Some(Envelope::Booted) | None => Ok(None),
        }
    }

    /// The failure for a caller that has waited `limit` and gives up.
    pub(crate) fn timed_out(&self, limit: Duration) -> Failure {
        Failure::TimedOut { limit, output: self.files.output() }
    }

    /// The folder of the session logs.
    pub(crate) fn logs(&self) -> &Path {
        &self.files.logs
    }

    /// The copy of the home on which this host runs.
    pub(crate) fn home(&self) -> Home {
        Home(self.files.copy.home.clone())
    }

    /// A private folder that is deleted with the host.
    pub(crate) fn scratch(&self) -> &Path {
        self.files.folder.path()
    }

    /// Rewrites a text from the host to name the user's files in place of our copies.
    pub(crate) fn with_real_paths(&self, text: &str) -> String {
        self.files.copy.with_real_paths(text)
    }

    fn next<T: DeserializeOwned>(&mut self, limit: Duration) -> Result<Option<Envelope<T>>, Failure> {
        let line = match self.channel.receive(limit) {
            Ok(line) => line,
            Err(RecvTimeoutError::Timeout) => return Ok(None),
            Err(RecvTimeoutError::Disconnected) => return Err(self.exited()),
        };
        Ok(Some(serde_json::from_str(&line).context("our plugin in dsh sent an unexpected message")?))
    }

    fn exited(&mut self) -> Failure {
        self.process.wait(EXIT_LIMIT);
        Failure::Exited { output: self.files.output() }
    }
}

impl Drop for Host {
    /// dsh gives each shell a process group of its own, so killing dsh would leave them. It ends them when it exits.
    fn drop(&mut self) {
        self.channel.close();
        self.process.wait(EXIT_LIMIT);
    }
}

impl From<anyhow::Error> for Failure {
    fn from(error: anyhow::Error) -> Self {
        Self::Setup(error)
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Setup(error) => write!(f, "{error:#}"),
            Self::Exited { output } => write!(f, "dsh exited. It said:\n{output}"),
            Self::TimedOut { limit, output } => {
                write!(f, "dsh did not finish in {} s. It said:\n{output}", limit.as_secs())
            }
            Self::Threw(error) => f.write_str(error),
        }
    }
}

impl std::error::Error for Failure {}
