//! Links and locks on Windows, where a new file or folder takes the permissions of its parent.

use std::fs::{self, File};
use std::io;
use std::os::windows::fs::{OpenOptionsExt, symlink_dir, symlink_file};
use std::path::Path;

pub(super) const LINK_HINT: &str = " (Windows allows links in Developer Mode)";
const FILE_FLAG_DELETE_ON_CLOSE: u32 = 0x0400_0000;

pub(super) fn link(target: &Path, link: &Path) -> io::Result<()> {
    // A relative target is read from the link's folder.
    let is_folder = link.with_file_name("").join(target).is_dir();
    if is_folder { symlink_dir(target, link) } else { symlink_file(target, link) }
}

/// Windows cannot lock a folder.
pub(super) fn lockable(folder: &Path) -> io::Result<File> {
    let mut options = File::options();
    options.write(true).create(true).custom_flags(FILE_FLAG_DELETE_ON_CLOSE).open(folder.join(".pristine-lock"))
}

pub(super) fn file_like(path: &Path, _old: &Path) -> io::Result<File> {
    File::create_new(path)
}

pub(super) fn folder_like(path: &Path, _old: &Path) -> io::Result<()> {
    fs::create_dir_all(path)
}
