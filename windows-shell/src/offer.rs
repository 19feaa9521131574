//! Which shell the model is offered in each access mode, and which calls are refused.

use serde::{Deserialize, Serialize};

/// The one access mode in which bash can start.
const FULL_ACCESS: &str = "danger-full-access";

const CONFINED: &str =
    "The shell is pwsh, because bash cannot start under the Windows sandbox. It is bash in Full access.";

/// The facts of a step that is about to begin.
#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Step {
    mode: String,
    in_wsl: bool,
    /// The tools of the session's previous request.
    declared_tools: Vec<String>,
}

/// What a step gets.
#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Offer {
    pub(crate) hidden_tool: &'static str,
    /// The host's guidance on that tool.
    hidden_section: String,
    /// Runtime context for the model.
    context: &'static str,
    /// What to tell the user.
    notice: Option<&'static str>,
    /// Without a new series of requests, newer hosts keep the old shell declared and add the new one mid-history.
    pub(crate) starts_series: bool,
}

pub(crate) fn offer(step: &Step) -> Offer {
    let is_confined = step.mode != FULL_ACCESS;
    let hidden_tool = if is_confined { "bash" } else { "pwsh" };
    let context = if is_confined {
        CONFINED
    } else if step.in_wsl {
        r"The bash tool runs in WSL, where C:\x is /mnt/c/x. Every other tool takes Windows paths."
    } else {
        "The bash tool runs Git Bash. Paths written like C:/folder/file work in every tool."
    };
    Offer {
        hidden_tool,
        hidden_section: format!("tool:{hidden_tool}"),
        context,
        notice: if is_confined { Some(CONFINED) } else { None },
        starts_series: step.declared_tools.iter().any(|tool| tool == hidden_tool),
    }
}

/// A tool call.
#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Call {
    tool: String,
    /// The mode when the model was asked.
    mode_of_step: String,
    mode_now: String,
}

/// Why a call is refused, if it is. bash needs Full access both then and now. pwsh runs wherever it was offered.
pub(crate) fn refusal(call: &Call) -> Option<&'static str> {
    let was_offered_bash = call.mode_of_step == FULL_ACCESS;
    match call.tool.as_str() {
        "bash" if !was_offered_bash || call.mode_now != FULL_ACCESS => Some(CONFINED),
        "pwsh" if was_offered_bash => Some("The shell is bash in Full access. Use the bash tool."),
        _ => None,
    }
}
