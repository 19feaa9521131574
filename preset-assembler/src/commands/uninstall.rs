//! `pristine uninstall`.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};

use crate::dsh::home::{Home, PATCH};
use crate::dsh::patch::Patch;
use crate::preset::{self, ID};
use crate::terminal::{self, say};
use crate::yaml::List;
use crate::{disk, installation};

/// The folder while it is taken apart.
const LEAVING: &str = ".pristine-leaving";

#[derive(Debug, clap::Args)]
pub(crate) struct Options {
    /// Do not ask first
    #[arg(short, long)]
    yes: bool,
}

pub(crate) fn run(home: &Home, options: &Options) -> Result<()> {
    say!("dsh home: {}", home.path().display());
    let (folder, leaving) = (home.preset(), home.presets().join(LEAVING));
    let _lock = home.path().exists().then(|| disk::lock(home.path()));
    installation::recover(home)?;
    let patch = Patch::read(home)?;
    let (installed, registered) = (preset::is_ours(&folder), !patch.registered().is_empty());
    if !installed && !registered && leaving.symlink_metadata().is_err() {
        ensure!(
            !folder.join(preset::COMPOSITION).exists(),
            "{} was not put there by `pristine install`, so it stays; delete it yourself if you mean to",
            folder.display()
        );
        say!("Pristine is not installed; nothing to remove.");
        return Ok(());
    }
    let unpatched = patch.without_row()?;

    say!("Sessions made with Pristine need it to continue. They stay on disk, and work again after a new install.");
    match default_set_in(home) {
        Some(file) => {
            say!("Pristine is the default preset in {}. New sessions fail until you choose another.", file.display());
        }
        None => say!("Pristine is not the default preset."),
    }
    if !options.yes && !terminal::confirm("Remove Pristine?")? {
        bail!("nothing was removed");
    }

    take_apart(home, &leaving)?;
    // One rename removes the preset from every host, since the registration does nothing without the folder.
    if installed {
        disk::rename(&folder, &leaving)?;
    }
    if registered {
        disk::rewrite_then(&[unpatched], || Ok(())).inspect_err(|_| drop(fs::rename(&leaving, &folder)))?;
    }
    take_apart(home, &leaving)?;
    let _ = fs::remove_dir(home.presets());
    say!("Removed Pristine. Restart dsh to finish.");
    Ok(())
}

/// Deletes our files. Edited settings become a backup, and the user's other files return to where they were.
fn take_apart(home: &Home, leaving: &Path) -> Result<()> {
    if leaving.is_symlink() {
        return disk::remove(leaving);
    }
    let (ours, backup) = (preset::all(), home.next_backup());
    for name in disk::names(leaving)? {
        let path = leaving.join(&name);
        let destination = match ours.iter().find(|file| file.name == name) {
            Some(file) if !file.editable || file.is_in(leaving) => {
                disk::remove(&path)?;
                continue;
            }
            None if home.preset().join(&name).symlink_metadata().is_err() => home.preset(),
            _ => backup.clone(),
        };
        disk::create_folder_like(&destination, leaving)?;
        disk::rename(&path, &destination.join(&name))?;
        say!("Kept your {}", destination.join(&name).display());
    }
    disk::remove(leaving)
}

/// The file that makes Pristine the default: the settings on older hosts, or a patch on any.
fn default_set_in(home: &Home) -> Option<PathBuf> {
    let settings = home.path().join("settings.yaml");
    let text = disk::read_text(&settings).ok().flatten().unwrap_or_default();
    let parsed: serde_yaml::Value = serde_yaml::from_str(text.trim_start_matches('\u{feff}')).unwrap_or_default();
    if parsed["agent-presets"]["default"] == ID {
        return Some(settings);
    }
    home.profiles().map(|profile| profile.join(PATCH)).chain([home.patch()]).find(|patch| {
        let rows = List::rows_in(patch);
        let mut registries =
            rows.iter().filter(|row| row["id"] == "agent-presets" || row["id"] == "agent-preset-registry");
        registries
            .any(|row| row["config"]["selectedDefault"].as_str().or(row["config"]["default"].as_str()) == Some(ID))
    })
}
