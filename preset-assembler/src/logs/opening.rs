//! Collects how a session opened, reading its log no further than the second request or the model's first reply,
//! whichever comes later. Until the model has replied, a session may warm up again, and then that warmup counts.
//!
//! It goes by steps and ignores turns, because the warmup is a step of the user's turn in some logs and a turn of its
//! own in others (those of Pristine 0.1).

use anyhow::Result;
use warmup_bootstrap::Note;

use super::event::{Data, Event, Reply, RequestHeader, Tokens};
use super::message::Message;
use super::prompt::Prompt;
use super::reader::Log;
use super::request::{LoggedRequest, Messages};
use crate::terminal::excerpt;

#[derive(Default)]
pub(super) struct Opening {
    /// The preset that the user picked after the session was made.
    pub(super) picked_preset: Option<String>,
    pub(super) has_message_of_ours: bool,
    /// The start of a user message that has no id.
    pub(super) message_without_id: Option<String>,
    pub(super) has_source_kind_plugin: bool,
    /// The last note before the first request, which says why there was no warmup.
    pub(super) note_before: Option<Note>,
    pub(super) first: Option<FirstStep>,
    /// Read only after a warmup.
    pub(super) second: Option<LoggedRequest>,
    model_has_replied: bool,
}

/// The step that made the session's first request.
pub(super) struct FirstStep {
    /// Its first impure attempt, or else its last one.
    pub(super) request: LoggedRequest,
    pub(super) model: Option<String>,
    /// Whether a fork got this step from its parent.
    pub(super) is_inherited: bool,
    pub(super) tokens: Tokens,
    pub(super) milliseconds: Option<u64>,
    /// Our notes on it, each with its text.
    notes: Vec<(Note, String)>,
    has_ended: bool,
}

impl Opening {
    /// If the log cannot be read, `self` keeps what came before the error.
    pub(super) fn read(&mut self, log: &mut Log) -> Result<()> {
        let mut collector = Collector {
            opening: self,
            format: log.header.version,
            prompt: Prompt::default(),
            tools: Vec::new(),
            messages: Messages::default(),
            step_start: None,
            step_has_message: false,
        };
        while !collector.opening.is_complete() {
            let Some(event) = log.next()? else { break };
            let is_inherited = log.is_inherited(&event);
            collector.add(event, is_inherited);
        }
        Ok(())
    }

    fn is_complete(&self) -> bool {
        let Some(first) = &self.first else { return false };
        if first.is_inherited || !first.request.messages.has_warmup() {
            return true;
        }
        self.second.is_some() && self.model_has_replied
    }
}

impl FirstStep {
    pub(super) fn note(&self, wanted: Note) -> Option<&str> {
        self.notes.iter().find(|(note, _)| *note == wanted).map(|(_, text)| text.as_str())
    }

    pub(super) fn was_sent_pure(&self) -> bool {
        self.note(Note::Purified).is_some() || self.request.impurities().is_empty()
    }

    /// Forgets a warmup that got no reply, so that the next one is collected in its place.
    fn start_again(&mut self) {
        self.request.purify();
        self.notes.clear();
        self.tokens = Tokens::default();
        self.milliseconds = None;
        self.has_ended = false;
    }
}

/// Follows what the next request will hold.
struct Collector<'a> {
    opening: &'a mut Opening,
    format: u64,
    prompt: Prompt,
    tools: Vec<String>,
    /// Those logged since the first step ended, or since the start until then.
    messages: Messages,
    step_start: Option<u64>,
    step_has_message: bool,
}

