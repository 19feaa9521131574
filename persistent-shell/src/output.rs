//! What is kept of an output.

use serde::{Deserialize, Serialize};
use serde_json::Value;

/// The most that is saved of one output.
const SAVED_BYTES: usize = 32 * 1024 * 1024;

/// The limits of one call. Characters are counted as JavaScript counts them.
#[derive(Clone, Copy, Debug, Deserialize, Serialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
#[cfg_attr(feature = "types", derive(ts_rs::TS))]
pub(crate) struct Limits {
    pub(crate) timeout_ms: u64,
    /// How much the model reads of a command's output.
    pub(crate) command_characters: usize,
    /// How much it reads of what jobs printed between calls.
    pub(crate) background_characters: usize,
    pub(crate) saved_bytes: usize,
}

impl Limits {
    /// The limits in the `config` of Minimal's tool, or that tool's defaults.
    pub(crate) fn of_tool(config: &Value) -> Self {
        let command_characters = config["maxOutputChars"].as_u64().unwrap_or(16_000) as usize;
        Self {
            timeout_ms: config["timeoutMs"].as_u64().unwrap_or(300_000),
            command_characters,
            background_characters: command_characters / 4,
            saved_bytes: SAVED_BYTES,
        }
    }
}

/// What the shim has held of an output: as many characters from each end as the limit allows in all.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
#[cfg_attr(feature = "types", derive(ts_rs::TS))]
pub(crate) struct Output {
    pub(crate) start: String,
    pub(crate) end: String,
    /// The length of the whole in UTF-8.
    pub(crate) bytes: u64,
    pub(crate) file: Option<File>,
}

/// Where a long output was saved.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
#[cfg_attr(feature = "types", derive(ts_rs::TS))]
pub(crate) struct File {
    pub(crate) path: String,
    pub(crate) bytes: u64,
}

impl Output {
    /// All of it if that is within `limit`. Otherwise its start and its end, and between them a line on what is missing.
    pub(crate) fn cut(&self, limit: usize) -> String {
        if self.start.len() as u64 >= self.bytes {
            return self.start.clone();
        }
        // Test runners and compilers sum up at the end, so that gets more.
        let start = keep_start(&self.start, limit * 2 / 5);
        let end = keep_end(&self.end, limit * 3 / 5);
        let left_out = self.bytes - (start.len() + end.len()) as u64;
        let saved = match &self.file {
            Some(file) if file.bytes >= self.bytes => format!(". The whole output is in {}", file.path),
            Some(file) => format!(". The first {} bytes of the output are in {}", file.bytes, file.path),
            None => String::new(),
        };
        format!("{}[... {left_out} bytes are left out here{saved} ...]\n{end}", as_lines(start))
    }
}

/// The text, ending in a line break unless it is empty.
pub(crate) fn as_lines(text: &str) -> String {
    if text.is_empty() || text.ends_with('\n') { text.into() } else { format!("{text}\n") }
}

/// Up to `characters` from the start. It ends with a whole line, unless that would lose half of it.
fn keep_start(text: &str, characters: usize) -> &str {
    let kept = &text[..bytes_within(text.chars(), characters)];
    match kept.rfind('\n') {
        Some(line_end) if line_end >= kept.len() / 2 => &kept[..=line_end],
        _ => kept,
    }
}

/// Up to `characters` from the end. It starts with a whole line, unless that would lose half of it.
fn keep_end(text: &str, characters: usize) -> &str {
    let kept = &text[text.len() - bytes_within(text.chars().rev(), characters)..];
    match kept.find('\n') {
        Some(line_end) if line_end < kept.len() / 2 => &kept[line_end + 1..],
        _ => kept,
    }
}

/// The length in UTF-8 of as much of a text as fits in this many characters.
fn bytes_within(text: impl Iterator<Item = char>, characters: usize) -> usize {
    let mut counted = 0;
    let fitting = text.take_while(|character| {
        counted += character.len_utf16();
        counted <= characters
    });
    fitting.map(char::len_utf8).sum()
}
