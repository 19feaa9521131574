//! After the warmup step: running the held input, or keeping it when the turn ends first.

use serde_json::json;

use super::{Held, Machine, State};
use crate::log::{Log, Outcome, Unrun, is_goal_round};
use crate::message::{self, Id, TOOLS_ARE_OPEN};
use crate::plan::{Effect, Hook, Version};

/// How a turn ended, for input that it claimed and never logged.
#[derive(Clone, Copy, PartialEq)]
enum Ending {
    /// By a Stop, or by the end of the host.
    CutShort,
    ByItself,
}

impl Held {
    /// What is left of it once a client has removed or edited a prompt. What the plugins added may belong to that prompt.
    fn after_withdrawals(mut self, log: &Log) -> Self {
        let withdrawn = &log.inbox.withdrawn;
        if !withdrawn.is_empty() {
            self.input.retain(|id| !withdrawn.contains(id));
            self.prompts.retain(|id| !withdrawn.contains(id));
            self.messages.clone_from(&self.input);
        }
        self
    }
}

/// What becomes of the step that was to run the held input.
fn step_after_warmup(held: &Held, log: &Log) -> Hook {
    let edits = &log.inbox.edits;
    if log.inbox.withdrawn.is_empty() {
        let goal_is_outdated = held.has_goal_round && log.goal_changed;
        return if goal_is_outdated { Hook::EndTurn } else { Hook::EnterHeld };
    }
    if held.prompts.is_empty() && edits.is_empty() {
        return Hook::EndTurn;
    }
    Hook::AskPluginsAgain { messages: held.messages.iter().chain(edits).map(Version::unchanged).collect() }
}

impl Machine {
    pub(super) fn enter_held(&mut self, held: Held, log: &Log) -> State {
        self.retract_if_unanswered(log);
        let held = held.after_withdrawals(log);
        // Under Standard, input that arrives during the first request waits for the step after it.
        self.plan.effects.push(Effect::RequeueClaimed { except: [&held.queued[..], &log.inbox.edits].concat() });
        self.plan.hook = Some(step_after_warmup(&held, log));
        State::Answering { held: Some(held), needs_tools: false }
    }

    pub(super) fn end_turn(&mut self, held: Option<&Held>, reason: &str, log: &Log) -> State {
        if !log.real_request_made {
            self.retract_if_unanswered(log);
            let is_refused = reason == "blocked";
            if let Some(held) = held.filter(|_| !is_refused) {
                self.plan.effects.push(self.commit_held(&held.clone().after_withdrawals(log)));
            }
            self.clear_inbox(log, if reason == "aborted" { Ending::CutShort } else { Ending::ByItself });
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
            let is_history = |unrun: &&Unrun| unrun.behind_warmup && !is_goal_round(&unrun.kind);
            let messages: Vec<Version> = log.inbox.unrun.iter().filter(is_history).map(version).collect();
            if let Some(warmup) = log.warmup.as_ref().filter(|_| !messages.is_empty()) {
                self.plan.effects.push(Effect::Commit { messages, after: warmup.id.clone() });
            }
            self.clear_inbox(log, Ending::CutShort);
        }
        self.release(log.is_settled())
    }

    /// Takes out of the inbox what must not run later.
    ///
    /// Input that was cut off before the warmup was logged cannot become history, because newer log formats must begin
    /// with the system prompt. It goes with the next message. A child gets no next message, and its parent would wait
    /// for ever on an inbox that is not empty.
    fn clear_inbox(&mut self, log: &Log, ending: Ending) {
        let expects_next_message = ending == Ending::CutShort && !self.session.is_child;
        let mut dequeue = log.inbox.leftovers();
        let mut requeue = Vec::new();
        for unrun in &log.inbox.unrun {
            let goes_with_next_message = expects_next_message && !unrun.behind_warmup && !is_goal_round(&unrun.kind);
            let is_queued = log.inbox.is_queued(&unrun.id);
            if goes_with_next_message && !is_queued {
                requeue.push(version(unrun));
            }
            if !goes_with_next_message && is_queued && (unrun.behind_warmup || unrun.held) {
                dequeue.push(unrun.id.clone());
            }
        }
        // In this order, because a copy that leaves while its original is nowhere counts as removed by the user.
        if !requeue.is_empty() {
            self.plan.effects.push(Effect::Requeue { messages: requeue });
        }
        if !dequeue.is_empty() {
            self.plan.effects.push(Effect::Dequeue { ids: dequeue });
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
        Effect::Commit {
            messages: held.messages.iter().map(Version::unchanged).collect(),
            after: self.warmup_message().id,
        }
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

fn version(unrun: &Unrun) -> Version {
    Version { from: unrun.logged_as.clone(), id: unrun.id.clone() }
}
