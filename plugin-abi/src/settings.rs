//! Reads a row's `config`. A failed mount locks users out of their sessions, so every fault is a warning.

use serde::Serialize;
use serde_json::{Map, Value};

/// Usable settings, and what was wrong with the ones given.
#[derive(Debug, Serialize)]
#[cfg_attr(feature = "types", derive(ts_rs::TS))]
pub struct Resolved<T> {
    /// The settings to run with.
    pub settings: T,
    /// One sentence per fault, naming the key and what is allowed.
    pub warnings: Vec<String>,
}

/// A `config` whose keys are taken one by one.
#[derive(Debug)]
pub struct Config {
    given: Map<String, Value>,
    known: Vec<&'static str>,
    warnings: Vec<String>,
}

impl Config {
    /// Starts reading. An absent `config` is an empty one.
    pub fn new(config: Value) -> Self {
        let (given, warnings) = match config {
            Value::Object(given) => (given, vec![]),
            Value::Null => (Map::new(), vec![]),
            other => (Map::new(), vec![format!("`config` must be a map of settings, not {other}; using the defaults")]),
        };
        Self { given, known: vec![], warnings }
    }

    /// Takes a key. It is `Ok(None)` if absent or null. If `read` refuses it, a warning says what is `allowed`, and
    /// what happens `instead`.
    pub fn try_take<T>(
        &mut self,
        key: &'static str,
        allowed: &str,
        instead: &str,
        read: impl FnOnce(&Value) -> Option<T>,
    ) -> Result<Option<T>, Refused> {
        self.known.push(key);
        let Some(value) = self.given.get(key).filter(|value| !value.is_null()) else { return Ok(None) };
        read(value).map(Some).ok_or_else(|| {
            self.warnings.push(format!("`{key}` must be {allowed}, not {value}; {instead}"));
            Refused
        })
    }

    /// Takes a key whose safe stand-in is its default. `None` means that the default applies.
    pub fn take<T>(&mut self, key: &'static str, allowed: &str, read: impl FnOnce(&Value) -> Option<T>) -> Option<T> {
        self.try_take(key, allowed, "using the default", read).unwrap_or(None)
    }

    /// Warns of every key that was not taken.
    pub fn finish<T>(mut self, settings: T) -> Resolved<T> {
        for key in self.given.keys().filter(|key| !self.known.contains(&key.as_str())) {
            self.warnings.push(format!("unknown key `{key}` is ignored; the keys are {}", self.known.join(", ")));
        }
        Resolved { settings, warnings: self.warnings }
    }
}

/// A value that was given but is not allowed.
#[derive(Debug, PartialEq)]
pub struct Refused;

/// Reads a string that is not blank.
pub fn text(value: &Value) -> Option<String> {
    value.as_str().filter(|text| !text.trim().is_empty()).map(Into::into)
}

/// Reads a list of [`text`]s. A lone one is a list of one.
pub fn texts(value: &Value) -> Option<Vec<String>> {
    value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice).iter().map(text).collect()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn resolve(config: Value) -> Resolved<Option<Vec<String>>> {
        let mut config = Config::new(config);
        let names = config.take("names", "a list of names", texts);
        config.finish(names)
    }

    #[test]
    fn absent_and_null_mean_the_default() {
        for config in [json!(null), json!({}), json!({"names": null})] {
            let Resolved { settings, warnings } = resolve(config);
            assert_eq!((settings, warnings), (None, vec![]));
        }
    }

    #[test]
    fn one_text_is_a_list_of_one() {
        assert_eq!(resolve(json!({"names": "a"})).settings.unwrap(), ["a"]);
    }

    #[test]
    fn each_fault_is_named_with_what_is_allowed() {
        let Resolved { settings, warnings } = resolve(json!({"names": ["a", " "], "nmaes": 1}));
        assert_eq!(settings, None);
        assert_eq!(
            warnings,
            [
                r#"`names` must be a list of names, not ["a"," "]; using the default"#,
                "unknown key `nmaes` is ignored; the keys are names"
            ]
        );
        assert_eq!(resolve(json!(7)).warnings, ["`config` must be a map of settings, not 7; using the defaults"]);
    }
}
