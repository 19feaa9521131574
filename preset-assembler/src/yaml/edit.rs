//! Edits as splices into the user's text, so that every byte that an edit is not about stays as it was.
//!
//! A place in the document is a JSON pointer, such as `/0/insert/1`. No edit is trusted until it has been read back.
//!
//! yaml-edit 0.3.6 does not pass the tests of this module. Removing a row from a list in brackets can delete a comment
//! beside it and move the closing bracket. A row that it adds loses the comment above it, and one added to `[]`,
//! which is how dsh creates a patch file, becomes nested braces.

use std::ops::Range;

use anyhow::{Context, Result};
use pristine_loader::yaml::{Kind, Node};
use serde_json::Value;

use super::{BOM, List, flow};

const LAYOUT: &str =
    "cannot edit this layout safely; write the list with one `- ` line per row, and end every line with LF or CRLF";

impl List {
    /// Adds rows, given as a block list, at the end of the document.
    pub(crate) fn append(&self, block: &str) -> Result<Self> {
        self.append_to("", block)
    }

    /// Adds rows, given as a block list, at the end of the list at `place`.
    pub(crate) fn append_to(&self, place: &str, block: &str) -> Result<Self> {
        let added = Self::parse(block)?.rows();
        let edited = match self.node(place) {
            None => self.with_lines(self.end_of_document(), &self.styled(block, "")),
            Some(Node { kind: Kind::List { flow: false, items }, span }) if !items.is_empty() => {
                let end = if place.is_empty() { self.end_of_document() } else { self.lines(span).end };
                let first = &self.text[self.block_item(&items[0].span)];
                let indent = &first[..first.len() - first.trim_start_matches(' ').len()];
                self.with_lines(end, &self.styled(block, indent))
            }
            Some(list) if self.text[self.lines(&list.span)].trim_end() == "[]" => {
                self.splice(list.span.clone(), &self.styled(block.trim_end(), ""))
            }
            Some(list) => {
                let rows = added.iter().map(flow).collect::<Vec<_>>().join(", ");
                match list.items().last() {
                    Some(last) => self.insert(last.span.end, &format!(", {rows}")),
                    None => self.insert(list.span.start + 1, &rows),
                }
            }
        };
        let mut expected = Value::from(self.rows());
        expected.pointer_mut(place).and_then(Value::as_array_mut).context(LAYOUT)?.extend(added);
        Self::checked(&edited, &expected)
    }

    /// Removes the row at `place`.
    pub(crate) fn remove(&self, place: &str) -> Result<Self> {
        let (list_place, index) = place.rsplit_once('/').context(LAYOUT)?;
        let index: usize = index.parse()?;
        let list = self.node(list_place).context(LAYOUT)?;
        let row = self.node(place).context(LAYOUT)?;
        let edited = match list.kind {
            Kind::List { flow: true, .. } => self.without_flow_item(list, index),
            _ => self.without_block_item(list, &row.span),
        };
        let mut expected = Value::from(self.rows());
        expected.pointer_mut(list_place).and_then(Value::as_array_mut).context(LAYOUT)?.remove(index);
        Self::checked(&edited, &expected)
    }

