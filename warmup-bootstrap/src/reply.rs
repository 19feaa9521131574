//! Screens the warmup reply as it streams, so that the turn ends after one step and runs no tool.

use serde::{Deserialize, Serialize};

/// What matters of a stream chunk.
#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Chunk {
    #[serde(rename = "type")]
    kind: String,
    /// The block's type, on a chunk that starts or ends one.
    block: Option<String>,
    /// The reason's kind, on the last chunk.
    finish: Option<String>,
    /// The recording after the chunks before this one.
    #[serde(default)]
    so_far: Recording,
}

/// What becomes of a chunk.
#[derive(Debug, Serialize)]
pub struct Screened {
    host: Host,
    record: bool,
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

/// Only a whole recording is reused. Of two states, the later one here stands.
#[derive(Clone, Copy, Debug, Default, Deserialize, Eq, Ord, PartialEq, PartialOrd, Serialize)]
#[serde(rename_all = "camelCase")]
enum Recording {
    #[default]
    Partial,
    Whole,
    Spoiled,
}

pub(crate) fn screen(chunk: &Chunk) -> Screened {
    let (host, recording) = match (chunk.kind.as_str(), chunk.block.as_deref(), chunk.finish.as_deref()) {
        ("tool-call-delta", ..) | (_, Some("tool-call"), _) => (Host::Drop, Recording::Spoiled),
        (.., None) => (Host::Pass, Recording::Partial),
        (.., Some("stop")) => (Host::Pass, Recording::Whole),
        // A turn that ends in `max-tokens` would disarm the user's goal.
        (.., Some("tool-calls" | "max-tokens")) => (Host::Stop, Recording::Spoiled),
        (.., Some(_)) => (Host::Fail, Recording::Spoiled),
    };
    // A reused turn counts no tokens.
    Screened { host, record: chunk.kind != "usage", recording: recording.max(chunk.so_far) }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::Recording::{Partial, Spoiled, Whole};
    use super::*;

    #[test]
    fn only_a_whole_reply_without_tool_calls_is_recorded() {
        for (chunk, expected) in [
            (json!({"type": "block-start", "block": "reasoning"}), (Host::Pass, true, Partial)),
            (json!({"type": "text-delta"}), (Host::Pass, true, Partial)),
            (json!({"type": "usage", "soFar": "whole"}), (Host::Pass, false, Whole)),
            (json!({"type": "block-start", "block": "tool-call"}), (Host::Drop, true, Spoiled)),
            (json!({"type": "tool-call-delta"}), (Host::Drop, true, Spoiled)),
            (json!({"type": "block-end", "block": "tool-call"}), (Host::Drop, true, Spoiled)),
            (json!({"type": "finish", "finish": "stop"}), (Host::Pass, true, Whole)),
            (json!({"type": "finish", "finish": "stop", "soFar": "spoiled"}), (Host::Pass, true, Spoiled)),
            (json!({"type": "finish", "finish": "tool-calls"}), (Host::Stop, true, Spoiled)),
            (json!({"type": "finish", "finish": "max-tokens"}), (Host::Stop, true, Spoiled)),
            (json!({"type": "finish", "finish": "error"}), (Host::Fail, true, Spoiled)),
        ] {
            let Screened { host, record, recording } = screen(&Chunk::deserialize(&chunk).unwrap());
            assert_eq!((host, record, recording), expected, "{chunk}");
        }
    }
}
