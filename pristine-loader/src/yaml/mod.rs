//! YAML as dsh reads it, in a tree that remembers where each node stands in the text.
//!
//! serde_yaml drops `!!js` without a word, which turns a row's condition into a true string. Here an expression becomes
//! `{"__jsExpr": ...}`, as in the host.

mod build;
mod scalar;
#[cfg(test)]
mod tests;

use std::fmt;
use std::ops::Range;
use std::rc::Rc;

use serde_json::Value;

pub use self::build::document;

/// The key under which the host holds a `!!js` expression.
pub const JS: &str = "__jsExpr";

/// A value and its place.
#[derive(Debug)]
pub struct Node {
    /// In bytes, with any tag or anchor before it.
    pub span: Range<usize>,
    /// What it holds.
    pub kind: Kind,
}

/// What a [`Node`] holds.
#[derive(Debug)]
pub enum Kind {
    /// A scalar, or whatever an alias stands for.
    Leaf(Rc<Value>),
    /// A list.
    List {
        /// Whether it is written in brackets.
        flow: bool,
        /// Its items.
        items: Vec<Node>,
    },
    /// A map, in the order of the text.
    Map(Vec<(String, Node)>),
}

impl Node {
    /// The items of a list. Any other node has none.
    pub fn items(&self) -> &[Self] {
        if let Kind::List { items, .. } = &self.kind { items } else { &[] }
    }

    /// The value of a map's key.
    pub fn get(&self, key: &str) -> Option<&Self> {
        let Kind::Map(pairs) = &self.kind else { return None };
        pairs.iter().find(|(name, _)| name == key).map(|(_, node)| node)
    }

    /// The node as JSON.
    pub fn value(&self) -> Value {
        match &self.kind {
            Kind::Leaf(value) => Value::clone(value),
            Kind::List { items, .. } => items.iter().map(Self::value).collect(),
            Kind::Map(pairs) => pairs.iter().map(|(key, node)| (key.clone(), node.value())).collect(),
        }
    }
}

/// Why a text cannot be read. It begins with the line.
#[derive(Debug)]
pub struct Error(String);

impl Error {
    fn on_line_of(node: &Node, text: &str, problem: &str) -> Self {
        let line = text[..node.span.start].matches('\n').count() + 1;
        Self(format!("line {line}: {problem}"))
    }

    fn at(place: saphyr_parser::Marker, problem: &str) -> Self {
        Self(format!("line {}, column {}: {problem}", place.line(), place.col() + 1))
    }
}

impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.0)
    }
}

impl std::error::Error for Error {}

/// Reads a preset's composition: a list of rows, each of which names a plugin.
pub fn rows(text: &str) -> Result<Vec<Value>, Error> {
    let Some(root) = document(text)? else { return Err(Error("line 1: the file holds no rows".into())) };
    if !matches!(root.kind, Kind::List { .. }) {
        return Err(Error::on_line_of(&root, text, "the file must be a list, with `- ` before each row"));
    }
    let mut rows = Vec::new();
    for item in root.items() {
        let row = item.value();
        if !row["name"].is_string() {
            return Err(Error::on_line_of(item, text, "this row has no `name`"));
        }
        rows.push(row);
    }
    Ok(rows)
}
