//! The prompt sections that Minimal's sentence stands in for: the host's identity, and its guidance on its own tools.
//!
//! A name alone does not show whose a section is, since a plugin that replaces `edit` also writes `tool:edit`. So a
//! section is hidden only if the host's package that writes it is running, and only in the scope where that writes it.

use plugin_abi::rows;
use serde::Serialize;
use serde_json::Value;

use crate::facts::Facts;

/// Where a section was registered.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
#[cfg_attr(test, derive(ts_rs::TS))]
pub(crate) enum Scope {
    Host,
    Preset,
    Agent,
}

/// A section to hide, if it was registered in one of these scopes.
#[derive(Debug, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub(crate) struct HiddenSection {
    pub(crate) name: &'static str,
    pub(crate) scopes: &'static [Scope],
}

/// What the host writes once for every agent.
const HOST_SECTIONS: [&str; 4] =
    ["harness:identity", "harness:source", "app:web-surface", "ui:deliverable-file-references"];

/// What the host's tools write: the section, the package, and the settings of its row that turn the tool off.
const TOOL_SECTIONS: [(&str, &str, &[&str]); 16] = [
    ("tool:bash", "dsh-tool-bash", &[]),
    ("tool:pwsh", "dsh-tool-pwsh", &[]),
    ("tool:read", "dsh-tool-fs", &["read"]),
    ("tool:write", "dsh-tool-fs", &["write"]),
    ("tool:edit", "dsh-tool-fs", &["edit"]),
    (APPLY_PATCH, "dsh-tool-fs", &["applyPatch", "edit"]),
    ("tool:glob", "dsh-tool-fs-search", &[]),
    ("tool:grep", "dsh-tool-fs-search", &[]),
    ("tool:jobs", "dsh-tool-jobs", &[]),
    ("tool:goal", "dsh-tool-goal", &[]),
    ("tool:web_search", "dsh-tool-web", &["search"]),
    ("tool:web_fetch", "dsh-tool-web", &["fetch"]),
    ("tool:workflow", "dsh-tool-workflow", &[]),
    ("tool:ralph", "dsh-tool-ralph", &[]),
    ("tool:subagent", SUBAGENT, &[]),
    ("tool:subagent_fork", SUBAGENT, &[]),
];
const APPLY_PATCH: &str = "tool:apply_patch";
/// Depending on its settings, this package writes its section for the preset or for each agent.
const SUBAGENT: &str = "dsh-tool-subagent";

/// The sections to hide in a preset that runs these rows.
pub(crate) fn hidden_sections(preset_rows: &[Value], facts: &Facts) -> Vec<HiddenSection> {
    let mut hidden = Vec::from(HOST_SECTIONS.map(|name| HiddenSection { name, scopes: &[Scope::Host] }));
    if facts.host_packages.iter().any(|package| package == "@deepseek-ai/dsh-file-reference-local") {
        hidden.push(HiddenSection { name: "context:file-reference", scopes: &[Scope::Agent] });
    }
    for (name, package, switches) in TOOL_SECTIONS {
        if name == APPLY_PATCH && !facts.host_has_apply_patch {
            continue;
        }
        if rows::find(preset_rows, &|row| offers_tool(row, package, switches)).is_none() {
            continue;
        }
        let scopes: &[Scope] = if package == SUBAGENT { &[Scope::Preset, Scope::Agent] } else { &[Scope::Preset] };
        hidden.push(HiddenSection { name, scopes });
    }
    hidden
}

/// The first of `switches` that the row sets decides. With none set, the tool is on.
fn offers_tool(row: &Value, package: &str, switches: &[&str]) -> bool {
    let row_package = row["name"].as_str().and_then(|name| name.strip_prefix("@deepseek-ai/"));
    if row_package != Some(package) || row["disabled"] == true {
        return false;
    }
    switches.iter().find_map(|switch| row["config"][switch].as_bool()).unwrap_or(true)
}
