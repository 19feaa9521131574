//! What the shim reports.

use serde::{Deserialize, Serialize};

use crate::failure::Failure;
use crate::log::Entry;
use crate::message::Id;
use crate::purity::Outgoing;
use crate::reply::Chunk;

#[derive(Clone, Debug, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase", rename_all_fields = "camelCase", tag = "is", deny_unknown_fields)]
pub(crate) enum Event {
    /// The session was created, resumed or forked. There is no `log` if it is too long for a session that is new.
    Opened { log: Option<Vec<Entry>> },
    /// A turn took its first input from the inbox. `log` is as above.
    Claimed { log: Option<Vec<Entry>> },
    /// The host proposes a step, and the one before it was not the warmup.
    Step {},
    /// The other plugins have let the user's input through.
    Approved { claimed: Vec<Id>, answer: Vec<Approved>, route: Route },
    /// The host refused to queue the marker and the copies, so the step enters with the user's input.
    QueueRefused { cause: String },
    /// The host is about to send the warmup request. `recordings` are the keys of the recordings that are finished or
    /// being made, and this request has already waited for `waits` of them and got nothing.
    Request { request: Outgoing, route: Route, recordings: Vec<String>, waits: u8 },
    /// Another plugin sends a request for this session while the warmup request is on its way out.
    Forwarded { request: Outgoing },
    /// The whole reply has arrived, from the model or from a recording.
    Replied { chunks: Vec<Chunk>, from_recording: bool },
    /// `timeoutMs` has passed.
    TimedOut {},
    /// Something threw while the request was on its way.
    Failed { cause: String },
    /// The host has a failed warmup request, and asks what to do. The failure need not have passed us.
    RequestFailed { failure: Failure },
    /// The other plugins have said whether to retry after the failure with this `cause`, unless the time ran out.
    RetryAnswered { retry: bool, timed_out: bool, cause: String },
    /// The host proposes the step after the warmup.
    StepAfterWarmup { log: Vec<Entry> },
    /// The turn is about to end, with a reason of this kind.
    TurnEnding { reason: String, log: Vec<Entry> },
}

/// A message of the other plugins' answer to the first step.
#[derive(Clone, Debug, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub(crate) struct Approved {
    pub(crate) id: Id,
    /// The kind of its source.
    pub(crate) kind: String,
    /// Whether it is one of the claimed messages, exactly as it was claimed.
    pub(crate) as_claimed: bool,
}

/// Everything but the prompt that can change a reply.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub(crate) struct Route {
    pub(crate) provider: Option<String>,
    pub(crate) model: Option<String>,
    pub(crate) reasoning_effort: Option<String>,
    pub(crate) max_tokens: Option<u64>,
}

impl Route {
    /// The model, if both it and a provider are selected.
    pub(crate) fn model(&self) -> Option<&str> {
        let (provider, model) = (self.provider.as_deref()?, self.model.as_deref()?);
        if provider.is_empty() || model.is_empty() {
            return None;
        }
        Some(model)
    }
}
