//! The messages that we put in a session, in the shape that each log format accepts.

use serde::Serialize;
use serde_json::{Value, json};

/// The id of a message.
pub(crate) type Id = String;

/// The plugin name on every message that we log. Stored sessions hold it, so it cannot change.
pub(crate) const SOURCE: &str = "pristine-warmup";

/// The label of the warmup message, where a UI shows one.
pub(crate) const WARMUP_LABEL: &str = "Pristine warmup (预热): one request without tools";

/// The label of the marker. Stored sessions hold it, so it cannot change.
pub(crate) const HOLDING: &str = "Pristine is holding the input";

/// The same, when a plugin changed the input and the changed messages are copied behind the marker.
pub(crate) const HOLDING_REWRITTEN: &str = "Pristine is holding the rewritten input";

/// What the id of a copy begins with. The rest is the original's id. Stored sessions hold it, so it cannot change.
const COPY: &str = "pristine-copy-";

/// What the model reads in place of a warmup that it never answered.
pub(crate) const TOOLS_ARE_OPEN: &str = "All tools are open.";

/// The last reply of a turn in which only the warmup was answered.
const NO_ANSWER: &str = "[Pristine] This turn ended without an answer. Its first reply was only the warmup.";

/// Whether a logged message with this source `kind` and `plugin` is ours, in any log format.
pub fn is_ours(kind: &str, plugin: Option<&str>) -> bool {
    plugin.or(kind.strip_prefix("plugin:")) == Some(SOURCE)
}

/// The id of the copy that waits in the inbox for this message.
pub(crate) fn copy_of(original: &str) -> Id {
    format!("{COPY}{original}")
}

/// The id of the message that this is a copy of, if it is one.
pub(crate) fn original_of(copy: &str) -> Option<&str> {
    copy.strip_prefix(COPY)
}

/// A message of ours in the user's role.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub(crate) struct Message {
    pub(crate) id: Id,
    role: &'static str,
    content: Value,
    pub(crate) source: Value,
}

impl Message {
    pub(crate) fn new(format: u32, id: Id, label: &str, text: &str) -> Self {
        let mut source = source(format);
        source["form"] = "notice".into();
        source["summary"] = label.into();
        Self { id, role: "user", content: json!([{"type": "text", "text": text}]), source }
    }
}

/// Log format 4 refuses the source shape of earlier formats, and migrations refuse any other shape in those.
fn source(format: u32) -> Value {
    match format {
        ..4 => json!({"kind": "plugin", "plugin": SOURCE}),
        4.. => json!({"kind": format!("plugin:{SOURCE}")}),
    }
}

/// The data of the `assistant/message` event that says that a turn has no answer. It credits no model.
pub(crate) fn no_answer(format: u32, id: &str, turn: u32, step: u32) -> Value {
    let message = json!({
        "id": id,
        "role": "assistant",
        "content": [{"type": "text", "text": NO_ANSWER}],
        "source": {"kind": "model", "provider": SOURCE, "model": "none"},
    });
    let mut data = json!({"turn": turn, "step": step, "message": message});
    if format >= 2 {
        data["stream"] = json!([]);
    }
    data
}

/// The type and data of an event that takes that reply's place in what the model reads.
///
/// From format 3 on, a message without content is left out of requests. Earlier formats have no such message that a
/// later host would migrate, so there the model reads one true sentence.
pub(crate) fn in_place_of_no_answer(format: u32, id: Id, turn: u32, step: u32) -> (&'static str, Value) {
    let empty = |role: &str, source: Value| json!({"turn": turn, "step": step, "message": {"id": id, "role": role, "content": [], "source": source}});
    match format {
        ..3 => {
            let text = "The last turn ended without an answer.";
            ("user/message", json!(Message::new(format, id, text, text)))
        }
        // Migration accepts a system message from this source only.
        3 => ("system/message", empty("system", json!({"kind": "plugin", "plugin": "@deepseek-ai/dsh-system-prompt"}))),
        4.. => ("developer/message", empty("developer", source(format))),
    }
}
