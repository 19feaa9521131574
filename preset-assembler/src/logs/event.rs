//! The parts of a log that a verdict needs, in formats 0, 3 and 4.

use std::borrow::Cow;
use std::fmt;

use serde::de::{Deserializer, IgnoredAny, MapAccess, Visitor};
use serde::{Deserialize, de::Error};

/// A log's first line.
#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Header {
    #[serde(rename = "type")]
    pub(super) kind: String,
    pub(super) version: u64,
    pub(super) id: String,
    pub(super) created_at: Option<u64>,
    pub(super) agent_preset: Option<String>,
    pub(super) parent_session: Option<String>,
    /// How many events were inherited, in format 0.
    pub(super) seed_length: Option<u64>,
    #[serde(default)]
    pub(super) is_seeded: bool,
}

#[derive(Debug)]
pub(super) struct Event {
    pub(super) seq: Option<u64>,
    pub(super) time: Option<u64>,
    pub(super) data: Data,
}

#[derive(Debug)]
pub(super) enum Data {
    PresetSelected(Selected),
    SeedEnd(SeedEnd),
    Splice(Splice),
    TurnStart,
    TurnEnd,
    StepEnd,
    System(Wrapped),
    User(Message),
    Developer(Wrapped),
    Request(Headed),
    Reply(Reply),
    Other,
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Selected {
    pub(super) agent_preset: String,
}

#[derive(Debug, Deserialize)]
pub(super) struct SeedEnd {
    #[serde(default)]
    pub(super) inherited: bool,
}

#[derive(Debug, Deserialize)]
pub(super) struct Splice {
    pub(super) inserted: Vec<Message>,
}

#[derive(Debug, Deserialize)]
pub(super) struct Wrapped {
    pub(super) message: Message,
}

#[derive(Debug, Deserialize)]
pub(super) struct Message {
    pub(super) id: Option<String>,
    pub(super) content: Vec<Block>,
    #[serde(default)]
    pub(super) source: Source,
}

#[derive(Debug, Default, Deserialize)]
pub(super) struct Source {
    pub(super) kind: String,
    pub(super) plugin: Option<String>,
    pub(super) summary: Option<Text>,
}

#[derive(Debug, Deserialize)]
pub(super) struct Block {
    #[serde(rename = "type")]
    kind: String,
    text: Option<Text>,
}

#[derive(Debug, Deserialize)]
pub(super) struct Headed {
    pub(super) header: RequestHeader,
}

#[derive(Debug, Deserialize)]
pub(super) struct RequestHeader {
    /// Later formats log the system prompt as a message.
    pub(super) system: Option<Text>,
    #[serde(default)]
    pub(super) tools: Vec<Tool>,
}

#[derive(Debug, Deserialize)]
pub(super) struct Tool {
    pub(super) name: String,
}

#[derive(Debug, Deserialize)]
pub(super) struct Reply {
    pub(super) usage: Option<Usage>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Usage {
    pub(super) input_tokens: u64,
    pub(super) cache_read_tokens: u64,
    pub(super) cache_write_tokens: u64,
    pub(super) output_tokens: u64,
}

impl Message {
    /// Its text, with other blocks shown by their type.
    pub(super) fn text(&self) -> String {
        let show =
            |block: &Block| block.text.as_ref().map_or_else(|| format!("[{}]", block.kind), |text| text.0.clone());
        self.content.iter().map(show).collect::<Vec<_>>().join("\n")
    }

    pub(super) fn is_ours(&self) -> bool {
        warmup_bootstrap::is_ours(&self.source.kind, self.source.plugin.as_deref())
    }
}

/// A string in which JavaScript may have left half a surrogate pair, which `String` refuses.
#[derive(Debug)]
pub(super) struct Text(pub(super) String);

impl<'de> Deserialize<'de> for Text {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Lossy;
        impl Visitor<'_> for Lossy {
            type Value = Text;

            fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
                formatter.write_str("a string")
            }

            fn visit_bytes<E>(self, bytes: &[u8]) -> Result<Text, E> {
                Ok(Text(String::from_utf8_lossy(bytes).into()))
            }
        }
        deserializer.deserialize_bytes(Lossy)
    }
}

/// Reads a line in one pass when `type` comes before `data`, as hosts write it.
impl<'de> Deserialize<'de> for Event {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(EventVisitor)
    }
}

struct EventVisitor;

impl<'de> Visitor<'de> for EventVisitor {
    type Value = Event;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("a session event")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Event, A::Error> {
        let mut event = Event { seq: None, time: None, data: Data::Other };
        let (mut kind, mut early): (Option<Cow<str>>, Option<&serde_json::value::RawValue>) = (None, None);
        while let Some(key) = map.next_key::<&str>()? {
            match (key, &kind) {
                ("type", _) => kind = map.next_value()?,
                ("seq", _) => event.seq = map.next_value()?,
                ("time", _) => event.time = map.next_value()?,
                ("data", Some(kind)) => event.data = map.next_value_seed(DataOf(kind))?,
                ("data", None) => early = Some(map.next_value()?),
                _ => drop(map.next_value::<IgnoredAny>()?),
            }
        }
        let kind = kind.ok_or_else(|| A::Error::missing_field("type"))?;
        if let Some(raw) = early {
            event.data = serde::de::DeserializeSeed::deserialize(DataOf(&kind), raw).map_err(A::Error::custom)?;
        }
        Ok(event)
    }
}

struct DataOf<'a>(&'a str);

impl<'de> serde::de::DeserializeSeed<'de> for DataOf<'_> {
    type Value = Data;

    fn deserialize<D: Deserializer<'de>>(self, data: D) -> Result<Data, D::Error> {
        match self.0 {
            "agent-preset/selected" => Deserialize::deserialize(data).map(Data::PresetSelected),
            "session/end-seed" => Deserialize::deserialize(data).map(Data::SeedEnd),
            "agent/inbox/spliced" => Deserialize::deserialize(data).map(Data::Splice),
            "system/message" => Deserialize::deserialize(data).map(Data::System),
            "user/message" => Deserialize::deserialize(data).map(Data::User),
            "developer/message" => Deserialize::deserialize(data).map(Data::Developer),
            "request/header" => Deserialize::deserialize(data).map(Data::Request),
            "assistant/message" => Deserialize::deserialize(data).map(Data::Reply),
            kind => IgnoredAny::deserialize(data).map(|_| match kind {
                "turn/start" => Data::TurnStart,
                "turn/end" => Data::TurnEnd,
                "step/end" => Data::StepEnd,
                _ => Data::Other,
            }),
        }
    }
}
