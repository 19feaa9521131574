//! Replays a session's log to learn how far its warmup got and where the user's input is.

use serde::{Deserialize, Serialize};

pub(crate) type Id = String;

/// What matters of one logged event.
#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) enum Entry {
    /// Messages left or entered a queue. Those that left were claimed by a turn, unless `canceled`.
    Splice {
        queue: Queue,
        start: usize,
        removed: usize,
        canceled: bool,
        inserted: Vec<Sent>,
    },
    TurnStart(u32),
    TurnEnd(String),
    StepStart(u32),
    StepEnd,
    Message(Sent),
    Request {
        tools: bool,
    },
    /// `empty` has no block at all; `blank` has none with content.
    Reply {
        empty: bool,
        blank: bool,
    },
    /// Everything before this was inherited from a parent session.
    Forked,
}

#[derive(Clone, Copy, Debug, Deserialize, PartialEq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Queue {
    /// The next step takes all of these.
    NextStep,
    /// A new turn also takes the first of these.
    NextTurn,
}

/// A message and where it came from.
#[derive(Clone, Debug, Deserialize)]
pub(crate) struct Sent {
    pub(crate) id: Id,
    pub(crate) kind: String,
    pub(crate) plugin: Option<String>,
}

impl Sent {
    fn is_ours(&self) -> bool {
        crate::is_ours(&self.kind, self.plugin.as_deref())
    }
}

/// The place in the open turn where an event can be logged.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
pub(crate) struct Position {
    pub(crate) turn: u32,
    pub(crate) step: u32,
    /// Whether that step has begun. If not, whoever logs must open and close it.
    pub(crate) open: bool,
}

/// A message that a turn has claimed at least once.
#[derive(Debug)]
pub(crate) struct Claim {
    pub(crate) message: Sent,
    pub(crate) place: Place,
    /// Whether the warmup took its turn.
    pub(crate) deferred: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Place {
    InHand,
    Queued,
    /// By the log entry with this index.
    Canceled(usize),
    /// In the history, or refused by the host.
    Spent,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) enum Warmup {
    #[default]
    Absent,
    /// Its message is the last thing the model would read.
    Unanswered,
    /// Its reply is the last one that this session logged.
    Answered,
    Past,
}

/// What a log says.
#[derive(Debug, Default)]
pub(crate) struct Log {
    /// In the order of their first claim, which is the order the user meant.
    pub(crate) claims: Vec<Claim>,
    /// What was queued in the parent when this session was forked from it.
    pub(crate) inherited: Vec<Id>,
    pub(crate) warmup: Warmup,
    pub(crate) has_history: bool,
    pub(crate) has_note: bool,
    /// Whether a real request has been made: one with tools or, in a preset that has none, one that got a reply.
    pub(crate) under_way: bool,
    /// The open turn's current step, or its next.
    pub(crate) position: Option<Position>,
    queues: [Vec<Sent>; 2],
    /// Whether the latest message is someone else's.
    asked: bool,
}

impl Log {
    pub(crate) fn replay(entries: Vec<Entry>) -> Self {
        let mut log = Self::default();
        entries.into_iter().enumerate().for_each(|(index, entry)| log.apply(index, entry));
        log
    }

    /// The ids of the claims that pass `test`.
    pub(crate) fn ids(&self, test: impl Fn(&Claim) -> bool) -> Vec<Id> {
        self.claims.iter().filter(|claim| test(claim)).map(|claim| claim.message.id.clone()).collect()
    }

    fn apply(&mut self, index: usize, entry: Entry) {
        match entry {
            Entry::Splice { queue, start, removed, canceled, inserted } => {
                let waiting = &mut self.queues[queue as usize];
                let start = start.min(waiting.len());
                let end = start.saturating_add(removed).min(waiting.len());
                let left: Vec<Sent> = waiting.splice(start..end, inserted.clone()).collect();
                for message in left {
                    let known = self.relocate(&message, if canceled { Place::Canceled(index) } else { Place::InHand });
                    if !known && !canceled {
                        self.claims.push(Claim { message, place: Place::InHand, deferred: false });
                    }
                }
                for message in inserted {
                    self.has_note |= message.is_ours();
                    self.relocate(&message, Place::Queued);
                }
            }
            Entry::TurnStart(turn) => self.position = Some(Position { turn, step: 1, open: false }),
            Entry::StepStart(step) => self.position = self.position.map(|at| Position { step, open: true, ..at }),
            Entry::StepEnd => self.position = self.position.map(|at| Position { step: at.step + 1, open: false, ..at }),
            Entry::TurnEnd(reason) => {
                self.position = None;
                if !matches!(reason.as_str(), "aborted" | "interrupted" | "forked") {
                    let refused = self.claims.iter_mut().filter(|claim| claim.place == Place::InHand);
                    refused.for_each(|claim| claim.place = Place::Spent);
                }
            }
            Entry::Message(message) => {
                if message.is_ours() && !self.has_history {
                    self.warmup = Warmup::Unanswered;
                    self.claims.iter_mut().for_each(|claim| claim.deferred = true);
                } else if self.warmup == Warmup::Unanswered {
                    self.warmup = Warmup::Past;
                }
                (self.has_history, self.asked) = (true, !message.is_ours());
                self.relocate(&message, Place::Spent);
            }
            Entry::Request { tools } => (self.has_history, self.under_way) = (true, self.under_way || tools),
            Entry::Reply { empty, blank } => {
                self.under_way |= self.asked;
                match self.warmup {
                    Warmup::Unanswered if !blank => self.warmup = Warmup::Answered,
                    Warmup::Answered if !empty => self.warmup = Warmup::Past,
                    _ => {}
                }
            }
            Entry::Forked => {
                self.inherited = std::mem::take(&mut self.queues).into_iter().flatten().map(|sent| sent.id).collect();
                self.claims.clear();
                self.has_note = false;
                if self.warmup == Warmup::Answered {
                    self.warmup = Warmup::Past;
                }
            }
        }
    }

    /// Moves a claimed message, and returns whether it was one.
    fn relocate(&mut self, message: &Sent, place: Place) -> bool {
        self.claims.iter_mut().find(|claim| claim.message.id == message.id).map(|claim| claim.place = place).is_some()
    }
}
