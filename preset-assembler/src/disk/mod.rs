//! File operations that a kill, a full disk or a second `pristine` cannot leave half done.

mod replace;
#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod system;

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, ensure};
use serde::de::DeserializeOwned;
use tempfile::TempDir;
use tracing::{debug, warn};
use url::Url;

pub(crate) use self::replace::{Rewrite, replace, rewrite_then};

/// The largest settings file that we read. Real ones have a few kilobytes.
const TEXT_LIMIT: u64 = 4 << 20;

/// Reads a user's file, if there is one, as UTF-8 with any BOM kept. UTF-16, which hosts cannot read, is converted.
pub(crate) fn read_text(path: &Path) -> Result<Option<String>> {
    let mut bytes = Vec::new();
    match File::open(path).and_then(|file| file.take(TEXT_LIMIT + 1).read_to_end(&mut bytes)) {
        Err(error) if is_absent(&error) => return Ok(None),
        result => result.with_context(|| format!("cannot read {}", path.display()))?,
    };
    ensure!(bytes.len() as u64 <= TEXT_LIMIT, "{} is over the limit of 4 MiB; is it the right file?", path.display());
    let (text, _, malformed) = encoding_rs::UTF_8.decode(&bytes);
    ensure!(!malformed && !text.contains('\0'), "{} is not UTF-8 text; save it as UTF-8 and try again", path.display());
    Ok(Some(if bytes.starts_with("\u{feff}".as_bytes()) { format!("\u{feff}{text}") } else { text.into() }))
}

/// Reads a JSON file, unless it is missing or does not hold a `T`.
pub(crate) fn read_json<T: DeserializeOwned>(path: &Path) -> Option<T> {
    let text = read_text(path).ok()??;
    serde_json::from_str(text.trim_start_matches('\u{feff}')).ok()
}

/// Whether a file is there in UTF-8, the only encoding that hosts read.
pub(crate) fn is_utf8(path: &Path) -> bool {
    fs::read_to_string(path).is_ok()
}

/// The URL by which a host's row loads a file.
pub(crate) fn url(path: &Path) -> Result<String> {
    Url::from_file_path(path).map(Into::into).map_err(|()| anyhow!("{} has no file URL", path.display()))
}

/// Writes a new file that is as private as `old`, if that exists, and waits until it is on the disk.
pub(crate) fn create_like(path: &Path, old: &Path, bytes: &[u8]) -> Result<()> {
    debug!("writing {}", path.display());
    let written =
        system::file_like(path, old).and_then(|mut file| file.write_all(bytes).and_then(|()| file.sync_all()));
    written.with_context(|| format!("cannot write {}", path.display()))
}

pub(crate) fn rename(from: &Path, to: &Path) -> Result<()> {
    debug!("renaming {} to {}", from.display(), to.display());
    fs::rename(from, to).with_context(|| format!("cannot move {} to {}", from.display(), to.display()))
}

pub(crate) fn create_folder(path: &Path) -> Result<()> {
    fs::create_dir_all(path).with_context(|| format!("cannot create {}", path.display()))
}

/// Creates a folder that is as private as `old`, if that exists.
pub(crate) fn create_folder_like(path: &Path, old: &Path) -> Result<()> {
    system::folder_like(path, old).with_context(|| format!("cannot create {}", path.display()))
}

/// Removes a file, a link or a folder, if it exists. No link is followed.
pub(crate) fn remove(path: &Path) -> Result<()> {
    if !exists(path) {
        return Ok(());
    }
    debug!("removing {}", path.display());
    // Windows removes a link to a folder as it does a folder.
    let removed = if path.is_dir() { fs::remove_dir_all(path) } else { fs::remove_file(path) };
    removed.with_context(|| format!("cannot remove {}", path.display()))
}

/// Removes `folder` if it is empty, and then each folder above it that is, up to `keep`. Links stay.
pub(crate) fn remove_empty_folders(folder: &Path, keep: &Path) {
    for folder in folder.ancestors().take_while(|folder| *folder != keep) {
        if folder.is_symlink() || fs::remove_dir(folder).is_err() {
            return;
        }
    }
}

