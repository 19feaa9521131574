//! A process that does not outlive us.

use std::fs::File;
use std::io::{self, Read, Seek};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};

/// A process that is killed, with its process group, when this is dropped.
#[derive(Debug)]
pub(super) struct Running(Child);

impl Running {
    /// Sends stdout and stderr to `output`. Set stdin on `command`: this group may not read the terminal.
    pub(super) fn start(command: &mut Command, output: &File) -> io::Result<Self> {
        #[cfg(unix)]
        std::os::unix::process::CommandExt::process_group(command, 0);
        command.stdout(output.try_clone()?).stderr(output.try_clone()?).spawn().map(Self)
    }

    /// Waits until the process exits or the time is up. Only an exit gives a status.
    pub(super) fn wait(&mut self, limit: Duration) -> Option<ExitStatus> {
        let start = Instant::now();
        loop {
            let status = self.0.try_wait().ok().flatten();
            if status.is_some() || start.elapsed() >= limit {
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

/// What a command prints, if it succeeds in time.
pub(crate) fn output_of(command: &mut Command, limit: Duration) -> Result<Vec<u8>> {
    let mut output = tempfile::tempfile()?;
    let status = Running::start(command.stdin(Stdio::null()), &output)?.wait(limit);
    ensure!(status.is_some_and(|status| status.success()), "it failed or did not answer in {} ms", limit.as_millis());
    let mut bytes = Vec::new();
    output.rewind()?;
    output.read_to_end(&mut bytes)?;
    Ok(bytes)
}
