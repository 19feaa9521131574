//! The state machine. It follows one run of an agent, from its first claim until it goes idle.
//!
//! ```text
//! Resting -> Deciding -> Warming -> Answering -> Resting
//!    |          '-> skip    '------------'-> Stopped -> Resting
//!    '-> Answering, if an earlier run ended between the warmup and the first real request
//! ```

use serde::{Deserialize, Serialize};

use crate::log::{Claim, Entry, Id, Log, Place, Queue, Warmup};
use crate::plan::{Effect, Hook, Message, Plan};
use crate::{Note, SYSTEM_PROMPT, Settings};

/// The label of the warmup message, where a UI shows one.
const LABEL: &str = "Pristine warmup: one request without tools. Your message runs next.";

/// What the model reads in place of a warmup that it never answered.
const RETRACTION: &str = "All tools are open.";

/// How many other sessions' requests one waits for. Without a bound, a model whose replies are never kept would make
/// waiting sessions take turns.
const PATIENCE: u8 = 2;

#[derive(Clone, Debug, Default, Deserialize, PartialEq, Serialize)]
pub(crate) enum State {
    #[default]
    Resting,
    /// A fresh session has claimed its first input; the model is not known yet.
    Deciding,
    /// The warmup turn is running, and the input is back in the inbox.
    Warming { failed: bool },
    /// The input is running, and the model has not replied to it yet.
    Answering,
    /// The run was cancelled.
    Stopped,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) enum Event {
    /// The session was created, resumed or forked.
    Opened {},
    /// An idle agent claimed input.
    Claimed(Route),
    /// The first step's prompt is assembled, for this route.
    Assembled(Route),
    /// A step other than the warmup's is about to run with these messages.
    Step {
        step: u32,
        ids: Vec<Id>,
    },
    /// The warmup request is about to be sent. `recordings` are the keys of those that are finished or under way, and
    /// this request has waited in vain for `waits` of them.
    Stream {
        route: Route,
        recordings: Vec<String>,
        waits: u8,
    },
    /// The host has given up on a request.
    RequestFailed {
        cause: String,
    },
    /// The turn is about to end, for any reason but a cancellation.
    Ending {},
    /// The run was cancelled. Whatever left the inbox after the first `calm` log entries was cleared by that, and not
    /// removed by the user.
    Stopped {
        calm: usize,
    },
    Idle {},
}

/// Everything but the prompt that can change a reply.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Route {
    pub(crate) provider: Option<String>,
    pub(crate) model: Option<String>,
    pub(crate) reasoning_effort: Option<String>,
    pub(crate) max_tokens: Option<u64>,
}

impl Route {
    fn model(&self) -> Option<&str> {
        self.model.as_deref().filter(|model| !model.is_empty() && self.provider.as_ref().is_some_and(|p| !p.is_empty()))
    }
}

/// An event and the facts around it.
#[derive(Debug, Deserialize)]
pub struct Input {
    pub(crate) settings: Settings,
    /// The version of the session's log format.
    pub(crate) format: u32,
    pub(crate) child: bool,
    pub(crate) log: Vec<Entry>,
    #[serde(default)]
    pub(crate) state: State,
    pub(crate) event: Event,
}

/// The next state, and what to do now.
#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Output {
    pub(crate) state: State,
    pub(crate) plan: Plan,
    pub(crate) on_trap: Option<OnTrap>,
}

/// Plans by event, given in advance for a core that traps while it holds the user's input back.
#[derive(Clone, Debug, Serialize)]
pub(crate) struct OnTrap {
    pub(crate) stream: Plan,
    pub(crate) step: Plan,
    pub(crate) idle: Plan,
    /// For events that need nothing; the agent's idle follows.
    pub(crate) ending: Plan,
    #[serde(rename = "requestFailed")]
    pub(crate) request_failed: Plan,
}

pub(crate) fn handle(Input { settings, format, child, log, state, event }: Input) -> Output {
    let mut run = Run { settings, format, child, log: Log::replay(log), plan: Plan::default() };
    let state = run.handle(state, event);
    let on_trap = matches!(state, State::Warming { .. }).then(|| run.on_trap());
    Output { state, plan: run.plan, on_trap }
}

struct Run {
    settings: Settings,
    format: u32,
    child: bool,
    log: Log,
    plan: Plan,
}

