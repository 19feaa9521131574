//! A logged message.

use std::fmt;

use serde::Deserialize;
use serde::de::{Deserializer, IgnoredAny, Visitor};
use warmup_bootstrap::{MESSAGE, Note};

#[derive(Debug, Default, Deserialize)]
pub(super) struct Message {
    id: Option<String>,
    role: Option<IgnoredAny>,
    pub(super) content: Vec<Block>,
    #[serde(default)]
    pub(super) source: Source,
}

#[derive(Debug, Deserialize)]
pub(super) struct Block {
    #[serde(rename = "type")]
    kind: String,
    pub(super) text: Option<Text>,
}

#[derive(Debug, Default, Deserialize)]
pub(super) struct Source {
    pub(super) kind: String,
    pub(super) plugin: Option<String>,
    /// Who gave a reply.
    provider: Option<String>,
    /// The code of a note of ours.
    summary: Option<Text>,
    /// The sections that a system message changes, on hosts that log them one by one.
    pub(super) sections: Option<Vec<SectionChange>>,
    /// Whether those sections replace all earlier ones.
    #[serde(default)]
    pub(super) reset: bool,
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct SectionChange {
    pub(super) name: String,
    #[serde(default)]
    pub(super) order: f64,
    /// Which block of the message holds the section's text. A section that is withdrawn has none.
    pub(super) content_index: Option<usize>,
}

impl Message {
    /// Its text, with other blocks shown by their type.
    pub(super) fn text(&self) -> String {
        let show = |block: &Block| match &block.text {
            Some(text) => text.0.clone(),
            None => format!("[{}]", block.kind),
        };
        self.content.iter().map(show).collect::<Vec<_>>().join("\n")
    }

    /// The model's reasoning in a reply.
    pub(super) fn reasoning(&self) -> String {
        let blocks = self.content.iter().filter(|block| block.kind == "reasoning");
        blocks.filter_map(|block| block.text.as_ref()).map(|text| text.0.as_str()).collect()
    }

    /// Whether the warmup plugin wrote it. A reply cannot name a plugin, so ours name it as their provider.
    pub(super) fn is_ours(&self) -> bool {
        let author = self.source.plugin.as_deref().or(self.source.provider.as_deref());
        warmup_bootstrap::is_ours(&self.source.kind, author)
    }

    /// Whether it is a warmup message: ours with any text, or the JavaScript original's with the default one.
    pub(super) fn is_warmup(&self) -> bool {
        self.content.len() == 1 && (self.is_ours() || self.text() == MESSAGE)
    }

    pub(super) fn note(&self) -> Option<Note> {
        if !self.is_ours() {
            return None;
        }
        Note::from_code(&self.source.summary.as_ref()?.0)
    }

    /// Whether hosts refuse it for want of an id. With no role either, it has an early shape that they convert.
    pub(super) fn lacks_id(&self) -> bool {
        self.role.is_some() && self.id.as_deref().is_none_or(str::is_empty)
    }
}

/// A string in which JavaScript may have left half a surrogate pair, which `String` refuses.
#[derive(Debug)]
pub(super) struct Text(pub(super) String);

impl Text {
    pub(super) fn deserialize_string<'de, D: Deserializer<'de>>(deserializer: D) -> Result<String, D::Error> {
        deserializer.deserialize_bytes(LossyString)
    }
}

impl<'de> Deserialize<'de> for Text {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Self::deserialize_string(deserializer).map(Self)
    }
}

struct LossyString;

impl Visitor<'_> for LossyString {
    type Value = String;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("a string")
    }

    fn visit_bytes<E>(self, bytes: &[u8]) -> Result<String, E> {
        Ok(String::from_utf8_lossy(bytes).into())
    }
}
