//! `pristine add`.

mod declared;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use plugin_abi::{Plugin, rows};
use serde_json::Value;

use crate::disk;
use crate::dsh::home::Home;
use crate::preset::{COMPOSITION, VERSION, output};
use crate::terminal::say;
use crate::yaml::{List, flow};

#[derive(Debug, clap::Args)]
pub(crate) struct Options {
    /// The plugin to add
    #[arg(value_parser = super::plugin())]
    plugin: &'static Plugin,
    /// The folder that holds your agent.cordis.yml, or the patch file that declares your preset
    #[arg(long, value_name = "PATH")]
    to: PathBuf,
    /// The preset's id, if the patch file declares several
    #[arg(long, value_name = "ID")]
    preset: Option<String>,
}

/// A preset of the user's own.
struct Target {
    /// The place of the preset's rows in its file.
    place: String,
    /// Where the plugin's files go, and what a row puts before a file's name to load it from there.
    folder: PathBuf,
    prefix: String,
}

pub(crate) fn run(options: &Options) -> Result<()> {
    let plugin = options.plugin;
    let file = if options.to.is_dir() { options.to.join(COMPOSITION) } else { options.to.clone() };
    let file = std::path::absolute(file)?;
    let missing = || format!("{} does not exist; name a preset's folder or a patch file with --to", file.display());
    ensure!(file.exists(), missing());
    let beside = file.with_file_name("");
    let _lock = disk::lock(&beside);
    let list = List::read(&file)?.with_context(missing)?;

    let target = if file.ends_with(COMPOSITION) {
        ensure!(options.preset.is_none(), "a preset's folder holds one preset; leave out --preset");
        Target { place: String::new(), folder: beside, prefix: "./".into() }
    } else {
        declared::target(&Home::resolve()?, &file, &list, options.preset.as_deref())?
    };
    let edited = with_row(&file, &list, &target, plugin)?;

    let wrote_files = output::add(&target.folder, plugin)?;
    let needs_rewrite = edited.text() != list.text() || !disk::is_utf8(&file);
    if needs_rewrite {
        disk::replace(&file, edited.text().as_bytes())?;
    }
    if wrote_files || needs_rewrite {
        say!("Added {} {VERSION} to {}", plugin.name, file.display());
        say!("Its files are in {}. Restart dsh to use it.", target.folder.display());
    } else {
        say!("{} {VERSION} is already in {}", plugin.name, file.display());
    }
    Ok(())
}

/// The file with the plugin's row in the preset. A row that is there already stays as it is.
fn with_row(file: &Path, list: &List, target: &Target, plugin: &Plugin) -> Result<List> {
    let default_name = format!("./{}", plugin.shim.name);
    let name = format!("{}{}", target.prefix, plugin.shim.name);
    let document = Value::from(list.rows());
    let present = document.pointer(&target.place).and_then(Value::as_array).map_or(&[][..], Vec::as_slice);
    if let Some(row) = rows::find(present, &|row| row["id"] == plugin.id || row["name"] == name) {
        ensure!(
            row["name"] == name,
            "{} already has another row with the id {}; remove it, or change its name to {name}",
            file.display(),
            plugin.id
        );
        return List::parse(list.text());
    }
    let mut row = plugin.row.to_owned();
    if name != default_name {
        row = row.replace(&format!("name: {default_name}"), &format!("name: {}", flow(&name.into())));
    }
    list.append_to(&target.place, &row).with_context(|| format!("cannot add a row to {}", file.display()))
}
