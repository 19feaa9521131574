//! Which dsh to run, and which of its profiles.

use std::fmt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use super::output_of;
use crate::disk;
use crate::dsh::profile;

/// The flags of a command that starts dsh.
#[derive(Debug, clap::Args)]
#[group(skip)]
pub(crate) struct Options {
    /// The dsh profile to start
    #[arg(long, value_name = "NAME", default_value = profile::WEB, value_parser = profile_name)]
    pub(crate) profile: String,
    /// The dsh to run [default: the one on PATH]
    #[arg(long, value_name = "PATH")]
    pub(crate) dsh: Option<PathBuf>,
}

/// dsh's own rule, which keeps a profile inside `profiles`.
fn profile_name(name: &str) -> Result<String, &'static str> {
    if name.contains(['/', '\\']) || matches!(name, "" | "." | ".." | "node_modules") {
        return Err("a profile is named after its folder in the dsh home's `profiles`, such as web or headless");
    }
    Ok(name.into())
}

/// The user's `dsh` program.
#[derive(Debug)]
pub(crate) struct Dsh(PathBuf);

/// Why there is no dsh to run, and what to do about it.
#[derive(Debug)]
pub(crate) struct NotFound {
    pub(crate) cause: String,
    pub(crate) fix: &'static str,
}

impl fmt::Display for NotFound {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}; {}", self.cause, self.fix)
    }
}

impl std::error::Error for NotFound {}

impl Dsh {
    pub(crate) fn find(given: Option<&Path>) -> Result<Self, NotFound> {
        if let Ok(found) = which::which(given.unwrap_or(Path::new("dsh"))) {
            return Ok(Self(found));
        }
        Err(match given {
            Some(path) => NotFound {
                cause: format!("{} is not a program", path.display()),
                fix: "give --dsh the path of the dsh program itself",
            },
            None => NotFound {
                cause: "there is no dsh on PATH".into(),
                fix: "install DeepSeek Harness, or name it with --dsh",
            },
        })
    }

    pub(crate) fn path(&self) -> &Path {
        &self.0
    }

    /// What `dsh --version` says. It is for people: no decision may depend on it.
    pub(crate) fn version(&self) -> Option<String> {
        let empty_home = disk::private_folder(&std::env::temp_dir(), "pristine-").ok()?;
        let output = output_of(self.command(empty_home.path()).arg("--version"), Duration::from_secs(30)).ok()?;
        String::from_utf8_lossy(&output).lines().next().map(Into::into)
    }

    pub(super) fn command(&self, home: &Path) -> Command {
        let mut command = Command::new(&self.0);
        command.env("DSH_HOME", home).env("DSH_TELEMETRY_DISABLED", "1");
        command
    }
}
