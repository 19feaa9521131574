//! Follows the user's input through the inbox.

use super::{Id, Queue, Sent};
use crate::message::{HOLDING, HOLDING_REWRITTEN};

/// A message that a turn has claimed, and that is not in the history yet.
#[derive(Debug)]
pub(crate) struct Unrun {
    pub(crate) message: Sent,
    /// Whether the warmup message was logged in its place.
    pub(crate) behind_warmup: bool,
    /// Whether we hold it. Under Standard it would be in the history, so nothing in the inbox can withdraw it.
    pub(crate) held: bool,
}

#[derive(Debug, Default)]
pub(crate) struct Inbox {
    /// In the order of their first claim, which is the order that the user meant.
    pub(crate) unrun: Vec<Unrun>,
    /// What was queued in the parent when this session was forked from it.
    inherited: Vec<Id>,
    next_step: Vec<Sent>,
    next_turn: Vec<Sent>,
}

impl Inbox {
    pub(crate) fn is_queued(&self, id: &str) -> bool {
        self.queued().any(|message| message.id == id)
    }

    /// What may be queued and must not run: our markers, and what a fork inherited.
    pub(crate) fn leftovers(&self) -> Vec<Id> {
        let markers = self.queued().filter(|message| message.is_ours()).map(|message| message.id.clone());
        markers.chain(self.inherited.iter().cloned()).collect()
    }

    pub(super) fn splice(&mut self, queue: Queue, start: usize, removed: usize, canceled: bool, inserted: Vec<Sent>) {
        let waiting = match queue {
            Queue::NextStep => &mut self.next_step,
            Queue::NextTurn => &mut self.next_turn,
        };
        let start = start.min(waiting.len());
        let end = start.saturating_add(removed).min(waiting.len());
        let left: Vec<Sent> = waiting.splice(start..end, inserted.clone()).collect();

        for message in left {
            if !canceled {
                self.claim(message);
            } else if queue == Queue::NextTurn && !self.is_queued(&message.id) {
                // A user can remove a queued prompt. What leaves the other queue was cleared, as by a host that quits.
                self.unrun.retain(|unrun| unrun.held || unrun.message.id != message.id);
            }
        }
        self.hold(inserted);
    }

    /// What an earlier turn held has been dealt with by now.
    pub(super) fn turn_started(&mut self) {
        self.unrun.retain(|unrun| !unrun.held);
        self.forget_unless_queued();
    }

    pub(super) fn warmup_logged(&mut self) {
        for unrun in &mut self.unrun {
            unrun.behind_warmup = true;
        }
    }

    pub(super) fn message_logged(&mut self, id: &str) {
        self.unrun.retain(|unrun| unrun.message.id != id);
    }

    /// A turn that was not cut short has refused whatever it claimed and did not put back.
    pub(super) fn turn_finished(&mut self) {
        self.forget_unless_queued();
    }

    fn forget_unless_queued(&mut self) {
        let mut unrun = std::mem::take(&mut self.unrun);
        unrun.retain(|unrun| self.is_queued(&unrun.message.id));
        self.unrun = unrun;
    }

    /// The parent's input is the fork's history if the fork has the turn that it belongs to.
    pub(super) fn forked(&mut self, has_the_inputs_turn: bool) {
        self.inherited = self.queued().map(|message| message.id.clone()).collect();
        self.next_step.clear();
        self.next_turn.clear();
        self.unrun.retain(|unrun| has_the_inputs_turn && unrun.behind_warmup);
    }

    /// What a step claims while input is held goes back to the inbox, and is the host's to run.
    fn claim(&mut self, message: Sent) {
        let is_known_or_later = self.unrun.iter().any(|unrun| unrun.held || unrun.message.id == message.id);
        if !is_known_or_later && !message.is_ours() {
            self.unrun.push(Unrun { message, behind_warmup: false, held: false });
        }
    }

    /// Looks for a marker among newly queued messages.
    fn hold(&mut self, inserted: Vec<Sent>) {
        let Some((marker, rest)) = inserted.split_first() else { return };
        let is_already_held = self.unrun.iter().any(|unrun| unrun.held);
        if marker.has_our_label(HOLDING_REWRITTEN) && !is_already_held {
            let rewritten = rest.iter().cloned();
            self.unrun = rewritten.map(|message| Unrun { message, behind_warmup: false, held: true }).collect();
        } else if marker.has_our_label(HOLDING) {
            for unrun in &mut self.unrun {
                unrun.held = true;
            }
        }
    }

    fn queued(&self) -> impl Iterator<Item = &Sent> {
        self.next_step.iter().chain(&self.next_turn)
    }
}
