//! `pristine uninstall`.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};
use serde_json::Value;

use crate::dsh::bundle::Bundle;
use crate::dsh::home::{Home, PATCH};
use crate::dsh::patch::Patch;
use crate::preset::{self, ID};
use crate::terminal::{self, say};
use crate::yaml::List;
use crate::{disk, installation};

#[derive(Debug, clap::Args)]
pub(crate) struct Options {
    /// Do not ask first
    #[arg(short, long)]
    yes: bool,
}

pub(crate) fn run(home: &Home, options: &Options) -> Result<()> {
    say!("dsh home: {}", home.path().display());
    let _lock = if home.path().exists() { disk::lock(home.path()) } else { None };
    installation::recover(home)?;
    let mut patches = Patch::all(home)?;
    patches.retain(Patch::has_row);
    let bundles = Bundle::active(home);
    let is_installed = preset::is_ours(&home.preset());
    if !is_installed && patches.is_empty() {
        disk::remove_empty_folders(&home.presets(), home.path());
        return nothing_to_remove(home, &bundles);
    }
    let rewrites = patches.iter().map(Patch::without_row).collect::<Result<Vec<_>>>()?;

    tell_consequences(home, &bundles);
    if !options.yes && !terminal::confirm("Remove Pristine?")? {
        bail!("nothing was removed");
    }

    let backup = home.next_backup();
    for patch in patches.iter().filter(|patch| patch.has_settings()) {
        keep_copy(home, &patch.path, &backup)?;
    }
    let remove_rows = || disk::rewrite_then(&rewrites, || Ok(()));
    if is_installed {
        installation::take_offline(home, remove_rows)?;
        installation::take_apart(home, &backup)?;
    } else {
        remove_rows()?;
    }
    disk::remove_empty_folders(&home.presets(), home.path());
    for patch in &patches {
        disk::remove_empty_folders(&patch.path.with_file_name(""), home.path());
    }
    say!("Removed Pristine. Restart dsh to finish.");
    Ok(())
}

fn nothing_to_remove(home: &Home, bundles: &[Bundle]) -> Result<()> {
    if !bundles.is_empty() {
        let commands: Vec<String> = bundles.iter().map(|bundle| format!("`{}`", bundle.remove_command())).collect();
        bail!("Pristine is installed as a bundle, which dsh removes; run {}", commands.join(" and "));
    }
    let folder = home.preset();
    ensure!(
        !folder.join(preset::COMPOSITION).exists(),
        "{} was not put there by `pristine install`, so it stays; delete it yourself if you mean to",
        folder.display()
    );
    say!("Pristine is not installed; nothing to remove.");
    Ok(())
}

fn tell_consequences(home: &Home, bundles: &[Bundle]) {
    for bundle in bundles {
        let remove = bundle.remove_command();
        say!(
            "Pristine stays in the {} profile as a bundle, without this folder's settings. `{remove}` removes that.",
            bundle.profile
        );
    }
    say!("Sessions made with Pristine need it to continue. They stay on disk, and work again after a new install.");
    match default_set_in(home) {
        Some(file) => {
            say!("Pristine is the default preset in {}. Without it, new sessions fail.", file.display());
        }
        None => say!("Pristine is not the default preset."),
    }
}

/// Keeps a patch file in which the user has given our row settings, at its own path within the backup.
fn keep_copy(home: &Home, patch: &Path, backup: &Path) -> Result<()> {
    let copy = backup.join("patches").join(patch.strip_prefix(home.path())?);
    let text = disk::read_text(patch)?.unwrap_or_default();
    disk::create_folder_like(backup, &home.preset())?;
    disk::create_folder_like(&copy.with_file_name(""), &patch.with_file_name(""))?;
    disk::create_like(&copy, patch, text.as_bytes())?;
    say!("Kept the settings of Pristine's row in {}", copy.display());
    Ok(())
}

/// The file that makes Pristine the default: the settings on older hosts, or a patch on any.
fn default_set_in(home: &Home) -> Option<PathBuf> {
    let settings = home.path().join("settings.yaml");
    let text = disk::read_text(&settings).ok().flatten().unwrap_or_default();
    let parsed: serde_yaml::Value = serde_yaml::from_str(text.trim_start_matches('\u{feff}')).unwrap_or_default();
    if parsed["agent-presets"]["default"] == ID {
        return Some(settings);
    }
    let mut patches = home.profiles().map(|profile| profile.join(PATCH)).chain([home.patch()]);
    patches.find(|patch| List::rows_in(patch).iter().any(makes_us_the_default))
}

fn makes_us_the_default(row: &Value) -> bool {
    let is_registry = row["id"] == "agent-presets" || row["id"] == "agent-preset-registry";
    let config = &row["config"];
    is_registry && config["selectedDefault"].as_str().or(config["default"].as_str()) == Some(ID)
}
