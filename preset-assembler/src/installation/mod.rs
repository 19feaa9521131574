//! The preset's folder in the dsh home: how it is put there, replaced and taken away.

use anyhow::Result;

use crate::disk;
use crate::dsh::home::Home;

/// The staged folder while it is written, and after it has been checked.
pub(crate) const PARTIAL: &str = ".pristine-partial";
pub(crate) const READY: &str = ".pristine-ready";

/// Clears up after a run that was killed, finishing an upgrade that was between its two renames.
pub(crate) fn recover(home: &Home) -> Result<()> {
    let ready = home.presets().join(READY);
    if ready.exists() && home.preset().symlink_metadata().is_err() {
        disk::rename(&ready, &home.preset())?;
    }
    disk::remove(&ready)?;
    disk::remove(&home.presets().join(PARTIAL))
}
