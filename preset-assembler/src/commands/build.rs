//! `pristine build`.

use std::path::PathBuf;

use anyhow::Result;
use plugin_abi::Plugin;

use crate::preset::output;

#[derive(Debug, clap::Args)]
pub(crate) struct Options {
    /// The folder to write
    #[arg(long, value_name = "DIR", default_value = output::DEFAULT_FOLDER)]
    out: PathBuf,
    /// Write just this plugin; may be repeated
    #[arg(long, value_name = "PLUGIN", value_parser = super::plugin())]
    only: Vec<&'static Plugin>,
}

pub(crate) fn run(options: &Options) -> Result<()> {
    output::build(&options.out, &options.only)
}
