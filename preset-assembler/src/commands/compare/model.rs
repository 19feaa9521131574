//! Which model the runs use.

use std::fmt;

use anyhow::{Result, bail};
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Deserialize, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub(super) struct Model {
    provider: String,
    pub(super) id: String,
    /// The reasoning effort. Without one, dsh uses the model's default.
    effort: Option<String>,
}

/// A model that dsh offers.
#[derive(Debug, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub(super) struct Listed {
    provider: String,
    id: String,
    efforts: Vec<String>,
}

/// The model that `--model` names. It gets the user's default effort, if it has that one.
pub(super) fn choose(wanted: &str, default: &Model, listed: &[Listed]) -> Result<Model> {
    // An id may hold a slash too. The full name goes first, so that every model can be named.
    let mut matches: Vec<&Listed> = listed.iter().filter(|model| model.full_name() == wanted).collect();
    if matches.is_empty() {
        matches = listed.iter().filter(|model| model.id == wanted).collect();
    }
    match matches[..] {
        [model] => Ok(Model {
            provider: model.provider.clone(),
            id: model.id.clone(),
            effort: default.effort.clone().filter(|effort| model.efforts.contains(effort)),
        }),
        [] => bail!("dsh has no model {wanted}; add it in dsh's settings, or give --model one of: {}", names(listed)),
        _ => bail!("several providers have {wanted}; give --model one of: {}", names(matches)),
    }
}

fn names<'a>(models: impl IntoIterator<Item = &'a Listed>) -> String {
    models.into_iter().map(Listed::full_name).collect::<Vec<_>>().join(", ")
}

impl Listed {
    fn full_name(&self) -> String {
        format!("{}/{}", self.provider, self.id)
    }
}

impl fmt::Display for Model {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Self { provider, id, effort } = self;
        match effort {
            Some(effort) => write!(f, "{id} ({provider}, {effort} effort)"),
            None => write!(f, "{id} ({provider})"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_model_is_named_by_its_id_unless_two_providers_have_it() {
        let listed = [("a", "pro", "max"), ("b", "pro", "low"), ("b", "lab/mini", "low"), ("b", "a/pro", "low")].map(
            |(provider, id, effort)| Listed { provider: provider.into(), id: id.into(), efforts: vec![effort.into()] },
        );
        let default = Model { provider: "a".into(), id: "flash".into(), effort: Some("max".into()) };
        for (wanted, expected) in [
            ("a/pro", "pro (a, max effort)"),
            ("b/pro", "pro (b)"),
            ("lab/mini", "lab/mini (b)"),
            ("b/a/pro", "a/pro (b)"),
            ("pro", "several providers have pro; give --model one of: a/pro, b/pro"),
        ] {
            let chosen = choose(wanted, &default, &listed);
            assert_eq!(chosen.map_or_else(|error| error.to_string(), |model| model.to_string()), expected);
        }
    }
}
