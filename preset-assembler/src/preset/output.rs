//! Writes our files into a folder where they stand, as `build` and `add` do.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use plugin_abi::Plugin;

use super::manifest::{Manifest, State};
use super::{COMPOSITION, Emitted, PLUGINS, VERSION};
use crate::disk;
use crate::terminal::say;

pub(crate) const DEFAULT_FOLDER: &str = "preset";

/// Writes a preset of the plugins in `only`, or of all if there are none.
pub(crate) fn build(folder: &Path, only: &[&Plugin]) -> Result<()> {
    disk::create_folder(folder)?;
    let _lock = disk::lock(folder);
    let manifest = Manifest::read(folder);
    // Edited rows stay, so the plugins that they may name stay too.
    let rows = folder.join(COMPOSITION);
    let keeps_rows = rows.exists() && manifest.state(&rows) == State::Edited;
    let is_wanted = |plugin: &&Plugin| {
        let is_needed = keeps_rows && folder.join(plugin.wasm.name).exists();
        is_needed || only.is_empty() || only.iter().any(|one| one.id == plugin.id)
    };
    let plugins: Vec<_> = PLUGINS.into_iter().filter(is_wanted).collect();
    for path in update(folder, &manifest, &super::files(&plugins))?.kept_settings {
        say!("Kept {}, which differs from the default. Delete it to start afresh.", path.display());
    }
    say!("Built Pristine {VERSION} in {}", folder.display());
    Ok(())
}

/// Writes a plugin into a folder of the user's, and returns whether anything changed. The caller holds the lock.
pub(crate) fn add(folder: &Path, plugin: &Plugin) -> Result<bool> {
    disk::create_folder(folder)?;
    let manifest = Manifest::read(folder);
    // Files of ours that are there already share the loader, so they move to this version with it.
    let is_wanted = |other: &&Plugin| other.id == plugin.id || folder.join(other.wasm.name).exists();
    let plugins: Vec<_> = PLUGINS.into_iter().filter(is_wanted).collect();
    let files = if manifest.is_whole_preset() { super::files(&plugins) } else { super::lone_plugins(&plugins) };
    Ok(update(folder, &manifest, &files)?.changed)
}

#[derive(Default)]
struct Updated {
    changed: bool,
    kept_settings: Vec<PathBuf>,
}

/// Makes `files` our files in the folder. The manifest is the last of them, so a killed run can be repeated.
fn update(folder: &Path, manifest: &Manifest, files: &[Emitted]) -> Result<Updated> {
    let outdated: Vec<&Emitted> = files.iter().filter(|file| !file.is_in(folder)).collect();
    for file in &outdated {
        let path = folder.join(file.name);
        let is_ours = manifest.state(&path) != State::Foreign || (file.editable && manifest.is_whole_preset());
        ensure!(
            is_ours || !disk::exists(&path),
            "{} is not Pristine's; move it away, or choose another folder",
            path.display()
        );
    }

    for name in disk::names(folder)? {
        let path = folder.join(&name);
        let is_dropped = files.iter().all(|file| file.name != name);
        if is_dropped && manifest.state(&path) == State::Unchanged {
            disk::remove(&path)?;
        }
    }

    let backup = disk::unused_name(&folder.join(".pristine-backup"));
    let mut updated = Updated::default();
    for file in outdated {
        let path = folder.join(file.name);
        if path.exists() && manifest.state(&path) != State::Unchanged {
            if file.editable {
                updated.kept_settings.push(path);
                continue;
            }
            let edited = fs::read(&path).with_context(|| format!("cannot read {}", path.display()))?;
            disk::create_folder(&backup)?;
            disk::create_like(&backup.join(file.name), &path, &edited)?;
            say!("Kept your changed {} in {}", file.name, backup.display());
        }
        disk::replace(&path, &file.bytes)?;
        updated.changed = true;
    }
    Ok(updated)
}
