//! Screens the warmup reply as it streams, so that the turn ends after one step and runs no tool.

use serde::{Deserialize, Serialize};

/// What matters of a stream chunk.
#[derive(Debug, Deserialize)]
pub struct Chunk {
    #[serde(rename = "type")]
    kind: String,
    /// The block's type, on a chunk that starts or ends one.
    block: Option<String>,
    /// The reason's kind, on the last chunk.
    finish: Option<String>,
}

/// What becomes of a chunk.
#[derive(Debug, PartialEq, Serialize)]
pub struct Screened {
    host: Host,
    recording: Recording,
}

#[derive(Debug, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
enum Host {
    Pass,
    Drop,
    /// Pass it as an ordinary finish.
    Stop,
    /// Pass it, and none of the chunks held back before it.
    Fail,
}

#[derive(Debug, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
enum Recording {
    Add,
    Omit,
    /// This reply must not be reused.
    Spoil,
    /// Add it; the reply is whole.
    Complete,
}

pub(crate) fn screen(chunk: &Chunk) -> Screened {
    let (host, recording) = match (chunk.kind.as_str(), chunk.block.as_deref(), chunk.finish.as_deref()) {
        ("tool-call-delta", ..) | (_, Some("tool-call"), _) => (Host::Drop, Recording::Spoil),
        ("usage", ..) => (Host::Pass, Recording::Omit),
        (.., None) => (Host::Pass, Recording::Add),
        (.., Some("stop")) => (Host::Pass, Recording::Complete),
        // A turn that ends in `max-tokens` would disarm the user's goal.
        (.., Some("tool-calls" | "max-tokens")) => (Host::Stop, Recording::Spoil),
        (.., Some(_)) => (Host::Fail, Recording::Spoil),
    };
    Screened { host, recording }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn only_a_whole_reply_without_tool_calls_is_recorded() {
        for (chunk, host, recording) in [
            (json!({"type": "block-start", "block": "reasoning"}), Host::Pass, Recording::Add),
            (json!({"type": "text-delta"}), Host::Pass, Recording::Add),
            (json!({"type": "usage"}), Host::Pass, Recording::Omit),
            (json!({"type": "block-start", "block": "tool-call"}), Host::Drop, Recording::Spoil),
            (json!({"type": "tool-call-delta"}), Host::Drop, Recording::Spoil),
            (json!({"type": "block-end", "block": "tool-call"}), Host::Drop, Recording::Spoil),
            (json!({"type": "finish", "finish": "stop"}), Host::Pass, Recording::Complete),
            (json!({"type": "finish", "finish": "tool-calls"}), Host::Stop, Recording::Spoil),
            (json!({"type": "finish", "finish": "max-tokens"}), Host::Stop, Recording::Spoil),
            (json!({"type": "finish", "finish": "error"}), Host::Fail, Recording::Spoil),
        ] {
            assert_eq!(screen(&Chunk::deserialize(&chunk).unwrap()), Screened { host, recording }, "{chunk}");
        }
    }
}
