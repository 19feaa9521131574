//! Explores the state machine against a model of the host's loop: every run with up to three disturbances, at every
//! point where the real loop yields.

use serde_json::{Value, json};

use crate::Settings;
use crate::log::{Entry, Id, Queue, Sent};
use crate::machine::{Event, Input, Route, State, handle};
use crate::plan::{Effect, Hook};

const DISTURBANCES: usize = 3;

#[test]
fn input_is_conserved_and_ordered_with_one_pure_warmup_and_tools_left_open() {
    let (mut tape, mut runs) = (Vec::new(), 0);
    loop {
        let mut host = Host { tape, ..Host::default() };
        host.scenario();
        host.check();
        runs += 1;
        tape = host.tape;
        while tape.pop_if(|(chosen, of)| *chosen + 1 == *of).is_some() {}
        let Some((chosen, _)) = tape.last_mut() else { break };
        *chosen += 1;
    }
    assert!(runs > 10_000, "only {runs} runs");
}

#[test]
fn who_warms_up() {
    let begins = |config: Value, child, log| {
        let settings = Settings::resolve(config).settings;
        handle(Input { settings, format: 4, child, log, state: State::Resting, event: Event::Claimed(route()) }).state
    };
    let opted_out = || json!({"subagents": false});
    assert_eq!(begins(Value::Null, true, vec![]), State::Deciding);
    assert_eq!(begins(Value::Null, true, vec![Entry::Forked]), State::Deciding);
    assert_eq!(begins(opted_out(), false, vec![]), State::Deciding);
    assert_eq!(begins(opted_out(), true, vec![]), State::Resting);
    assert_eq!(begins(Value::Null, false, vec![Entry::Request { tools: true }]), State::Resting);
    let exchange =
        |id| [Entry::Message(sent(id)), Entry::Request { tools: false }, Entry::Reply { empty: false, blank: false }];
    assert_eq!(begins(Value::Null, false, exchange("warmup").into()), State::Answering);
    assert_eq!(begins(Value::Null, false, [exchange("warmup"), exchange("prompt")].concat()), State::Resting);
    assert_eq!(begins(Value::Null, false, vec![Entry::Message(sent("earlier")), Entry::Forked]), State::Resting);
}

#[test]
fn a_session_records_or_waits_and_after_two_waits_in_vain_asks_for_itself() {
    let hook = |reuse: bool, route, recordings: &[String], waits| {
        let settings = Settings::resolve(json!({"reuse": reuse})).settings;
        let (state, event) =
            (State::Warming { failed: false }, Event::Stream { route, recordings: recordings.into(), waits });
        handle(Input { settings, format: 4, child: false, log: vec![], state, event }).plan.hook.unwrap()
    };
    let Hook::Ask { record: Some(key), .. } = hook(true, route(), &[], 0) else { panic!("nothing is recorded") };
    let recordings = [key.clone()];
    let alone = Hook::Ask { hold: false, record: None };
    assert!(matches!(hook(true, route(), &recordings, 1), Hook::Replay { key: served, .. } if served == key));
    assert_eq!(hook(true, route(), &recordings, 2), alone);
    assert_eq!(hook(true, route(), &[], 2), Hook::Ask { hold: false, record: Some(key) });
    assert_eq!(hook(false, route(), &recordings, 0), alone);
    let harder = Route { reasoning_effort: Some("max".into()), ..route() };
    assert!(matches!(hook(true, harder, &recordings, 0), Hook::Ask { record: Some(_), .. }));
}

fn route() -> Route {
    Route { provider: Some("provider".into()), model: Some("model".into()), ..Route::default() }
}

fn sent(id: &str) -> Sent {
    let ours = ["warmup", "retraction", "note"].contains(&id);
    Sent { id: id.into(), kind: if ours { "plugin:pristine-warmup" } else { "user" }.into(), plugin: None }
}

/// Why a turn ended early.
enum Halt {
    Ended(&'static str),
    Killed,
}

#[derive(Default)]
struct Host {
    /// Each choice so far, and how many options it had.
    tape: Vec<(usize, usize)>,
    cursor: usize,
    disturbances: usize,

    log: Vec<Entry>,
    queues: [Vec<Id>; 2],
    /// What the model would read.
    history: Vec<Id>,
    /// Whether each request had tools, and its history.
    requests: Vec<(bool, Vec<Id>)>,
    /// What the user sent and did not take back.
    input: Vec<Id>,
    stopped: bool,
    woken: bool,

