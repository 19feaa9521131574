//! The model's agent loop, which can be disturbed wherever the real one waits.

use super::host::{Host, is_warmup, sent};
use super::route;
use crate::SYSTEM_PROMPT;
use crate::event::{Approved, Event};
use crate::failure::Failure;
use crate::log::{Entry, Queue, Sent};
use crate::message::{Id, original_of};
use crate::plan::Hook;
use crate::purity::{Outgoing, OutgoingMessage};
use crate::reply::Chunk;

/// Why a turn ends before its work is done.
enum Cut {
    Ended { reason: &'static str, error_code: Option<&'static str> },
    Killed,
}

const STOPPED: Cut = Cut::Ended { reason: "aborted", error_code: None };

impl Host {
    /// Sends a prompt, and runs turns until the agent is idle.
    pub(super) fn ask(&mut self, id: &str) {
        self.splice(Queue::NextTurn, self.next_turn.len(), 0, false, vec![sent(id)]);
        while self.run_turn() && !(self.next_step.is_empty() && self.next_turn.is_empty()) {}
    }

    fn run_turn(&mut self) -> bool {
        self.turn += 1;
        self.step = 0;
        self.follows_warmup = false;
        self.log.push(Entry::TurnStart { turn: self.turn });
        let (reason, error_code) = match self.run_steps() {
            Ok(()) => ("completed", None),
            Err(Cut::Ended { reason, error_code }) => (reason, error_code),
            Err(Cut::Killed) => {
                self.log.push(Entry::TurnEnd { reason: "interrupted".into(), error_code: None });
                self.open();
                return false;
            }
        };
        self.report(Event::TurnEnding { reason: reason.into(), log: self.log.clone() });
        self.log.push(Entry::TurnEnd { reason: reason.into(), error_code: error_code.map(Into::into) });
        if !self.trapped_with_no_plan && !self.happened.contains("kill") && !self.has_trapped_at_step() {
            assert_ne!(self.last_text.as_deref(), Some("first reply"), "the warmup's reply is the answer: {self:?}");
        }
        reason == "completed"
    }

    /// Once the held answer has entered, a core that has trapped cannot tell whether it was answered.
    fn has_trapped_at_step(&self) -> bool {
        self.has_trapped && self.happened.contains("second step")
    }

    fn run_steps(&mut self) -> Result<(), Cut> {
        loop {
            let messages = self.propose_step()?;
            if messages.is_empty() {
                return Ok(());
            }
            self.start_step();
            let outcome = self.run_step(messages);
            self.log.push(Entry::StepEnd {});
            outcome?;
            if self.next_step.is_empty() {
                return Ok(());
            }
        }
    }

    fn propose_step(&mut self) -> Result<Vec<Sent>, Cut> {
        self.claimed = self.splice(Queue::NextStep, 0, self.next_step.len(), false, vec![]);
        if self.step == 0 {
            let prompt = self.splice(Queue::NextTurn, 0, self.next_turn.len().min(1), false, vec![]);
            self.claimed.extend(prompt);
            self.start_run();
            self.report(Event::Claimed { log: Some(self.log.clone()) });
        }
        self.wait()?;

        let held = self.run.as_ref().map(|run| run.held.clone());
        if self.step > 0 {
            self.happened.insert("second step");
        }
        let follows_warmup = std::mem::take(&mut self.follows_warmup);
        let hook =
            self.report(if follows_warmup { Event::StepAfterWarmup { log: self.log.clone() } } else { Event::Step {} });
        match &hook {
            Some(Hook::AskPluginsAgain { messages }) => {
                self.claimed = messages.iter().map(|message| sent(&message.id)).collect();
            }
            Some(Hook::EnterHeld) => return Ok(held.unwrap()),
            Some(Hook::EndTurn) => return Ok(vec![]),
            _ => {}
        }
        let answer = self.ask_plugins()?;
        if !matches!(hook, Some(Hook::AskPlugins { .. })) {
            return Ok(answer);
        }
        Ok(self.approve(answer))
    }

