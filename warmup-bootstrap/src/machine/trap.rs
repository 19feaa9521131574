//! Plans given in advance, for a core that traps while the user's input is held.

use serde::Serialize;

use super::{Held, Machine, State};
use crate::plan::{Effect, Hook, Plan};

/// What to do at the next step, or at the turn's end if that comes first. Every other event gets no hook, so the
/// warmup request is not sent and its reply is not delivered.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub(crate) struct TrapPlans {
    pub(crate) step: Plan,
    pub(crate) turn_ending: Plan,
    /// The plans that apply once `step` has been carried out. With none, the next event ends the run.
    pub(crate) after_step: Option<Box<TrapPlans>>,
}

impl Machine {
    pub(super) fn trap_plans(&self, state: &State) -> Option<TrapPlans> {
        match state {
            State::Warming(held) => Some(self.before_held_enters(held, false)),
            State::Warmed { held, answered } => Some(self.before_held_enters(held, *answered)),
            State::Answering { held: Some(held) } => Some(self.after_held_enters(held)),
            State::Resting | State::Deciding { .. } | State::Answering { held: None } => None,
        }
    }

    fn before_held_enters(&self, held: &Held, answered: bool) -> TrapPlans {
        let mut step = Plan::default();
        let mut turn_ending = Plan::default();
        if !answered {
            step.effects.push(self.retract(self.warmup_message().id));
            turn_ending.effects.push(self.retract(self.warmup_message().id));
        }

        step.effects.push(Effect::RequeueClaimed { except: held.queued.clone() });
        // Without the log there is no telling whether a goal round is still current. The goal issues it again.
        step.hook = Some(if held.has_goal_round { Hook::EndTurn } else { Hook::EnterHeld });

        turn_ending.effects.push(self.commit_held(held));
        turn_ending.effects.push(Effect::Dequeue { ids: held.queued.clone() });
        if answered {
            turn_ending.effects.extend(self.say_no_answer(held.turn, 2));
        }
        turn_ending.effects.push(Effect::Release { for_good: true });

        TrapPlans { step, turn_ending, after_step: Some(Box::new(self.after_held_enters(held))) }
    }

    /// The turn can still end before the host has logged the held messages.
    fn after_held_enters(&self, held: &Held) -> TrapPlans {
        let effects = vec![self.commit_held(held), Effect::Release { for_good: true }];
        TrapPlans { step: Plan::default(), turn_ending: Plan { effects, hook: None }, after_step: None }
    }
}