/// The first of `stem-1`, `stem-2` and so on that does not exist.
pub(crate) fn unused_name(stem: &Path) -> PathBuf {
    let numbered = |number: u64| {
        let mut name = stem.as_os_str().to_owned();
        name.push(format!("-{number}"));
        PathBuf::from(name)
    };
    (1..).map(numbered).find(|path| !exists(path)).expect("the range is endless")
}

/// Whether there is anything of this name, even a link that leads nowhere.
pub(crate) fn exists(path: &Path) -> bool {
    path.symlink_metadata().is_ok()
}

/// Copies a file, a link or a folder. No link is followed.
pub(crate) fn copy(from: &Path, to: &Path) -> Result<()> {
    let context = || format!("cannot copy {}", from.display());
    let kind = from.symlink_metadata().with_context(context)?.file_type();
    if kind.is_symlink() {
        link_like(from, &fs::read_link(from)?, to)
    } else if kind.is_dir() {
        create_folder_like(to, from)?;
        names(from)?.iter().try_for_each(|name| copy(&from.join(name), &to.join(name)))
    } else {
        ensure!(kind.is_file(), "{}: it is not a regular file; move it away", context());
        fs::copy(from, to).map(drop).with_context(context)
    }
}

/// The names in a folder, sorted. A folder that does not exist has none.
pub(crate) fn names(folder: &Path) -> Result<Vec<std::ffi::OsString>> {
    let listed = folder.read_dir().and_then(|entries| entries.map(|entry| Ok(entry?.file_name())).collect());
    let mut names: Vec<_> = match listed {
        Err(error) if is_absent(&error) => vec![],
        listed => listed.with_context(|| format!("cannot read {}", folder.display()))?,
    };
    names.sort();
    Ok(names)
}

fn is_absent(error: &io::Error) -> bool {
    matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory)
}

pub(crate) fn link(target: &Path, link: &Path) -> Result<()> {
    debug!("linking {} to {}", link.display(), target.display());
    system::link(target, link)
        .with_context(|| format!("cannot create the link {}{}", link.display(), system::LINK_HINT))
}

/// Makes a link of the same kind as `old`. On Windows that may be a junction, which needs no Developer Mode.
pub(crate) fn link_like(old: &Path, target: &Path, new: &Path) -> Result<()> {
    #[cfg(windows)]
    if junction::exists(old).unwrap_or(false) {
        return junction::create(target, new).with_context(|| format!("cannot create the junction {}", new.display()));
    }
    link(target, new).with_context(|| format!("cannot copy {}", old.display()))
}

/// Swaps two folders in one step, where the system can.
pub(crate) fn exchange(a: &Path, b: &Path) -> io::Result<()> {
    cfg_if::cfg_if! {
        if #[cfg(any(target_os = "linux", target_os = "macos"))] {
            use rustix::fs::{CWD, RenameFlags, renameat_with};
            Ok(renameat_with(CWD, a, CWD, b, RenameFlags::EXCHANGE)?)
        } else {
            let _ = (a, b);
            Err(io::ErrorKind::Unsupported.into())
        }
    }
}

/// A new folder in `parent` that no other user can read. It is removed when the result is dropped.
pub(crate) fn private_folder(parent: &Path, prefix: &str) -> Result<TempDir> {
    create_folder(parent)?;
    let mut builder = tempfile::Builder::new();
    #[cfg(unix)]
    builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
    builder.prefix(prefix).tempdir_in(parent).with_context(|| format!("cannot create a folder in {}", parent.display()))
}

/// Waits for other `pristine` processes to finish with a folder, and keeps them out until the result is dropped.
pub(crate) fn lock(folder: &Path) -> Option<File> {
    let locked = system::lockable(folder).and_then(|file| file.lock().map(|()| file));
    locked.inspect_err(|error| warn!("cannot lock {} ({error}); run one pristine at a time", folder.display())).ok()
}
