//! Replacing a file's content in one step. A link to the file stays a link.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use tracing::warn;

use super::{create_folder, create_like, is_absent, names, remove, rename};

/// Replaces a file's content, keeping its permissions and any link that leads to it.
pub(crate) fn replace(path: &Path, bytes: &[u8]) -> Result<()> {
    let target = link_target(path);
    let permissions = target.metadata().map(|file| file.permissions()).ok();
    let is_read_only = permissions.as_ref().is_some_and(fs::Permissions::readonly);
    ensure!(!is_read_only, "{} is read-only; make it writable", path.display());

    let draft = new_draft(&target)?;
    let write = || {
        create_like(&draft, &target, bytes)?;
        if let Some(permissions) = permissions {
            fs::set_permissions(&draft, permissions)?;
        }
        rename(&draft, &target)
    };
    write().inspect_err(|_| drop(remove(&draft))).with_context(|| format!("cannot write {}", path.display()))
}

/// A name beside `target` that no other process writes to. Drafts of it that a killed run left are removed.
fn new_draft(target: &Path) -> Result<PathBuf> {
    let mut prefix = OsString::from(".pristine-draft-");
    prefix.push(target.file_name().unwrap_or_default());
    prefix.push("~");
    for name in names(&target.with_file_name("."))? {
        if name.as_encoded_bytes().starts_with(prefix.as_encoded_bytes()) {
            remove(&target.with_file_name(name))?;
        }
    }
    let mut name = prefix;
    name.push(format!("{:08x}", fastrand::u32(..)));
    Ok(target.with_file_name(name))
}

/// The file that a path leads to, even if that file does not exist yet.
fn link_target(path: &Path) -> PathBuf {
    if let Ok(target) = fs::canonicalize(path) {
        return target;
    }
    match fs::read_link(path) {
        Ok(target) => path.with_file_name("").join(target),
        Err(_) => path.into(),
    }
}

/// A planned change to one of the user's text files.
#[derive(Debug)]
pub(crate) struct Rewrite {
    pub(crate) path: PathBuf,
    /// `None` deletes the file.
    pub(crate) text: Option<String>,
}

/// Makes the changes and then takes the last step. If anything fails, every file is put back as it was.
pub(crate) fn rewrite_then<T>(rewrites: &[Rewrite], last_step: impl FnOnce() -> Result<T>) -> Result<T> {
    let Some((Rewrite { path, text }, rest)) = rewrites.split_first() else { return last_step() };
    let old = match fs::read(path) {
        Err(error) if is_absent(&error) => None,
        read => Some(read.with_context(|| format!("cannot read {}", path.display()))?),
    };
    put(path, text.as_deref().map(str::as_bytes))?;
    rewrite_then(rest, last_step).inspect_err(|_| {
        if let Err(error) = put(path, old.as_deref()) {
            warn!("cannot undo the change to {}: {error:#}", path.display());
        }
    })
}

fn put(path: &Path, bytes: Option<&[u8]>) -> Result<()> {
    let Some(bytes) = bytes else { return remove(&link_target(path)) };
    create_folder(&path.with_file_name(""))?;
    replace(path, bytes)
}
