//! The row's settings.

use plugin_abi::settings::{Config, Resolved, text, texts};
use serde::{Deserialize, Serialize};
use serde_json::Value;

/// The settings of the `catalog-swap` row.
#[derive(Debug, Deserialize, Serialize)]
pub struct Settings {
    pub(crate) base: String,
    pub(crate) minimal_prompt: bool,
    pub(crate) without: Vec<String>,
}

impl Settings {
    /// Reads a row's `config`. A bad value gives a warning and the default.
    pub fn resolve(config: Value) -> Resolved<Self> {
        let mut config = Config::new(config);
        let is_minimal = |value: &Value| match value.as_str()? {
            "minimal" => Some(true),
            "standard" => Some(false),
            _ => None,
        };
        let settings = Self {
            base: config.take("base", "a preset id", text).unwrap_or_else(|| "standard".into()),
            minimal_prompt: config.take("systemPrompt", "minimal or standard", is_minimal).unwrap_or(true),
            without: config.take("without", "a list of row ids", texts).unwrap_or_default(),
        };
        config.finish(settings)
    }
}
