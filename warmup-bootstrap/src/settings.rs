//! The row's settings.

use glob::{MatchOptions, Pattern};
use plugin_abi::settings::{Config, Resolved, text, texts};
use serde::{Deserialize, Serialize};
use serde_json::Value;

/// The settings of the `warmup-bootstrap` row.
#[derive(Clone, Debug, Deserialize, PartialEq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Settings {
    pub(crate) subagents: bool,
    pub(crate) message: String,
    models: Vec<String>,
    pub(crate) reuse: bool,
    pub(crate) timeout_ms: u32,
}

impl Settings {
    /// Reads a row's `config`. A bad value gives a warning and the default.
    pub fn resolve(config: Value) -> Resolved<Self> {
        let mut config = Config::new(config);
        let globs = |value: &Value| texts(value).filter(|globs| globs.iter().all(|glob| Pattern::new(glob).is_ok()));
        let settings = Self {
            subagents: config.take("subagents", "true or false", Value::as_bool).unwrap_or(true),
            message: config.take("message", "some text", text).unwrap_or_else(|| crate::MESSAGE.into()),
            models: config.take("models", r#"a list of globs like ["*-pro"]"#, globs).unwrap_or(vec!["*".into()]),
            reuse: config.take("reuse", "true or false", Value::as_bool).unwrap_or(false),
            timeout_ms: config.take("timeoutMs", "milliseconds from 1 to 2147483647", timeout).unwrap_or(60_000),
        };
        config.finish(settings)
    }

    pub(crate) fn covers_every_model(&self) -> bool {
        self.models.iter().any(|glob| glob == "*")
    }

    pub(crate) fn covers(&self, model: &str) -> bool {
        let options = MatchOptions { case_sensitive: false, ..MatchOptions::new() };
        self.models.iter().any(|glob| Pattern::new(glob).is_ok_and(|glob| glob.matches_with(model, options)))
    }
}

/// JavaScript's timers take nothing longer than an `i32`.
fn timeout(value: &Value) -> Option<u32> {
    let milliseconds = i32::try_from(value.as_u64()?).ok()?;
    u32::try_from(milliseconds).ok().filter(|milliseconds| *milliseconds > 0)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn bad_values_give_warnings_and_the_defaults() {
        let bad = Settings::resolve(json!({"subagents": "no", "message": " ", "models": ["["], "reuse": 1}));
        assert_eq!(bad.settings, Settings::resolve(Value::Null).settings);
        assert_eq!(bad.warnings.len(), 4);
        for timeout in [json!(0), json!(-1), json!(1.5), json!("60s"), json!(2_147_483_648_u32)] {
            let bad = Settings::resolve(json!({"timeoutMs": timeout}));
            assert_eq!((bad.settings.timeout_ms, bad.warnings.len()), (60_000, 1), "{timeout}");
        }
    }

    #[test]
    fn globs_match_whole_ids_in_any_case_and_across_slashes() {
        for (models, model, covered) in [
            (json!(null), "anything", true),
            (json!(["*-pro"]), "deepseek-ai/DeepSeek-V4-Pro", true),
            (json!(["*-pro"]), "deepseek-v4-pro-2", false),
            (json!(["x", "deepseek-v[45]-???"]), "deepseek-v4-pro", true),
            (json!("deepseek-flash"), "deepseek-flash", true),
            (json!([]), "deepseek-flash", false),
        ] {
            assert_eq!(Settings::resolve(json!({"models": models})).settings.covers(model), covered, "{models}");
        }
    }
}
