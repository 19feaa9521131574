//! The derivation.

use std::collections::BTreeMap;

use plugin_abi::rows::{self, PERSISTENT_BASH, TERMINAL};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::Settings;

pub(crate) const ONE_SHOT_BASH: &str = "@deepseek-ai/dsh-tool-bash";
pub(crate) const EDITOR: &str = "@deepseek-ai/dsh-tool-str-replace-editor";
pub(crate) const PERSONA: &str = "@deepseek-ai/dsh-persona";
const EDITOR_ID: &str = "str-replace-editor";

/// The prompt sections that Minimal's sentence stands in for: the host's identity, and its guidance on Standard's tools.
/// The list is closed, so that any other plugin's section stays.
#[rustfmt::skip]
const REPLACED_SECTIONS: &[&str] = &[
    "harness:identity", "harness:source", "app:web-surface", "context:file-reference", "ui:deliverable-file-references",
    "tool:bash", "tool:pwsh", "tool:read", "tool:write", "tool:edit", "tool:glob", "tool:grep", "tool:jobs",
    "tool:goal", "tool:web_search", "tool:web_fetch", "tool:workflow", "tool:ralph",
    "tool:subagent", "tool:subagent:depth", "tool:subagent_fork", "tool:subagent_fork:depth",
];

/// What the shim found on the host.
#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Facts {
    settings: Settings,
    /// The base, Standard and Minimal by id, or why the host could not give them.
    presets: BTreeMap<String, Result<Preset, String>>,
    /// The ids of the rows beside ours. The host keeps one row per id, and the user's own wins.
    taken: Vec<String>,
    has_bin_bash: bool,
}

#[derive(Clone, Debug, Default, Deserialize)]
struct Preset {
    rows: Vec<Value>,
    /// The URL of its folder with the closing slash, on hosts that keep presets in folders.
    folder: Option<String>,
}

/// What to mount.
#[derive(Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Catalog {
    pub(crate) parts: Vec<Part>,
    /// What the rows' `!!js` values know as `baseUrl`.
    pub(crate) base_url: Option<String>,
    pub(crate) hidden_sections: &'static [&'static str],
    pub(crate) warnings: Vec<String>,
}

/// A top-level row, and what the base has in its place should it fail to mount.
#[derive(Debug, Serialize)]
pub(crate) struct Part {
    pub(crate) row: Value,
    pub(crate) instead: Option<Value>,
}

pub(crate) fn derive(Facts { settings, presets, taken, has_bin_bash }: Facts) -> Catalog {
    let mut catalog = Catalog::default();
    let preset = |id: &str| presets.get(id).cloned().unwrap_or_else(|| Err("it was not read".into()));
    let Preset { rows: base, folder } = preset(&settings.base).and_then(usable).unwrap_or_else(|why| {
        catalog.warnings.push(format!("`base` {} is unusable ({why}); using standard", settings.base));
        preset("standard").unwrap_or_default()
    });
    let base = anchored(base, folder.as_deref());
    catalog.base_url = folder;
    let minimal = preset("minimal").unwrap_or_default().rows;
    for id in
        settings.without.iter().filter(|id| *id != EDITOR_ID && rows::find(&base, &|row| row["id"] == **id).is_none())
    {
        catalog
            .warnings
            .push(format!("`without` names {id}, which the base lacks; `pristine doctor --rows` lists its rows"));
    }
    let left_out = |row: &Value| settings.without.iter().any(|id| row["id"] == *id);
    let is_taken = |row: &Value| taken.iter().any(|id| row["id"] == *id);
    let base: Vec<Value> = base.into_iter().filter_map(|row| rows::edit(row, &mut |row| !is_taken(row))).collect();

    let persona = settings.minimal_prompt.then(|| catalog.persona(&minimal)).flatten();
    let one_shot = rows::named(&base, ONE_SHOT_BASH).filter(|row| !left_out(row) && row["disabled"] != true);
    let bash = one_shot.and_then(|_| catalog.bash(&minimal, &base, has_bin_bash));
    let bash = bash.filter(|stack| rows::find(std::slice::from_ref(stack), &is_taken).is_none());

    for original in &base {
        let edited = rows::edit(original.clone(), &mut |row| {
            if let Some(persona) = persona.as_ref().filter(|_| row["name"] == PERSONA) {
                row["config"] = persona.clone();
            }
            !(left_out(row) || row["name"] == EDITOR || (row["name"] == ONE_SHOT_BASH && bash.is_some()))
        });
        catalog.parts.extend(edited.map(|row| Part { instead: (row != *original).then(|| original.clone()), row }));
    }
    catalog.parts.extend(bash.map(|row| Part { row, instead: one_shot.cloned() }));

    // Outside Minimal's group, the editor writes through the host's file service, which enforces the sandbox.
    let editor = rows::named(&minimal, EDITOR).cloned().unwrap_or_else(|| json!({"id": EDITOR_ID, "name": EDITOR}));
    if !left_out(&editor) && !is_taken(&editor) {
        catalog.parts.push(Part { row: editor, instead: None });
    }
    catalog
}

impl Catalog {
    /// The config of Minimal's persona, without the switches that would silence plan mode and the runtime context.
    fn persona(&mut self, minimal: &[Value]) -> Option<Value> {
        let Some(config) = rows::named(minimal, PERSONA).and_then(|row| row["config"].as_object()) else {
            self.warnings.push("this host's Minimal has no persona; keeping the base's system prompt".into());
            return None;
        };
        self.hidden_sections = REPLACED_SECTIONS;
        let kept = config.iter().filter(|(key, _)| !matches!(key.as_str(), "complete" | "includeRuntimeContext"));
        Some(kept.map(|(key, value)| (key.clone(), value.clone())).collect())
    }

    fn bash(&mut self, minimal: &[Value], base: &[Value], has_bin_bash: bool) -> Option<Value> {
        let Some(stack) = rows::bash_stack(minimal) else {
            self.warnings
                .push(format!("this host's Minimal has no group with {PERSISTENT_BASH}; keeping the base's bash"));
            return None;
        };
        rows::edit(stack, &mut |row| {
            if let Some(id) = row["id"].as_str().filter(|id| rows::find(base, &|other| other["id"] == *id).is_some()) {
                row["id"] = format!("minimal-{id}").into();
            }
            if row["name"] == TERMINAL && row["config"]["shellPath"].is_null() && !has_bin_bash {
                row["config"]["shellPath"] = "bash".into();
            }
            true
        })
    }
}

fn usable(base: Preset) -> Result<Preset, String> {
    let is_us = |row: &Value| row["name"].as_str().is_some_and(|name| name.ends_with("/catalog-swap.mjs"));
    match rows::find(&base.rows, &is_us) {
        Some(_) => Err("it runs catalog-swap itself".into()),
        None if base.rows.iter().all(Value::is_object) => Ok(base),
        None => Err("it is not a list of rows".into()),
    }
}

/// Makes the base's own files load from its folder and not from ours.
fn anchored(rows: Vec<Value>, folder: Option<&str>) -> Vec<Value> {
    let mut anchor = |row: &mut Value| {
        if let (Some(folder), Some(name)) = (folder, row["name"].as_str().filter(|name| name.starts_with('.'))) {
            row["name"] = format!("{folder}{name}").into();
        }
        true
    };
    rows.into_iter().filter_map(|row| rows::edit(row, &mut anchor)).collect()
}
