//! The rule for the warmup request where it leaves the host.

use serde::Deserialize;

use crate::SYSTEM_PROMPT;

/// How many tools or messages a note names.
const NAMED: usize = 4;

/// What the model would read of a request.
#[derive(Clone, Debug, Default, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(deny_unknown_fields)]
pub(crate) struct Outgoing {
    /// With the system prompt as a message, wherever the host keeps it.
    pub(crate) messages: Vec<OutgoingMessage>,
    pub(crate) tools: Vec<String>,
}

#[derive(Clone, Debug, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(deny_unknown_fields)]
pub(crate) struct OutgoingMessage {
    pub(crate) role: String,
    /// Who added it.
    pub(crate) from: String,
    /// The text of each block. A block that is not text has none.
    pub(crate) blocks: Vec<Option<String>>,
}

impl Outgoing {
    /// Names everything that keeps the request from being pure. It is empty for a pure one.
    pub(crate) fn impurities(&self, warmup: &str) -> Vec<String> {
        let (system, mut others): (Vec<_>, Vec<_>) = self.messages.iter().partition(|message| message.role == "system");
        let mut found = Vec::new();
        if !self.tools.is_empty() {
            found.push(format!("tools: {}", name_some(&self.tools)));
        }
        if !matches!(system[..], [only] if only.is_exactly(SYSTEM_PROMPT)) {
            found.push("a system prompt that is not Minimal's".into());
        }
        match others.iter().position(|message| message.role == "user" && message.is_exactly(warmup)) {
            Some(position) => drop(others.remove(position)),
            None => found.push("a changed warmup message".into()),
        }
        if !others.is_empty() {
            let senders: Vec<String> = others.iter().map(|message| message.from.clone()).collect();
            found.push(format!("messages from: {}", name_some(&senders)));
        }
        found
    }

    pub(crate) fn mentions(&self, text: &str) -> bool {
        let mut texts = self.messages.iter().flat_map(|message| message.blocks.iter().flatten());
        texts.any(|block| block.contains(text))
    }
}

impl OutgoingMessage {
    fn is_exactly(&self, text: &str) -> bool {
        matches!(&self.blocks[..], [Some(only)] if only == text)
    }
}

fn name_some(names: &[String]) -> String {
    if names.len() <= NAMED {
        return names.join(", ");
    }
    format!("{} and {} more", names[..NAMED].join(", "), names.len() - NAMED)
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    fn impurities(messages: Value, tools: &[&str]) -> Vec<String> {
        Outgoing::deserialize(json!({"messages": messages, "tools": tools})).unwrap().impurities("WARMUP")
    }

    fn message(role: &str, from: &str, blocks: Value) -> Value {
        json!({"role": role, "from": from, "blocks": blocks})
    }

    #[test]
    fn everything_but_the_sentence_and_the_message_is_named() {
        let system = message("system", "host", json!([SYSTEM_PROMPT]));
        let warmup = message("user", "us", json!(["WARMUP"]));
        assert_eq!(impurities(json!([system, warmup]), &[]), [""; 0]);
        assert_eq!(
            impurities(json!([system, warmup]), &["a", "b", "c", "d", "e", "f"]),
            ["tools: a, b, c, d and 2 more"]
        );
        assert_eq!(impurities(json!([system, warmup, warmup]), &[]), ["messages from: us"]);

        let longer = message("system", "host", json!([SYSTEM_PROMPT, "More."]));
        for messages in [json!([warmup]), json!([longer, warmup]), json!([system, warmup, system])] {
            assert_eq!(impurities(messages, &[]), ["a system prompt that is not Minimal's"]);
        }
        let with_image = message("user", "us", json!(["WARMUP", null]));
        assert_eq!(impurities(json!([system, with_image]), &[]), ["a changed warmup message", "messages from: us"]);
    }
}
