//! What the shim found on the host.

use std::collections::BTreeMap;

use persistent_shell::Backend;
use plugin_abi::rows;
use serde::Deserialize;
use serde_json::Value;

use crate::Settings;

/// Everything that the derivation depends on.
#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Facts {
    pub(crate) settings: Settings,
    /// The base, Standard and Minimal by id, or why the host could not give them.
    presets: BTreeMap<String, Result<Preset, String>>,
    /// The rows beside ours. The host keeps one row per id, and the user's own wins.
    #[cfg_attr(test, ts(type = "Record<string, any>[]"))]
    pub(crate) own_rows: Vec<Value>,
    /// The packages of the host's own enabled rows.
    pub(crate) host_packages: Vec<String>,
    /// The package that provides the `shell` service or, until one does, every package that may.
    pub(crate) provider_packages: Vec<String>,
    /// Whether the host's file tools include `apply_patch`. Elsewhere a tool of that name is a plugin's.
    pub(crate) host_has_apply_patch: bool,
    pub(crate) backend: Backend,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub(crate) struct Preset {
    #[cfg_attr(test, ts(type = "Record<string, any>[]"))]
    pub(crate) rows: Vec<Value>,
    /// The URL of its folder with the closing slash, on hosts that keep presets in folders.
    #[cfg_attr(test, ts(optional))]
    pub(crate) folder: Option<String>,
}

impl Facts {
    /// A preset that can serve as a base, or why it cannot.
    pub(crate) fn base(&self, id: &str) -> Result<Preset, String> {
        let preset = self.presets.get(id).ok_or("it was not read")?.clone()?;
        let is_us = |row: &Value| row["name"].as_str().is_some_and(|name| name.ends_with("/catalog-swap.mjs"));
        if rows::find(&preset.rows, &is_us).is_some() {
            return Err("it runs catalog-swap itself".into());
        }
        if !preset.rows.iter().all(Value::is_object) {
            return Err("it is not a list of rows".into());
        }
        Ok(preset)
    }

    /// The rows of a preset. One that could not be read has none.
    pub(crate) fn rows_of(&self, id: &str) -> &[Value] {
        match self.presets.get(id) {
            Some(Ok(preset)) => &preset.rows,
            _ => &[],
        }
    }

    /// Whether `without` names this row.
    pub(crate) fn is_left_out(&self, row: &Value) -> bool {
        self.settings.without.iter().any(|id| row["id"] == *id)
    }

    /// Whether a row of the user's own has this row's id.
    pub(crate) fn is_replaced(&self, row: &Value) -> bool {
        row["id"].is_string() && self.own_rows.iter().any(|own| own["id"] == row["id"])
    }
}
