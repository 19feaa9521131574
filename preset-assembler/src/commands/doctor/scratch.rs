//! A throwaway copy of the user's configuration, and a process that does not outlive us.

use std::fs::File;
use std::path::Path;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};
use std::{fs, io, thread};

use anyhow::{Context, Result};

use crate::disk;
use crate::dsh::home::{Home, PATCH};

/// What decides how a session is composed. Sessions, credentials and stores are left behind.
const CONFIGURATION: [&str; 7] =
    [PATCH, "settings.yaml", "AGENTS.md", "skills", "plugins", ".agent-presets", "profiles/web"];

/// What a patch's rows may load from beside it.
const MODULES: [&str; 3] = ["mjs", "js", "cjs"];

pub(super) fn copy_configuration(home: &Home, to: &Path) -> Result<()> {
    disk::create_folder(&to.join("profiles"))?;
    let names = disk::names(home.path())?;
    let modules = names
        .iter()
        .map(Path::new)
        .filter(|name| MODULES.iter().any(|module| name.extension() == Some(module.as_ref())));
    let mut parts = CONFIGURATION.iter().map(Path::new).chain(modules);
    parts.try_for_each(|part| mirror(&home.path().join(part), &to.join(part), 0))
}

/// Copies what the host may write to. Packages are only read, and can be large, so they are linked where links work.
fn mirror(from: &Path, to: &Path, depth: usize) -> Result<()> {
    let is_package = from.parent().is_some_and(|parent| parent.ends_with("node_modules"));
    // A linked preset stays linked, because hosts treat it differently.
    let is_linked_folder = depth > 0 && from.is_symlink() && from.is_dir();
    if (is_package || is_linked_folder) && disk::link(from, to).is_ok() {
        Ok(())
    } else if from.is_dir() {
        disk::create_folder(to)?;
        disk::names(from)?.iter().try_for_each(|name| mirror(&from.join(name), &to.join(name), depth + 1))
    } else if from.is_file() && !from.ends_with(".env") {
        fs::copy(from, to).map(drop).with_context(|| format!("cannot copy {}", from.display()))
    } else {
        Ok(())
    }
}

/// A process that is killed, with all that it started, when this is dropped.
pub(super) struct Running(Child);

impl Running {
    pub(super) fn start(command: &mut Command, output: &File) -> io::Result<Self> {
        #[cfg(unix)]
        std::os::unix::process::CommandExt::process_group(command, 0);
        command.stdin(Stdio::piped()).stdout(output.try_clone()?).stderr(output.try_clone()?).spawn().map(Self)
    }

    /// Waits until the process exits, `done` says so, or the time is up. Only an exit gives a status.
    pub(super) fn wait(&mut self, limit: Duration, done: impl Fn() -> bool) -> Option<ExitStatus> {
        let deadline = Instant::now() + limit;
        loop {
            let status = self.0.try_wait().ok().flatten();
            if status.is_some() || done() || Instant::now() > deadline {
                return status;
            }
            thread::sleep(Duration::from_millis(10));
        }
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        cfg_if::cfg_if! {
            if #[cfg(unix)] {
                use rustix::process::{Pid, Signal, kill_process_group};
                let _ = kill_process_group(Pid::from_child(&self.0), Signal::KILL);
            } else {
                let _ = Command::new("taskkill").args(["/T", "/F", "/PID", &self.0.id().to_string()]).output();
            }
        }
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}
