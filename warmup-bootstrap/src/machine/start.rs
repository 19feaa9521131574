//! Up to the warmup step: who warms up, and what is held meanwhile.

use super::{Held, Machine, State, Tries};
use crate::event::{Approved, Route};
use crate::log::{Log, is_goal_round, is_prompt};
use crate::message::{HOLDING, HOLDING_REWRITTEN, Id, Message, TOOLS_ARE_OPEN, WARMUP_LABEL, copy_of};
use crate::plan::{Effect, Hook, Version};
use crate::{Note, SYSTEM_PROMPT};

impl Machine {
    pub(super) fn begin(&mut self, log: &Log) -> State {
        if log.is_settled() {
            return self.release(true);
        }
        if log.has_begun {
            return State::Answering { held: None, needs_tools: !log.real_request_made };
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

        let is_kept = |id: &Id| answer.iter().any(|message| message.id == *id && message.as_claimed);
        let is_rewritten = !claimed.iter().all(is_kept);
        // A turn goes on only while the inbox holds something, which is the marker's job.
        let marker = self.message("marker", if is_rewritten { HOLDING_REWRITTEN } else { HOLDING }, TOOLS_ARE_OPEN);

        let is_users = |message: &Approved| is_prompt(&message.kind) && (message.as_claimed || is_rewritten);
        let is_ordinary = |message: &Approved| !is_goal_round(&message.kind);
        // A client shows a prompt only while it is in the inbox or the history, but takes one that a later step claims
        // for steering. So a copy waits there. And after a kill the input is recovered from the log, where the claimed
        // version must not stand for one that a plugin has changed.
        let copied = if is_rewritten { ids(answer, is_ordinary) } else { ids(answer, is_users) };
        let copies: Vec<Version> = copied.into_iter().map(|id| Version { id: copy_of(&id), from: id }).collect();

        let held = Held {
            turn,
            messages: ids(answer, is_ordinary),
            input: ids(answer, |message| is_users(message) || (is_ordinary(message) && claimed.contains(&message.id))),
            prompts: ids(answer, is_users),
            has_goal_round: !answer.iter().all(is_ordinary),
            queued: [&marker.id].into_iter().chain(copies.iter().map(|copy| &copy.id)).cloned().collect(),
            has_history,
            noted_impurities: false,
            tries: Tries::default(),
        };
        self.plan.hook = Some(Hook::WarmUp {
            system: SYSTEM_PROMPT,
            message: self.warmup_message(),
            marker,
            copies,
            timeout_ms: self.settings.timeout_ms,
        });
        State::Warming(held)
    }

    /// Lets the turn go on without a warmup, because the host refused to prepare one.
    pub(super) fn abandon(&mut self, held: &Held, cause: &str) -> State {
        self.note(Note::Failed, cause);
        self.plan.effects.push(Effect::Dequeue { ids: held.queued.clone() });
        self.release(true)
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
