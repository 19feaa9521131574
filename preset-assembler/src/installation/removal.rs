//! Taking the folder away without losing anything of the user's.

use std::path::Path;

use anyhow::Result;

use super::{LEAVING, discard};
use crate::disk;
use crate::dsh::home::Home;
use crate::preset::manifest::{Manifest, State};
use crate::preset::{self, Emitted};
use crate::terminal::say;

/// Hides the folder from every host in one step. Our rows do nothing without it.
pub(crate) fn take_offline(home: &Home, then: impl FnOnce() -> Result<()>) -> Result<()> {
    let (folder, leaving) = (home.preset(), home.presets().join(LEAVING));
    disk::rename(&folder, &leaving)?;
    then().inspect_err(|_| drop(disk::rename(&leaving, &folder)))
}

/// Deletes our files from a folder that was taken offline. Those that the user changed move to `backup`, and the
/// user's own return to where they were.
pub(crate) fn take_apart(home: &Home, backup: &Path) -> Result<()> {
    let leaving = home.presets().join(LEAVING);
    if leaving.is_symlink() || !leaving.exists() {
        return disk::remove(&leaving);
    }
    let (folder, manifest, ours) = (home.preset(), Manifest::read(&leaving), preset::all());
    for name in disk::names(&leaving)? {
        let path = leaving.join(&name);
        let emitted = ours.iter().find(|file| file.name == name);
        let destination = match state(&path, &manifest, emitted) {
            State::Unchanged => continue,
            State::Foreign if !disk::exists(&folder.join(&name)) => &folder,
            State::Foreign | State::Edited => backup,
        };
        disk::create_folder_like(destination, &leaving)?;
        disk::rename(&path, &destination.join(&name))?;
        say!("Kept your {}", destination.join(&name).display());
    }
    discard(home, &leaving)
}

fn state(path: &Path, manifest: &Manifest, emitted: Option<&Emitted>) -> State {
    match emitted {
        // A link to settings is the user's doing, and a link to a program is that of `install --link`.
        Some(file) if path.is_symlink() && file.editable => State::Edited,
        Some(_) if path.is_symlink() => State::Unchanged,
        Some(file) if file.is_in(&path.with_file_name("")) => State::Unchanged,
        _ => manifest.state(path),
    }
}
