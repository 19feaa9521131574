//! The command line.

use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};

use crate::advice;
use crate::commands::{add, build, compare, doctor, install, repair, uninstall, verify};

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

impl Cli {
    /// Reads the arguments, or exits with help that names the program as this user types it.
    pub(crate) fn read() -> Self {
        let matches = Self::command().bin_name(advice::program()).get_matches();
        Self::from_arg_matches(&matches).unwrap_or_else(|error| error.exit())
    }
}

#[derive(Debug, Subcommand)]
pub(crate) enum Command {
    /// Write the preset to a folder
    Build(build::Options),
    /// Install the preset in the dsh home (DSH_HOME, else ~/.dsh)
    Install(install::Options),
    /// Remove what install put in the dsh home
    Uninstall(uninstall::Options),
    /// Add one plugin to a preset of your own
    Add(add::Options),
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