    state: State,
    following: bool,
    done: bool,
}

impl Host {
    fn scenario(&mut self) {
        if self.choose(2) == 1 {
            self.send(Queue::NextStep, "context");
        }
        let queue = [Queue::NextTurn, Queue::NextStep][self.choose(2)];
        self.send(queue, "prompt");
        self.drive();
        self.disturbances = DISTURBANCES;
        self.send(Queue::NextTurn, "last");
        self.drive();
    }

    fn check(&self) {
        let at = |id: &str| self.history.iter().position(|other| other == id);
        let shown = (&self.tape, &self.requests);
        let mut heard: Vec<&Id> = self.history.iter().filter(|id| sent(id).kind == "user" && *id != "reply").collect();
        let mut input: Vec<&Id> = self.input.iter().collect();
        heard.sort();
        input.sort();
        assert_eq!(heard, input, "{shown:?}");
        assert!(["context", "prompt"].into_iter().filter_map(at).is_sorted(), "{shown:?}");
        assert!(self.input.iter().all(|id| id == "context" || at(id) >= at("prompt")), "{shown:?}");
        for (index, (tools, history)) in self.requests.iter().enumerate() {
            let round = history.rsplit(|id| id == "reply").next().unwrap();
            assert!(
                if *tools { !round.contains(&"warmup".into()) } else { index == 0 && history == &["warmup"] },
                "{shown:?}"
            );
        }
        assert!(self.requests.last().unwrap().0, "{shown:?}");
    }

    fn drive(&mut self) {
        (self.woken, self.stopped) = (true, false);
        while std::mem::take(&mut self.woken) {
            assert!(!self.stopped, "the agent woke after Stop: {:?}", self.tape);
            let halt = loop {
                match self.turn() {
                    Ok(()) => self.log.push(Entry::TurnEnd("completed".into())),
                    Err(halt) => break Some(halt),
                }
                if self.queues.iter().all(Vec::is_empty) {
                    break None;
                }
            };
            match halt {
                Some(Halt::Killed) => {
                    self.log.push(Entry::TurnEnd("interrupted".into()));
                    (self.state, self.done, self.following) = (State::Resting, false, true);
                    self.report(Event::Opened {});
                    self.following = false;
                }
                Some(Halt::Ended(reason)) => self.log.push(Entry::TurnEnd(reason.into())),
                None => {}
            }
            self.report(Event::Idle {});
        }
    }

    fn turn(&mut self) -> Result<(), Halt> {
        self.log.push(Entry::TurnStart(1));
        for step in 1.. {
            let mut ids = self.splice(Queue::NextStep, 0, usize::MAX, false, vec![]);
            ids.extend(self.splice(Queue::NextTurn, 0, usize::from(step == 1), false, vec![]));
            let first = !self.following && !self.done;
            if first {
                self.following = true;
                self.report(Event::Claimed(route()));
            }
            self.disturb()?;
            let warmup = first && matches!(self.report(Event::Assembled(route())), Some(Hook::Purify { .. }));
            if warmup {
                self.disturb()?;
                if self.disturbed(1) == 1 {
                    return Err(Halt::Ended("blocked"));
                }
                ids = vec!["warmup".into()];
            } else {
                match self.report(Event::Step { step, ids: ids.clone() }) {
                    Some(Hook::EndTurn) if step == 1 => return Err(Halt::Ended("completed")),
                    Some(Hook::EndTurn) => return Ok(()),
                    Some(Hook::Proceed { order }) => {
                        ids.sort_by_key(|id| order.iter().position(|other| other == id));
                    }
                    _ => {}
                }
                self.disturb()?;
            }
            self.request(warmup, ids)?;
            if self.queues[Queue::NextStep as usize].is_empty() {
                break;
            }
        }
        Ok(())
    }

    fn request(&mut self, warmup: bool, ids: Vec<Id>) -> Result<(), Halt> {
        ids.into_iter().for_each(|id| self.admit(id));
        self.log.push(Entry::Request { tools: !warmup });
        self.requests.push((!warmup, self.history.clone()));
        self.disturb()?;
        let failure = if warmup { self.disturbed(2) } else { 0 };
        if failure == 2 {
            return Err(Halt::Ended("error"));
        } else if failure == 1 {
            assert_eq!(self.report(Event::RequestFailed { cause: "400".into() }), Some(Hook::Retry));
            let stream = Event::Stream { route: route(), recordings: vec![], waits: 0 };
            assert_eq!(self.report(stream), Some(Hook::Silence));
        } else {
            self.history.push("reply".into());
        }
        self.log.push(Entry::Reply { empty: failure == 1, blank: failure == 1 });
        self.disturb()
    }

