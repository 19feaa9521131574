//! Judges the warmup's whole reply, so that it runs no tool and leaves a history that a strict API accepts.

use serde::{Deserialize, Serialize};

/// What matters of one chunk of the stream.
#[derive(Clone, Debug, Default, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub(crate) struct Chunk {
    pub(crate) kind: String,
    /// The block that it belongs to.
    pub(crate) index: Option<u32>,
    /// The block's type, on a chunk that starts or ends one.
    pub(crate) block_type: Option<String>,
    pub(crate) text: Option<String>,
    /// The kind of the reason, on the last chunk.
    pub(crate) finish: Option<String>,
}

/// The part of a reply that the host gets. It always ends as an ordinary stop: any other ending, such as the token
/// limit, would become the ending of the user's turn.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub(crate) struct Selection {
    /// Positions in the list of chunks.
    pub(crate) chunks: Vec<usize>,
    /// Positions in the list of blocks. The provider's data for each, such as a signature, stays with it.
    pub(crate) blocks: Vec<usize>,
}

#[derive(Debug)]
pub(crate) enum Verdict {
    /// The reply has text. It is `whole` if it ended by itself and called no tool.
    Answered {
        selection: Selection,
        whole: bool,
    },
    /// It has none, so only its token count is kept.
    NoText {
        selection: Selection,
    },
    Failed,
}

struct Block<'a> {
    index: u32,
    kind: &'a str,
    is_blank: bool,
}

impl Block<'_> {
    fn is_answer(&self) -> bool {
        self.kind == "text" && !self.is_blank
    }
}

/// A reply that came `from_recording` counts no tokens.
pub(crate) fn judge(chunks: &[Chunk], from_recording: bool) -> Verdict {
    let last = chunks.iter().rfind(|chunk| chunk.kind == "finish");
    let finish = last.and_then(|chunk| chunk.finish.as_deref()).unwrap_or("stop");
    if !matches!(finish, "stop" | "tool-calls" | "max-tokens") {
        return Verdict::Failed;
    }

    let blocks = blocks(chunks);
    let has_text = blocks.iter().any(Block::is_answer);
    let is_kept = |block: &Block| has_text && (block.is_answer() || block.kind == "reasoning");
    let mut selection = Selection::default();
    for (position, block) in blocks.iter().enumerate() {
        if is_kept(block) {
            selection.blocks.push(position);
        }
    }
    for (position, chunk) in chunks.iter().enumerate() {
        let in_kept_block = blocks.iter().any(|block| Some(block.index) == chunk.index && is_kept(block));
        if in_kept_block || (chunk.kind == "usage" && !from_recording) {
            selection.chunks.push(position);
        }
    }

    if !has_text {
        return Verdict::NoText { selection };
    }
    let whole = finish == "stop" && blocks.iter().all(|block| block.kind != "tool-call");
    Verdict::Answered { selection, whole }
}

/// The blocks in the order in which they began, which is the host's order too.
fn blocks(chunks: &[Chunk]) -> Vec<Block<'_>> {
    let mut blocks: Vec<Block> = Vec::new();
    for chunk in chunks {
        let Some(index) = chunk.index else { continue };
        let kind = chunk.block_type.as_deref().unwrap_or(chunk.kind.trim_end_matches("-delta"));
        let is_blank = chunk.text.as_deref().is_none_or(|text| text.trim().is_empty());
        match blocks.iter_mut().find(|block| block.index == index) {
            // The end of a block holds its final type and text.
            Some(block) if chunk.kind == "block-end" => *block = Block { index, kind, is_blank },
            Some(block) => block.is_blank &= is_blank,
            None => blocks.push(Block { index, kind, is_blank }),
        }
    }
    blocks
}

#[cfg(test)]
mod tests {
    use super::*;

    /// One delta for each block, then the token count and the finish.
    fn reply(blocks: &[(&str, &str)], finish: &str) -> Vec<Chunk> {
        let mut chunks = Vec::new();
        for (index, (kind, text)) in (0..).zip(blocks) {
            let text = Some((*text).into());
            chunks.push(Chunk { kind: format!("{kind}-delta"), index: Some(index), text, ..Chunk::default() });
        }
        chunks.push(Chunk { kind: "usage".into(), ..Chunk::default() });
        chunks.push(Chunk { kind: "finish".into(), finish: Some(finish.into()), ..Chunk::default() });
        chunks
    }

    #[test]
    fn tool_calls_and_blank_text_are_dropped_and_reasoning_stays() {
        let chunks = reply(&[("reasoning", "Hm."), ("text", "\n"), ("tool-call", ""), ("text", "Ok.")], "tool-calls");
        let Verdict::Answered { selection, whole } = judge(&chunks, false) else { panic!("no answer") };
        assert_eq!((selection.chunks, selection.blocks, whole), (vec![0, 3, 4], vec![0, 3], false));
    }

    #[test]
    fn a_reply_without_text_keeps_only_its_token_count() {
        for blocks in [&[][..], &[("reasoning", "Hm.")], &[("text", " \n")], &[("reasoning", "Hm."), ("tool-call", "")]]
        {
            let Verdict::NoText { selection } = judge(&reply(blocks, "stop"), false) else { panic!("{blocks:?}") };
            assert_eq!(selection, Selection { chunks: vec![blocks.len()], blocks: vec![] });
        }
    }

    #[test]
    fn only_a_reply_that_ended_by_itself_is_whole_and_a_recording_counts_no_tokens() {
        for (finish, expected) in [("stop", true), ("max-tokens", false)] {
            let Verdict::Answered { selection, whole } = judge(&reply(&[("text", "Ok.")], finish), true) else {
                panic!("no answer")
            };
            assert_eq!((selection.chunks, whole), (vec![0], expected));
        }
        for finish in ["error", "aborted", "never-seen"] {
            assert!(matches!(judge(&reply(&[("text", "Ok.")], finish), false), Verdict::Failed));
        }
    }
}
