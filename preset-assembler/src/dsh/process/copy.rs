//! A throwaway copy of the dsh home. dsh writes to its home whenever it starts, so it is never given the real one.
//!
//! A row can load any file by a relative path, even one outside the home. So the copy has the home's whole path
//! beneath a root of its own, and each folder on that path has links to its real neighbours.

use std::fs;
use std::io::ErrorKind;
use std::path::{Component, MAIN_SEPARATOR, Path, PathBuf};

use anyhow::{Context, Result};
use walkdir::WalkDir;

use crate::disk;
use crate::dsh::home::{Home, PRESETS};
use crate::dsh::profile::Profile;

/// What earlier sessions left. It has no bearing on a new one.
const STORES: [&str; 4] = ["sessions", "attachments", "storages", "pristine-output"];
/// Files that are linked, so that no copy of a key is made.
const SECRETS: [&str; 2] = [".env", ".credentials.yaml"];
/// Node resolves a linked module's imports from where it really is, so such a link stays a link.
const MODULES: [&str; 5] = ["mjs", "js", "cjs", "ts", "mts"];

/// An entry of the home that holds more than this is left out.
const BYTE_LIMIT: u64 = 256 << 20;
const FILE_LIMIT: usize = 20_000;

#[derive(Debug)]
pub(super) struct HomeCopy {
    pub(super) home: PathBuf,
    root: PathBuf,
    real_root: PathBuf,
}

impl HomeCopy {
    pub(super) fn create(home: &Home, profile: &Profile, root: PathBuf) -> Result<Self> {
        let real_root = home.path().ancestors().last().unwrap_or(home.path()).into();
        let copy = Self { home: beneath(&root, home.path()), root, real_root };
        disk::create_folder(&copy.home.join("profiles"))?;
        for ancestor in home.path().ancestors().skip(1) {
            link_entries(ancestor, &beneath(&copy.root, ancestor));
        }
        copy.copy_profiles(home, profile)?;

        let resolved_root = fs::canonicalize(&copy.root)?;
        for from in entries_to_copy(home) {
            let holds_this_copy = fs::canonicalize(&from).is_ok_and(|from| resolved_root.starts_with(from));
            if !holds_this_copy && !is_too_large(&from) {
                copy_entry(&from, &beneath(&copy.root, &from), Packages::Link)?;
            }
        }
        Ok(copy)
    }

    pub(super) fn with_real_paths(&self, text: &str) -> String {
        text.replace(&format!("{}{MAIN_SEPARATOR}", self.root.display()), &self.real_root.to_string_lossy())
    }

    /// dsh writes to the profile that it starts and to the packages that all profiles share, so neither is linked.
    fn copy_profiles(&self, home: &Home, profile: &Profile) -> Result<()> {
        let profiles = home.path().join("profiles");
        for folder in [&profile.folder, &profiles.join("node_modules")] {
            if folder.is_dir() {
                copy_folder(folder, &beneath(&self.root, folder), Packages::Copy)?;
            }
        }
        link_entries(&profiles, &self.home.join("profiles"));
        Ok(())
    }
}

/// The entries of the home that a copy lacks because of their size.
pub(crate) fn too_large_to_copy(home: &Home) -> Vec<PathBuf> {
    entries_to_copy(home).filter(|entry| is_too_large(entry)).collect()
}

fn entries_to_copy(home: &Home) -> impl Iterator<Item = PathBuf> {
    let names = disk::names(home.path()).unwrap_or_default().into_iter();
    let names = names.filter(|name| name != "profiles" && STORES.iter().all(|store| name != store));
    names.map(|name| home.path().join(name))
}

/// What to do with a `node_modules` folder.
#[derive(Clone, Copy, PartialEq)]
enum Packages {
    Link,
    Copy,
}

fn copy_entry(from: &Path, to: &Path, packages: Packages) -> Result<()> {
    let should_link = if from.is_dir() && from.ends_with("node_modules") {
        packages == Packages::Link
    } else if from.ends_with(PRESETS) {
        // `compare` adds a preset to this folder of the copy.
        false
    } else if from.is_symlink() && (from.is_dir() || is_module(from)) {
        true
    } else {
        SECRETS.iter().any(|secret| from.ends_with(secret))
    };
    // Windows allows links only in Developer Mode.
    if should_link && disk::link_like(from, from, to).is_ok() {
        return Ok(());
    }
    if from.is_dir() {
        return copy_folder(from, to, packages);
    }
    if !from.is_file() {
        return Ok(());
    }
    match fs::copy(from, to) {
        // dsh could not have read it either.
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::PermissionDenied) => Ok(()),
        copied => copied.map(drop).with_context(|| format!("cannot copy {}", from.display())),
    }
}

fn copy_folder(from: &Path, to: &Path, packages: Packages) -> Result<()> {
    disk::create_folder(to)?;
    for name in disk::names(from).unwrap_or_default() {
        copy_entry(&from.join(&name), &to.join(&name), packages)?;
    }
    Ok(())
}

/// Links each entry of `from` that `to` does not have yet, as far as the system allows.
fn link_entries(from: &Path, to: &Path) {
    for name in disk::names(from).unwrap_or_default() {
        let _ = disk::link(&from.join(&name), &to.join(&name));
    }
}

fn is_too_large(path: &Path) -> bool {
    let entries = WalkDir::new(path).follow_root_links(false).into_iter();
    let mut bytes = 0;
    for (count, entry) in entries.filter_entry(|entry| entry.file_name() != "node_modules").flatten().enumerate() {
        bytes += entry.metadata().map_or(0, |metadata| metadata.len());
        if bytes > BYTE_LIMIT || count > FILE_LIMIT {
            return true;
        }
    }
    false
}

fn is_module(path: &Path) -> bool {
    MODULES.iter().any(|module| path.extension() == Some(module.as_ref()))
}

/// Where an absolute path is in the copy.
fn beneath(root: &Path, path: &Path) -> PathBuf {
    let mut inside = root.to_owned();
    inside.extend(path.components().filter(|component| matches!(component, Component::Normal(_))));
    inside
}
