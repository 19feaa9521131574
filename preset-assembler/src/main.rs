//! The `pristine` command: emits the preset, installs it, and judges what it did.
//!
//! It composes what the plugin crates declare and holds none of their rules. Each command is a module of `commands`,
//! and stands on the shared parts beside it: `preset` (the files that we emit), `dsh` (its home, patch and process),
//! `installation` (the preset's folder in that home), `logs` (its session logs) and `disk`. Read `preset` first.
//! `installation` stands on `preset`, which stands on `dsh`. Neither of those imports a part above it.

mod advice;
mod cli;
mod commands;
mod disk;
mod dsh;
mod installation;
mod logs;
mod names;
mod preset;
mod terminal;
mod yaml;

use std::process::ExitCode;

use anyhow::Result;
use clap::CommandFactory;

use crate::cli::{Cli, Command};
use crate::commands::{add, build, compare, doctor, install, repair, uninstall, verify};
use crate::dsh::home::Home;
use crate::terminal::say;

/// A command's answer, which is also its exit status.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Answer {
    Yes = 0,
    No = 1,
    CannotTell = 2,
}

fn main() -> ExitCode {
    let Cli { command, verbose } = Cli::read();
    terminal::log_to_stderr(verbose);
    // A command that changes things has refused. One that judges has not found out.
    let on_error = match command {
        Command::Verify(_) | Command::Doctor(_) | Command::Compare(_) => Answer::CannotTell,
        _ => Answer::No,
    };
    let answer = run(command).unwrap_or_else(|error| {
        eprintln!("error: {}", terminal::printable(&format!("{error:#}")));
        on_error
    });
    ExitCode::from(answer as u8)
}

fn run(command: Command) -> Result<Answer> {
    match command {
        Command::Verify(options) => return verify::run(&options),
        Command::Doctor(options) => return doctor::run(&options),
        Command::Repair(options) => return repair::run(&options),
        Command::Compare(options) => return compare::run(&options),
        Command::Build(options) => build::run(&options)?,
        Command::Install(options) => install::run(&Home::resolve()?, &options)?,
        Command::Uninstall(options) => uninstall::run(&Home::resolve()?, &options)?,
        Command::Add(options) => add::run(&options)?,
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "pristine", &mut script);
            say!("{}", String::from_utf8_lossy(&script).trim_end());
        }
    }
    Ok(Answer::Yes)
}
