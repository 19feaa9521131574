//! The persistent bash that catalog-swap and windows-shell share.
//!
//! The `bash` tool is Minimal's. The shell behind it is ours, because Minimal's own terminal forbids a change of
//! access mode and looks for its prompt on a timer. Ours runs on pipes, in the host's sandbox, and reports the end of
//! each command itself.
//!
//! `stack.rs` gives the rows to mount, `command.rs` decides how a command runs, and `script.rs` holds the bash text.

mod command;
mod script;
mod stack;
#[cfg(test)]
mod tests;

use serde::{Deserialize, Serialize};

pub use stack::{Backend, Launch, PERSISTENT_BASH, TERMINAL, check_provider, stack};

/// The JavaScript of the shell.
#[cfg(not(target_arch = "wasm32"))]
pub const MODULES: &[plugin_abi::File] = &[
    plugin_abi::file!("pristine-shell.mjs"),
    plugin_abi::file!("pristine-shell-agent.mjs"),
    plugin_abi::file!("pristine-shell-process.mjs"),
];

/// What the shell's JavaScript asks, through the core of the plugin that mounted it.
#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
#[cfg_attr(feature = "types", derive(ts_rs::TS))]
pub enum ShellRequest {
    /// Say how to run a command, or why it must not run.
    Plan(Box<command::Command>),
    /// Word the notice that tells the model of a shell's end.
    Notice(command::Ending),
}

/// The answer to the [`ShellRequest`] of the same name.
#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
#[cfg_attr(feature = "types", derive(ts_rs::TS))]
#[expect(missing_docs, reason = "each variant is documented by its request")]
pub enum ShellAnswer {
    Plan(Result<Box<command::Plan>, String>),
    Notice(String),
}

/// The shell's one entry point.
pub fn answer(request: ShellRequest) -> ShellAnswer {
    match request {
        ShellRequest::Plan(command) => ShellAnswer::Plan(command::plan(*command).map(Box::new)),
        ShellRequest::Notice(ending) => ShellAnswer::Notice(command::notice(&ending)),
    }
}
