//! An install that `--link` made, whose programs are links into a built folder.

use std::fs;
use std::path::{Path, PathBuf};

use crate::preset::manifest::{Manifest, State};
use crate::preset::output::DEFAULT_FOLDER;
use crate::preset::{self, REGISTER};

/// The built folder that the programs in `folder` link to. It may be gone.
pub(crate) fn linked_build(folder: &Path) -> Option<PathBuf> {
    let target = fs::read_link(folder.join(REGISTER)).ok()?;
    let built = target.parent()?;
    // Links of another shape are the user's own, and may lead to a place that is not ours to build in.
    (built.is_absolute() && built.ends_with(DEFAULT_FOLDER)).then(|| built.to_owned())
}

/// Whether `path` is a link to a program that an earlier build had and this version does not.
pub(super) fn is_left_over(path: &Path, manifest: &Manifest) -> bool {
    let (Some(built), Some(name)) = (path.parent().and_then(linked_build), path.file_name()) else { return false };
    let links_to_build = fs::read_link(path).is_ok_and(|target| target == built.join(name));
    let is_dropped = preset::all().iter().all(|file| file.name != name);
    links_to_build && is_dropped && (!path.exists() || manifest.state(path) == State::Unchanged)
}
