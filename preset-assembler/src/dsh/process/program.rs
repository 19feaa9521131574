//! Which dsh to run, and which of its profiles.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use anyhow::{Result, anyhow};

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

impl Dsh {
    pub(crate) fn find(given: Option<&Path>) -> Result<Self> {
        let found = match given {
            Some(path) => which::which(path).map_err(|_| {
                anyhow!("{} is not a program; give --dsh the path of the dsh program itself", path.display())
            }),
            None => which::which("dsh")
                .map_err(|_| anyhow!("there is no dsh on PATH; install DeepSeek Harness, or name it with --dsh")),
        };
        found.map(Self)
    }

    pub(crate) fn path(&self) -> &Path {
        &self.0
    }

    /// What `dsh --version` says. It is for people: no decision may depend on it.
    pub(crate) fn version(&self) -> Option<String> {
        let empty_home = disk::private_folder("pristine-").ok()?;
        let output = output_of(self.command(empty_home.path()).arg("--version"), Duration::from_secs(30)).ok()?;
        String::from_utf8_lossy(&output).lines().next().map(Into::into)
    }

    pub(super) fn command(&self, home: &Path) -> Command {
        let mut command = Command::new(&self.0);
        command.env("DSH_HOME", home).env("DSH_TELEMETRY_DISABLED", "1");
        command
    }
}
