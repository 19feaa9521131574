//! Notices Ctrl-C and requests to terminate, so that the comparison can clear up and report.

use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::Duration;

use anyhow::{Context, Result, ensure};

static INTERRUPTED: AtomicBool = AtomicBool::new(false);

pub(super) fn listen() -> Result<()> {
    ctrlc::set_handler(|| INTERRUPTED.store(true, Ordering::Relaxed)).context("cannot listen for Ctrl-C")
}

pub(super) fn ensure_none() -> Result<()> {
    ensure!(!INTERRUPTED.load(Ordering::Relaxed), "interrupted");
    Ok(())
}

/// The pause in a loop that waits for something.
pub(super) fn pause() -> Result<()> {
    thread::sleep(Duration::from_millis(10));
    ensure_none()
}