    fn ask_plugins(&mut self) -> Result<Vec<Sent>, Cut> {
        let mut answer = self.claimed.clone();
        if self.turn == 1 && self.step == 0 {
            match self.disturb(2) {
                1 => {
                    self.happened.insert("rejection");
                    return Err(Cut::Ended { reason: "blocked", error_code: None });
                }
                2 => {
                    self.happened.insert("rewrite");
                }
                _ => {}
            }
        }
        for message in &mut answer {
            if self.happened.contains("rewrite") && message.id == self.setup.prompt {
                *message = sent("rewritten");
            }
        }
        Ok(answer)
    }

    fn approve(&mut self, answer: Vec<Sent>) -> Vec<Sent> {
        let claimed: Vec<Id> = self.claimed.iter().map(|message| message.id.clone()).collect();
        let approved = answer.iter().map(|message| Approved {
            id: message.id.clone(),
            kind: message.kind.clone(),
            as_claimed: claimed.contains(&message.id),
        });
        let event = Event::Approved { answer: approved.collect(), claimed, route: route("model") };
        let Some(Hook::WarmUp { message, marker, copies, .. }) = self.report(event) else { return answer };
        if self.disturb(1) == 1 {
            self.happened.insert("queue refused");
            self.report(Event::QueueRefused { cause: "the inbox is closed".into() });
            return answer;
        }
        self.follows_warmup = true;
        let summary = marker.source["summary"].as_str().map(Into::into);
        let queued = [Sent { summary, ..sent(&marker.id) }].into_iter().chain(copies.iter().map(|copy| sent(&copy.id)));
        self.splice(Queue::NextStep, 0, 0, false, queued.collect());
        self.run.as_mut().unwrap().held = answer;
        vec![sent(&message.id)]
    }

    fn run_step(&mut self, messages: Vec<Sent>) -> Result<(), Cut> {
        // From format 3 on, the host prepares the request before it logs the step's messages.
        if self.setup.format >= 3 {
            self.wait()?;
        }
        self.has_system_prompt = true;
        let is_warmup_step = is_warmup(&messages[0].id);
        messages.into_iter().for_each(|message| self.log_message(message));
        self.log.push(Entry::Request {});
        if is_warmup_step {
            self.change_the_prompt();
            return self.warm_up();
        }
        if self.happened.contains("no key") && self.turn == 1 {
            return Err(Cut::Ended { reason: "error", error_code: Some("MISSING_CREDENTIAL") });
        }
        self.requests.push(self.history.clone());
        self.wait()?;
        match self.disturb(2) {
            1 => return Err(Cut::Ended { reason: "error", error_code: Some("SERVER") }),
            textless => self.log_reply("answer", "provider", textless == 0),
        }
        Ok(())
    }

    fn warm_up(&mut self) -> Result<(), Cut> {
        let recordings = vec![serde_json::to_string(&route("model")).unwrap()];
        let request = Event::Request { request: self.outgoing(), route: route("model"), recordings, waits: 0 };
        let hook = self.report(request);
        let from_recording = matches!(hook, Some(Hook::Replay { .. }));
        match hook {
            Some(Hook::Replay { .. }) => {}
            Some(Hook::Send { instead: Some(pure), .. }) => self.send_warmup(vec![pure.message.id]),
            Some(Hook::Send { instead: None, .. }) => {
                assert!(!self.setup.is_shaping_broken, "the warmup was sent with tools");
                self.send_warmup(self.history.clone());
            }
            _ => return Ok(()),
        }
        self.wait()?;
        let outcome = ["text", "blank", "SERVER", "AUTH", "MISSING_CREDENTIAL", "timeout"][self.disturb(5)];
        let chunks = match outcome {
            "text" => text_reply("Understood."),
            "blank" => text_reply(" "),
            "timeout" => {
                self.report(Event::TimedOut {});
                return Ok(());
            }
            _ => vec![Chunk { kind: "finish".into(), finish: Some("error".into()), ..Chunk::default() }],
        };
        if outcome == "MISSING_CREDENTIAL" {
            self.happened.insert("no key");
            self.requests.pop();
        }
        match self.report(Event::Replied { chunks, from_recording }) {
            Some(Hook::Deliver { selection, .. }) if !selection.blocks.is_empty() => {
                self.log_reply("first reply", "provider", true);
            }
            Some(Hook::ReportFailure) => return self.handle_failure(outcome),
            _ => {}
        }
        Ok(())
    }

