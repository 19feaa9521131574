//! `pristine build`.

use std::path::PathBuf;

use anyhow::Result;
use plugin_abi::Plugin;

use crate::preset::PLUGINS;
use crate::preset::output::{self, DEFAULT_FOLDER};

#[derive(Debug, clap::Args)]
pub(crate) struct Options {
    /// The folder to write [default: preset, or preset-PLUGIN if --only would take a plugin out of that]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Write just this plugin; may be repeated
    #[arg(long, value_name = "PLUGIN", value_parser = super::plugin())]
    only: Vec<&'static Plugin>,
}

pub(crate) fn run(options: &Options) -> Result<()> {
    let is_wanted = |plugin: &&Plugin| options.only.is_empty() || options.only.iter().any(|one| one.id == plugin.id);
    let plugins: Vec<_> = PLUGINS.into_iter().filter(is_wanted).collect();
    let folder = options.out.clone().unwrap_or_else(|| default_folder(&plugins));
    output::build(&folder, &plugins)
}

fn default_folder(plugins: &[&Plugin]) -> PathBuf {
    if output::other_plugins(DEFAULT_FOLDER.as_ref(), plugins).is_empty() {
        return DEFAULT_FOLDER.into();
    }
    let names: Vec<&str> = plugins.iter().map(|plugin| plugin.name).collect();
    format!("{DEFAULT_FOLDER}-{}", names.join("-")).into()
}