impl Collector<'_> {
    fn add(&mut self, event: Event, is_inherited: bool) {
        match event.data {
            Data::PresetSelected(selected) => self.opening.picked_preset = Some(selected.agent_preset),
            Data::InboxChanged(splice) => splice.inserted.iter().for_each(|message| self.add_queued(message)),
            Data::StepStart => {
                self.step_start = event.time;
                self.step_has_message = false;
            }
            Data::StepEnd => self.end_step(event.time),
            // Our line in place of an answer is hidden from the model by an empty message that replaces it.
            Data::System(system) if event.is_replacement && system.message.text().is_empty() => {}
            Data::User(_) | Data::Developer(_) if event.is_replacement => {}
            Data::System(system) => self.prompt.apply(system.message),
            Data::User(message) => self.add_user_message(&message),
            // After the first step, these only announce the tools.
            Data::Developer(developer) if !self.first_step_has_ended() => self.messages.push(&developer.message),
            Data::Request(request) if self.is_only_a_choice_of_model(&request.header) => {}
            Data::Request(request) => self.add_header(request.header, is_inherited),
            Data::Reply(reply) if !reply.message.is_ours() => self.add_reply(&reply),
            _ => {}
        }
    }

    fn add_queued(&mut self, message: &Message) {
        self.opening.has_message_of_ours |= message.is_ours();
        let Some(note) = message.note() else { return };
        match &mut self.opening.first {
            // This one is about the request of a later step.
            Some(first) if first.has_ended && note == Note::Purified => {}
            Some(first) => first.notes.push((note, excerpt(&message.text(), 400))),
            None => self.opening.note_before = Some(note),
        }
    }

    fn end_step(&mut self, time: Option<u64>) {
        self.step_has_message = false;
        if let Some(first) = &mut self.opening.first
            && !first.has_ended
        {
            first.has_ended = true;
            first.milliseconds = time.zip(self.step_start).map(|(end, start)| end.saturating_sub(start));
            self.messages = Messages::default();
        }
    }

    fn add_user_message(&mut self, message: &Message) {
        self.opening.has_message_of_ours |= message.is_ours();
        self.opening.has_source_kind_plugin |= message.source.kind == "plugin";
        if message.lacks_id() {
            self.opening.message_without_id = Some(excerpt(&message.text(), 30));
        }
        if let Some(first) = &mut self.opening.first
            && first.has_ended
            && message.is_warmup()
            && !self.opening.model_has_replied
            && first.was_sent_pure()
        {
            first.start_again();
            self.opening.second = None;
        }
        self.step_has_message = true;
        self.messages.push(message);
    }

    /// A router can log a header to record its choice, and no request goes with it. The host's own header holds the
    /// system prompt before format 3, and from then on follows the step's messages.
    fn is_only_a_choice_of_model(&self, header: &RequestHeader) -> bool {
        let is_bare = header.system.is_none() && header.tools.is_empty();
        is_bare && (self.format < 3 || !self.step_has_message)
    }

    fn add_header(&mut self, header: RequestHeader, is_inherited: bool) {
        if let Some(system) = header.system {
            self.prompt.replace(system.0);
        }
        self.tools = header.tools.into_iter().map(|tool| tool.name).collect();
        if let Some(first) = &mut self.opening.first {
            if !first.has_ended {
                first.model = header.config.model;
            }
            return self.add_later_request();
        }
        self.opening.first = Some(FirstStep {
            request: self.request(),
            model: header.config.model,
            is_inherited,
            tokens: Tokens::default(),
            milliseconds: None,
            notes: Vec::new(),
            has_ended: false,
        });
    }

    /// A request with the same header as the one before it logs none, so its reply is the only sign of it.
    fn add_reply(&mut self, reply: &Reply) {
        let Some(first) = &mut self.opening.first else { return };
        // A warmup that fails is logged as a reply without content.
        self.opening.model_has_replied |= !reply.message.content.is_empty();
        if !first.has_ended {
            first.tokens = reply.tokens();
        }
        // Pristine 0.1 logged an empty reply in a step of its own, which made no request.
        if self.step_has_message {
            self.add_later_request();
        }
    }

    /// A retry of the first request, or else the second request.
    fn add_later_request(&mut self) {
        let request = self.request();
        let Some(first) = &mut self.opening.first else { return };
        if first.has_ended {
            self.opening.second.get_or_insert(request);
        } else if first.request.impurities().is_empty() {
            first.request = request;
        }
    }

    fn first_step_has_ended(&self) -> bool {
        self.opening.first.as_ref().is_some_and(|first| first.has_ended)
    }

    fn request(&self) -> LoggedRequest {
        LoggedRequest { system: self.prompt.text(), tools: self.tools.clone(), messages: self.messages.clone() }
    }
}
