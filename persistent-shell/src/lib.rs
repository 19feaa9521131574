//! The bash behind Minimal's tool, which catalog-swap and windows-shell share.
//!
//! The tool's name, description and schema are Minimal's, and its calls are served here. Minimal's own terminal forbids
//! a change of access mode, and waits for input that never comes. Our shell runs on pipes, in the host's sandbox.
//!
//! The Rust does no I/O: the JavaScript beside it asks through the core of the plugin that mounted the shell. Read
//! `stack.rs` for the rows, `command.rs` and `script.rs` for how a command runs, and `result.rs` for what comes back.

mod command;
mod launch;
mod output;
mod policy;
mod programs;
mod report;
mod result;
mod script;
mod stack;
#[cfg(test)]
mod tests;

use serde::{Deserialize, Serialize};

pub use launch::{Launch, System};
pub use stack::{Backend, PERSISTENT_BASH, check_provider, stack};

/// The shell's files in the preset.
#[cfg(not(target_arch = "wasm32"))]
pub const MODULES: &[plugin_abi::File] = &[
    plugin_abi::file!("pristine-shell.mjs"),
    plugin_abi::file!("pristine-shell-agent.mjs"),
    plugin_abi::file!("pristine-shell-output.mjs"),
    plugin_abi::file!("pristine-shell-process.mjs"),
    plugin_abi::file!("pristine-shell-programs.mjs"),
    plugin_abi::file!("pristine-shell.bash"),
];

/// What the shell's JavaScript asks.
#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
#[cfg_attr(feature = "types", derive(ts_rs::TS))]
pub enum ShellRequest {
    /// Say how to run a command, or why it must not run.
    Plan(Box<command::Command>),
    /// Tell a shell's reports from its output.
    Split(report::Stream),
    /// Word the result of a call.
    Describe(Box<result::EndedCall>),
    /// Word a change that the model has yet to be told of.
    Notice(result::Change),
    /// Read a stored result for a client.
    Card(String),
    /// Say what a change of policy ends.
    Compare(policy::Policies),
    /// Find the programs that an agent's shells have started.
    Find(programs::Listing),
}

/// The answer to the [`ShellRequest`] of the same name.
#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
#[cfg_attr(feature = "types", derive(ts_rs::TS))]
#[expect(missing_docs, reason = "each variant is documented by its request")]
pub enum ShellAnswer {
    Plan(Result<command::Plan, String>),
    Split(report::Split),
    Describe(Result<String, String>),
    Notice(String),
    Card(Option<result::Card>),
    Compare(policy::Consequence),
    Find(programs::Programs),
}

/// The shell's one entry point.
pub fn answer(request: ShellRequest) -> ShellAnswer {
    match request {
        ShellRequest::Plan(command) => ShellAnswer::Plan(command::plan(&command)),
        ShellRequest::Split(stream) => ShellAnswer::Split(report::split(&stream)),
        ShellRequest::Describe(call) => ShellAnswer::Describe(result::describe(&call)),
        ShellRequest::Notice(change) => ShellAnswer::Notice(result::notice(change)),
        ShellRequest::Card(result) => ShellAnswer::Card(result::card(&result)),
        ShellRequest::Compare(policies) => ShellAnswer::Compare(policy::compare(policies)),
        ShellRequest::Find(listing) => ShellAnswer::Find(programs::find(listing)),
    }
}
