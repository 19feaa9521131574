//! Gives a copy a Git repository of its own.
//!
//! In a worktree or a submodule, `.git` is a file that names a folder elsewhere. A commit in a plain copy would go to
//! the user's repository. So each `.git` of a copy is a folder that holds everything.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

/// Where, in a copy's `.git`, the part goes that a worktree shares with its main checkout.
pub(super) const SHARED: &str = "shared";
/// What points to other checkouts, or is copied apart.
pub(super) const LEFT_OUT: [&str; 5] = ["worktrees", "modules", "gitdir", "commondir", SHARED];

#[derive(Debug)]
pub(super) struct Repository {
    pub(super) own: PathBuf,
    pub(super) shared: Option<PathBuf>,
}

impl Repository {
    /// The repository that a `.git` folder, link or file stands for.
    pub(super) fn behind(dot_git: &Path) -> Option<Self> {
        let own = if dot_git.is_dir() { dot_git.into() } else { folder_named_in(dot_git, "gitdir: ")? };
        let shared = folder_named_in(&own.join("commondir"), "");
        Some(Self { own, shared })
    }
}

fn folder_named_in(file: &Path, prefix: &str) -> Option<PathBuf> {
    let text = fs::read_to_string(file).ok()?;
    let folder = file.with_file_name("").join(text.strip_prefix(prefix)?.trim_end());
    folder.is_dir().then_some(folder)
}

/// Makes a copied `.git` folder serve the folder that it is in.
pub(super) fn detach(dot_git: &Path) -> Result<()> {
    let context = || format!("cannot write in {}", dot_git.display());
    if dot_git.join(SHARED).is_dir() {
        fs::write(dot_git.join("commondir"), SHARED).with_context(context)?;
    }
    for name in ["config", "config.worktree"] {
        let path = dot_git.join(name);
        let Ok(config) = fs::read(&path) else { continue };
        let kept: Vec<&[u8]> = config.split(|&byte| byte == b'\n').filter(|line| !sets_worktree(line)).collect();
        // The file may be a link to the user's own, so it is replaced and not written through.
        fs::remove_file(&path).with_context(context)?;
        fs::write(&path, kept.join(&b'\n')).with_context(context)?;
    }
    Ok(())
}

fn sets_worktree(line: &[u8]) -> bool {
    let key = line.split(|&byte| byte == b'=').next().unwrap_or_default();
    key.trim_ascii().eq_ignore_ascii_case(b"worktree")
}
