//! Up to the warmup step: who warms up, and what is held meanwhile.

use super::{Held, Machine, State};
use crate::event::{Approved, Route};
use crate::log::{Id, Log, is_goal_round};
use crate::message::{HOLDING, HOLDING_REWRITTEN, Message, TOOLS_ARE_OPEN, WARMUP_LABEL};
use crate::plan::Hook;
use crate::{Note, SYSTEM_PROMPT};

impl Machine {
    pub(super) fn begin(&mut self, log: &Log) -> State {
        if log.is_settled() {
            return self.release(true);
        }
        if log.has_begun {
            return State::Answering { held: None };
        }
        if self.session.is_child && !self.settings.subagents {
            self.note(Note::OptedOut, "this is a delegated child, and `subagents` is false");
            return self.release(true);
        }
        State::Deciding { turn: log.open_turn.unwrap_or(1), has_history: log.has_history }
    }

    pub(super) fn ask_plugins(&mut self) {
        self.plan.hook = Some(Hook::AskPlugins { exact_route: !self.settings.covers_every_model() });
    }

    pub(super) fn decide(
        &mut self,
        turn: u32,
        has_history: bool,
        claimed: &[Id],
        answer: &[Approved],
        route: &Route,
    ) -> State {
        let Some(model) = route.model() else {
            return self.skip(Note::NoRoute, "no provider and model are selected");
        };
        if !self.settings.covers(model) {
            return self.skip(Note::OtherModel, &format!("{model} matches none of `models`"));
        }

        // A turn goes on only while the inbox holds something, which is the marker's job. A browser shows a prompt
        // only while it is in the inbox or the history. And after a kill the input is recovered from the log, where
        // the claimed version must not stand for one that a plugin has changed.
        let is_kept = |id: &Id| answer.iter().any(|message| message.id == *id && message.as_claimed);
        let is_rewritten = !claimed.iter().all(is_kept);
        let queue = ids(answer, |message| is_rewritten || (message.from_browser && message.as_claimed));
        let marker = self.message("marker", if is_rewritten { HOLDING_REWRITTEN } else { HOLDING }, TOOLS_ARE_OPEN);

        let held = Held {
            turn,
            messages: ids(answer, |message| !is_goal_round(&message.kind)),
            has_goal_round: answer.iter().any(|message| is_goal_round(&message.kind)),
            queued: [vec![marker.id.clone()], queue.clone()].concat(),
            has_history,
            noted_impurities: false,
        };
        self.plan.hook = Some(Hook::WarmUp {
            system: SYSTEM_PROMPT,
            message: self.warmup_message(),
            marker,
            queue,
            timeout_ms: self.settings.timeout_ms,
        });
        State::Warming(held)
    }

    pub(super) fn warmup_message(&self) -> Message {
        self.message("warmup", WARMUP_LABEL, &self.settings.message)
    }

    /// If this turn sends no request either, the next one may still warm up.
    fn skip(&mut self, note: Note, why: &str) -> State {
        self.note(note, why);
        self.release(false)
    }
}

fn ids(answer: &[Approved], test: impl Fn(&Approved) -> bool) -> Vec<Id> {
    answer.iter().filter(|message| test(message)).map(|message| message.id.clone()).collect()
}
