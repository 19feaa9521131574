//! What matters of each logged event.

use serde::Deserialize;

use crate::message::{self, Id};

#[derive(Clone, Debug, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase", rename_all_fields = "camelCase", tag = "is", deny_unknown_fields)]
pub(crate) enum Entry {
    /// Messages left or entered a queue. Those that left were claimed by a turn, unless `canceled`.
    Splice {
        queue: Queue,
        start: usize,
        removed: usize,
        canceled: bool,
        inserted: Vec<Sent>,
    },
    TurnStart {
        turn: u32,
    },
    TurnEnd {
        reason: String,
        error_code: Option<String>,
    },
    StepStart {
        step: u32,
    },
    StepEnd {},
    /// A message in the user's role joined the history, or `replaces` an earlier one there.
    Message {
        message: Sent,
        replaces: bool,
    },
    /// A request's header. The host logs one only if it differs from the last. A router may log one outside any step.
    Request {},
    /// An assistant message, with the text of each of its text blocks.
    Reply {
        provider: String,
        texts: Vec<String>,
    },
    GoalChanged {},
    /// Everything before this was inherited from a parent session.
    Forked {},
}

#[derive(Clone, Copy, Debug, Deserialize, PartialEq)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Queue {
    /// The next step takes all of these.
    NextStep,
    /// A new turn also takes the first of these.
    NextTurn,
}

/// A message's id and source.
#[derive(Clone, Debug, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
#[serde(deny_unknown_fields)]
pub(crate) struct Sent {
    pub(crate) id: Id,
    pub(crate) kind: String,
    pub(crate) plugin: Option<String>,
    pub(crate) summary: Option<String>,
}

impl Sent {
    pub(crate) fn is_ours(&self) -> bool {
        message::is_ours(&self.kind, self.plugin.as_deref())
    }

    pub(crate) fn has_our_label(&self, label: &str) -> bool {
        self.is_ours() && self.summary.as_deref() == Some(label)
    }
}

/// Whether a message with this source kind is the user's own, or a child's task.
pub(crate) fn is_prompt(kind: &str) -> bool {
    kind == "user"
}

/// Whether a message with this source kind starts a round of a goal. The host refuses to reopen a log in which a
/// round is not the next one of the active goal, so we never log a round that might be out of date.
pub(crate) fn is_goal_round(kind: &str) -> bool {
    kind == "goal"
}
