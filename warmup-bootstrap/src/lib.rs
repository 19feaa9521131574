//! Opens each fresh session with one pure Minimal request, then lets the user's input run.
//!
//! This crate decides and never acts: the shim reports an event with the session's log, and carries out the plan it
//! gets back. Read `machine.rs` for the states and `log.rs` for what a log can tell. Whatever must outlive the
//! process is in that log, so a killed host loses nothing.

mod log;
mod machine;
mod note;
mod plan;
mod reply;
mod settings;
#[cfg(test)]
mod tests;

use plugin_abi::settings::Resolved;
use serde::{Deserialize, Serialize};
use serde_json::Value;

pub use note::Note;
pub use settings::Settings;

/// The whole system prompt of the warmup request.
pub const SYSTEM_PROMPT: &str = "You are a helpful software engineer assistant.";

/// The default text of the warmup message.
pub const MESSAGE: &str = "This round is a test. Tools are not open yet; all tools will open next round.";

/// The plugin name on every message that we log. Stored sessions hold it, so it cannot change.
const SOURCE: &str = "pristine-warmup";

/// Whether a logged message with this source `kind` and `plugin` is ours, in any log format.
pub fn is_ours(kind: &str, plugin: Option<&str>) -> bool {
    plugin.or(kind.strip_prefix("plugin:")) == Some(SOURCE)
}

plugin_abi::export!(id: "warmup-bootstrap", modules: [], answer: answer, settings: Settings);

/// What the shim asks.
#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Request {
    /// Resolve the row's `config`.
    Configure(Value),
    /// Take one step of the state machine.
    Handle(Box<machine::Input>),
    /// Judge one chunk of the model's warmup reply.
    Screen(reply::Chunk),
}

/// The answer to the [`Request`] of the same name.
#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
#[expect(missing_docs, reason = "each variant is documented by its request")]
pub enum Answer {
    Configure(Resolved<Settings>),
    Handle(Box<machine::Output>),
    Screen(reply::Screened),
}

/// The plugin's one entry point.
pub fn answer(request: Request) -> Answer {
    match request {
        Request::Configure(config) => Answer::Configure(Settings::resolve(config)),
        Request::Handle(input) => Answer::Handle(machine::handle(*input).into()),
        Request::Screen(chunk) => Answer::Screen(reply::screen(&chunk)),
    }
}
