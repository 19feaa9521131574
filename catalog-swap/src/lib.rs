//! Derives a preset's rows from the running host: its Standard, with Minimal's `bash`, editor and persona.
//!
//! The crate holds no copy of either preset, so rows that it has never seen pass through untouched. It reads and
//! mounts nothing; the shim does both. Start at `derive.rs`.

mod derive;
mod facts;
mod guidance;
mod settings;
#[cfg(test)]
mod tests;

use persistent_shell::{ShellAnswer, ShellRequest};
use plugin_abi::settings::Resolved;
use serde::{Deserialize, Serialize};
use serde_json::Value;

pub use settings::Settings;

plugin_abi::export!(id: "catalog-swap", modules: [], shared: persistent_shell::MODULES, answer: answer, settings: Settings);

/// What the shim asks.
#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
#[cfg_attr(test, derive(ts_rs::TS))]
pub enum Request {
    /// Resolve the row's `config`.
    Configure(#[cfg_attr(test, ts(type = "unknown"))] Value),
    /// Derive the rows.
    Derive(Box<facts::Facts>),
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
    Derive(Result<derive::Catalog, String>),
    Shell(ShellAnswer),
}

/// The plugin's one entry point.
pub fn answer(request: Request) -> Answer {
    match request {
        Request::Configure(config) => Answer::Configure(Settings::resolve(config)),
        Request::Derive(facts) => Answer::Derive(derive::derive(&facts)),
        Request::Shell(request) => Answer::Shell(persistent_shell::answer(request)),
    }
}
