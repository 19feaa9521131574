//! Copies of a project that do not lead back to it.
//!
//! Everything is copied, ignored files too, since a check may need them. What names the original is changed to name
//! the copy: links, Git's pointers and the scripts of a Python environment.

use std::fs::{self, File, Metadata};
use std::path::{Component, Path, PathBuf};

use anyhow::{Context, Result, ensure};
use rayon::prelude::*;
use walkdir::WalkDir;

use super::paths::replace_path;
use super::{git, interrupt, python};
use crate::disk;

const BYTE_LIMIT: u64 = 20 << 30;
const FILE_LIMIT: usize = 1_000_000;
/// A larger file in a Python environment's `bin` is a program, and not a script.
const SCRIPT_LIMIT: u64 = 1 << 20;

/// What a project holds. Each file and link has its path, then its place in a copy, relative to the root.
#[derive(Debug, Default)]
pub(super) struct Project {
    pub(super) root: PathBuf,
    folders: Vec<PathBuf>,
    files: Vec<(PathBuf, PathBuf, Metadata)>,
    links: Vec<(PathBuf, PathBuf)>,
    repositories: Vec<PathBuf>,
    bytes: u64,
}

impl Project {
    pub(super) fn list(root: &Path) -> Result<Self> {
        let mut project = Self { root: root.into(), ..Self::default() };
        project.add_folder(root, Path::new(""), &[])?;
        Ok(project)
    }

    fn add_folder(&mut self, folder: &Path, place: &Path, without: &[&str]) -> Result<()> {
        interrupt::ensure_none()?;
        self.folders.push(place.into());
        for name in disk::names(folder)? {
            if without.iter().any(|unwanted| name == *unwanted) {
                continue;
            }
            let path = folder.join(&name);
            if name == ".git"
                && let Some(repository) = git::Repository::behind(&path)
            {
                self.add_repository(&repository, &place.join(name))?;
            } else {
                self.add_entry(path, place.join(name))?;
            }
        }
        Ok(())
    }

    fn add_repository(&mut self, repository: &git::Repository, place: &Path) -> Result<()> {
        self.add_folder(&repository.own, place, &git::LEFT_OUT)?;
        if let Some(shared) = &repository.shared {
            self.add_folder(shared, &place.join(git::SHARED), &git::LEFT_OUT)?;
        }
        self.repositories.push(place.into());
        Ok(())
    }

    /// Sockets and pipes are left out, and so is a file that has gone since its folder was listed.
    fn add_entry(&mut self, path: PathBuf, place: PathBuf) -> Result<()> {
        let metadata = match path.symlink_metadata() {
            Err(error) if error.kind() == std::io::ErrorKind::NotFound => return Ok(()),
            metadata => metadata.with_context(|| format!("cannot read {}", path.display()))?,
        };
        if metadata.is_dir() {
            self.add_folder(&path, &place, &[])?;
        } else if metadata.is_symlink() {
            self.links.push((path, place));
        } else if metadata.is_file() {
            self.bytes += metadata.len();
            self.files.push((path, place, metadata));
        }
        ensure!(
            self.bytes <= BYTE_LIMIT && self.files.len() <= FILE_LIMIT,
            "{} holds over 20 GiB or a million files, and each run needs a copy; remove build output, or use a clone",
            self.root.display()
        );
        Ok(())
    }

    pub(super) fn has_python(&self) -> bool {
        self.files.iter().any(|(_, place, _)| place.extension() == Some("py".as_ref()))
    }

    pub(super) fn copy_to(&self, copy: &Path) -> Result<()> {
        for place in &self.folders {
            disk::create_folder(&copy.join(place))?;
        }
        self.files.par_iter().try_for_each(|(path, place, metadata)| {
            interrupt::ensure_none()?;
            self.copy_file(path, &copy.join(place), metadata, copy)
                .with_context(|| format!("cannot copy {}", path.display()))
        })?;
        for (path, place) in &self.links {
            disk::link_like(path, &self.link_target(path, place, copy)?, &copy.join(place))?;
        }
        self.repositories.iter().try_for_each(|place| git::detach(&copy.join(place)))
    }

    fn copy_file(&self, from: &Path, to: &Path, metadata: &Metadata, copy: &Path) -> Result<()> {
        if metadata.len() < SCRIPT_LIMIT
            && python::holds_paths(from)
            && let Ok(text) = fs::read_to_string(from)
        {
            fs::write(to, replace_path(&text, &self.root, copy))?;
            fs::set_permissions(to, metadata.permissions())?;
        } else {
            fs::copy(from, to)?;
        }
        // Build tools tell by these times what is out of date. On Windows, copying has kept them.
        if cfg!(unix) {
            File::open(to)?.set_modified(metadata.modified()?)?;
        }
        Ok(())
    }

    /// A link into the project leads into the copy. Any other leads where it did.
    fn link_target(&self, link: &Path, place: &Path, copy: &Path) -> Result<PathBuf> {
        let target = fs::read_link(link).with_context(|| format!("cannot read the link {}", link.display()))?;
        if stays_inside(place.components().count() - 1, &target) {
            return Ok(target);
        }
        let full = link.with_file_name("").join(target);
        let real = fs::canonicalize(&full).unwrap_or_else(|_| full.clone());
        match real.strip_prefix(fs::canonicalize(&self.root)?).or(full.strip_prefix(&self.root)) {
            Ok(inside) if stays_inside(0, inside) => Ok(copy.join(inside)),
            _ => Ok(full),
        }
    }
}

/// Whether a path is relative and, read from a folder this far below the root, never climbs above it.
fn stays_inside(mut depth: usize, target: &Path) -> bool {
    for component in target.components() {
        match component {
            Component::Normal(_) => depth += 1,
            Component::CurDir => {}
            Component::ParentDir if depth > 0 => depth -= 1,
            _ => return false,
        }
    }
    true
}

/// Removes a copy, even if a run has made folders in it read-only.
pub(super) fn remove(copy: &Path) -> Result<()> {
    if disk::remove(copy).is_ok() {
        return Ok(());
    }
    let writable = copy.with_file_name("").metadata()?.permissions();
    let folders = WalkDir::new(copy).into_iter().flatten().filter(|entry| entry.file_type().is_dir());
    for folder in folders {
        let _ = fs::set_permissions(folder.path(), writable.clone());
    }
    disk::remove(copy)
}
