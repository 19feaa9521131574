//! Writing a new folder, and putting it in the old one's place.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use tracing::warn;

use super::{Contents, NEW_MARK, PARTIAL, READY, Source, is_occupied};
use crate::disk;
use crate::dsh::home::Home;

/// Writes the new folder under a hidden name, and checks it.
pub(crate) fn stage(home: &Home, contents: &Contents) -> Result<()> {
    let (staged, old) = (home.presets().join(PARTIAL), home.preset());
    disk::create_folder_like(&staged, &old)?;
    for (name, source) in &contents.entries {
        let path = staged.join(name);
        match source {
            Source::LinkTo(target) => disk::link(target, &path)?,
            Source::Old => disk::copy(&old.join(name), &path)?,
            Source::CopyOf(original) => disk::copy(original, &path)?,
            Source::Bytes(bytes) => {
                disk::create_like(&path, &old.join(name), bytes)?;
                let reads_back = fs::read(&path).is_ok_and(|read| read == *bytes);
                ensure!(reads_back, "{} does not read back as it was written; check the disk", path.display());
            }
        }
    }
    Ok(())
}

/// Makes the staged folder the live one. Returns where the old one is kept, if there was one.
pub(crate) fn go_live(home: &Home) -> Result<Option<PathBuf>> {
    let (staged, folder) = (home.presets().join(PARTIAL), home.preset());
    if !is_occupied(home)? {
        disk::remove_empty_folders(&folder, &home.presets());
        disk::rename(&staged, &folder)?;
        return Ok(None);
    }
    let ready = home.presets().join(READY);
    disk::create_like(&staged.join(NEW_MARK), &folder, &[])?;
    disk::rename(&staged, &ready)?;
    let mut backup = home.next_backup();
    if disk::exchange(&ready, &folder).is_err() {
        replace_in_two_steps(&folder, &ready, &backup)?;
    } else if let Err(error) = disk::rename(&ready, &backup) {
        warn!("{error:#}; the next install or uninstall does that");
        backup = ready;
    }
    // The new folder is live, so nothing may fail any more. A mark that stays is removed by the next run.
    let _ = disk::remove(&folder.join(NEW_MARK));
    Ok(Some(backup))
}

/// For systems that cannot exchange two folders.
fn replace_in_two_steps(folder: &Path, new: &Path, backup: &Path) -> Result<()> {
    disk::rename(folder, backup).context("quit dsh and try again")?;
    disk::rename(new, folder).inspect_err(|_| drop(disk::rename(backup, folder)))
}
