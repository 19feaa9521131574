//! `pristine add`.

use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use plugin_abi::{Plugin, rows};
use pristine_loader::LOADER;

use crate::disk;
use crate::preset::{self, COMPOSITION, PLUGINS};
use crate::terminal::say;
use crate::yaml::List;

#[derive(Debug, clap::Args)]
pub(crate) struct Options {
    /// The plugin to add
    #[arg(value_parser = super::plugin())]
    plugin: &'static Plugin,
    /// The folder that holds your agent.cordis.yml
    #[arg(long, value_name = "DIR")]
    to: PathBuf,
}

pub(crate) fn run(options: &Options) -> Result<()> {
    let Options { plugin, to: folder } = options;
    let path = folder.join(COMPOSITION);
    let _lock = folder.is_dir().then(|| disk::lock(folder));
    let list = List::read(&path)?
        .with_context(|| format!("{} does not exist; name a preset's folder with --to", path.display()))?;
    let name = format!("./{}", plugin.shim.name);
    let existing = rows::find(&list.rows(), &|row| row["id"] == plugin.id || row["name"] == name).cloned();
    ensure!(
        existing.as_ref().is_none_or(|row| row["name"] == name),
        "{} already has another row with the id {}; remove or rename it first",
        path.display(),
        plugin.id
    );
    // The wasm is written before its shim, so a shim that is there without it is not ours.
    let shim = folder.join(plugin.shim.name);
    let is_ours = |plugin: &Plugin| folder.join(plugin.wasm.name).exists();
    ensure!(!shim.exists() || is_ours(plugin), "{} is not Pristine's; move it away first", shim.display());
    let composition = match existing {
        Some(_) => list,
        None => list.append(plugin.row).with_context(|| format!("cannot add a row to {}", path.display()))?,
    };

    // Plugins that were added earlier share the loader, so they move to this version with it.
    let plugins = PLUGINS.into_iter().filter(|other| other.id == plugin.id || is_ours(other));
    let programs = plugins.flat_map(|plugin| plugin.files()).chain(LOADER).map(|file| (file.name, file.bytes));
    let mut changed = false;
    for (name, bytes) in programs.chain([(COMPOSITION, composition.text().as_bytes())]) {
        if fs::read(folder.join(name)).ok().as_deref() != Some(bytes) {
            disk::replace(&folder.join(name), bytes)?;
            changed = true;
        }
    }
    match changed {
        true => say!("Added {} {} to {}. Restart dsh to use it.", plugin.name, preset::VERSION, folder.display()),
        false => say!("{} {} is already in {}", plugin.name, preset::VERSION, folder.display()),
    }
    Ok(())
}
