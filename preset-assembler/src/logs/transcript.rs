//! Collects what a whole session did: its turns, their steps, and how each ended.

use std::path::Path;

use anyhow::{Context, Result};
use warmup_bootstrap::Note;

use super::event::{Data, Ending, Failure, Tokens};
use super::lines::Lines;
use super::reader::Log;

/// A session, without what it inherited if it is a fork.
#[derive(Debug)]
pub(crate) struct Transcript {
    pub(crate) id: String,
    pub(crate) parent: Option<String>,
    pub(crate) turns: Vec<Turn>,
}

#[derive(Debug, Default)]
pub(crate) struct Turn {
    pub(crate) steps: Vec<Step>,
    /// `None` if the log has no end for this turn.
    pub(crate) ending: Option<Ending>,
    /// The failure that the host is retrying, until a reply comes.
    pub(crate) retrying: Option<Failure>,
    /// Why a warmup did not go the ordinary way.
    pub(crate) notes: Vec<Note>,
}

/// One request to the model, with the tool calls of its reply.
#[derive(Debug, Default)]
pub(crate) struct Step {
    pub(crate) is_warmup: bool,
    pub(crate) has_reply: bool,
    pub(crate) tokens: Tokens,
    pub(crate) reasoning: String,
    /// Whether anything but its start has been logged.
    has_events: bool,
}

impl Transcript {
    pub(crate) fn read(path: &Path) -> Result<Self> {
        let read = Lines::of_file(path).and_then(|mut lines| Self::of(&mut lines));
        read.with_context(|| format!("cannot read {}", path.display()))
    }

    pub(crate) fn steps(&self) -> impl Iterator<Item = &Step> {
        self.turns.iter().flat_map(|turn| &turn.steps)
    }

    pub(crate) fn has_note(&self, note: Note) -> bool {
        self.turns.iter().any(|turn| turn.notes.contains(&note))
    }

    pub(super) fn of(lines: &mut Lines) -> Result<Self> {
        let mut log = Log::open(lines)?;
        let mut turns = Vec::new();
        while let Some(event) = log.next()? {
            if log.is_inherited(&event) || event.is_replacement {
                continue;
            }
            match event.data {
                // A fork of a fork has several such marks, and its own events follow the last.
                Data::SeedEnd(end) if end.inherited => turns.clear(),
                Data::TurnStart => turns.push(Turn::default()),
                data => {
                    if let Some(turn) = turns.last_mut() {
                        turn.add(data);
                    }
                }
            }
        }
        Ok(Self { id: log.header.id, parent: log.header.parent_session, turns })
    }
}

impl Turn {
    fn add(&mut self, data: Data) {
        if let Data::InboxChanged(splice) = &data {
            self.notes.extend(splice.inserted.iter().filter_map(|message| message.note()));
        }
        match data {
            Data::TurnEnd(end) => self.ending = end.reason,
            Data::StepStart => self.steps.push(Step::default()),
            // A step that was opened only to hold a line of ours made no request.
            Data::Reply(reply) if reply.message.is_ours() => drop(self.steps.pop_if(|step| !step.has_events)),
            data => self.add_to_step(data),
        }
    }

    fn add_to_step(&mut self, data: Data) {
        let Some(step) = self.steps.last_mut() else { return };
        step.has_events = true;
        match data {
            Data::User(message) => step.is_warmup |= message.is_warmup(),
            Data::Retry(retry) => self.retrying = retry.failure,
            Data::Reply(reply) => {
                step.has_reply = true;
                step.tokens = reply.tokens();
                step.reasoning = reply.message.reasoning();
                self.retrying = None;
            }
            _ => {}
        }
    }
}