    /// The plugins retry an error of the server, unless they are disturbed, and no other.
    fn handle_failure(&mut self, code: &'static str) -> Result<(), Cut> {
        let mut hook =
            self.report(Event::RequestFailed { failure: Failure { code: Some(code.into()), ..Failure::default() } });
        if let Some(Hook::AskForRetry { with_policy }) = hook {
            assert_eq!(with_policy, code == "SERVER");
            self.wait()?;
            let answer = self.disturb(2);
            let retry = code != "MISSING_CREDENTIAL" && with_policy == (answer == 0);
            hook = self.report(Event::RetryAnswered { retry, timed_out: answer == 2, cause: code.into() });
        }
        assert_eq!(hook, Some(Hook::Retry), "a failed warmup ends the turn: {self:?}");
        self.happened.insert("retry");
        self.warm_up()
    }

    /// What a client can do to the copy that waits in the inbox.
    fn change_the_prompt(&mut self) {
        let is_copy_of_prompt = |message: &Sent| message.kind == "user" && original_of(&message.id).is_some();
        let Some(position) = self.next_step.iter().position(is_copy_of_prompt).filter(|_| self.turn == 1) else {
            return;
        };
        let copy = self.next_step[position].clone();
        let (what, replacement) = match self.disturb(3) {
            0 => return,
            1 => ("removal", None),
            2 => ("edit", Some(copy)),
            _ => ("edit", Some(sent("edited"))),
        };
        self.happened.insert(what);
        self.edited = replacement.as_ref().map(|message| message.id.clone());
        self.splice(Queue::NextStep, position, 1, true, replacement.into_iter().collect());
    }

    fn send_warmup(&mut self, messages: Vec<Id>) {
        assert!(matches!(&messages[..], [only] if is_warmup(only)), "an impure warmup: {self:?}");
        // A retry counts as the same warmup.
        if self.happened.contains("retry") {
            self.requests.pop_if(|request| *request == messages);
        }
        self.requests.push(messages);
    }

    fn outgoing(&self) -> Outgoing {
        let message = |role: &str, text: &str| OutgoingMessage {
            role: role.into(),
            from: "someone".into(),
            blocks: vec![Some(text.into())],
        };
        let mut messages = vec![message("system", SYSTEM_PROMPT)];
        for id in &self.history {
            messages.push(message("user", if is_warmup(id) { &self.setup.settings.message } else { id }));
        }
        Outgoing { messages, tools: vec!["bash".into(); usize::from(self.setup.is_shaping_broken)] }
    }

    /// What can happen while the loop waits.
    fn wait(&mut self) -> Result<(), Cut> {
        let what = ["nothing", "stop", "cancel", "kill", "steer", "goal change"][self.disturb(5)];
        let is_new = self.happened.insert(what);
        if matches!(what, "stop" | "cancel" | "kill") && !self.history.iter().any(|id| is_warmup(id)) {
            self.happened.insert("cut outside the warmup");
        }
        match what {
            "stop" => return Err(STOPPED),
            "cancel" => {
                self.splice(Queue::NextStep, 0, self.next_step.len(), true, vec![]);
                return Err(STOPPED);
            }
            "kill" => return Err(Cut::Killed),
            "steer" if is_new => {
                self.splice(Queue::NextStep, self.next_step.len(), 0, false, vec![sent("steered")]);
            }
            "goal change" => self.log.push(Entry::GoalChanged {}),
            _ => {}
        }
        Ok(())
    }
}

fn text_reply(text: &str) -> Vec<Chunk> {
    vec![Chunk { kind: "text-delta".into(), index: Some(0), text: Some(text.into()), ..Chunk::default() }]
}
