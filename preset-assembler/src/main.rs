//! The `pristine` command: emits the preset, installs it, and judges what it did.
//!
//! It composes what the plugin crates declare and holds none of their rules. It never touches the network. Read
//! `preset.rs` for what is emitted, then the module named after each command.

mod build;
mod cli;
mod disk;
mod doctor;
mod graft;
mod home;
mod install;
mod preset;
mod registration;
mod takeover;
mod terminal;
mod uninstall;
mod verify;
mod yaml;

use std::process::ExitCode;

use anyhow::Result;
use clap::{CommandFactory, Parser};

use crate::cli::{Cli, Command};
use crate::home::Home;
use crate::terminal::say;

/// A command's answer, which is also its exit status.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Answer {
    Yes = 0,
    No = 1,
    CannotTell = 2,
}

fn main() -> ExitCode {
    let Cli { command, verbose } = Cli::parse();
    terminal::log_to_stderr(verbose);
    // A command that changes things has refused. One that judges has not found out.
    let on_error = match command {
        Command::Verify { .. } | Command::Doctor { .. } => Answer::CannotTell,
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
        Command::Verify { paths, json } => return verify::run(&paths, json),
        Command::Doctor { json, rows } => return doctor::run(&Home::resolve()?, json, rows),
        Command::Build { out, only } => build::run(&out, &only)?,
        Command::Install(options) => install::run(&Home::resolve()?, &options)?,
        Command::Uninstall { yes } => uninstall::run(&Home::resolve()?, yes)?,
        Command::Add { plugin, to } => graft::run(plugin, &to)?,
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "pristine", &mut script);
            say!("{}", String::from_utf8_lossy(&script).trim_end());
        }
    }
    Ok(Answer::Yes)
}
