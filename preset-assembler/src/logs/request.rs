//! A request as the log shows it, and what keeps it from being pure.

use warmup_bootstrap::SYSTEM_PROMPT;

use super::message::Message;
use super::verdict::Request;
use crate::terminal::excerpt;

/// How many tools or messages a finding names.
const NAMED: usize = 4;
/// How many messages are kept of one request. The rest are only counted.
const KEPT: usize = 64;

pub(super) struct LoggedRequest {
    pub(super) system: String,
    pub(super) tools: Vec<String>,
    pub(super) messages: Messages,
}

/// The messages that are new in a request.
#[derive(Clone, Default)]
pub(super) struct Messages {
    kept: Vec<Excerpt>,
    count: usize,
}

#[derive(Clone)]
struct Excerpt {
    sender: String,
    text: String,
    is_warmup: bool,
}

impl Messages {
    pub(super) fn push(&mut self, message: &Message) {
        self.count += 1;
        if self.kept.len() == KEPT {
            return;
        }
        self.kept.push(Excerpt {
            sender: excerpt(message.source.plugin.as_ref().unwrap_or(&message.source.kind), 40),
            text: excerpt(&message.text(), 100),
            is_warmup: message.is_warmup() && !self.has_warmup(),
        });
    }

    pub(super) fn has_warmup(&self) -> bool {
        self.kept.iter().any(|message| message.is_warmup)
    }

    fn impurities(&self) -> Vec<String> {
        if self.count == 0 {
            return vec!["no warmup message".into()];
        }
        let describe = |other: &Excerpt| format!("message from {}: \"{}\"", other.sender, excerpt(&other.text, 40));
        let others = self.kept.iter().filter(|message| !message.is_warmup);
        let mut found: Vec<String> = others.take(NAMED).map(describe).collect();
        let unnamed = self.count - found.len() - usize::from(self.has_warmup());
        if unnamed > 0 {
            found.push(format!("and {unnamed} more"));
        }
        found
    }
}

impl LoggedRequest {
    /// One phrase for each thing that a pure request would not have.
    pub(super) fn impurities(&self) -> Vec<String> {
        let mut found = Vec::new();
        if !self.tools.is_empty() {
            let names: Vec<String> = self.tools.iter().take(NAMED).map(|name| excerpt(name, 40)).collect();
            match self.tools.len() - names.len() {
                0 => found.push(format!("tools: {}", names.join(", "))),
                unnamed => found.push(format!("tools: {} and {unnamed} more", names.join(", "))),
            }
        }
        match self.system.strip_prefix(SYSTEM_PROMPT) {
            Some("") => {}
            Some(rest) => found.push(format!("system prompt goes on: \"{}\"", excerpt(rest, 50))),
            None => found.push(format!("system prompt: \"{}\"", excerpt(&self.system, 50))),
        }
        found.extend(self.messages.impurities());
        found
    }

    /// Makes it what the warmup plugin sends in place of an impure request.
    pub(super) fn purify(&mut self) {
        self.system = SYSTEM_PROMPT.into();
        self.tools.clear();
        self.messages.kept.retain(|message| message.is_warmup);
        self.messages.count = self.messages.kept.len();
    }
}

impl From<LoggedRequest> for Request {
    fn from(logged: LoggedRequest) -> Self {
        let messages = logged.messages.kept.into_iter().map(|message| message.text).collect();
        Self { system: logged.system, messages, tools: logged.tools }
    }
}
