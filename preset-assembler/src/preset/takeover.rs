//! Takes over from the JavaScript dsh-pristine, whose composition is a frozen copy of Standard plus two rows.

use anyhow::Result;
use plugin_abi::rows;
use serde_json::Value;

use crate::preset::{self, PLUGINS};
use crate::yaml::{List, flow};

/// Whether a composition is a copy of Standard that would break at the next host upgrade.
pub(crate) fn is_needed(old: &List) -> bool {
    let rows = old.rows();
    let has = |id: &str| rows::find(&rows, &|row| row["id"] == id).is_some();
    has("persona") && has(warmup_bootstrap::PLUGIN.id) && !has(catalog_swap::PLUGIN.id)
}

/// Returns our composition with the old one's settings and added rows, and a line on each thing carried or left.
pub(crate) fn convert(old: &List) -> Result<(String, Vec<String>)> {
    let old_rows = old.rows();
    let mut remarks = Vec::new();
    let mut texts = Vec::new();
    for plugin in PLUGINS {
        let mut row = List::parse(plugin.row)?;
        let defaults = preset::default_config(plugin);
        let config = rows::find(&old_rows, &|row| row["id"] == plugin.id).and_then(|row| row["config"].as_object());
        for (key, value) in config.into_iter().flatten() {
            if defaults.get(key).is_some() {
                row = row.set("/0/config", key, value)?;
                remarks.push(format!("Carried over {key}: {}", flow(value)));
            } else {
                remarks.push(format!("Left {key} in the backup: {} has no such setting.", plugin.id));
            }
        }
        texts.push(row.text().to_owned());
    }
    let mut new = List::parse(&preset::composition(texts.iter().map(String::as_str)))?;
    for (index, row) in old_rows.iter().enumerate().filter(|(_, row)| is_users_own(row)) {
        let verbatim = old
            .source(index)
            .and_then(|source| new.append(&format!("\n{}\n", source.trim_end().replace('\r', ""))).ok());
        new = verbatim.map_or_else(|| new.append(&format!("\n- {}\n", flow(row))), Ok)?;
        remarks
            .push(format!("Carried over your row {}", row["id"].as_str().or(row["name"].as_str()).unwrap_or_default()));
    }
    remarks.push("Rows of dsh's own packages now come from the running host; edits to those are in the backup.".into());
    Ok((new.text().into(), remarks))
}

/// A row that is neither Standard's nor the original's: it loads a third party's package, a local file or an MCP server.
fn is_users_own(row: &Value) -> bool {
    let row = std::slice::from_ref(row);
    let is_original = |row: &Value| PLUGINS.iter().any(|plugin| row["id"] == plugin.id);
    let is_foreign = |row: &Value| {
        let name = row["name"].as_str().unwrap_or_default();
        name == "@deepseek-ai/dsh-mcp-client" || !(name.starts_with("@deepseek-ai/") || name == "cordis:group")
    };
    rows::find(row, &is_original).is_none() && rows::find(row, &is_foreign).is_some()
}
