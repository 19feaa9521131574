//! Opens each fresh session with one pure Minimal request, then lets the user's input run in the same turn.
//!
//! This crate decides and never acts: the shim reports an event, and carries out the plan that it gets back. Read
//! `machine/mod.rs` for the states, `event.rs` and `plan.rs` for what goes in and out, and `log/mod.rs` for what a
//! session's log can tell. Whatever must outlive the process is in that log, so a killed host loses no prompt.
//! `docs/architecture.md` has the glossary.

mod event;
mod failure;
mod log;
mod machine;
mod message;
mod note;
mod plan;
mod purity;
mod reply;
mod settings;
#[cfg(test)]
mod tests;

use plugin_abi::settings::Resolved;
use serde::{Deserialize, Serialize};
use serde_json::Value;

pub use message::is_ours;
pub use note::Note;
pub use settings::Settings;

/// The whole system prompt of the warmup request.
pub const SYSTEM_PROMPT: &str = "You are a helpful software engineer assistant.";

/// The default text of the warmup message.
pub const MESSAGE: &str = "This round is a test. Tools are not open yet; all tools will open next round.";

plugin_abi::export!(
    id: "warmup-bootstrap",
    modules: [
        "warmup-bootstrap-effects.mjs",
        "warmup-bootstrap-facts.mjs",
        "warmup-bootstrap-host.mjs",
        "warmup-bootstrap-request.mjs",
        "warmup-bootstrap-run.mjs",
    ],
    answer: answer,
    settings: Settings
);

/// What the shim asks.
#[derive(Debug, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub enum Request {
    /// Resolve the row's `config`.
    Configure(#[cfg_attr(test, ts(type = "unknown"))] Value),
    /// Take one step of the state machine.
    Handle(Box<machine::Input>),
}

/// The answer to the [`Request`] of the same name.
#[derive(Debug, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
#[expect(missing_docs, reason = "each variant is documented by its request")]
pub enum Answer {
    Configure(Resolved<Settings>),
    Handle(Box<machine::Output>),
}

/// The plugin's one entry point.
pub fn answer(request: Request) -> Answer {
    match request {
        Request::Configure(config) => Answer::Configure(Settings::resolve(config)),
        Request::Handle(input) => Answer::Handle(Box::new(machine::handle(*input))),
    }
}
