//! A model of a host: its log, inbox and history. `turn.rs` has its loop.

use std::collections::BTreeSet;

use super::shim::Run;
use crate::Settings;
use crate::event::Event;
use crate::log::{Entry, Queue, Sent};
use crate::message::{Id, original_of};

#[derive(Clone, Debug)]
pub(super) struct Setup {
    pub(super) format: u32,
    pub(super) is_child: bool,
    pub(super) settings: Settings,
    /// Whether the host's own warmup request has tools.
    pub(super) is_shaping_broken: bool,
    /// The id of the first input, which also says what kind it is.
    pub(super) prompt: &'static str,
}

impl Default for Setup {
    fn default() -> Self {
        let settings = Settings::resolve(serde_json::Value::Null).settings;
        Self { format: 4, is_child: false, settings, is_shaping_broken: false, prompt: "prompt" }
    }
}

#[derive(Debug, Default)]
pub(super) struct Host {
    pub(super) setup: Setup,
    /// Each choice that was made, and how many there were to choose from.
    pub(super) choices: Vec<(usize, usize)>,
    choices_made: usize,
    pub(super) disturbances_left: usize,

    pub(super) log: Vec<Entry>,
    pub(super) next_step: Vec<Sent>,
    pub(super) next_turn: Vec<Sent>,
    pub(super) claimed: Vec<Sent>,
    /// The messages that the model would read, and all that were ever logged.
    pub(super) history: Vec<Id>,
    pub(super) logged: Vec<Id>,
    pub(super) turn: u32,
    pub(super) step: u32,
    pub(super) follows_warmup: bool,
    pub(super) has_system_prompt: bool,

    pub(super) run: Option<Run>,
    pub(super) needs_no_run: bool,

    /// What the checks need to know afterwards.
    pub(super) requests: Vec<Vec<Id>>,
    pub(super) edited: Option<Id>,
    pub(super) last_text: Option<Id>,
    pub(super) happened: BTreeSet<&'static str>,
    pub(super) has_trapped: bool,
    pub(super) trapped_with_no_plan: bool,
    pub(super) reached: BTreeSet<String>,
}

/// A message's id says where it is from.
pub(super) fn sent(id: &str) -> Sent {
    let kind = match original_of(id).unwrap_or(id) {
        "goal" => "goal",
        "context" => "plugin:other",
        _ if id.starts_with("run") => "plugin:pristine-warmup",
        _ => "user",
    };
    Sent { id: id.into(), kind: kind.into(), plugin: None, summary: None }
}

pub(super) fn is_warmup(id: &str) -> bool {
    id.ends_with("-warmup")
}

impl Host {
    pub(super) fn new(setup: Setup, choices: Vec<(usize, usize)>, disturbances: usize) -> Self {
        Self { setup, choices, disturbances_left: disturbances, ..Self::default() }
    }

    /// Returns 0 for the ordinary course, or the number of one of this many disturbances.
    pub(super) fn disturb(&mut self, kinds: usize) -> usize {
        if self.disturbances_left == 0 {
            return 0;
        }
        if self.choices_made == self.choices.len() {
            self.choices.push((0, kinds + 1));
        }
        let (chosen, _) = self.choices[self.choices_made];
        self.choices_made += 1;
        self.disturbances_left -= usize::from(chosen > 0);
        chosen
    }

    pub(super) fn open(&mut self) {
        self.run = None;
        self.needs_no_run = false;
        self.start_run();
        self.report(Event::Opened { log: Some(self.log.clone()) });
    }

    pub(super) fn splice(
        &mut self,
        queue: Queue,
        start: usize,
        removed: usize,
        canceled: bool,
        new: Vec<Sent>,
    ) -> Vec<Sent> {
        self.log.push(Entry::Splice { queue, start, removed, canceled, inserted: new.clone() });
        let waiting = if queue == Queue::NextStep { &mut self.next_step } else { &mut self.next_turn };
        let left = waiting.splice(start..start + removed, new).collect();
        let ids: Vec<&Id> = self.next_step.iter().chain(&self.next_turn).map(|message| &message.id).collect();
        assert_eq!(BTreeSet::from_iter(&ids).len(), ids.len(), "a message is queued twice: {self:?}");
        left
    }

    pub(super) fn dequeue(&mut self, id: &str) {
        for (queue, waiting) in [(Queue::NextStep, self.next_step.clone()), (Queue::NextTurn, self.next_turn.clone())] {
            if let Some(position) = waiting.iter().position(|message| message.id == id) {
                self.splice(queue, position, 1, true, vec![]);
            }
        }
    }

    pub(super) fn start_step(&mut self) {
        self.step += 1;
        self.log.push(Entry::StepStart { step: self.step });
    }

    pub(super) fn log_message(&mut self, message: Sent) {
        assert!(self.has_system_prompt, "a message comes before the system prompt: {self:?}");
        self.history.push(message.id.clone());
        self.logged.push(message.id.clone());
        self.log.push(Entry::Message { message, replaces: false });
    }

    pub(super) fn log_reply(&mut self, id: &str, provider: &str, has_text: bool) {
        self.history.push(id.into());
        self.logged.push(id.into());
        self.log.push(Entry::Reply { provider: provider.into(), texts: vec!["Text.".into(); usize::from(has_text)] });
        if has_text {
            self.last_text = Some(id.into());
        }
    }
}
