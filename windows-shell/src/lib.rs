//! Picks the shell on Windows: Git Bash or WSL where the sandbox allows it, and Standard's pwsh otherwise.
//!
//! The crate never looks at the machine. [`select`] names the next fact that it needs, and the caller asks again with
//! that fact added. Read `select.rs` for the choice and `offer.rs` for what the model is offered in each mode.

mod choice;
mod facts;
mod git_bash;
mod mount;
mod offer;
mod select;
mod settings;
#[cfg(test)]
mod tests;
mod wsl;

use persistent_shell::{ShellAnswer, ShellRequest};
use plugin_abi::settings::Resolved;
use serde::{Deserialize, Serialize};
use serde_json::Value;

pub use choice::{Bash, Choice};
pub use facts::{Facts, Need};
pub use select::select;
pub use settings::Settings;

plugin_abi::export!(
    id: "windows-shell-bootstrap",
    modules: [],
    shared: persistent_shell::MODULES,
    answer: answer,
    settings: Settings,
);

/// What the shim asks.
#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
#[cfg_attr(test, derive(ts_rs::TS))]
pub enum Request {
    /// Resolve the row's `config`.
    Configure(#[cfg_attr(test, ts(type = "unknown"))] Value),
    /// Choose a shell, or name a missing fact.
    Select(Settings, Facts),
    /// Plan the mount of a chosen bash.
    Mount(mount::MountFacts),
    /// Say which shell a step gets.
    Offer(offer::Step),
    /// Say why a tool call is refused, if it is.
    Refusal(offer::Call),
    /// Answer the persistent bash.
    Shell(ShellRequest),
}

/// The answer to the [`Request`] of the same name.
#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
#[cfg_attr(test, derive(ts_rs::TS))]
#[expect(missing_docs, reason = "each variant is documented by its request")]
pub enum Answer {
    Configure(Resolved<Settings>),
    Select(Result<Choice, Need>),
    Mount(mount::Mount),
    Offer(offer::Offer),
    Refusal(Option<&'static str>),
    Shell(ShellAnswer),
}

/// The plugin's one entry point.
pub fn answer(request: Request) -> Answer {
    match request {
        Request::Configure(config) => Answer::Configure(Settings::resolve(config)),
        Request::Select(settings, facts) => Answer::Select(select(&settings, &facts)),
        Request::Mount(facts) => Answer::Mount(mount::plan(&facts)),
        Request::Offer(step) => Answer::Offer(offer::offer(&step)),
        Request::Refusal(call) => Answer::Refusal(offer::refusal(&call)),
        Request::Shell(request) => Answer::Shell(persistent_shell::answer(request)),
    }
}
