//! The state machine. It follows one turn of one agent, from the turn's first claim to its end.
//!
//! ```text
//! Resting -> Deciding -> Warming -> Warmed -> Answering -> Resting
//!    |          '-> Resting, if the warmup is skipped or the input is refused
//!    '-> Answering, if an earlier turn ended between the warmup and the first answer
//! ```
//!
//! This file routes each event. `start.rs` has what happens up to the warmup step, `request.rs` that step's request,
//! `retry.rs` its failures, `finish.rs` what follows it, and `trap.rs` the plans for a core that stops working.

mod finish;
mod request;
mod retry;
mod start;
mod trap;

use serde::{Deserialize, Serialize};

use self::retry::Tries;
pub(crate) use self::trap::TrapPlans;
use crate::event::Event;
use crate::log::Log;
use crate::message::{Id, Message};
use crate::plan::{Effect, Hook, Plan};
use crate::{Note, Settings};

#[derive(Clone, Debug, Deserialize, PartialEq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase", rename_all_fields = "camelCase", deny_unknown_fields)]
pub(crate) enum State {
    Resting,
    /// A session that has not begun has claimed input. The other plugins have yet to decide on it.
    Deciding {
        turn: u32,
        has_history: bool,
    },
    /// Their answer is held, and the warmup request has no outcome yet.
    Warming(Held),
    /// The warmup is over, and the held answer has yet to enter its step.
    Warmed {
        held: Held,
        answered: bool,
    },
    /// The user's input is running.
    Answering {
        held: Option<Held>,
        /// Whether the host has yet to send a request with tools.
        needs_tools: bool,
    },
}

/// What we know of the answer that the shim holds.
#[derive(Clone, Debug, Deserialize, PartialEq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub(crate) struct Held {
    turn: u32,
    /// Its messages in order, without a goal round.
    messages: Vec<Id>,
    /// Those that are input, and not what a plugin added to it.
    input: Vec<Id>,
    /// Those that are the user's own words.
    prompts: Vec<Id>,
    has_goal_round: bool,
    /// What we put in the inbox: the marker and the copies.
    queued: Vec<Id>,
    /// Whether an earlier try that sent no request left messages in the history.
    has_history: bool,
    noted_impurities: bool,
    tries: Tries,
}

/// An event and the facts around it.
#[derive(Debug, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Input {
    pub(crate) settings: Settings,
    pub(crate) session: Session,
    pub(crate) state: State,
    pub(crate) event: Event,
}

#[derive(Clone, Debug, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub(crate) struct Session {
    /// The version of its log format.
    pub(crate) format: u32,
    pub(crate) is_child: bool,
    /// Unique to this run of the machine. The ids of our messages begin with it.
    pub(crate) run_id: String,
}

/// The next state, and what to do now.
#[derive(Debug, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub struct Output {
    pub(crate) state: State,
    pub(crate) plan: Plan,
    pub(crate) on_trap: Option<TrapPlans>,
}

pub(crate) fn handle(Input { settings, session, state, event }: Input) -> Output {
    let mut machine = Machine { settings, session, plan: Plan::default() };
    let state = match state {
        State::Resting => machine.while_resting(event),
        State::Deciding { turn, has_history } => machine.while_deciding(turn, has_history, event),
        State::Warming(held) => machine.while_warming(held, event),
        State::Warmed { held, answered } => machine.while_warmed(held, answered, event),
        State::Answering { held, needs_tools } => machine.while_answering(held, needs_tools, event),
    };
    let on_trap = machine.trap_plans(&state);
    Output { state, plan: machine.plan, on_trap }
}

struct Machine {
    settings: Settings,
    session: Session,
    plan: Plan,
}

/// Each state ignores the events that cannot come in it.
impl Machine {
    fn while_resting(&mut self, event: Event) -> State {
        match event {
            Event::Opened { log: Some(log) } => self.recover(&Log::replay(log)),
            Event::Claimed { log: Some(log) } => self.begin(&Log::replay(log)),
            Event::Opened { log: None } | Event::Claimed { log: None } => self.release(true),
            _ => State::Resting,
        }
    }

    fn while_deciding(&mut self, turn: u32, has_history: bool, event: Event) -> State {
        let unchanged = State::Deciding { turn, has_history };
        match event {
            Event::Step {} => {
                self.ask_plugins();
                unchanged
            }
            Event::Approved { claimed, answer, route } => self.decide(turn, has_history, &claimed, &answer, &route),
            Event::TurnEnding { reason, log } => self.end_turn(None, &reason, &Log::replay(log)),
            _ => unchanged,
        }
    }

    fn while_warming(&mut self, held: Held, event: Event) -> State {
        match event {
            Event::QueueRefused { cause } => self.abandon(&held, &cause),
            Event::Request { request, route, recordings, waits } => {
                self.send(held, &request, &route, &recordings, waits)
            }
            Event::Forwarded { request } => {
                self.check_forwarded(&request);
                State::Warming(held)
            }
            Event::Replied { chunks, from_recording } => self.receive(held, &chunks, from_recording),
            Event::TimedOut {} => self.time_out(held),
            Event::Failed { cause } => self.give_up(held, &cause),
            Event::RequestFailed { failure } => self.ask_for_retry(held, &failure),
            Event::RetryAnswered { retry, timed_out, cause } => self.retry(held, retry, timed_out, &cause),
            // The request did not pass us, so only the log knows how it went.
            Event::StepAfterWarmup { log } => self.enter_held(held, &Log::replay(log)),
            Event::TurnEnding { reason, log } => self.end_turn(Some(&held), &reason, &Log::replay(log)),
            _ => State::Warming(held),
        }
    }

    /// A request gets no hook here, so it is not sent and has an empty reply. One that fails all the same has not passed
    /// us, and would fail for ever. It gets no hook either, which ends the turn.
    fn while_warmed(&mut self, held: Held, answered: bool, event: Event) -> State {
        match event {
            Event::StepAfterWarmup { log } => self.enter_held(held, &Log::replay(log)),
            Event::TurnEnding { reason, log } => self.end_turn(Some(&held), &reason, &Log::replay(log)),
            _ => State::Warmed { held, answered },
        }
    }

    fn while_answering(&mut self, held: Option<Held>, needs_tools: bool, event: Event) -> State {
        match event {
            Event::Step {} if needs_tools => {
                self.plan.hook = Some(Hook::DeclareTools);
                State::Answering { held, needs_tools: false }
            }
            Event::TurnEnding { reason, log } => self.end_turn(held.as_ref(), &reason, &Log::replay(log)),
            _ => State::Answering { held, needs_tools },
        }
    }

    fn release(&mut self, for_good: bool) -> State {
        self.plan.effects.push(Effect::Release { for_good });
        State::Resting
    }

    fn note(&mut self, note: Note, why: &str) {
        let text = format!("{} ({why})", note.code());
        let message = self.message(&format!("note-{}", note as u8), note.code(), &text);
        self.plan.effects.push(Effect::Note { message, text });
    }

    fn message(&self, name: &str, label: &str, text: &str) -> Message {
        Message::new(self.session.format, self.id(name), label, text)
    }

    fn id(&self, name: &str) -> Id {
        format!("{}-{name}", self.session.run_id)
    }
}
