//! What the core tells the shim to do.

use serde::Serialize;
use serde_json::Value;

use crate::message::{Id, Message};
use crate::reply::Selection;

/// Effects to carry out in order, then the answer to the host's hook. No answer lets the host carry on.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub(crate) struct Plan {
    pub(crate) effects: Vec<Effect>,
    pub(crate) hook: Option<Hook>,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase", rename_all_fields = "camelCase", tag = "do")]
pub(crate) enum Effect {
    /// Put these messages back at the front of the next step's queue.
    Requeue { messages: Vec<Version> },
    /// The same for the messages that the proposed step claimed.
    RequeueClaimed { except: Vec<Id> },
    /// Take these messages out of the inbox, if they are in it.
    Dequeue { ids: Vec<Id> },
    /// Log these messages as history without running them, if the warmup message `after` is logged.
    Commit { messages: Vec<Version>, after: Id },
    /// Log an event that holds no message.
    Append { kind: &'static str, data: Value },
    /// Log an event whose message joins the history.
    AppendMessage { kind: &'static str, data: Value },
    /// Log an event whose message the model reads in place of the message `id`, if that is logged. The UI keeps `id`.
    Replace { id: Id, kind: &'static str, data: Value },
    /// Leave a note in the session's log, and its text in the host's.
    Note { message: Message, text: String },
    /// Warn the user.
    Warn { text: &'static str },
    /// Stop following this turn. If `for_good`, follow no later turn of this agent either.
    Release { for_good: bool },
}

#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase", rename_all_fields = "camelCase", tag = "do")]
pub(crate) enum Hook {
    /// To a step: let the other plugins decide, and report their answer unless it is a rejection or empty. With
    /// `exact_route`, ask the host's routing for the model even if the agent names one.
    AskPlugins { exact_route: bool },
    /// To that answer: hold it, queue the marker and the copies, and enter with the warmup.
    WarmUp { system: &'static str, message: Message, marker: Message, copies: Vec<Version>, timeout_ms: u32 },
    /// To a step: enter with the held answer, ask no other plugin, and have the host declare the tools afresh.
    EnterHeld,
    /// To a step: drop the held answer, let the other plugins decide on these messages, and have the host declare the
    /// tools afresh.
    AskPluginsAgain { messages: Vec<Version> },
    /// To a step: run it as usual, and have the host declare the tools afresh.
    DeclareTools,
    /// To a step: end the turn without a request.
    EndTurn,
    /// To a request: send it, or `instead` in its place. `record` is the key under which to share the reply.
    Send { instead: Option<PureRequest>, record: Option<String> },
    /// To a request: wait for this recording. If it comes to nothing, report the request again.
    Replay { key: String },
    /// To a reply: give the host this part of it. If `reusable`, other sessions may have it too.
    Deliver { selection: Selection, reusable: bool },
    /// To a reply: give the host its failure, so that other plugins can mend it.
    ReportFailure,
    /// To a failed request: ask the other plugins whether to retry. Only `with_policy` may the user's retry policy act.
    AskForRetry { with_policy: bool },
    /// To a failed request, or to their answer: run the request again. With no hook, the failure ends the turn.
    Retry,
}

/// A message that the shim holds or that has passed through the inbox, and the id that it is to have.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub(crate) struct Version {
    pub(crate) from: Id,
    pub(crate) id: Id,
}

impl Version {
    pub(crate) fn unchanged(id: &Id) -> Self {
        Self { from: id.clone(), id: id.clone() }
    }
}

/// All that the model may read in the warmup request.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub(crate) struct PureRequest {
    pub(crate) system: &'static str,
    pub(crate) message: Message,
}
