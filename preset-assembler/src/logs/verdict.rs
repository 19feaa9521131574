//! What the judge says of a log.

use serde::Serialize;

/// What one log shows. `docs/verify.md` describes the JSON.
#[derive(Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Session {
    pub(crate) source: String,
    pub(crate) id: Option<String>,
    pub(crate) parent: Option<String>,
    pub(crate) preset: Option<String>,
    pub(crate) format: Option<u64>,
    pub(crate) created_at: Option<u64>,
    pub(crate) verdict: Verdict,
    /// What got in, why the session is exempt, or why the log is unreadable.
    pub(crate) reasons: Vec<String>,
    /// What the warmup plugin says that it removed, if the logged first request was not the one that it sent.
    pub(crate) purified: Option<String>,
    /// The model of the first request.
    pub(crate) model: Option<String>,
    /// How many tools the user's prompt had, after a pure warmup or a skipped one.
    pub(crate) tools_after: Option<usize>,
    pub(crate) catalog: Option<Catalog>,
    pub(crate) warmup: Option<Warmup>,
    /// Why a host could not reopen the log.
    pub(crate) damage: Option<String>,
    /// Whether `repair` mends that damage.
    pub(crate) repairable: bool,
    /// Whether it ran this preset, or the warmup plugin in another.
    #[serde(skip)]
    pub(crate) pristine: bool,
    #[serde(skip)]
    pub(crate) requests: Vec<Request>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) enum Verdict {
    Pure,
    Impure,
    Exempt,
    /// No request has been made.
    #[default]
    Pending,
    Unreadable,
}

/// From 0.2 on, dsh offers this tool whatever the preset holds, so it is no sign of a catalog.
const HOST_TOOL: &str = "working_directory";

/// Whether the tools came back. A log does not say what the host could have offered, so `Full` means the core ones.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) enum Catalog {
    Full,
    /// As after `without`, or in a child with a tool filter.
    Partial,
    Closed,
}

impl Catalog {
    pub(super) fn of(tools: &[String]) -> Self {
        let has = |name: &str| tools.iter().any(|tool| tool == name);
        let has_shell = has("bash") || has("pwsh");
        let has_file_tools = ["read", "write", "edit", "glob", "grep"].into_iter().all(has);
        // A programmatic base offers all its tools through `run_code`.
        if has("run_code") || (has_shell && has_file_tools) {
            Self::Full
        } else if tools.iter().all(|tool| tool == HOST_TOOL) {
            Self::Closed
        } else {
            Self::Partial
        }
    }
}

/// What a pure warmup cost.
#[derive(Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Warmup {
    pub(crate) input_tokens: u64,
    pub(crate) output_tokens: u64,
    pub(crate) milliseconds: Option<u64>,
    pub(crate) reused: bool,
    pub(crate) failed: bool,
}

/// A request, with the start of each message that is new in it.
#[derive(Debug, Default, Serialize)]
pub(crate) struct Request {
    pub(crate) system: String,
    pub(crate) messages: Vec<String>,
    pub(crate) tools: Vec<String>,
}

impl Session {
    pub(crate) fn unreadable(source: String, error: &anyhow::Error) -> Self {
        Self { source, verdict: Verdict::Unreadable, reasons: vec![format!("{error:#}")], ..Self::default() }
    }

    pub(crate) fn is_faulty(&self) -> bool {
        self.verdict == Verdict::Impure || self.catalog == Some(Catalog::Closed) || self.damage.is_some()
    }
}
