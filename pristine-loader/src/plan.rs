//! From the files of the preset's folder to what is registered.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use crate::yaml::{self, JS};

pub(crate) const CATALOG_SWAP: &str = "catalog-swap.mjs";
const WARMUP: &str = "warmup-bootstrap.mjs";
const WINDOWS_SHELL: &str = "windows-shell.mjs";

/// Advice that holds however Pristine was installed.
pub(crate) const REINSTALL: &str =
    "Install the latest Pristine again in the way you first did (with the command, that is `install --upgrade`)";

/// What the JavaScript has read.
#[derive(Debug, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(deny_unknown_fields)]
pub struct Facts {
    /// The folder's URL, which ends in `/`.
    pub(crate) folder: String,
    /// `agent.cordis.yml`
    pub(crate) settings: Input,
    /// `preset.yml`
    pub(crate) about: Input,
    /// The `config` of each patch row that registers the preset: settings by row id. Later ones win.
    #[cfg_attr(test, ts(type = "unknown[]"))]
    pub(crate) overrides: Vec<Value>,
}

#[derive(Debug, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(deny_unknown_fields)]
pub(crate) struct Input {
    pub(crate) path: String,
    /// Its bytes, or why they could not be read.
    pub(crate) content: Result<Vec<u8>, String>,
}

/// What to register.
#[derive(Debug, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Plan {
    /// The name, description and order that the preset picker shows.
    pub(crate) about: Map<String, Value>,
    #[cfg_attr(test, ts(type = "Record<string, any>[]"))]
    pub(crate) rows: Vec<Value>,
    /// The presets that the catalog can come from. A profile with none of them, such as headless, has no use for ours.
    pub(crate) bases: Vec<String>,
    /// Our rows that load on every system. Importing their modules finds a broken one before a session does.
    #[cfg_attr(test, ts(type = "Record<string, any>[]"))]
    pub(crate) ours: Vec<Value>,
    pub(crate) warnings: Vec<String>,
}

pub(crate) fn plan(facts: Facts) -> Plan {
    let mut warnings = Vec::new();
    let mut rows = read_rows(&facts.settings, &mut warnings).unwrap_or_else(default_rows);
    for overrides in facts.overrides {
        apply_overrides(&mut rows, overrides, &mut warnings);
    }
    let about = read_about(&facts.about, &mut warnings);
    let mut plan = Plan { about, rows: vec![], bases: vec![], ours: vec![], warnings };
    for row in &mut rows {
        plan.prepare(row, &facts.folder);
    }
    plan.rows = rows;
    plan
}

impl Plan {
    /// Makes a row and the rows inside it ready for the host, and notes what they need.
    fn prepare(&mut self, row: &mut Value, folder: &str) {
        if let Some(members) = members_mut(row) {
            for member in members {
                self.prepare(member, folder);
            }
        }
        // The host would look for a relative name in the profile's folder.
        let Some(relative) = row["name"].as_str().filter(|name| name.starts_with('.')) else { return };
        let file = relative.strip_prefix("./").unwrap_or(relative).to_owned();
        row["name"] = format!("{folder}{file}").into();
        if ![WARMUP, CATALOG_SWAP, WINDOWS_SHELL].contains(&file.as_str()) {
            return;
        }

        // Tells `pristine-loader.mjs` that the host's boot does not wait for this row.
        row["detached"] = true.into();
        if !row["disabled"].is_null() {
            return;
        }
        self.ours.push(row.clone());
        if file == CATALOG_SWAP {
            self.bases.push("standard".into());
            if let Some(base) = row["config"]["base"].as_str() {
                self.bases.push(base.into());
            }
        }
    }
}

/// The rows of a group.
pub(crate) fn members_mut(row: &mut Value) -> Option<&mut Vec<Value>> {
    if row["group"] != true {
        return None;
    }
    row.get_mut("config")?.as_array_mut()
}

fn read_rows(file: &Input, warnings: &mut Vec<String>) -> Option<Vec<Value>> {
    let path = &file.path;
    let warning = match decode(file, warnings).map(|text| yaml::rows(&text)) {
        Ok(Ok(rows)) => return Some(rows),
        Ok(Err(error)) => format!(
            "using the default settings, because of {path}, {error}. Correct it and restart dsh. \
             A value that begins with * or holds a backslash needs single quotes"
        ),
        Err(error) => format!(
            "using the default settings, because {path} cannot be read ({error}). \
             {REINSTALL}, and restart dsh"
        ),
    };
    warnings.push(warning);
    None
}

/// The rows of a new install. A row without `config` has its plugin's defaults.
pub(crate) fn default_rows() -> Vec<Value> {
    vec![
        json!({"id": "warmup-bootstrap", "name": format!("./{WARMUP}")}),
        json!({"id": "catalog-swap", "name": format!("./{CATALOG_SWAP}")}),
        json!({
            "id": "windows-shell-bootstrap",
            "name": format!("./{WINDOWS_SHELL}"),
            "disabled": {JS: "process.platform !== 'win32'"},
        }),
    ]
}

/// Merges a patch row's `config`, which holds settings by row id, into those rows key by key.
pub fn apply_overrides(rows: &mut [Value], overrides: Value, warnings: &mut Vec<String>) {
    let overrides = match overrides {
        Value::Object(overrides) => overrides,
        Value::Null => return,
        other => return warnings.push(format!("`config` must be a map of row ids, not {other}; it is ignored")),
    };
    for (id, settings) in overrides {
        let Some(row) = rows.iter_mut().find(|row| row["id"] == id) else {
            let ids: Vec<_> = rows.iter().filter_map(|row| row["id"].as_str()).collect();
            warnings.push(format!("unknown key `{id}` is ignored; the keys are {}", ids.join(", ")));
            continue;
        };
        match (settings, &mut row["config"]) {
            (Value::Object(settings), Value::Object(config)) => config.extend(settings),
            (Value::Object(settings), config) => *config = settings.into(),
            (Value::Null, _) => {}
            (other, _) => warnings.push(format!("`{id}` must be a map of settings, not {other}; it is ignored")),
        }
    }
}

/// The file is optional, and so is each of its keys.
fn read_about(file: &Input, warnings: &mut Vec<String>) -> Map<String, Value> {
    let given = match yaml::document(&decode(file, warnings).unwrap_or_default()) {
        Ok(root) => root.map(|root| root.value()).unwrap_or_default(),
        Err(error) => {
            warnings
                .push(format!("using the default name, because of {}, {error}. Correct it and restart dsh", file.path));
            Value::Null
        }
    };
    let mut about = Map::new();
    about.insert("name".into(), given["name"].as_str().unwrap_or("Pristine").into());
    if given["description"].is_string() {
        about.insert("description".into(), given["description"].clone());
    }
    if given["order"].is_number() {
        about.insert("order".into(), given["order"].clone());
    }
    about
}

fn decode(file: &Input, warnings: &mut Vec<String>) -> Result<String, String> {
    let (text, _, has_errors) = encoding_rs::UTF_8.decode(file.content.as_ref()?);
    if has_errors {
        warnings.push(format!("some characters of {} cannot be read; save it as UTF-8", file.path));
    }
    Ok(text.into_owned())
}
