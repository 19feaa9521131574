//! Judges one log, reading it no further than its second request.

use std::ops::ControlFlow::{self, Break, Continue};

use anyhow::Result;
use warmup_bootstrap::{MESSAGE, Note, SYSTEM_PROMPT};

use super::event::{Data, Event, Message};
use super::lines::Lines;
use super::reader::Log;
use super::verdict::{Catalog, Request, Session, Verdict};
use crate::preset;
use crate::terminal::excerpt;

/// How many tools or messages a finding names, and how many messages are kept of a request.
const NAMED: usize = 4;
const KEPT: usize = 64;

pub(crate) fn judge(source: String, lines: &mut Lines) -> Session {
    let mut judge = Judge { session: Session { source, ..Session::default() }, ..Judge::default() };
    let read = judge.read(lines);
    let mut session = judge.session;
    session.pristine |= session.preset.as_deref() == Some(preset::ID);
    if let Err(error) = read {
        (session.verdict, session.reasons, session.warmup) = (Verdict::Unreadable, vec![format!("{error:#}")], None);
    }
    session
}

#[derive(Default)]
struct Judge {
    session: Session,
    /// The seq at which a fork's own events begin. Later formats only say so when they get there.
    own_from: u64,
    /// The request that is being put together.
    next: Request,
    saw_warmup: bool,
    /// The first few messages that were not the warmup, and how many there were.
    intruders: (Vec<String>, usize),
    note: Option<Note>,
    turn_start: Option<u64>,
    /// Whether the first request's step is over, so that nothing more can get into it.
    first_step_ended: bool,
    /// Whether the current step has logged a message. The empty reply that shields a parent has none before it.
    step_has_message: bool,
}

impl Judge {
    fn read(&mut self, lines: &mut Lines) -> Result<()> {
        let mut log = Log::open(lines)?;
        let header = &log.header;
        self.own_from = header.seed_length.unwrap_or(if header.is_seeded { u64::MAX } else { 0 });
        self.session.id = Some(header.id.clone());
        self.session.parent = header.parent_session.clone();
        self.session.preset = header.agent_preset.clone();
        self.session.format = Some(header.version);
        self.session.created_at = header.created_at;
        while let Some(event) = log.next()? {
            if self.see(event).is_break() {
                break;
            }
        }
        Ok(())
    }

    fn see(&mut self, Event { seq, time, data }: Event) -> ControlFlow<()> {
        match data {
            Data::PresetSelected(selected) => self.session.preset = Some(selected.agent_preset),
            Data::SeedEnd(end) if end.inherited => self.own_from = 0,
            Data::Splice(splice) => {
                splice.inserted.iter().filter(|message| message.is_ours()).for_each(|note| self.note(note));
            }
            Data::TurnStart if self.session.warmup.is_none() => self.turn_start = time,
            Data::TurnEnd => {
                let elapsed = time.zip(self.turn_start.take()).map(|(end, start)| end.saturating_sub(start));
                self.session.warmup.iter_mut().for_each(|warmup| warmup.milliseconds = warmup.milliseconds.or(elapsed));
            }
            Data::StepEnd => (self.first_step_ended, self.step_has_message) = (self.session.warmup.is_some(), false),
            Data::System(system) => self.next.system = system.message.text(),
            Data::User(message) => self.message(&message),
            Data::Developer(developer) if !self.first_step_ended => self.message(&developer.message),
            Data::Request(request) => {
                if let Some(system) = request.header.system {
                    self.next.system = system.0;
                }
                self.next.tools = request.header.tools.into_iter().map(|tool| tool.name).collect();
                return self.request(seq.is_some_and(|seq| seq < self.own_from));
            }
            // A request like the one before it logs no header, so a reply is the only sign of it.
            Data::Reply(_) if self.first_step_ended && self.step_has_message => return self.request(false),
            Data::Reply(reply) if !self.first_step_ended && self.session.warmup.is_some() => {
                if let (Some(warmup), Some(usage)) = (&mut self.session.warmup, reply.usage) {
                    warmup.input_tokens = usage
                        .input_tokens
                        .saturating_add(usage.cache_read_tokens)
                        .saturating_add(usage.cache_write_tokens);
                    warmup.output_tokens = usage.output_tokens;
                }
                // A retry logs no header either.
                return self.rule();
            }
            _ => {}
        }
        Continue(())
    }

