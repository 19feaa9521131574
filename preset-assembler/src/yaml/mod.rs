//! Users' YAML. Edits are splices into their text, so every byte that an edit is not about stays as it was.
//!
//! serde_yaml drops `!!js` without a word, which turns a row's condition into a true string. So files that can hold
//! the tag are read here, where it becomes `{"__jsExpr": ...}` as in the host.

mod parse;
#[cfg(test)]
mod tests;

use std::ops::Range;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use serde_json::Value;

use self::parse::{JS, Kind, Node};
use crate::disk;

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
        let root = parse::document(text)?;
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

    /// Adds rows, given as a block list, at the end.
    pub(crate) fn append(&self, block: &str) -> Result<Self> {
        let added = Self::parse(block)?.rows();
        let text = &self.text;
        let edited = match &self.root {
            Some(root) if root.items().is_empty() && text[self.lines(&root.span)].trim_end() == "[]" => {
                self.splice(root.span.clone(), &self.styled(block.trim_end(), ""))
            }
            Some(root @ Node { kind: Kind::List { flow: true, items }, .. }) => {
                let rows = added.iter().map(flow).collect::<Vec<_>>().join(", ");
                match items.last() {
                    Some(last) => self.splice(last.span.end..last.span.end, &format!(", {rows}")),
                    None => self.splice(root.span.start + 1..root.span.start + 1, &rows),
                }
            }
            root => {
                let first =
                    root.as_ref().map_or("", |root| text[self.lines(&root.span)].trim_start_matches('\u{feff}'));
                let block = self.styled(block, &first[..first.len() - first.trim_start_matches(' ').len()]);
                let end = self.end_of_document();
                // A file without a final line break gets none, so that `remove` can restore it.
                match text[..end].trim_start_matches('\u{feff}').is_empty() || text[..end].ends_with('\n') {
                    true => self.splice(end..end, &block),
                    false => self.splice(end..end, &format!("{}{}", self.newline(), block.trim_end())),
                }
            }
        };
        Self::checked(&edited, &[self.rows(), added].concat())
    }

    /// Removes a top-level row, or with `inner`, one row of the list under that row's key.
    pub(crate) fn remove(&self, index: usize, inner: Option<(&str, usize)>) -> Result<Self> {
        let root = self.root.as_ref().context("the list is empty")?;
        let mut expected = self.rows();
        let (list, index) = match inner {
            Some((key, inner)) => {
                expected[index][key].as_array_mut().context("the row holds no list")?.remove(inner);
                (root.items()[index].get(key).context("the row holds no list")?, inner)
            }
            None => (root, (expected.remove(index), index).1),
        };
        let (items, span) = (list.items(), &list.items()[index].span);
        let edited = if matches!(list.kind, Kind::List { flow: true, .. }) {
            match (index.checked_sub(1).map(|before| &items[before]), items.get(index + 1)) {
                (Some(before), _) => self.without_comma(before.span.end..span.start, span),
                (None, Some(after)) => self.without_comma(span.end..after.span.start, span),
                (None, None) => self.without_comma(span.end..list.span.end, span),
            }
        } else {
            let mut lines = self.block_item(span);
            let content = self.text[lines.clone()].trim_end().len();
            if items.len() == 1 {
                // A host does not boot on a patch that is not a list.
                self.splice(lines.start..lines.start + content, "[]")
            } else {
                if lines.len() == content {
                    lines.start = self.text[..lines.start].strip_suffix(self.newline()).map_or(lines.start, str::len);
                }
                self.splice(lines, "")
            }
        };
        Self::checked(&edited, &expected)
    }

    /// The text of a top-level row of a block list, with the comments directly above it.
    pub(crate) fn source(&self, index: usize) -> Option<&str> {
        let root = self.root.as_ref().filter(|root| matches!(root.kind, Kind::List { flow: false, .. }))?;
        let lines = self.block_item(&root.items()[index].span);
        let comments = self.text[..lines.start].split_inclusive('\n').rev().take_while(|line| line.starts_with('#'));
        Some(&self.text[lines.start - comments.map(str::len).sum::<usize>()..lines.end])
    }

    /// Replaces the value of a key in the first row's `config`.
    pub(crate) fn configure(&self, key: &str, value: &Value) -> Option<Self> {
        let old = self.root.as_ref()?.items().first()?.get("config")?.get(key)?;
        Self::parse(&self.splice(old.span.clone(), &flow(value))).ok()
    }

    /// No edit is trusted until it has been read back.
    fn checked(text: &str, expected: &[Value]) -> Result<Self> {
        let edited = Self::parse(text).ok().filter(|edited| edited.rows() == expected);
        ensure!(
            edited.is_some(),
            "cannot edit this layout safely; write the list with one `- ` line per row and end it with a line break"
        );
        Ok(edited.expect("just checked"))
    }

    fn splice(&self, range: Range<usize>, with: &str) -> String {
        [&self.text[..range.start], with, &self.text[range.end..]].concat()
    }

    /// Removes `span`, and the comma in the `gap` beside it. Comments in the gap stay.
    fn without_comma(&self, gap: Range<usize>, span: &Range<usize>) -> String {
        let between = &self.text[gap.clone()];
        let rest = match between.trim_start().strip_prefix(',') {
            Some(rest) if rest.trim().is_empty() => "",
            Some(rest) => rest,
            None => between,
        };
        self.splice(gap.start.min(span.start)..gap.end.max(span.end), rest)
    }

    /// The whole lines of a block list's item, from its dash on.
    fn block_item(&self, span: &Range<usize>) -> Range<usize> {
        let mut lines = self.lines(span);
        while lines.start > 0 && !self.text[lines.start..].trim_start_matches([' ', '\u{feff}']).starts_with('-') {
            lines.start = self.lines(&(lines.start - 1..lines.start - 1)).start;
        }
        lines
    }

    fn lines(&self, span: &Range<usize>) -> Range<usize> {
        let bom = self.text.len() - self.text.trim_start_matches('\u{feff}').len();
        let start = self.text[..span.start].rfind('\n').map_or(bom, |at| at + 1);
        let last = span.start + self.text[span.clone()].trim_end().len();
        start..self.text[last..].find('\n').map_or(self.text.len(), |at| last + at + 1)
    }

    /// The end of the text, or the start of its `...` line.
    fn end_of_document(&self) -> usize {
        let marker = self
            .text
            .split_inclusive('\n')
            .skip_while(|line| line.split_whitespace().next() != Some("...") || line.starts_with(' '));
        self.text.len() - marker.map(str::len).sum::<usize>()
    }

    fn newline(&self) -> &'static str {
        if self.text.contains("\r\n") { "\r\n" } else { "\n" }
    }

    /// Gives a block this file's indentation and line ends.
    fn styled(&self, block: &str, indent: &str) -> String {
        block.split_inclusive('\n').map(|line| format!("{indent}{line}").replace('\n', self.newline())).collect()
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

/// Whether a value is or holds a `!!js` expression, which only the host can evaluate.
pub(crate) fn is_computed(value: &Value) -> bool {
    match value {
        Value::Object(map) => map.contains_key(JS) || map.values().any(is_computed),
        Value::Array(items) => items.iter().any(is_computed),
        _ => false,
    }
}