    /// Gives a key of the map at `place` this value. A key that is missing becomes the first.
    pub(crate) fn set(&self, place: &str, key: &str, value: &Value) -> Result<Self> {
        let mut expected = Value::from(self.rows());
        let keys = expected.pointer_mut(place).and_then(Value::as_object_mut).context(LAYOUT)?;
        if keys.insert(key.into(), value.clone()).as_ref() == Some(value) {
            return Self::parse(&self.text);
        }
        let map = self.node(place).context(LAYOUT)?;
        let start = map.span.start;
        let pair = format!("{key}: {}", flow(value));
        let edited = match map.get(key) {
            // An empty value stands where its colon is.
            Some(old) if self.text[old.span.start..].starts_with(':') && old.value().is_null() => {
                self.insert(old.span.start + 1, &format!(" {}", flow(value)))
            }
            Some(old) => self.splice(old.span.start..self.value_end(old), &flow(value)),
            None if self.text[start..].starts_with('{') => self.insert(start + 1, &format!("{pair}, ")),
            None => {
                let indent = " ".repeat(start - self.line_start(start));
                self.insert(start, &format!("{pair}{}{indent}", self.newline()))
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

    fn checked(text: &str, expected: &Value) -> Result<Self> {
        let edited = Self::parse(text).ok().filter(|edited| expected.as_array() == Some(&edited.rows()));
        edited.context(LAYOUT)
    }

    fn node(&self, place: &str) -> Option<&Node> {
        let mut node = self.root.as_ref()?;
        for step in place.split('/').skip(1) {
            node = match step.parse::<usize>() {
                Ok(index) => node.items().get(index)?,
                Err(_) => node.get(step)?,
            };
        }
        Some(node)
    }

    /// A file without a final line break gets none, so that `remove` can restore it.
    fn with_lines(&self, at: usize, lines: &str) -> String {
        let before = self.text[..at].trim_start_matches(BOM);
        if before.is_empty() || before.ends_with('\n') {
            return self.insert(at, lines);
        }
        self.insert(at, &format!("{}{}", self.newline(), lines.trim_end()))
    }

    /// Removes the item and one comma beside it. Comments stay.
    fn without_flow_item(&self, list: &Node, index: usize) -> String {
        let items = list.items();
        let item = &items[index].span;
        let gap = if index > 0 {
            items[index - 1].span.end..item.start
        } else {
            item.end..items.get(1).map_or(list.span.end, |next| next.span.start)
        };
        let between = &self.text[gap.clone()];
        let rest = match between.trim_start().strip_prefix(',') {
            Some(rest) if rest.trim().is_empty() => "",
            Some(rest) => rest,
            None => between,
        };
        self.splice(gap.start.min(item.start)..gap.end.max(item.end), rest)
    }

    fn without_block_item(&self, list: &Node, item: &Range<usize>) -> String {
        let mut lines = self.block_item(item);
        let content_end = lines.start + self.text[lines.clone()].trim_end().len();
        if list.items().len() == 1 {
            // A host does not boot on a patch that is not a list.
            return self.splice(lines.start..content_end, "[]");
        }
        // A last line without a line break takes the one before it along.
        if content_end == lines.end && self.text[..lines.start].ends_with(self.newline()) {
            lines.start -= self.newline().len();
        }
        self.splice(lines, "")
    }

    fn insert(&self, at: usize, text: &str) -> String {
        self.splice(at..at, text)
    }

    fn splice(&self, range: Range<usize>, with: &str) -> String {
        [&self.text[..range.start], with, &self.text[range.end..]].concat()
    }

    /// The whole lines of a block list's item, from its dash on.
    fn block_item(&self, span: &Range<usize>) -> Range<usize> {
        let mut lines = self.lines(span);
        while lines.start > self.line_start(0) && !self.text[lines.start..].trim_start_matches(' ').starts_with('-') {
            lines.start = self.line_start(lines.start - 1);
        }
        lines
    }

    /// The whole lines that a span touches.
    fn lines(&self, span: &Range<usize>) -> Range<usize> {
        let last = self.content_end(span);
        let end = self.text[last..].find('\n').map_or(self.text.len(), |at| last + at + 1);
        self.line_start(span.start)..end
    }

    /// The parser counts a comment after a quoted value as a part of it.
    fn value_end(&self, value: &Node) -> usize {
        let text = &self.text[value.span.clone()];
        let is_whole = |part: &&str| Self::parse(&format!("- {part}")).is_ok_and(|list| list.rows() == [value.value()]);
        let before_comment = text.match_indices(" #").map(|(at, _)| &text[..at]).find(is_whole);
        value.span.start + before_comment.unwrap_or(text).trim_end().len()
    }

    fn content_end(&self, span: &Range<usize>) -> usize {
        span.start + self.text[span.clone()].trim_end().len()
    }

    /// The first line starts after any BOM.
    fn line_start(&self, at: usize) -> usize {
        match self.text[..at].rfind('\n') {
            Some(newline) => newline + 1,
            None => self.text.len() - self.text.trim_start_matches(BOM).len(),
        }
    }

    /// The end of the text, or the start of its `...` line.
    fn end_of_document(&self) -> usize {
        let is_marker = |line: &str| !line.starts_with(' ') && line.split_whitespace().next() == Some("...");
        self.text.split_inclusive('\n').take_while(|line| !is_marker(line)).map(str::len).sum()
    }

    fn newline(&self) -> &'static str {
        if self.text.contains("\r\n") { "\r\n" } else { "\n" }
    }

    /// Gives a block this file's indentation and line ends.
    fn styled(&self, block: &str, indent: &str) -> String {
        block.split_inclusive('\n').map(|line| format!("{indent}{line}").replace('\n', self.newline())).collect()
    }
}
