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
}

impl Machine {
    pub(super) fn trap_plans(&self, state: &State) -> Option<TrapPlans> {
        match state {
            State::Warming(held) => Some(self.while_holding(held, false)),
            State::Warmed { held, answered } => Some(self.while_holding(held, *answered)),
            // The turn can still end between the held answer's step being proposed and its messages being logged.
            State::Answering { held: Some(held) } => {
                let effects = vec![self.commit_held(held), Effect::Release { for_good: true }];
                Some(TrapPlans { step: Plan::default(), turn_ending: Plan { effects, hook: None } })
            }
            State::Resting | State::Deciding { .. } | State::Answering { held: None } => None,
        }
    }

    fn while_holding(&self, held: &Held, answered: bool) -> TrapPlans {
        let mut step = Vec::new();
        if !answered {
            step.push(self.retract(self.warmup_message().id));
        }
        let mut turn_ending = step.clone();

        step.push(Effect::RequeueClaimed { except: held.queued.clone() });
        step.push(Effect::Release { for_good: true });

        turn_ending.push(self.commit_held(held));
        turn_ending.push(Effect::Dequeue { ids: held.queued.clone() });
        if answered {
            turn_ending.extend(self.say_no_answer(held.turn, 2));
        }
        turn_ending.push(Effect::Release { for_good: true });

        // Without the log there is no telling whether a goal round is still current. The goal issues it again.
        let hook = if held.has_goal_round { Hook::EndTurn } else { Hook::EnterHeld };
        TrapPlans {
            step: Plan { effects: step, hook: Some(hook) },
            turn_ending: Plan { effects: turn_ending, hook: None },
        }
    }
}
