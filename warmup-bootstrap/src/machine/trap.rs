//! Plans given in advance, for a core that traps while the user's input is held.

use std::collections::BTreeMap;

use serde::Serialize;

use super::{Held, Machine, State};
use crate::plan::{Effect, Hook, Plan};

/// What to do at each event, by its name. Any other event gets no hook, so the warmup request is not sent and its reply
/// is not delivered.
pub(crate) type TrapPlans = BTreeMap<&'static str, TrapPlan>;

#[derive(Clone, Debug, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub(crate) struct TrapPlan {
    pub(crate) plan: Plan,
    /// The plans that apply afterwards. With none, the next event ends the run.
    pub(crate) afterwards: Option<TrapPlans>,
}

impl Machine {
    pub(super) fn trap_plans(&self, state: &State) -> Option<TrapPlans> {
        match state {
            State::Warming(held) => Some(self.during_warmup(held)),
            State::Warmed { held, answered: false } => Some(self.without_reply(held)),
            State::Warmed { held, answered: true } => Some(self.with_reply(held)),
            State::Answering { held: Some(held), .. } => Some(self.after_held_enters(held)),
            State::Resting | State::Deciding { .. } | State::Answering { held: None, .. } => None,
        }
    }

    /// A failed request is run once more, to get its empty reply.
    fn during_warmup(&self, held: &Held) -> TrapPlans {
        let mut plans = self.without_reply(held);
        let retry =
            TrapPlan { plan: Plan { effects: vec![], hook: Some(Hook::Retry) }, afterwards: Some(plans.clone()) };
        plans.insert("requestFailed", retry.clone());
        plans.insert("retryAnswered", retry);
        plans.insert("queueRefused", last_plan(vec![Effect::Dequeue { ids: held.queued.clone() }]));
        plans
    }

    fn without_reply(&self, held: &Held) -> TrapPlans {
        let retract = self.retract(self.warmup_message().id);
        let ending = [vec![retract.clone()], self.keep_as_history(held)].concat();
        [("stepAfterWarmup", self.enter(held, vec![retract])), ("turnEnding", last_plan(ending))].into()
    }

    fn with_reply(&self, held: &Held) -> TrapPlans {
        let ending = [self.keep_as_history(held), self.say_no_answer(held.turn, 2).into()].concat();
        [("stepAfterWarmup", self.enter(held, vec![])), ("turnEnding", last_plan(ending))].into()
    }

    fn keep_as_history(&self, held: &Held) -> Vec<Effect> {
        vec![self.commit_held(held), Effect::Dequeue { ids: held.queued.clone() }]
    }

    fn enter(&self, held: &Held, mut effects: Vec<Effect>) -> TrapPlan {
        effects.push(Effect::RequeueClaimed { except: held.queued.clone() });
        // Without the log there is no telling whether a goal round is still current. The goal issues it again.
        let hook = if held.has_goal_round { Hook::EndTurn } else { Hook::EnterHeld };
        TrapPlan { plan: Plan { effects, hook: Some(hook) }, afterwards: Some(self.after_held_enters(held)) }
    }

    /// The turn can still end before the host has logged the held messages.
    fn after_held_enters(&self, held: &Held) -> TrapPlans {
        [("step", last_plan(vec![])), ("turnEnding", last_plan(vec![self.commit_held(held)]))].into()
    }
}

fn last_plan(mut effects: Vec<Effect>) -> TrapPlan {
    effects.push(Effect::Release { for_good: true });
    TrapPlan { plan: Plan { effects, hook: None }, afterwards: None }
}
