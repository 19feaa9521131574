//! What the core tells the shim to do.

use serde::Serialize;

use crate::log::{Id, Position, Queue};

/// Effects to carry out in order, then the answer to the host's hook. No answer lets the host carry on.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub(crate) struct Plan {
    pub(crate) effects: Vec<Effect>,
    pub(crate) hook: Option<Hook>,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(rename_all = "camelCase", tag = "do")]
pub(crate) enum Effect {
    /// Put claimed messages back at the front of a queue.
    Requeue { queue: Queue, ids: Vec<Id> },
    /// Take messages out of the inbox, if they are in it.
    Dequeue { ids: Vec<Id> },
    /// Log messages as history without running them.
    Commit { ids: Vec<Id> },
    /// Replace the warmup message in the model's view. The log and the UI keep it.
    Retract { message: Message },
    /// Log an empty reply, because the host hands a child's last reply to its parent.
    Disown { at: Position },
    /// Leave a note in the session's log.
    Note { message: Message },
    /// Write to the host's log.
    Log { text: String },
    /// Restart a driver that stopped with input still queued.
    Wake,
    /// Remove every listener. If `done`, this agent needs none again.
    Release { done: bool },
}

#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(rename_all = "camelCase", tag = "do")]
pub(crate) enum Hook {
    /// To a claim: a warmup may follow. If `probe`, ask the host's routing which model it would use.
    Prepare { probe: bool },
    /// To the assembly: send this system prompt and this message, and nothing else.
    Purify { system: &'static str, message: Message },
    /// To a step: end the turn without a request.
    EndTurn,
    /// To a step: run it with its messages in this order, and have it declare its tools afresh.
    Proceed { order: Vec<Id> },
    /// To the warmup's stream: ask the model. `hold` keeps the reply back until it is whole, and `record` is the key
    /// to share it under.
    Ask { hold: bool, record: Option<String> },
    /// To the warmup's stream: wait for this recording, then carry out the effects and serve it. If it comes to
    /// nothing, report the stream again.
    Replay { key: String, effects: Vec<Effect> },
    /// To the warmup's stream: finish at once, with no content.
    Silence,
    /// To a failed request: run the step again.
    Retry,
}

/// A message of ours. The shim adds its id.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub(crate) struct Message {
    pub(crate) text: String,
    pub(crate) source: Source,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub(crate) struct Source {
    kind: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    plugin: Option<&'static str>,
    form: &'static str,
    pub(crate) summary: &'static str,
}

impl Message {
    /// Log format 4 refuses the source shape of earlier formats, and migrations refuse any other shape in those.
    pub(crate) fn new(format: u32, summary: &'static str, text: String) -> Self {
        let (kind, plugin) = match format {
            ..4 => ("plugin".into(), Some(crate::SOURCE)),
            4.. => (format!("plugin:{}", crate::SOURCE), None),
        };
        Self { text, source: Source { kind, plugin, form: "notice", summary } }
    }
}
