//! Replays a session's log to learn how far its warmup got and where the user's input is.
//!
//! It also reads logs of release 0.1.1, in which the warmup is a turn of its own and the prompt waits in the inbox, and
//! those of 0.2.0, in which the prompt itself waits behind the marker.

mod entry;
mod inbox;

pub(crate) use self::entry::{Entry, Queue, Sent, is_goal_round, is_prompt};
use self::inbox::Inbox;
pub(crate) use self::inbox::Unrun;
use crate::failure::was_never_sent;
use crate::message::{Id, SOURCE};

/// The latest warmup message.
#[derive(Debug)]
pub(crate) struct Warmup {
    pub(crate) id: Id,
    pub(crate) outcome: Outcome,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Outcome {
    /// The model would read it with no reply after it.
    Unanswered,
    /// Its reply is the last text that a model wrote in this session.
    LastText,
    /// It was retracted, or a later reply has text.
    Past,
}

/// What a log says.
#[derive(Debug, Default)]
pub(crate) struct Log {
    pub(crate) inbox: Inbox,
    pub(crate) warmup: Option<Warmup>,
    pub(crate) has_history: bool,
    /// Whether a model may have seen this session, or it is a fork with history. Such a session never warms up.
    pub(crate) has_begun: bool,
    /// Whether a request other than the warmup's has been made since the latest warmup.
    pub(crate) real_request_made: bool,
    /// Whether the goal changed in the latest turn.
    pub(crate) goal_changed: bool,
    pub(crate) open_turn: Option<u32>,
    /// The number of the open turn's latest step.
    pub(crate) last_step: u32,
    in_step: bool,
    in_warmup_step: bool,
    has_request_header: bool,
    last_turn_was_cut_short: bool,
}

impl Log {
    pub(crate) fn replay(entries: Vec<Entry>) -> Self {
        let mut log = Self::default();
        for entry in entries {
            log.apply(entry);
        }
        log
    }

    /// The warmup's id, if its outcome is this one.
    pub(crate) fn warmup_if(&self, outcome: Outcome) -> Option<&Id> {
        self.warmup.as_ref().filter(|warmup| warmup.outcome == outcome).map(|warmup| &warmup.id)
    }

    /// Whether later turns need nothing from us.
    pub(crate) fn is_settled(&self) -> bool {
        let Some(warmup) = &self.warmup else { return self.has_begun };
        self.has_begun && self.real_request_made && warmup.outcome == Outcome::Past
    }

    fn apply(&mut self, entry: Entry) {
        match entry {
            Entry::Splice { queue, start, removed, canceled, inserted } => {
                self.inbox.splice(queue, start, removed, canceled, inserted);
            }
            Entry::TurnStart { turn } => {
                // Hosts before 0.2 log no end for a turn that is stopped while it waits for a response.
                if self.open_turn.is_some() {
                    self.end_turn("aborted", None);
                }
                self.open_turn = Some(turn);
                self.last_step = 0;
                self.goal_changed = false;
                self.inbox.turn_started();
            }
            Entry::TurnEnd { reason, error_code } => self.end_turn(&reason, error_code.as_deref()),
            Entry::StepStart { step } => {
                self.last_step = step;
                self.in_step = true;
                self.in_warmup_step = false;
            }
            Entry::StepEnd {} => {
                self.in_step = false;
                self.in_warmup_step = false;
            }
            Entry::Message { message, replaces } => self.message(message, replaces),
            Entry::Request {} if !self.in_step => {}
            Entry::Request {} => {
                self.has_request_header = true;
                self.real_request_made |= !self.in_warmup_step;
            }
            Entry::Reply { provider, texts } => self.reply(&provider, &texts),
            Entry::GoalChanged {} => self.goal_changed = true,
            Entry::Forked {} => {
                self.has_begun |= self.has_history;
                self.inbox.forked(self.open_turn.is_some() || self.last_turn_was_cut_short);
            }
        }
    }

    fn end_turn(&mut self, reason: &str, error_code: Option<&str>) {
        let made_a_request = self.has_request_header && self.last_step > 0;
        self.has_begun |= made_a_request && !error_code.is_some_and(was_never_sent);
        self.open_turn = None;
        self.last_turn_was_cut_short = matches!(reason, "aborted" | "interrupted" | "forked");
        if !self.last_turn_was_cut_short {
            // It has refused whatever it claimed and did not put back.
            self.inbox.forget_unless_queued();
        }
    }

    fn message(&mut self, message: Sent, replaces: bool) {
        self.has_history = true;
        if !message.is_ours() {
            self.inbox.message_logged(&message.id);
        } else if replaces {
            self.set_outcome(Outcome::Past);
        } else {
            self.warmup = Some(Warmup { id: message.id, outcome: Outcome::Unanswered });
            self.in_warmup_step = true;
            self.real_request_made = false;
            self.inbox.warmup_logged();
        }
    }

    fn reply(&mut self, provider: &str, texts: &[String]) {
        let has_text = texts.iter().any(|text| !text.trim().is_empty());
        if self.in_warmup_step {
            if has_text {
                self.has_begun = true;
                self.set_outcome(Outcome::LastText);
            }
            return;
        }
        if has_text {
            self.set_outcome(Outcome::Past);
        }
        if provider != SOURCE {
            self.has_begun = true;
            self.real_request_made = true;
        }
    }

    fn set_outcome(&mut self, outcome: Outcome) {
        if let Some(warmup) = &mut self.warmup {
            warmup.outcome = outcome;
        }
    }
}
