//! Writes the preset into a folder.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, bail};
use plugin_abi::Plugin;

use crate::disk;
use crate::preset::{self, COMPOSITION, PLUGINS};
use crate::terminal::say;

pub(crate) const DEFAULT_FOLDER: &str = "preset";

pub(crate) fn build(out: &Path, only: &[&Plugin]) -> Result<()> {
    let wanted = |plugin: &&Plugin| only.is_empty() || only.iter().any(|one| one.id == plugin.id);
    let files = preset::files(&PLUGINS.into_iter().filter(wanted).collect::<Vec<_>>());
    let present = disk::names(out)?;
    let is_present = |name: &str| present.iter().any(|entry| entry == name);
    // A preset with a grafted plugin holds our files too, but is no build of ours.
    if !(is_present(preset::REGISTER) && preset::is_ours(out))
        && let Some(file) = files.iter().find(|file| is_present(file.name) && !file.is_in(out))
    {
        bail!("{} is not from an earlier build; choose another folder with --out", out.join(file.name).display());
    }

    disk::create_folder(out)?;
    let mut rows_are_edited = false;
    for file in &files {
        let path = out.join(file.name);
        if !is_present(file.name) {
            fs::write(&path, &file.bytes).with_context(|| format!("cannot write {}", path.display()))?;
        } else if file.is_in(out) {
            continue;
        } else if !file.editable || is_default_composition(&path) {
            disk::replace(&path, &file.bytes)?;
        } else {
            rows_are_edited |= file.name == COMPOSITION;
            say!("Kept {}, which differs from the default. Delete it to start afresh.", path.display());
        }
    }
    if !only.is_empty() && !rows_are_edited {
        let unwanted = preset::all().into_iter().filter(|old| files.iter().all(|file| file.name != old.name));
        unwanted.filter(|old| old.is_in(out)).try_for_each(|old| disk::remove(&out.join(old.name)))?;
    }
    say!("Built Pristine {} in {}", preset::VERSION, out.display());
    Ok(())
}

/// Whether a file is what some choice of `--only` emits.
fn is_default_composition(path: &Path) -> bool {
    let Ok(text) = fs::read_to_string(path) else { return false };
    text == preset::composition(PLUGINS.iter().map(|plugin| plugin.row).filter(|row| text.contains(row)))
}
