//! Follows the user's input through the inbox.

use super::{Queue, Sent};
use crate::message::{HOLDING, HOLDING_REWRITTEN, Id, original_of};

/// A message that a turn has claimed, and that is not in the history yet.
#[derive(Debug)]
pub(crate) struct Unrun {
    pub(crate) id: Id,
    /// The kind of its source.
    pub(crate) kind: String,
    /// The id under which the log has the version that is to run.
    pub(crate) logged_as: Id,
    /// Whether the warmup message was logged in its place.
    pub(crate) behind_warmup: bool,
    /// Whether we hold it. Under Standard it would be in the history, so emptying the inbox does not withdraw it.
    pub(crate) held: bool,
}

#[derive(Debug, Default)]
pub(crate) struct Inbox {
    /// In the order of their first claim, which is the order that the user meant.
    pub(crate) unrun: Vec<Unrun>,
    /// The held messages whose copy a client has removed or edited.
    pub(crate) withdrawn: Vec<Id>,
    /// What a client has put in the place of those copies, and has not removed since.
    pub(crate) edits: Vec<Id>,
    /// The copies that we have queued. One that a client edits becomes an ordinary message.
    copies: Vec<Id>,
    /// What was queued in the parent when this session was forked from it.
    inherited: Vec<Id>,
    next_step: Vec<Sent>,
    next_turn: Vec<Sent>,
}

impl Inbox {
    pub(crate) fn is_queued(&self, id: &str) -> bool {
        self.queued().any(|message| message.id == id)
    }

    /// What may be queued and must not run: our markers and copies, and what a fork inherited.
    pub(crate) fn leftovers(&self) -> Vec<Id> {
        let ours = self.queued().filter(|message| self.is_marker_or_copy(message)).map(|message| message.id.clone());
        ours.chain(self.inherited.iter().cloned()).collect()
    }

    pub(super) fn splice(&mut self, queue: Queue, start: usize, removed: usize, canceled: bool, inserted: Vec<Sent>) {
        let waiting = match queue {
            Queue::NextStep => &mut self.next_step,
            Queue::NextTurn => &mut self.next_turn,
        };
        let start = start.min(waiting.len());
        let end = start.saturating_add(removed).min(waiting.len());
        let left: Vec<Sent> = waiting.splice(start..end, inserted.clone()).collect();

        // A host that quits, or cancels a turn, empties the whole queue. A client removes one message.
        let took_the_marker = left.iter().any(Sent::is_ours);
        for message in left {
            let original_is_still_held = took_the_marker && self.copies.contains(&message.id);
            if !canceled {
                self.claim(message);
            } else if !original_is_still_held {
                self.cancel(queue, &message.id, &inserted);
            }
        }
        self.hold(&inserted);
    }

    /// A message left its queue without running. An edit puts `replacements` in its place.
    fn cancel(&mut self, queue: Queue, id: &Id, replacements: &[Sent]) {
        if self.copies.contains(id) || self.edits.contains(id) {
            self.withdraw(id);
            self.edits.extend(replacements.iter().map(|edit| edit.id.clone()));
        } else if queue == Queue::NextTurn && !self.is_queued(id) {
            self.unrun.retain(|unrun| unrun.held || unrun.id != *id);
        }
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
        self.unrun.retain(|unrun| unrun.id != id);
    }

    pub(super) fn forget_unless_queued(&mut self) {
        let mut unrun = std::mem::take(&mut self.unrun);
        unrun.retain(|unrun| self.is_queued(&unrun.id));
        self.unrun = unrun;
    }

    /// The parent's input is the fork's history if the fork has the turn that it belongs to.
    pub(super) fn forked(&mut self, has_the_inputs_turn: bool) {
        self.inherited = self.queued().map(|message| message.id.clone()).collect();
        self.next_step.clear();
        self.next_turn.clear();
        self.unrun.retain(|unrun| has_the_inputs_turn && unrun.behind_warmup);
    }

    fn claim(&mut self, message: Sent) {
        if self.is_marker_or_copy(&message) {
            return;
        }
        // What a step claims while input is held is the host's to run, unless it stands for some of that input.
        if self.is_holding() && !self.edits.contains(&message.id) {
            return;
        }
        if self.unrun.iter().all(|unrun| unrun.id != message.id) {
            let Sent { id, kind, .. } = message;
            self.unrun.push(Unrun { logged_as: id.clone(), id, kind, behind_warmup: false, held: false });
        }
    }

    /// A copy has been removed or edited. We remove one ourselves only once its original is logged or queued again.
    fn withdraw(&mut self, copy: &str) {
        self.copies.retain(|other| other != copy);
        self.edits.retain(|other| other != copy);
        let Some(original) = original_of(copy) else { return };
        if !self.is_queued(original) {
            self.unrun.retain(|unrun| unrun.id != original);
            self.withdrawn.push(original.into());
        }
    }

    /// Looks for a marker, and the copies behind it, among newly queued messages.
    fn hold(&mut self, inserted: &[Sent]) {
        let Some((marker, behind)) = inserted.split_first() else { return };
        if marker.has_our_label(HOLDING_REWRITTEN) && !self.is_holding() {
            let rewritten = behind.iter().map(|Sent { id, kind, .. }| Unrun {
                id: original_of(id).unwrap_or(id).into(),
                kind: kind.clone(),
                logged_as: id.clone(),
                behind_warmup: false,
                held: true,
            });
            self.unrun = rewritten.collect();
        } else if marker.has_our_label(HOLDING) {
            for unrun in &mut self.unrun {
                unrun.held = true;
            }
        } else {
            return;
        }
        self.withdrawn.clear();
        self.edits.clear();
        self.copies.extend(behind.iter().map(|message| message.id.clone()).filter(|id| original_of(id).is_some()));
    }

    fn is_holding(&self) -> bool {
        self.unrun.iter().any(|unrun| unrun.held)
    }

    fn is_marker_or_copy(&self, message: &Sent) -> bool {
        message.is_ours() || self.copies.contains(&message.id)
    }

    fn queued(&self) -> impl Iterator<Item = &Sent> {
        self.next_step.iter().chain(&self.next_turn)
    }
}
