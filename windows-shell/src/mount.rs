//! The rows of a chosen bash.

use persistent_shell::{Backend, PERSISTENT_BASH, System};
use plugin_abi::rows;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::choice::Bash;

/// A chosen bash, and what the shim found on the host.
#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct MountFacts {
    bash: Bash,
    /// The rows of the host's Minimal.
    #[cfg_attr(test, ts(type = "Record<string, any>[]"))]
    minimal: Vec<Value>,
    /// The package that provides the `shell` service or, until one does, every package that may.
    provider_packages: Vec<String>,
    backend: Backend,
}

/// What to do with a chosen bash.
#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
#[cfg_attr(test, derive(ts_rs::TS))]
pub enum Mount {
    /// Mount this group.
    Row(#[cfg_attr(test, ts(type = "Record<string, any>"))] Value),
    /// Leave the shell as it is, and tell the user this.
    Notice(String),
    /// The host lacks a part.
    Failure(String),
}

pub(crate) fn plan(facts: &MountFacts) -> Mount {
    if let Err(why) = persistent_shell::check_provider(&facts.provider_packages) {
        return Mount::Notice(format!("keeping the preset's own shell: {why}"));
    }
    let launch = &facts.bash.launch;
    let mut adapt = |row: &mut Value| {
        // The host keeps one row per id, and catalog-swap mounts the same rows, disabled.
        if let Some(id) = row["id"].as_str() {
            row["id"] = format!("windows-{id}").into();
        }
        if row["name"] == PERSISTENT_BASH {
            // Minimal's condition turns bash off on Windows.
            row["disabled"] = false.into();
            if let Some(description) = row["config"]["description"].as_str() {
                row["config"]["description"] = truthful(description, launch.system == System::Wsl).into();
            }
        }
        true
    };
    let minimal: Vec<Value> = facts.minimal.iter().filter_map(|row| rows::edit(row.clone(), &mut adapt)).collect();
    match persistent_shell::stack(&minimal, &facts.backend, launch) {
        Ok(stack) => Mount::Row(stack),
        Err(why) => Mount::Failure(why),
    }
}

/// Drops the claims that do not hold: Full access has the network, and Git Bash has no package manager.
fn truthful(description: &str, in_wsl: bool) -> String {
    let holds = |line: &&str| !line.contains("access to the internet") && (in_wsl || !line.contains(" apt "));
    description.lines().filter(holds).collect::<Vec<_>>().join("\n")
}
