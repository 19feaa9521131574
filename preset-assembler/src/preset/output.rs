//! Writes our files into a folder where they stand, as `build` and `add` do.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use plugin_abi::Plugin;

use super::manifest::{Manifest, State};
use super::{Emitted, PLUGINS, VERSION};
use crate::disk;
use crate::terminal::say;

pub(crate) const DEFAULT_FOLDER: &str = "preset";

/// Writes a preset of these plugins. It takes no plugin out of a folder, since an install may link to it.
pub(crate) fn build(folder: &Path, plugins: &[&Plugin]) -> Result<()> {
    disk::create_folder(folder)?;
    let _lock = disk::lock(folder);
    let others = other_plugins(folder, plugins);
    ensure!(
        others.is_empty(),
        "{} also holds {}, which this build would remove; choose another folder with --out",
        folder.display(),
        others.join(" and ")
    );
    for path in update(folder, &Manifest::read(folder), &super::files(plugins))?.kept_settings {
        say!("Kept {}, which differs from the default. Delete it to start afresh.", path.display());
    }
    say!("Built Pristine {VERSION} in {}", folder.display());
    Ok(())
}

/// The names of the plugins in a folder that are not among these.
pub(crate) fn other_plugins(folder: &Path, plugins: &[&Plugin]) -> Vec<&'static str> {
    let present = PLUGINS.into_iter().filter(|plugin| folder.join(plugin.wasm.name).exists());
    present.filter(|plugin| plugins.iter().all(|one| one.id != plugin.id)).map(|plugin| plugin.name).collect()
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
