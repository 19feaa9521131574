//! After the warmup step: running the held input, or keeping it when the turn ends first.

use serde_json::json;

use super::{Held, Machine, State};
use crate::log::{Id, Log, Outcome, is_goal_round};
use crate::message::{self, TOOLS_ARE_OPEN};
use crate::plan::{Effect, Hook};

impl Machine {
    pub(super) fn enter_held(&mut self, held: Held, log: &Log) -> State {
        self.retract_if_unanswered(log);
        // Under Standard, input that arrives during the first request waits for the step after it.
        self.plan.effects.push(Effect::RequeueClaimed { except: held.queued.clone() });
        if held.has_goal_round && log.goal_changed {
            self.plan.hook = Some(Hook::EndTurn);
        } else {
            self.plan.hook = Some(Hook::EnterHeld);
        }
        State::Answering { held: Some(held) }
    }

    pub(super) fn declare_tools_if_new(&mut self, log: &Log) {
        if !log.real_request_made {
            self.plan.hook = Some(Hook::DeclareTools);
        }
    }

    pub(super) fn end_turn(&mut self, held: Option<&Held>, reason: &str, log: &Log) -> State {
        if !log.real_request_made {
            self.retract_if_unanswered(log);
            let is_refused = reason == "blocked";
            if let Some(held) = held.filter(|_| !is_refused) {
                self.plan.effects.push(self.commit_held(held));
            }
            self.clear_inbox(log, reason == "aborted");
        }
        if let Some(turn) = log.open_turn
            && log.warmup_if(Outcome::LastText).is_some()
        {
            self.plan.effects.extend(self.say_no_answer(turn, log.last_step + 1));
        }
        self.release(log.is_settled())
    }

    /// A session that was killed or forked around its warmup has input that is neither queued to run nor history.
    pub(super) fn recover(&mut self, log: &Log) -> State {
        if !log.real_request_made {
            self.retract_if_unanswered(log);
            let behind_warmup = log.inbox.unrun.iter().filter(|unrun| unrun.behind_warmup).map(|unrun| &unrun.message);
            let ids: Vec<Id> = behind_warmup
                .filter(|message| !is_goal_round(&message.kind))
                .map(|message| message.id.clone())
                .collect();
            if let Some(warmup) = log.warmup.as_ref().filter(|_| !ids.is_empty()) {
                self.plan.effects.push(Effect::Commit { ids, after: warmup.id.clone() });
            }
            self.clear_inbox(log, true);
        }
        self.release(log.is_settled())
    }

    /// Takes out of the inbox what must not run later.
    ///
    /// Input that was cut off before the warmup was logged cannot become history, because newer log formats must begin
    /// with the system prompt. If the turn `was_stopped`, it waits in the inbox and goes with the next message. A
    /// child gets no next message, and its parent would wait for ever on an inbox that is not empty.
    fn clear_inbox(&mut self, log: &Log, was_stopped: bool) {
        let mut dequeue = log.inbox.leftovers();
        let mut requeue = Vec::new();
        for unrun in &log.inbox.unrun {
            let id = unrun.message.id.clone();
            let waits =
                was_stopped && !self.session.is_child && !unrun.behind_warmup && !is_goal_round(&unrun.message.kind);
            match (waits, log.inbox.is_queued(&id)) {
                (true, false) => requeue.push(id),
                (false, true) if unrun.behind_warmup || unrun.held => dequeue.push(id),
                (true, true) | (false, _) => {}
            }
        }
        if !dequeue.is_empty() {
            self.plan.effects.push(Effect::Dequeue { ids: dequeue });
        }
        if !requeue.is_empty() {
            self.plan.effects.push(Effect::Requeue { ids: requeue });
        }
    }

    fn retract_if_unanswered(&mut self, log: &Log) {
        if let Some(id) = log.warmup_if(Outcome::Unanswered) {
            self.plan.effects.push(self.retract(id.clone()));
        }
    }

    /// Keeps the model from believing that its tools are closed.
    pub(super) fn retract(&self, warmup: Id) -> Effect {
        let message = self.message("retraction", "The warmup got no reply.", TOOLS_ARE_OPEN);
        Effect::Replace { id: warmup, kind: "user/message", data: json!(message) }
    }

    /// Makes the held input history, as it would be under Standard.
    pub(super) fn commit_held(&self, held: &Held) -> Effect {
        Effect::Commit { ids: held.messages.clone(), after: self.warmup_message().id }
    }

    /// Parents, headless runs and the SDK take a turn's last text for its answer, and that must not be the warmup's.
    pub(super) fn say_no_answer(&self, turn: u32, step: u32) -> [Effect; 4] {
        let format = self.session.format;
        let id = self.id("no-answer");
        let (kind, data) = message::in_place_of_no_answer(format, self.id("no-answer-hidden"), turn, step);
        [
            Effect::Append { kind: "step/start", data: json!({"turn": turn, "step": step}) },
            Effect::AppendMessage { kind: "assistant/message", data: message::no_answer(format, &id, turn, step) },
            Effect::Replace { id, kind, data },
            Effect::Append { kind: "step/end", data: json!({"turn": turn, "step": step}) },
        ]
    }
}
