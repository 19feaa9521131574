//! A request as the model receives it, in either wire protocol.

use serde_json::Value;

/// Spelled out here, so that a change to the product's own constants fails the tests.
pub const MINIMAL: &str = "You are a helpful software engineer assistant.";
pub const WARMUP: &str = "This round is a test. Tools are not open yet; all tools will open next round.";

#[derive(Clone, Debug)]
pub struct Request {
    pub session: String,
    pub body: Value,
}

impl Request {
    pub fn system(&self) -> String {
        let inline = self.messages().filter(|message| message["role"] == "system").map(|message| &message["content"]);
        let parts = [&self.body["system"]].into_iter().chain(inline).map(text);
        parts.filter(|part| !part.is_empty()).collect::<Vec<_>>().join("\n")
    }

    /// Everything after the model's own last message.
    pub fn said(&self) -> String {
        let round = self.messages().rev().take_while(|message| message["role"] != "assistant");
        let mut parts: Vec<_> =
            round.filter(|message| message["role"] != "system").map(|message| text(&message["content"])).collect();
        parts.reverse();
        parts.join("\n")
    }

    /// The system prompt and all messages.
    pub fn wire(&self) -> String {
        format!("{}{}", self.body["system"], self.body["messages"])
    }

    pub fn tools(&self) -> Vec<&Value> {
        let tools = self.body["tools"].as_array().into_iter().flatten();
        tools.map(|tool| tool.get("function").unwrap_or(tool)).collect()
    }

    pub fn tool(&self, name: &str) -> Option<&Value> {
        self.tools().into_iter().find(|tool| tool["name"] == name)
    }

    pub fn is_warmup(&self) -> bool {
        self.tools().is_empty() && self.system() == MINIMAL
    }

    #[track_caller]
    pub fn assert_pure(&self) {
        let others = self.messages().filter(|message| message["role"] != "system");
        let others: Vec<_> =
            others.map(|message| (message["role"].as_str().unwrap(), text(&message["content"]))).collect();
        assert_eq!((self.system().as_str(), others, self.tools()), (MINIMAL, vec![("user", WARMUP.into())], vec![]));
    }

    /// Asserts that this request has its tools, declared in the ordinary way, and asks these things once each, in order.
    #[track_caller]
    pub fn assert_asks(&self, parts: &[&str]) {
        let (said, wire) = (self.said(), self.wire());
        assert!(!self.tools().is_empty(), "no tools with: {said}");
        assert!(
            self.tools().iter().all(|tool| tool["defer_loading"].is_null()) && !wire.contains("tool_addition"),
            "{wire}"
        );
        for part in parts {
            assert_eq!((said.matches(part).count(), wire.matches(part).count()), (1, 1), "{part} in {wire}");
        }
        assert!(parts.iter().map(|part| said.find(part)).is_sorted(), "{parts:?} are out of order in {said}");
    }

    /// Why a strict API would refuse this history, if it would.
    pub fn fault(&self) -> Option<&'static str> {
        for message in self.messages().filter(|message| message["role"] != "system") {
            let blocks = message["content"].as_array().map_or(&[][..], Vec::as_slice);
            let of_type = |kind: &'static str| blocks.iter().filter(move |block| block["type"] == kind);
            if of_type("thinking").any(|block| block["signature"] != "signed") {
                return Some("a thinking block has no signature");
            }
            if of_type("text").any(|block| text(block).trim().is_empty()) {
                return Some("a text block is blank");
            }
            let has_content = message["tool_calls"].is_array()
                || message["role"] == "tool"
                || message["content"].as_str().is_some_and(|text| !text.trim().is_empty())
                || blocks.iter().any(|block| block["type"] != "thinking");
            if !has_content {
                return Some("a message is empty, blank or only reasoning");
            }
        }
        None
    }

    fn messages(&self) -> impl DoubleEndedIterator<Item = &Value> {
        self.body["messages"].as_array().unwrap().iter()
    }
}

pub(crate) fn text(content: &Value) -> String {
    match content {
        Value::Array(blocks) => blocks.iter().map(text).collect::<Vec<_>>().join("\n"),
        Value::Object(block) => block.get("text").or(block.get("content")).map(text).unwrap_or_default(),
        _ => content.as_str().unwrap_or_default().into(),
    }
}