impl Run {
    fn handle(&mut self, state: State, event: Event) -> State {
        match (state, event) {
            (State::Resting, Event::Opened {}) => self.open(),
            (State::Resting, Event::Claimed(route)) => self.begin(&route),
            (State::Deciding, Event::Assembled(route)) => self.decide(&route),

            (State::Warming { failed }, Event::Stream { route, recordings, waits }) => {
                self.plan.hook = Some(if failed { Hook::Silence } else { self.ask(&route, &recordings, waits) });
                State::Warming { failed }
            }
            // Closing the turn with an empty reply keeps the driver running, and with it a goal or a child's task.
            (State::Warming { failed: false }, Event::RequestFailed { cause }) => {
                self.note(Note::Failed, &cause);
                self.plan.hook = Some(Hook::Retry);
                State::Warming { failed: true }
            }
            // Context or steering is trying to extend the warmup turn. It belongs with the deferred prompt.
            (state @ State::Warming { .. }, Event::Step { step: 2.., ids }) => {
                self.end_turn(ids);
                state
            }
            (State::Warming { .. } | State::Answering, Event::Step { ids, .. }) => self.answer(ids),
            // With input in hand, the real turn has begun even if it broke before its first step.
            (state @ (State::Warming { .. } | State::Answering), Event::Ending {})
                if state == State::Answering || self.log.claims.iter().any(|claim| claim.place == Place::InHand) =>
            {
                self.disown();
                State::Answering
            }

            (State::Deciding | State::Warming { .. } | State::Answering, Event::Stopped { calm }) => {
                // A quitting host closes the log after this tick, so what it cleared goes back at once.
                let cleared = self.log.ids(|claim| matches!(claim.place, Place::Canceled(at) if at >= calm));
                self.requeue(Queue::NextStep, cleared);
                self.disown();
                State::Stopped
            }
            (State::Stopped, Event::Idle {}) => {
                self.settle();
                self.release()
            }
            (State::Warming { .. }, Event::Idle {}) => self.recover(),
            (_, Event::Idle {}) => self.release(),
            (state, _) => state,
        }
    }

    /// A session that was forked or killed around its warmup comes back with the prompt still armed.
    fn open(&mut self) -> State {
        if !self.log.under_way {
            let ids = std::mem::take(&mut self.log.inherited);
            self.plan.effects.extend((!ids.is_empty()).then_some(Effect::Dequeue { ids }));
            self.settle();
        }
        State::Resting
    }

    fn begin(&mut self, route: &Route) -> State {
        if (self.log.warmup != Warmup::Absent || self.log.has_note) && !self.log.under_way {
            return State::Answering;
        }
        if self.log.has_history {
            self.plan.effects.push(Effect::Log { text: "warmup skipped: the session has already begun".into() });
            return self.finish();
        }
        if self.child && !self.settings.subagents {
            return self.skip(Note::OptedOut, "this is a delegated child, and `subagents` is false");
        }
        self.plan.hook = Some(Hook::Prepare { probe: route.model().is_none() || !self.settings.covers_every_model() });
        State::Deciding
    }

    fn decide(&mut self, route: &Route) -> State {
        let Some(model) = route.model() else { return self.skip(Note::NoRoute, "no provider and model are selected") };
        if !self.settings.covers(model) {
            return self.skip(Note::OtherModel, &format!("{model} matches none of `models`"));
        }
        // One message in `next-turn` and the rest in `next-step` is what a new turn claims as one batch.
        let mut context = self.log.ids(|claim| claim.place == Place::InHand);
        let prompt = context.split_off(context.len().saturating_sub(1));
        self.requeue(Queue::NextStep, context);
        self.requeue(Queue::NextTurn, prompt);
        let message = Message::new(self.format, LABEL, self.settings.message.clone());
        self.plan.hook = Some(Hook::Purify { system: SYSTEM_PROMPT, message });
        State::Warming { failed: false }
    }

    fn ask(&self, route: &Route, recordings: &[String], waits: u8) -> Hook {
        // A parent is handed its child's partial text too, so a child must log none.
        let hold = self.child;
        match self.settings.reuse.then(|| serde_json::to_string(route).expect("a route is plain data")) {
            Some(key) if !recordings.contains(&key) => Hook::Ask { hold, record: Some(key) },
            Some(key) if waits < PATIENCE => {
                let effects = self.noted(Note::Reused, "the reply is a recording; no request was sent");
                Hook::Replay { key, effects: effects.into() }
            }
            _ => Hook::Ask { hold, record: None },
        }
    }

