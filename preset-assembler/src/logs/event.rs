//! The JSON of a log's lines, in formats 0, 3 and 4. Only what some command needs is read.

use std::borrow::Cow;
use std::fmt;

use serde::Deserialize;
use serde::de::{DeserializeSeed, Deserializer, Error, IgnoredAny, MapAccess, Visitor};
use serde_json::value::RawValue;

use super::message::{Message, Text};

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
    /// How many events a fork inherited, in format 0.
    pub(super) seed_length: Option<u64>,
    /// Whether a fork inherited events, in later formats.
    #[serde(default)]
    pub(super) is_seeded: bool,
}

/// Any later line.
#[derive(Debug)]
pub(super) struct Event {
    pub(super) seq: Option<u64>,
    pub(super) time: Option<u64>,
    /// Whether it is a message that takes the place of earlier ones in what the model sees.
    pub(super) is_replacement: bool,
    pub(super) data: Data,
}

#[derive(Debug)]
pub(super) enum Data {
    PresetSelected(Selected),
    SeedEnd(SeedEnd),
    InboxChanged(Splice),
    TurnStart,
    TurnEnd(TurnEnd),
    StepStart,
    StepEnd,
    System(Wrapped),
    User(Message),
    Developer(Wrapped),
    Request(Headed),
    Reply(Reply),
    Retry(Retry),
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
pub(super) struct TurnEnd {
    pub(super) reason: Option<Ending>,
}

/// How a turn ended.
#[derive(Debug, Deserialize)]
pub(crate) struct Ending {
    pub(crate) error: Option<Failure>,
}

/// Why a request or a turn failed.
#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub(crate) struct Failure {
    #[serde(deserialize_with = "Text::deserialize_string")]
    pub(crate) message: String,
    /// The host's name for its kind, such as `AUTH` or `RATE_LIMIT`.
    pub(crate) code: String,
}

#[derive(Debug, Deserialize)]
pub(super) struct Retry {
    pub(super) failure: Option<Failure>,
}

#[derive(Debug, Deserialize)]
pub(super) struct Wrapped {
    pub(super) message: Message,
}

#[derive(Debug, Deserialize)]
pub(super) struct Headed {
    pub(super) header: RequestHeader,
}

#[derive(Debug, Deserialize)]
pub(super) struct RequestHeader {
    #[serde(default)]
    pub(super) config: Route,
    /// Later formats log the system prompt as a message.
    pub(super) system: Option<Text>,
    #[serde(default)]
    pub(super) tools: Vec<Tool>,
}

#[derive(Debug, Default, Deserialize)]
pub(super) struct Route {
    pub(super) model: Option<String>,
}

#[derive(Debug, Deserialize)]
pub(super) struct Tool {
    pub(super) name: String,
}

#[derive(Debug, Deserialize)]
pub(super) struct Reply {
    #[serde(default)]
    pub(super) message: Message,
    #[serde(default)]
    usage: Usage,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Usage {
    input_tokens: u64,
    cache_read_tokens: u64,
    cache_write_tokens: u64,
    output_tokens: u64,
}

/// What one request cost.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Tokens {
    /// Cached tokens are included.
    pub(crate) input: u64,
    pub(crate) output: u64,
}

impl Reply {
    pub(super) fn tokens(&self) -> Tokens {
        let cached = self.usage.cache_read_tokens.saturating_add(self.usage.cache_write_tokens);
        Tokens { input: self.usage.input_tokens.saturating_add(cached), output: self.usage.output_tokens }
    }
}

/// Reads a line in one pass when `type` comes before `data`, as hosts write it. A derived reader would buffer each line.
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
        let mut event = Event { seq: None, time: None, is_replacement: false, data: Data::Other };
        let mut kind: Option<Cow<str>> = None;
        let mut data_before_type: Option<&RawValue> = None;
        while let Some(key) = map.next_key::<&str>()? {
            match (key, &kind) {
                ("type", _) => kind = map.next_value()?,
                ("seq", _) => event.seq = map.next_value()?,
                ("time", _) => event.time = map.next_value()?,
                ("surfaceOp", _) => event.is_replacement = map.next_value::<&RawValue>()?.get().starts_with('{'),
                ("data", Some(kind)) => event.data = map.next_value_seed(DataOf(kind))?,
                ("data", None) => data_before_type = Some(map.next_value()?),
                _ => drop(map.next_value::<IgnoredAny>()?),
            }
        }
        let kind = kind.ok_or_else(|| A::Error::missing_field("type"))?;
        if let Some(raw) = data_before_type {
            event.data = DataOf(&kind).deserialize(raw).map_err(A::Error::custom)?;
        }
        Ok(event)
    }
}

/// Reads the `data` of an event of this type.
struct DataOf<'a>(&'a str);

impl<'de> DeserializeSeed<'de> for DataOf<'_> {
    type Value = Data;

    fn deserialize<D: Deserializer<'de>>(self, data: D) -> Result<Data, D::Error> {
        match self.0 {
            "agent-preset/selected" => Deserialize::deserialize(data).map(Data::PresetSelected),
            "session/end-seed" => Deserialize::deserialize(data).map(Data::SeedEnd),
            "agent/inbox/spliced" => Deserialize::deserialize(data).map(Data::InboxChanged),
            "turn/start" => IgnoredAny::deserialize(data).map(|_| Data::TurnStart),
            "turn/end" => Deserialize::deserialize(data).map(Data::TurnEnd),
            "step/start" => IgnoredAny::deserialize(data).map(|_| Data::StepStart),
            "step/end" => IgnoredAny::deserialize(data).map(|_| Data::StepEnd),
            "system/message" => Deserialize::deserialize(data).map(Data::System),
            "user/message" => Deserialize::deserialize(data).map(Data::User),
            "developer/message" => Deserialize::deserialize(data).map(Data::Developer),
            "request/header" => Deserialize::deserialize(data).map(Data::Request),
            "assistant/message" => Deserialize::deserialize(data).map(Data::Reply),
            "llm/retry" => Deserialize::deserialize(data).map(Data::Retry),
            _ => IgnoredAny::deserialize(data).map(|_| Data::Other),
        }
    }
}
