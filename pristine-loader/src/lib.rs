//! Loads Pristine into a host: reads the host's YAML, and decides which rows to register as the preset.
//!
//! A preset that is not registered locks its old sessions, so every fault in a file is a warning and leads to rows that
//! work. The crate reads no file and calls no host; the JavaScript beside it does. Start at `plan.rs`.

mod mend;
mod plan;
#[cfg(test)]
mod tests;
pub mod yaml;

#[cfg(not(target_arch = "wasm32"))]
use plugin_abi::{File, file};
use serde::{Deserialize, Serialize};
use serde_json::Value;

pub use self::plan::apply_overrides;

/// What every plugin needs beside it. The module that the plugins import comes first.
#[cfg(not(target_arch = "wasm32"))]
pub const LOADER: [File; 2] = [file!("pristine-loader.mjs"), file!("pristine-loader.wasm")];

/// What registers a folder as the preset. It needs the [`LOADER`] too.
#[cfg(not(target_arch = "wasm32"))]
pub const REGISTRATION: [File; 2] = [file!("register.mjs"), file!("register-preset.mjs")];

plugin_abi::export_core!(answer);

/// What the JavaScript asks.
#[derive(Debug, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub enum Request {
    /// Read the rows of a preset from its YAML.
    Parse(String),
    /// Decide what to register.
    Plan(plan::Facts),
    /// Do without the rows that failed.
    Mend(mend::Failure),
}

/// The answer to the [`Request`] of the same name.
#[derive(Debug, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
#[expect(missing_docs, reason = "each variant is documented by its request")]
pub enum Answer {
    Parse(Result<Vec<Value>, String>),
    Plan(plan::Plan),
    Mend(Option<mend::Mended>),
}

/// The core's one entry point.
pub fn answer(request: Request) -> Answer {
    match request {
        Request::Parse(text) => Answer::Parse(yaml::rows(&text).map_err(|error| error.to_string())),
        Request::Plan(facts) => Answer::Plan(plan::plan(facts)),
        Request::Mend(failure) => Answer::Mend(mend::mend(failure)),
    }
}
