//! Picks the shell on Windows: Git Bash or WSL where the sandbox allows it, and Standard's pwsh otherwise.
//!
//! The crate never looks at the machine. [`select`] names the next fact that it needs, and the caller asks again with
//! that fact added. Read `select.rs` for the choice and `mount.rs` for what the model is offered in each mode.

mod facts;
mod git_bash;
mod mount;
mod select;
mod settings;
#[cfg(test)]
mod tests;
mod wsl;

use plugin_abi::settings::Resolved;
use serde::{Deserialize, Serialize};
use serde_json::Value;

pub use facts::{Facts, Need};
pub use select::{Bash, Choice, select};
pub use settings::Settings;

plugin_abi::export!(id: "windows-shell-bootstrap", modules: [], answer: answer, settings: Settings);

/// What the shim asks.
#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Request {
    /// Resolve the row's `config`.
    Configure(Value),
    /// Choose a shell, or name a missing fact.
    Select(Settings, Facts),
    /// Plan the mount of a chosen bash, given the host's Minimal.
    Mount(Bash, Vec<Value>),
}

/// The answer to the [`Request`] of the same name.
#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
#[expect(missing_docs, reason = "each variant is documented by its request")]
pub enum Answer {
    Configure(Resolved<Settings>),
    Select(Result<Choice, Need>),
    Mount(Result<mount::Mount, String>),
}

/// The plugin's one entry point.
pub fn answer(request: Request) -> Answer {
    match request {
        Request::Configure(config) => Answer::Configure(Settings::resolve(config)),
        Request::Select(settings, facts) => Answer::Select(select(&settings, &facts)),
        Request::Mount(bash, minimal) => Answer::Mount(mount::plan(&bash, &minimal)),
    }
}
