//! What `sessions.rs` and `sessions.mjs` say to each other.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::model::{Listed, Model};

#[derive(Debug, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(tag = "kind", rename_all = "camelCase")]
pub(super) enum Request {
    DefaultModel,
    Models,
    /// What Pristine's plugins have found wrong so far.
    Warnings,
    ReadPreset {
        id: String,
    },
    /// For hosts that do not keep presets in folders.
    RegisterPreset {
        id: String,
        #[cfg_attr(test, ts(type = "unknown[]"))]
        rows: Vec<Value>,
    },
    /// Opens a session and stops it where its first request would leave the host.
    Probe {
        preset: String,
        cwd: PathBuf,
        model: Model,
    },
    Start(Job),
    /// Answered when the session is idle, or after a tenth of a second.
    Activity,
    Close,
    Run(Command),
}

#[derive(Debug, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub(super) struct Job {
    pub(super) preset: String,
    pub(super) cwd: PathBuf,
    pub(super) model: Model,
    pub(super) task: String,
    pub(super) env: BTreeMap<String, String>,
    /// The user's project, if it lies where the sandbox would let the model write. No tool call may name it.
    pub(super) forbidden_path: Option<PathBuf>,
}

#[derive(Debug, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(tag = "kind", rename_all = "camelCase", rename_all_fields = "camelCase", deny_unknown_fields)]
pub(super) enum Answer {
    DefaultModel {
        model: Model,
    },
    Models {
        models: Vec<Listed>,
    },
    Warnings {
        texts: Vec<String>,
    },
    /// A preset's rows as YAML, and their file if the host keeps presets in folders.
    Preset {
        text: String,
        file: Option<PathBuf>,
    },
    Started {
        id: String,
    },
    Activity {
        is_working: bool,
        has_running_job: bool,
        can_be_woken: bool,
    },
    Ran(Ran),
    Done,
    Failed {
        error: String,
    },
}

/// A command for the host's shell.
#[derive(Debug, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub(super) struct Command {
    pub(super) line: String,
    pub(super) cwd: PathBuf,
    pub(super) env: BTreeMap<String, String>,
    /// dsh's name for the sandbox.
    pub(super) mode: &'static str,
    /// The folder in which the sandbox lets it write.
    pub(super) workspace: PathBuf,
    pub(super) timeout_ms: u32,
    /// How many bytes to keep, from the end of stdout. For stderr the host has a limit of its own.
    pub(super) stdout_limit: u32,
}

/// How a command ended.
#[derive(Debug, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub(super) struct Ran {
    /// `None` if a signal ended it.
    #[cfg_attr(test, ts(type = "number | null"))]
    pub(super) status: Option<i64>,
    pub(super) timed_out: bool,
    /// The host found a refusal of its sandbox in stderr.
    pub(super) denied: bool,
    pub(super) stdout: String,
    pub(super) stderr: String,
}

#[test]
fn types_are_current() {
    let file = concat!(env!("CARGO_MANIFEST_DIR"), "/src/commands/compare/sessions.types.d.ts");
    plugin_abi::types::assert_current::<Request, Answer>(file);
}
