//! Runs a session in every way that a few disturbances allow, for each kind of session, format and setting.

use std::collections::BTreeSet;

use serde_json::json;

use super::host::{Host, Setup, is_warmup, sent};
use crate::Settings;
use crate::log::Queue;
use crate::message::original_of;

#[test]
fn every_run_keeps_the_input_and_has_at_most_one_pure_warmup() {
    let mut reached = BTreeSet::new();
    let mut runs = 0;
    for (setup, disturbances) in setups() {
        let mut choices = Vec::new();
        loop {
            let mut host = Host::new(setup.clone(), choices, disturbances);
            run_session(&mut host);
            check(&host);
            runs += 1;
            reached.append(&mut host.reached);

            choices = host.choices;
            while choices.pop_if(|(chosen, of)| *chosen + 1 == *of).is_some() {}
            let Some((chosen, _)) = choices.last_mut() else { break };
            *chosen += 1;
        }
    }
    assert!(runs > 50_000, "only {runs} runs");
    assert_eq!(reached, every_effect_and_hook());
}

/// Each setup with how many disturbances to combine: two for all, and three for the default settings.
fn setups() -> Vec<(Setup, usize)> {
    let mut setups = Vec::new();
    for format in [0, 3, 4] {
        setups.push((Setup { format, ..Setup::default() }, 3));
        for is_child in [false, true] {
            for prompt in ["prompt", "goal"] {
                let plain = Setup { format, is_child, prompt, ..Setup::default() };
                setups.push((Setup { is_shaping_broken: true, ..plain.clone() }, 2));
                for config in [json!({}), json!({"reuse": true}), json!({"subagents": false}), json!({"models": []})] {
                    setups.push((Setup { settings: Settings::resolve(config).settings, ..plain.clone() }, 2));
                }
            }
        }
    }
    setups
}

/// A first prompt with context, then a second prompt that nothing disturbs.
fn run_session(host: &mut Host) {
    host.open();
    host.splice(Queue::NextStep, 0, 0, false, vec![sent("context")]);
    host.ask(host.setup.prompt);
    host.disturbances_left = 0;
    host.ask("next");
}

fn check(host: &Host) {
    let ensure = |holds: bool, what: &str| assert!(holds, "{what}: {host:?}");
    let has = |what: &str| host.happened.contains(what);

    let warmups = host.requests.iter().take_while(|request| matches!(&request[..], [only] if is_warmup(only))).count();
    ensure(warmups <= 1, "more than one warmup was sent");
    let is_exempt = !host.setup.settings.covers("model") || (host.setup.is_child && !host.setup.settings.subagents);
    ensure(!is_exempt || warmups == 0, "an exempt session warmed up");
    let may_go_without =
        is_exempt || host.setup.settings.reuse || host.has_trapped || has("no key") || has("queue refused");
    ensure(may_go_without || warmups == 1, "there was no warmup");

    // With no core there is nobody to recover what a kill left.
    if host.trapped_with_no_plan && has("kill") {
        return;
    }
    // Nor to read that a client has changed the prompt.
    let is_withdrawn = has("removal") || has("edit");
    if host.has_trapped && is_withdrawn {
        return;
    }
    for request in &host.requests[warmups..] {
        ensure(request.iter().any(|id| !is_warmup(id)), "a warmup came after the first request");
        for (position, id) in request.iter().enumerate() {
            ensure(!is_warmup(id) || request[position + 1] == "first reply", "the model thinks its tools are closed");
            ensure(!id.ends_with("-marker") && !id.ends_with("-no-answer"), "the model reads a message of ours");
            ensure(original_of(id).is_none() || Some(id) == host.edited.as_ref(), "the model reads a copy");
        }
    }
    ensure(host.next_step.is_empty() && host.next_turn.is_empty(), "something is still queued");

    let last = host.requests.last().expect("the second prompt ran");
    let count = |id: &str| last.iter().filter(|other| *other == id).count();
    let first = if has("rewrite") { "rewritten" } else { host.setup.prompt };
    let order = ["context", first, "steered", "next"];
    ensure(order.iter().all(|id| count(id) <= 1) && count("next") == 1, "an input ran twice or not at all");
    ensure(order.iter().filter_map(|id| last.iter().position(|other| other == id)).is_sorted(), "the order changed");
    ensure(!has("rejection") || count(first) == 0, "a rejected prompt ran");
    ensure(!has("rewrite") || count(host.setup.prompt) == 0, "a prompt ran as it was before a plugin changed it");

    // Standard itself drops what a turn has claimed and not logged. A goal issues its round again.
    let is_owed = !has("rejection") && !has("cut outside the warmup") && host.setup.prompt != "goal";
    ensure(!is_owed || count("context") == 1, "context was lost");
    ensure(!is_owed || is_withdrawn || count(first) == 1, "the prompt was lost");
    ensure(!is_withdrawn || count(first) == 0, "a prompt ran that was removed or edited");
    // An edited prompt waits as any queued one does, so emptying the inbox drops it. A child gets no next message.
    let may_drop_edit = has("cancel") || (host.setup.is_child && (has("stop") || has("kill")));
    if let Some(edited) = &host.edited {
        ensure(count(edited) == 1 || (count(edited) == 0 && may_drop_edit), "an edited prompt did not run once");
    }
}

/// Their names, from the generated declarations.
fn every_effect_and_hook() -> BTreeSet<String> {
    let declarations = include_str!("../../warmup-bootstrap.types.d.ts");
    declarations.split(r#""do": ""#).skip(1).map(|rest| rest.split('"').next().unwrap().into()).collect()
}
