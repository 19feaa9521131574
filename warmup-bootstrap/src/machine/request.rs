//! The warmup step's request and its reply.

use super::{Held, Machine, State};
use crate::event::Route;
use crate::plan::{Effect, Hook, PureRequest};
use crate::purity::Outgoing;
use crate::reply::{self, Chunk, Verdict};
use crate::{Note, SYSTEM_PROMPT};

/// How many other sessions' requests one waits for. Without a bound, a model whose replies are never kept would make
/// waiting sessions take turns.
const MOST_WAITS: u8 = 2;

const IMPURE_WARNING: &str = "dsh or a plugin put more into the warmup request than this build can keep out, so the \
    pure request was sent in its place. `pristine verify` shows what was removed. Look for a newer Pristine.";

impl Machine {
    pub(super) fn send(
        &mut self,
        mut held: Held,
        request: &Outgoing,
        route: &Route,
        recordings: &[String],
        waits: u8,
    ) -> State {
        // After a failure, a plugin may have chosen another model.
        let model = route.model().unwrap_or_default();
        if !self.settings.covers(model) {
            return self.give_up(held, &format!("{model} matches none of `models`"));
        }
        if let Some(cause) = held.tries.begin(route) {
            return self.give_up(held, &cause);
        }

        let impurities = request.impurities(&self.settings.message);
        if !impurities.is_empty() && !held.noted_impurities {
            held.noted_impurities = true;
            self.note(Note::Purified, &format!("removed {}", impurities.join("; ")));
            // After a try that sent nothing, its messages are expected here.
            if !held.has_history {
                self.plan.effects.push(Effect::Warn { text: IMPURE_WARNING });
            }
        }

        let mut record = None;
        if self.settings.reuse {
            let key = serde_json::to_string(route).expect("a route is plain data");
            if !recordings.contains(&key) {
                record = Some(key);
            } else if waits < MOST_WAITS {
                self.plan.hook = Some(Hook::Replay { key });
                return State::Warming(held);
            }
        }
        let mut instead = None;
        if !impurities.is_empty() {
            instead = Some(PureRequest { system: SYSTEM_PROMPT, message: self.warmup_message() });
        }
        self.plan.hook = Some(Hook::Send { instead, record });
        State::Warming(held)
    }

    /// A plugin that adds to our request would add to a replacement too, so its version is refused.
    pub(super) fn check_forwarded(&mut self, request: &Outgoing) {
        let warmup = &self.settings.message;
        if !request.mentions(warmup) || request.impurities(warmup).is_empty() {
            self.plan.hook = Some(Hook::Send { instead: None, record: None });
        }
    }

    pub(super) fn receive(&mut self, held: Held, chunks: &[Chunk], from_recording: bool) -> State {
        match reply::judge(chunks, from_recording) {
            Verdict::Answered { selection, whole } => {
                if from_recording {
                    self.note(Note::Reused, "the reply is a recording; no request was sent");
                }
                self.plan.hook = Some(Hook::Deliver { selection, reusable: whole });
                State::Warmed { held, answered: true }
            }
            Verdict::NoText { selection } => {
                self.plan.hook = Some(Hook::Deliver { selection, reusable: false });
                self.give_up(held, "the reply has no text")
            }
            Verdict::Failed => {
                self.plan.hook = Some(Hook::ReportFailure);
                State::Warming(held)
            }
        }
    }

    pub(super) fn time_out(&mut self, held: Held) -> State {
        self.give_up(held, &format!("no reply within {} ms", self.settings.timeout_ms))
    }

    /// The step then ends with an empty reply, which the host leaves out of later requests, and the turn goes on.
    pub(super) fn give_up(&mut self, held: Held, cause: &str) -> State {
        self.note(Note::Failed, cause);
        State::Warmed { held, answered: false }
    }
}
