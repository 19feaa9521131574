//! The rows of a chosen bash, and which shell the model is offered in each sandbox mode.

use plugin_abi::rows::{self, PERSISTENT_BASH, TERMINAL};
use serde::Serialize;
use serde_json::{Value, json};

use crate::Bash;

/// What to mount, and how to treat each request.
#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Mount {
    pub(crate) row: Value,
    /// The one sandbox mode in which bash can start.
    bash_mode: &'static str,
    in_bash_mode: Offer,
    otherwise: Offer,
}

/// What a request gets.
#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
struct Offer {
    /// The shell tool to hide and deny.
    hide: &'static str,
    /// The result of calling that tool all the same.
    denial: &'static str,
    /// Whether the denial also binds calls from a request that was made before the mode changed.
    at_once: bool,
    /// Runtime context for the model.
    context: &'static str,
    /// What to tell the user, once.
    notice: Option<&'static str>,
}

const CONFINED: &str =
    "The shell is pwsh, because bash cannot start under the Windows sandbox. It is bash in Full access.";

pub(crate) fn plan(bash: &Bash, minimal: &[Value]) -> Result<Mount, String> {
    let wsl = bash.wslenv.is_some();
    let mut adapt = |row: &mut Value| {
        // The host keeps one row per id, and catalog-swap mounts the same rows, disabled.
        row["id"] = row["id"].as_str().map(|id| format!("windows-{id}")).into();
        if row["name"] == TERMINAL {
            row["disabled"] = false.into();
            row["config"]["shellPath"] = json!(bash.path);
            row["config"]["shellArgs"] = json!(bash.args);
        } else if row["name"] == PERSISTENT_BASH {
            row["disabled"] = false.into();
            if let Some(description) = row["config"]["description"].as_str() {
                row["config"]["description"] = truthful(description, wsl).into();
            }
        }
        true
    };
    let row = rows::bash_stack(minimal).and_then(|stack| rows::edit(stack, &mut adapt));
    Ok(Mount {
        row: row.ok_or_else(|| format!("this host's Minimal has no group with {PERSISTENT_BASH}"))?,
        bash_mode: "danger-full-access",
        in_bash_mode: Offer {
            hide: "pwsh",
            denial: "The shell is bash in Full access. Use the bash tool.",
            at_once: false,
            context: match wsl {
                true => r"The bash tool runs in WSL, where C:\x is /mnt/c/x. Every other tool takes Windows paths.",
                false => "The bash tool runs Git Bash. Paths written like C:/folder/file work in every tool.",
            },
            notice: None,
        },
        otherwise: Offer { hide: "bash", denial: CONFINED, at_once: true, context: CONFINED, notice: Some(CONFINED) },
    })
}

/// Drops the claims that do not hold: Full access has the network, and Git Bash has no package manager.
fn truthful(description: &str, wsl: bool) -> String {
    let holds = |line: &&str| !line.contains("access to the internet") && (wsl || !line.contains(" apt "));
    description.lines().filter(holds).collect::<Vec<_>>().join("\n")
}
