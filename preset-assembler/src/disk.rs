//! File operations that a kill, a full disk or a second `pristine` cannot leave half done.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::Path;

use anyhow::{Context, Result, anyhow, ensure};
use tracing::{debug, warn};
use url::Url;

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

/// Whether a file is there in UTF-8, the only encoding that hosts read.
pub(crate) fn is_utf8(path: &Path) -> bool {
    fs::read_to_string(path).is_ok()
}

/// The URL by which a host's row loads a file.
pub(crate) fn url(path: &Path) -> Result<String> {
    Url::from_file_path(path).map(Into::into).map_err(|()| anyhow!("{} has no file URL", path.display()))
}

/// Writes a new file and waits until it is on the disk.
pub(crate) fn create(path: &Path, bytes: &[u8]) -> Result<()> {
    debug!("writing {}", path.display());
    let written = File::create_new(path).and_then(|mut file| file.write_all(bytes).and_then(|()| file.sync_all()));
    written.with_context(|| format!("cannot write {}", path.display()))
}

/// Replaces a file's content in one step, keeping its permissions and any link that leads to it.
pub(crate) fn replace(path: &Path, bytes: &[u8]) -> Result<()> {
    let linked = || fs::read_link(path).map(|target| path.with_file_name("").join(target));
    let target = fs::canonicalize(path).or_else(|_| linked()).unwrap_or_else(|_| path.into());
    let permissions = target.metadata().map(|file| file.permissions()).ok();
    ensure!(
        !permissions.as_ref().is_some_and(fs::Permissions::readonly),
        "{} is read-only; make it writable",
        path.display()
    );
    let draft = target.with_file_name(".pristine-draft");
    remove(&draft)?;
    let attempt = || {
        create(&draft, b"")?;
        permissions.map_or(Ok(()), |permissions| fs::set_permissions(&draft, permissions))?;
        let mut file = File::options().write(true).open(&draft)?;
        file.write_all(bytes).and_then(|()| file.sync_all())?;
        rename(&draft, &target)
    };
    attempt().inspect_err(|_| drop(remove(&draft))).with_context(|| format!("cannot write {}", path.display()))
}

pub(crate) fn rename(from: &Path, to: &Path) -> Result<()> {
    debug!("renaming {} to {}", from.display(), to.display());
    fs::rename(from, to).with_context(|| format!("cannot move {} to {}", from.display(), to.display()))
}

pub(crate) fn create_folder(path: &Path) -> Result<()> {
    fs::create_dir_all(path).with_context(|| format!("cannot create {}", path.display()))
}

/// Removes a file, a link or a folder, if it exists. No link is followed.
pub(crate) fn remove(path: &Path) -> Result<()> {
    let Ok(entry) = path.symlink_metadata() else { return Ok(()) };
    debug!("removing {}", path.display());
    let removed = if entry.is_file() { fs::remove_file(path) } else { fs::remove_dir_all(path) };
    removed.with_context(|| format!("cannot remove {}", path.display()))
}

/// Copies a file, a link or a folder. No link is followed.
pub(crate) fn copy(from: &Path, to: &Path) -> Result<()> {
    let context = || format!("cannot copy {}", from.display());
    let kind = from.symlink_metadata().with_context(context)?.file_type();
    if kind.is_symlink() {
        link(&fs::read_link(from)?, to)
    } else if kind.is_dir() {
        create_folder(to)?;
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

/// Waits for other `pristine` processes to finish with a folder, and keeps them out until the result is dropped.
pub(crate) fn lock(folder: &Path) -> Option<File> {
    let locked = system::lockable(folder).and_then(|file| file.lock().map(|()| file));
    locked.inspect_err(|error| warn!("cannot lock {} ({error}); run one pristine at a time", folder.display())).ok()
}

#[cfg(unix)]
mod system {
    pub(super) use std::os::unix::fs::symlink as link;
    use std::{fs::File, io, path::Path};

    pub(super) const LINK_HINT: &str = "";

    pub(super) fn lockable(folder: &Path) -> io::Result<File> {
        File::open(folder)
    }
}

#[cfg(windows)]
mod system {
    use std::os::windows::fs::{OpenOptionsExt, symlink_dir, symlink_file};
    use std::{fs::File, io, path::Path};

    pub(super) const LINK_HINT: &str = " (Windows allows links in Developer Mode)";
    const FILE_FLAG_DELETE_ON_CLOSE: u32 = 0x0400_0000;

    pub(super) fn link(target: &Path, link: &Path) -> io::Result<()> {
        if target.is_dir() { symlink_dir(target, link) } else { symlink_file(target, link) }
    }

    /// Windows cannot lock a folder.
    pub(super) fn lockable(folder: &Path) -> io::Result<File> {
        let mut options = File::options();
        options.write(true).create(true).custom_flags(FILE_FLAG_DELETE_ON_CLOSE).open(folder.join(".pristine-lock"))
    }
}
