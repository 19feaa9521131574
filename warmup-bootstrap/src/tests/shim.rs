//! The shim's part in the model: it reports events and carries out plans.

use serde_json::Value;

use super::host::{Host, sent};
use crate::event::Event;
use crate::log::{Entry, Queue, Sent};
use crate::machine::{Input, Session, State, TrapPlans, handle};
use crate::message::Id;
use crate::plan::{Effect, Hook, Plan, Version};

#[derive(Debug)]
pub(super) struct Run {
    id: String,
    state: State,
    on_trap: Option<TrapPlans>,
    has_trapped: bool,
    pub(super) held: Vec<Sent>,
}

impl Host {
    pub(super) fn start_run(&mut self) {
        if !self.needs_no_run {
            let id = format!("run{}", self.log.len());
            self.run = Some(Run { id, state: State::Resting, on_trap: None, has_trapped: false, held: vec![] });
        }
    }

    pub(super) fn report(&mut self, event: Event) -> Option<Hook> {
        let mut run = self.run.take()?;
        run.has_trapped = run.has_trapped || self.disturb(1) == 1;
        self.has_trapped |= run.has_trapped;
        let plan = if run.has_trapped {
            self.trapped_with_no_plan |= run.on_trap.is_none();
            trap_plan(&mut run.on_trap, &event)
        } else {
            let session = Session { format: self.setup.format, is_child: self.setup.is_child, run_id: run.id.clone() };
            let output = handle(Input { settings: self.setup.settings.clone(), session, state: run.state, event });
            run.state = output.state;
            run.on_trap = output.on_trap;
            output.plan
        };
        self.run = Some(run);
        for effect in plan.effects {
            self.reached.insert(variant(&effect));
            self.carry_out(effect);
        }
        self.reached.extend(plan.hook.as_ref().map(variant));
        plan.hook
    }

    fn carry_out(&mut self, effect: Effect) {
        match effect {
            Effect::Requeue { messages } => {
                let messages = messages.iter().map(|message| sent(&message.id)).collect();
                self.splice(Queue::NextStep, 0, 0, false, messages);
            }
            Effect::RequeueClaimed { except } => {
                let later = self.claimed.iter().filter(|message| !except.contains(&message.id)).cloned().collect();
                self.splice(Queue::NextStep, 0, 0, false, later);
            }
            Effect::Dequeue { ids } => ids.iter().for_each(|id| self.dequeue(id)),
            Effect::Commit { messages, after } => self.commit(&messages, &after),
            Effect::Append { kind: "step/start", data } => {
                assert_eq!(data["step"], self.step + 1, "a step is out of order");
                self.start_step();
            }
            Effect::Append { kind, .. } => {
                assert_eq!(kind, "step/end");
                self.log.push(Entry::StepEnd {});
            }
            Effect::AppendMessage { data, .. } => {
                self.log_reply(text(&data["message"]["id"]), text(&data["message"]["source"]["provider"]), true);
            }
            Effect::Replace { id, kind, data } => self.replace(&id, kind, &data),
            Effect::Note { message, .. } => {
                self.splice(Queue::NextStep, self.next_step.len(), 0, false, vec![sent(&message.id)]);
                self.dequeue(&message.id);
            }
            Effect::Warn { .. } => assert!(self.setup.is_shaping_broken, "a warning on a host that we can shape"),
            Effect::Release { for_good } => {
                self.run = None;
                self.needs_no_run = for_good;
            }
        }
    }

    fn commit(&mut self, messages: &[Version], after: &Id) {
        if self.logged.contains(after) {
            for Version { id, .. } in messages {
                if !self.logged.contains(id) {
                    self.log_message(sent(id));
                }
            }
        }
    }

    fn replace(&mut self, id: &Id, kind: &str, data: &Value) {
        if !self.logged.contains(id) {
            return;
        }
        let position = self.history.iter().position(|message| message == id).expect("it was replaced before");
        self.history.remove(position);
        if kind == "user/message" {
            self.history.insert(position, text(&data["id"]).into());
            self.log.push(Entry::Message { message: sent(text(&data["id"])), replaces: true });
        }
    }
}

fn trap_plan(on_trap: &mut Option<TrapPlans>, event: &Event) -> Plan {
    let Some(plans) = on_trap else { return Plan { effects: vec![Effect::Release { for_good: true }], hook: None } };
    // The shim's name for the event is its variant's, with a small first letter.
    let variant: String = format!("{event:?}").chars().take_while(char::is_ascii_alphabetic).collect();
    let name = variant[..1].to_lowercase() + &variant[1..];
    let Some(prepared) = plans.get(name.as_str()).cloned() else { return Plan::default() };
    *on_trap = prepared.afterwards;
    prepared.plan
}

/// The name by which the shim knows an effect or a hook.
fn variant(value: &impl serde::Serialize) -> String {
    text(&serde_json::json!(value)["do"]).into()
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap()
}