    fn answer(&mut self, ids: Vec<Id>) -> State {
        if self.log.under_way {
            return self.release();
        }
        let deferred = self.log.ids(|claim| claim.deferred);
        let prompt = self.log.claims.iter().rfind(|claim| claim.deferred);
        if prompt.is_some_and(|prompt| matches!(prompt.place, Place::Canceled(_)))
            && ids.iter().all(|id| deferred.contains(id))
        {
            // The user removed the prompt, and its context alone is no reason to call the model.
            self.end_turn(ids);
            return State::Answering;
        }
        self.retract();
        let order = self.log.ids(|claim| claim.place == Place::InHand);
        self.plan.hook = Some(Hook::Proceed { order });
        State::Answering
    }

    /// The driver went idle without a Stop. If the prompt is still queued, the warmup turn was refused or broke.
    fn recover(&mut self) -> State {
        let stranded = self.log.claims.iter().any(|claim| claim.place == Place::Queued);
        if stranded {
            self.note(Note::Failed, "the host ended the warmup turn early");
        }
        self.release();
        self.plan.effects.extend(stranded.then_some(Effect::Wake));
        State::Resting
    }

    /// Turns input that will not run now into history, as it would be under Standard.
    fn settle(&mut self) {
        let owed = |claim: &Claim| matches!(claim.place, Place::InHand | Place::Queued);
        let ids = self.log.ids(owed);
        if ids.is_empty() {
            return;
        }
        self.plan.effects.push(Effect::Dequeue { ids });
        // A goal round in the history must be the goal's next one, and stopping has paused the goal.
        let ids = self.log.ids(|claim| owed(claim) && claim.message.kind != "goal");
        if self.log.has_history {
            self.retract();
            self.plan.effects.push(Effect::Commit { ids });
        } else if !self.child {
            // Newer log formats must begin with the system prompt. As context, the input joins the next message.
            self.requeue(Queue::NextStep, ids);
        }
    }

    fn retract(&mut self) {
        if self.log.warmup == Warmup::Unanswered {
            self.plan.effects.push(self.retraction());
        }
    }

    fn retraction(&self) -> Effect {
        Effect::Retract { message: Message::new(self.format, "The warmup got no reply.", RETRACTION.into()) }
    }

    fn disown(&mut self) {
        if let Some(at) = self.log.position.filter(|_| self.child && self.log.warmup == Warmup::Answered) {
            self.plan.effects.push(Effect::Disown { at });
        }
    }

    fn end_turn(&mut self, ids: Vec<Id>) {
        self.requeue(Queue::NextStep, ids);
        self.plan.hook = Some(Hook::EndTurn);
    }

    fn requeue(&mut self, queue: Queue, ids: Vec<Id>) {
        self.plan.effects.extend((!ids.is_empty()).then_some(Effect::Requeue { queue, ids }));
    }

    fn skip(&mut self, note: Note, why: &str) -> State {
        self.note(note, why);
        self.finish()
    }

    fn note(&mut self, note: Note, why: &str) {
        self.plan.effects.extend(self.noted(note, why));
    }

    fn noted(&self, note: Note, why: &str) -> [Effect; 2] {
        let text = format!("{} ({why})", note.code());
        [Effect::Log { text: text.clone() }, Effect::Note { message: Message::new(self.format, note.code(), text) }]
    }

    fn release(&mut self) -> State {
        self.plan.effects.push(Effect::Release { done: self.log.under_way });
        State::Resting
    }

    fn finish(&mut self) -> State {
        self.plan.effects.push(Effect::Release { done: true });
        State::Resting
    }

    fn on_trap(&self) -> OnTrap {
        let give_up = vec![self.retraction(), Effect::Release { done: true }];
        OnTrap {
            stream: Plan { effects: vec![], hook: Some(Hook::Silence) },
            step: Plan { effects: give_up.clone(), hook: Some(Hook::Proceed { order: vec![] }) },
            idle: Plan { effects: [give_up, vec![Effect::Wake]].concat(), hook: None },
            ending: Plan::default(),
            request_failed: Plan::default(),
        }
    }
}