    fn note(&mut self, message: &Message) {
        self.session.pristine = true;
        self.note = message.source.summary.as_ref().and_then(|code| Note::from_code(&code.0));
        if let Some(warmup) = &mut self.session.warmup {
            warmup.reused |= self.note == Some(Note::Reused);
            warmup.failed |= self.note == Some(Note::Failed);
        }
    }

    fn message(&mut self, message: &Message) {
        self.step_has_message = true;
        let text = message.text();
        let shown = excerpt(&text, 100);
        if message.id.as_deref().is_none_or(str::is_empty) {
            self.session.damage = Some(format!("the message \"{}\" has no id", excerpt(&text, 30)));
        } else if message.source.kind == "plugin" && self.session.format >= Some(4) {
            self.session.damage = Some("a message has the source kind `plugin`, which this format forbids".into());
        }
        let is_warmup = message.content.len() == 1 && (message.is_ours() || text == MESSAGE);
        self.session.pristine |= message.is_ours();
        if is_warmup && !self.saw_warmup {
            self.saw_warmup = true;
        } else {
            let (named, count) = &mut self.intruders;
            *count += 1;
            if named.len() < NAMED {
                let from = message.source.plugin.as_ref().unwrap_or(&message.source.kind);
                named.push(format!("message from {}: \"{}\"", excerpt(from, 40), excerpt(&text, 40)));
            }
        }
        if self.next.messages.len() < KEPT {
            self.next.messages.push(shown);
        }
    }

    fn request(&mut self, inherited: bool) -> ControlFlow<()> {
        let request = Request {
            messages: std::mem::take(&mut self.next.messages),
            system: self.next.system.clone(),
            tools: self.next.tools.clone(),
        };
        if self.session.requests.is_empty() || self.first_step_ended {
            self.session.requests.push(request);
        }
        if self.first_step_ended {
            self.session.tools_after = Some(self.next.tools.len());
            self.session.catalog = Some(Catalog::of(&self.next.tools));
            return Break(());
        }
        let exemption = match self.note {
            _ if inherited => "a fork with history",
            Some(Note::OptedOut) => "a child under `subagents: false`",
            Some(Note::OtherModel) => "its model matches none of `models`",
            _ => return self.rule(),
        };
        (self.session.verdict, self.session.reasons) = (Verdict::Exempt, vec![exemption.into()]);
        Break(())
    }

    /// Rules on the first request as it stands.
    fn rule(&mut self) -> ControlFlow<()> {
        let mut reasons: Vec<String> =
            self.note.filter(|_| !self.saw_warmup).map(|note| note.code().into()).into_iter().collect();
        let Request { system, tools, .. } = &self.next;
        if !tools.is_empty() {
            let more = if tools.len() > NAMED { format!(" and {} more", tools.len() - NAMED) } else { String::new() };
            let names: Vec<String> = tools.iter().take(NAMED).map(|name| excerpt(name, 40)).collect();
            reasons.push(format!("tools: {}{more}", names.join(", ")));
        }
        match system.strip_prefix(SYSTEM_PROMPT) {
            Some("") => {}
            Some(rest) => reasons.push(format!("system prompt goes on: \"{}\"", excerpt(rest, 50))),
            None => reasons.push(format!("system prompt: \"{}\"", excerpt(system, 50))),
        }
        let (named, count) = &self.intruders;
        reasons.extend(named.iter().cloned().chain((*count > NAMED).then(|| format!("and {} more", count - NAMED))));
        if *count == 0 && !self.saw_warmup {
            reasons.push("no warmup message".into());
        }
        if reasons.is_empty() {
            self.session.verdict = Verdict::Pure;
            self.session.warmup.get_or_insert_default();
            return Continue(());
        }
        (self.session.verdict, self.session.reasons, self.session.warmup) = (Verdict::Impure, reasons, None);
        Break(())
    }
}
