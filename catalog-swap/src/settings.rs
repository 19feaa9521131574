//! The row's settings.

use plugin_abi::settings::{Config, Resolved, text, texts};
use serde::{Deserialize, Serialize};
use serde_json::Value;

/// The settings of the `catalog-swap` row.
#[derive(Debug, Deserialize, Serialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Settings {
    pub(crate) base: String,
    pub(crate) system_prompt: Origin,
    pub(crate) bash: Origin,
    pub(crate) without: Vec<String>,
}

/// Which preset a part comes from.
#[derive(Clone, Copy, Debug, Deserialize, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
#[cfg_attr(test, derive(ts_rs::TS))]
pub(crate) enum Origin {
    Minimal,
    /// The base, which is Standard unless the user names another.
    Standard,
}

impl Settings {
    /// Reads a row's `config`. A bad value gives a warning and the default.
    pub fn resolve(config: Value) -> Resolved<Self> {
        let mut config = Config::new(config);
        let settings = Self {
            base: config.take("base", "a preset id", text).unwrap_or_else(|| "standard".into()),
            system_prompt: config.take("systemPrompt", "minimal or standard", origin).unwrap_or(Origin::Minimal),
            bash: config.take("bash", "minimal or standard", origin).unwrap_or(Origin::Minimal),
            without: config.take("without", "a list of row ids", texts).unwrap_or_default(),
        };
        config.finish(settings)
    }
}

fn origin(value: &Value) -> Option<Origin> {
    match value.as_str()? {
        "minimal" => Some(Origin::Minimal),
        "standard" => Some(Origin::Standard),
        _ => None,
    }
}
