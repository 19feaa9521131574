//! Links, locks and permissions on Unix.

use std::fs::{DirBuilder, File};
use std::io;
pub(super) use std::os::unix::fs::symlink as link;
use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt};
use std::path::Path;

pub(super) const LINK_HINT: &str = "";

pub(super) fn lockable(folder: &Path) -> io::Result<File> {
    File::open(folder)
}

pub(super) fn file_like(path: &Path, old: &Path) -> io::Result<File> {
    File::options().write(true).create_new(true).mode(mode_like(old) & 0o666).open(path)
}

pub(super) fn folder_like(path: &Path, old: &Path) -> io::Result<()> {
    DirBuilder::new().recursive(true).mode(mode_like(old)).create(path)
}

/// Every right for the owner, and for others no more than they have on `old`. The umask still applies.
fn mode_like(old: &Path) -> u32 {
    old.metadata().map_or(0o777, |old| 0o700 | (old.mode() & 0o077))
}
