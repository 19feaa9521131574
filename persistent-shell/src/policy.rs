//! What a change of the sandbox's policy ends.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

/// The mode in which the host does not confine a command.
const FULL_ACCESS: &str = "danger-full-access";

/// Two of the host's policies. Keys that we have never seen count as part of the confinement.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
#[cfg_attr(feature = "types", derive(ts_rs::TS))]
pub struct Policies {
    #[cfg_attr(feature = "types", ts(type = "Record<string, any>"))]
    pub(crate) old: Map<String, Value>,
    #[cfg_attr(feature = "types", ts(type = "Record<string, any>"))]
    pub(crate) new: Map<String, Value>,
}

/// What follows for a shell that was started under the old policy.
#[derive(Debug, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
#[cfg_attr(feature = "types", derive(ts_rs::TS))]
pub enum Consequence {
    /// It is confined as the new policy would confine it.
    KeepShell,
    /// Commands need another shell. Its jobs run on under the old policy, as the host's own jobs do.
    UseAnotherShell,
    /// The user has changed the access mode.
    KillEverything,
}

pub(crate) fn compare(Policies { mut old, mut new }: Policies) -> Consequence {
    if old.get("mode") != new.get("mode") {
        return Consequence::KillEverything;
    }
    match new.get("mode").and_then(Value::as_str) {
        Some(FULL_ACCESS) => return Consequence::KeepShell,
        // Later hosts move the root with the working directory. In this mode it is not writable.
        Some("read-only") => {
            old.remove("workspaceRoot");
            new.remove("workspaceRoot");
        }
        _ => {}
    }
    if old == new { Consequence::KeepShell } else { Consequence::UseAnotherShell }
}
