//! Users' YAML: reading it here, and changing it in `edit`.
//!
//! serde_yaml drops `!!js` without a word, which turns a row's condition into a true string. So files that can hold
//! the tag are read here, where it becomes `{"__jsExpr": ...}` as in the host.

mod edit;
#[cfg(test)]
mod tests;

use std::path::Path;

use anyhow::{Context, Result, bail};
use pristine_loader::yaml::{JS, Kind, Node, document};
use serde_json::{Value, json};

use crate::disk;

const BOM: char = '\u{feff}';

/// A document that is a list, as compositions and patches are.
#[derive(Debug)]
pub(crate) struct List {
    text: String,
    /// `None` if the document has nothing but comments.
    root: Option<Node>,
}

impl List {
    /// Reads a file, if there is one.
    pub(crate) fn read(path: &Path) -> Result<Option<Self>> {
        let parse = |text: String| Self::parse(&text).with_context(|| format!("fix {} and try again", path.display()));
        disk::read_text(path)?.map(parse).transpose()
    }

    /// The rows of a file that is only being searched. One that is absent or broken has none.
    pub(crate) fn rows_in(path: &Path) -> Vec<Value> {
        Self::read(path).ok().flatten().map(|list| list.rows()).unwrap_or_default()
    }

    pub(crate) fn parse(text: &str) -> Result<Self> {
        let root = document(text)?;
        if root.as_ref().is_some_and(|root| !matches!(root.kind, Kind::List { .. })) {
            bail!("line 1: the file must be a list, with `- ` before each row");
        }
        Ok(Self { text: text.into(), root })
    }

    pub(crate) fn text(&self) -> &str {
        &self.text
    }

    pub(crate) fn rows(&self) -> Vec<Value> {
        self.root.iter().flat_map(Node::items).map(Node::value).collect()
    }
}

/// A value as one line of YAML. Every string is quoted, so that it stays text.
pub(crate) fn flow(value: &Value) -> String {
    match value {
        Value::Object(map) if map.contains_key(JS) => format!("!!js {}", flow(&map[JS])),
        Value::Object(map) => {
            let pairs = map.iter().map(|(key, value)| format!("{}: {}", flow(&key.as_str().into()), flow(value)));
            format!("{{{}}}", pairs.collect::<Vec<_>>().join(", "))
        }
        Value::Array(items) => format!("[{}]", items.iter().map(flow).collect::<Vec<_>>().join(", ")),
        // JSON leaves a few characters bare that YAML does not allow.
        _ => value
            .to_string()
            .chars()
            .map(|c| match c {
                '\u{7f}'..='\u{9f}' | '\u{feff}' | '\u{fffe}' | '\u{ffff}' => format!("\\u{:04x}", c as u32),
                _ => c.into(),
            })
            .collect(),
    }
}

/// A `!!js` expression.
pub(crate) fn expression(code: &str) -> Value {
    json!({JS: code})
}

/// The code of a value that is a `!!js` expression.
pub(crate) fn code(value: &Value) -> Option<&str> {
    value[JS].as_str()
}

/// Whether a value is or holds a `!!js` expression, which only the host can evaluate.
pub(crate) fn is_computed(value: &Value) -> bool {
    match value {
        Value::Object(map) => map.contains_key(JS) || map.values().any(is_computed),
        Value::Array(items) => items.iter().any(is_computed),
        _ => false,
    }
}
