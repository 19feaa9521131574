//! Where a comparison finds the project, makes its copies and keeps its logs.

use std::env;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use anyhow::{Context, Result, ensure};
use tracing::warn;

use super::project;
use crate::disk;

#[derive(Debug)]
pub(super) struct Folders {
    /// The root of the Git repository around the current folder, or else the current folder.
    pub(super) project: PathBuf,
    /// The current folder, relative to that.
    subfolder: PathBuf,
    /// Stays afterwards, unless it is empty.
    pub(super) logs: PathBuf,
    scratch: PathBuf,
}

impl Folders {
    /// Both new folders are in the user's cache, because every sandbox may write to the temporary folder.
    pub(super) fn create() -> Result<Self> {
        let cache = match env::var_os("XDG_CACHE_HOME").map(PathBuf::from) {
            Some(cache) if cache.is_absolute() => cache,
            _ => env::home_dir().context("cannot find your user folder; set XDG_CACHE_HOME")?.join(".cache"),
        };
        let current = env::current_dir().context("cannot find the current folder")?;
        let holds_cache = |folder: &Path| is_inside(&cache, folder);
        ensure!(
            !holds_cache(&current),
            "this folder holds {}, where the copies go; run this in a project, or set XDG_CACHE_HOME",
            cache.display()
        );
        let mut candidates = current.ancestors().take_while(|folder| !holds_cache(folder));
        let project = candidates.find(|folder| folder.join(".git").exists()).unwrap_or(&current);

        let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs();
        Ok(Self {
            project: project.into(),
            subfolder: current.strip_prefix(project)?.into(),
            logs: disk::private_folder(&cache.join("pristine").join("logs"), &format!("{now}-"))?.keep(),
            scratch: disk::private_folder(&cache.join("pristine").join("work"), "")?.keep(),
        })
    }

    /// Holds the copies of the project and of the dsh home, and is removed afterwards.
    pub(super) fn scratch(&self) -> &Path {
        &self.scratch
    }

    /// Writes a file to the logs. A failure must not cost the user the report, so it is only a warning.
    pub(super) fn keep(&self, name: &str, text: &str) {
        let path = self.logs.join(name);
        if let Err(error) = std::fs::write(&path, text) {
            warn!("cannot write {}: {error}", path.display());
        }
    }

    /// The root of a copy. It keeps the project's name, which some build tools use.
    pub(super) fn copy(&self, name: &str) -> PathBuf {
        self.scratch.join(name).join(self.project.file_name().unwrap_or("project".as_ref()))
    }

    /// The folder of a copy in which the session and the check run.
    pub(super) fn working_folder(&self, copy: &Path) -> PathBuf {
        copy.components().chain(self.subfolder.components()).collect()
    }
}

impl Drop for Folders {
    fn drop(&mut self) {
        let _ = std::fs::remove_dir(&self.logs);
        if let Err(error) = project::remove(&self.scratch) {
            warn!("{error:#}; remove it yourself");
        }
    }
}

/// Whether a path is in the temporary folder. A sandbox lets commands write there, or gives them an empty one.
pub(super) fn is_temporary(path: &Path) -> bool {
    is_inside(path, &env::temp_dir()) || is_inside(path, Path::new("/tmp"))
}

fn is_inside(path: &Path, folder: &Path) -> bool {
    let real = |path: &Path| path.canonicalize().unwrap_or_else(|_| path.into());
    path.starts_with(folder) || real(path).starts_with(real(folder))
}
