//! What follows a failed warmup request.

use serde::{Deserialize, Serialize};

use super::{Held, Machine, State};
use crate::event::Route;
use crate::failure::Failure;
use crate::plan::Hook;

/// A plugin that retries at once and for ever would otherwise send requests until `timeoutMs`.
const MOST_FAILURES: u8 = 20;
/// How often one model may refuse the request. The second try is for a plugin that has changed the key.
const MOST_REFUSALS: usize = 2;

/// The warmup's requests so far.
#[derive(Clone, Debug, Default, Deserialize, PartialEq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(deny_unknown_fields)]
pub(crate) struct Tries {
    failures: u8,
    /// The provider and model of the latest request that passed us.
    model: String,
    /// The failures that would come again.
    refusals: Vec<Refusal>,
}

#[derive(Clone, Debug, Deserialize, PartialEq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(deny_unknown_fields)]
struct Refusal {
    model: String,
    cause: String,
}

impl Tries {
    /// Notes the route of a request. Returns the cause, if its model has refused too often to be asked again.
    pub(super) fn begin(&mut self, route: &Route) -> Option<String> {
        self.model = format!("{}/{}", route.provider.as_deref().unwrap_or_default(), route.model().unwrap_or_default());
        let mut refusals = self.refusals.iter().filter(|refusal| refusal.model == self.model);
        refusals.nth(MOST_REFUSALS - 1).map(|refusal| refusal.cause.clone())
    }
}

impl Machine {
    /// A plugin may mend any failure, as by choosing another model. The retry policy only waits and tries the same
    /// again, so it is left out for a failure that would come again.
    pub(super) fn ask_for_retry(&mut self, mut held: Held, failure: &Failure) -> State {
        let tries = &mut held.tries;
        tries.failures += 1;
        if tries.failures == MOST_FAILURES {
            self.plan.hook = Some(Hook::Retry);
            return self.give_up(held, &failure.message);
        }
        if !failure.may_pass() {
            tries.refusals.push(Refusal { model: tries.model.clone(), cause: failure.message.clone() });
        }
        self.plan.hook = Some(Hook::AskForRetry { with_policy: failure.may_pass() });
        State::Warming(held)
    }

    /// The request runs again even if we give up, since only a reply lets the turn go on. It then gets an empty one.
    pub(super) fn retry(&mut self, held: Held, plugins_retry: bool, timed_out: bool, cause: &str) -> State {
        self.plan.hook = Some(Hook::Retry);
        if timed_out {
            return self.time_out(held);
        }
        if !plugins_retry {
            return self.give_up(held, cause);
        }
        State::Warming(held)
    }
}