    /// What the user or the machine can do while the loop waits, up to the first real request.
    fn disturb(&mut self) -> Result<(), Halt> {
        while self.following && self.requests.iter().all(|(tools, _)| !tools) {
            let calm = self.log.len();
            match self.disturbed(6) {
                0 => break,
                1 => self.send(Queue::NextStep, &format!("steered {calm}")),
                2 => self.send(Queue::NextTurn, &format!("queued {calm}")),
                3 if self.dequeue("prompt") => self.input.retain(|id| id != "prompt"),
                3 => {}
                6 => return Err(Halt::Killed),
                stop => {
                    if stop == 5 {
                        let cleared = [Queue::NextStep, Queue::NextTurn]
                            .map(|queue| self.splice(queue, 0, usize::MAX, true, vec![]));
                        // As under Standard, clearing the inbox drops what was only ever queued.
                        self.report(Event::Stopped { calm });
                        let kept = self.queues.concat();
                        self.input.retain(|id| {
                            ["context", "prompt"].contains(&id.as_str())
                                || kept.contains(id)
                                || !cleared.concat().contains(id)
                        });
                    } else {
                        self.report(Event::Stopped { calm });
                    }
                    self.stopped = true;
                    return Err(Halt::Ended("aborted"));
                }
            }
        }
        Ok(())
    }

    fn report(&mut self, event: Event) -> Option<Hook> {
        if !self.following {
            return None;
        }
        let settings = Settings::resolve(Value::Null).settings;
        let output = handle(Input {
            settings,
            format: 4,
            child: false,
            log: self.log.clone(),
            state: self.state.clone(),
            event,
        });
        self.state = output.state;
        for effect in output.plan.effects {
            match effect {
                Effect::Requeue { queue, ids } => drop(self.splice(queue, 0, 0, false, ids)),
                Effect::Dequeue { ids } => ids.iter().for_each(|id| _ = self.dequeue(id)),
                Effect::Commit { ids } => ids.into_iter().for_each(|id| self.admit(id)),
                Effect::Retract { .. } => {
                    self.history.retain(|id| id != "warmup");
                    self.admit("retraction".into());
                }
                Effect::Note { .. } => {
                    self.splice(Queue::NextStep, 0, 0, false, vec!["note".into()]);
                    self.dequeue("note");
                }
                Effect::Wake => self.woken = true,
                Effect::Release { done } => (self.following, self.done) = (false, done),
                Effect::Disown { .. } | Effect::Log { .. } => {}
            }
        }
        output.plan.hook
    }

    fn send(&mut self, queue: Queue, id: &str) {
        self.input.push(id.into());
        self.splice(queue, self.queues[queue as usize].len(), 0, false, vec![id.into()]);
    }

    fn admit(&mut self, id: Id) {
        self.log.push(Entry::Message(sent(&id)));
        self.history.push(id);
    }

    fn dequeue(&mut self, id: &str) -> bool {
        [Queue::NextStep, Queue::NextTurn].into_iter().any(|queue| {
            let at = self.queues[queue as usize].iter().position(|other| other == id);
            at.map(|at| self.splice(queue, at, 1, true, vec![])).is_some()
        })
    }

    fn splice(&mut self, queue: Queue, start: usize, removed: usize, canceled: bool, ids: Vec<Id>) -> Vec<Id> {
        assert!(ids.iter().all(|id| !self.queues.concat().contains(id)), "{ids:?} is queued twice: {:?}", self.tape);
        let waiting = &mut self.queues[queue as usize];
        let removed = removed.min(waiting.len() - start);
        self.log.push(Entry::Splice {
            queue,
            start,
            removed,
            canceled,
            inserted: ids.iter().map(|id| sent(id)).collect(),
        });
        waiting.splice(start..start + removed, ids).collect()
    }

    /// Zero, or while disturbances are left, any number up to `kinds`.
    fn disturbed(&mut self, kinds: usize) -> usize {
        let chosen = if self.disturbances < DISTURBANCES { self.choose(kinds + 1) } else { 0 };
        self.disturbances += usize::from(chosen > 0);
        chosen
    }

    fn choose(&mut self, options: usize) -> usize {
        if self.cursor == self.tape.len() {
            self.tape.push((0, options));
        }
        self.cursor += 1;
        self.tape[self.cursor - 1].0
    }
}
