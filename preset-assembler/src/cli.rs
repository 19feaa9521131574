//! The command line.

use std::path::PathBuf;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Parser, Subcommand};
use plugin_abi::Plugin;

use crate::commands::{build, compare, doctor, install, repair, verify};
use crate::preset::PLUGINS;

/// Builds, installs and checks the Pristine preset for DeepSeek Harness (dsh).
#[derive(Debug, Parser)]
#[command(name = "pristine", version)]
#[command(after_help = "Exit status: 0 yes, 1 no (impure, unhealthy or refused), 2 could not tell or wrong call.")]
pub(crate) struct Cli {
    #[command(subcommand)]
    pub(crate) command: Command,
    /// Report each step on stderr
    #[arg(short, long, global = true)]
    pub(crate) verbose: bool,
}

#[derive(Debug, Subcommand)]
pub(crate) enum Command {
    /// Write the preset to a folder
    Build {
        /// The folder to write
        #[arg(long, value_name = "DIR", default_value = build::DEFAULT_FOLDER)]
        out: PathBuf,
        /// Write just this plugin; may be repeated
        #[arg(long, value_name = "PLUGIN", value_parser = plugin())]
        only: Vec<&'static Plugin>,
    },
    /// Install the preset in the dsh home (DSH_HOME, else ~/.dsh)
    Install(install::Options),
    /// Remove what install put in the dsh home
    Uninstall {
        /// Do not ask first
        #[arg(short, long)]
        yes: bool,
    },
    /// Add one plugin to a preset of your own
    Add {
        /// The plugin to add
        #[arg(value_parser = plugin())]
        plugin: &'static Plugin,
        /// The folder that holds your agent.cordis.yml
        #[arg(long, value_name = "DIR")]
        to: PathBuf,
    },
    /// Judge from session logs whether the first request was pure
    Verify(verify::Options),
    /// Check the install, then run one session on your dsh without calling a model
    Doctor(doctor::Options),
    /// Mend sessions that the JavaScript dsh-pristine left unable to reopen
    Repair(repair::Options),
    /// Run one task under several presets on your own model, and compare the results
    Compare(compare::Options),
    /// Print a completion script for a shell
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
}

fn plugin() -> impl TypedValueParser<Value = &'static Plugin> {
    PossibleValuesParser::new(PLUGINS.map(|plugin| plugin.name))
        .map(|name| PLUGINS.into_iter().find(|plugin| plugin.name == name).expect("clap has checked the name"))
}
