//! The preset's folder in the dsh home: what a new one holds, how it goes live, and how one is taken away.
//!
//! Work happens under hidden names beside the folder, and one rename shows it to a host. Each name says what
//! [`recover`] does with it after a kill. The caller holds the home's lock.

mod contents;
mod from_bundle;
mod linked;
mod removal;
mod swap;

use std::path::Path;

use anyhow::Result;

pub(crate) use self::contents::{Contents, Source, is_up_to_date};
pub(crate) use self::linked::linked_build;
pub(crate) use self::removal::{take_apart, take_offline};
pub(crate) use self::swap::{go_live, stage};
use crate::disk;
use crate::dsh::home::Home;

/// A folder that is half written or half deleted. It holds nothing that exists nowhere else.
const PARTIAL: &str = ".pristine-partial";
/// A whole folder that is changing places with the live one: the new one before the exchange, the old one after it.
const READY: &str = ".pristine-ready";
/// The file that tells those two apart. Only the new folder has it.
const NEW_MARK: &str = ".pristine-new";
/// The folder while uninstall takes it apart.
const LEAVING: &str = ".pristine-leaving";

/// Finishes or undoes what a killed run left.
pub(crate) fn recover(home: &Home) -> Result<()> {
    let (folder, ready) = (home.preset(), home.presets().join(READY));
    disk::remove(&home.presets().join(PARTIAL))?;
    if disk::exists(&ready) {
        if !disk::exists(&folder) {
            disk::rename(&ready, &folder)?;
        } else if ready.join(NEW_MARK).exists() {
            discard(home, &ready)?;
        } else {
            disk::rename(&ready, &home.next_backup())?;
        }
    }
    disk::remove(&folder.join(NEW_MARK))?;
    take_apart(home, &home.next_backup())
}

/// Whether there is anything in the preset's place that an install would have to keep.
pub(crate) fn is_occupied(home: &Home) -> Result<bool> {
    let folder = home.preset();
    Ok(folder.is_symlink() || folder.is_file() || !disk::names(&folder)?.is_empty())
}

/// Deletes a folder so that no part of it is left under its name.
fn discard(home: &Home, folder: &Path) -> Result<()> {
    let partial = home.presets().join(PARTIAL);
    disk::rename(folder, &partial)?;
    disk::remove(&partial)
}
