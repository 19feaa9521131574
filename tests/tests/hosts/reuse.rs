//! `reuse: true`.

use std::sync::Mutex;

use super::*;

fn reusing(world: &World) -> String {
    world.variant(&[("reuse: false", "reuse: true")])
}

fn warmups(world: &World) -> usize {
    world.model.matching(Request::is_warmup).len()
}

/// Scripts the warmups in turn. Those after the last get "ok".
fn script_warmups(world: &World, mut replies: Vec<Reply>) {
    replies.reverse();
    let replies = Mutex::new(replies);
    world.model.script(move |request| request.is_warmup().then(|| replies.lock().unwrap().pop()).flatten());
}

/// Starts sessions, and waits until each has got as far as its warmup request.
fn start<'a>(world: &'a World, preset: &str, count: usize) -> Vec<Session<'a>> {
    let start = |_| {
        let session = world.session(preset);
        session.send("followup", "PROMPT");
        wait_for("the warmup step", || session.events("request/header").pop());
        session
    };
    (0..count).map(start).collect()
}

on_hosts!(
    fn request_two_is_the_same_as_after_a_live_warmup(dsh: Dsh) {
        let world = World::shared(dsh);
        let preset = reusing(&world);
        script_warmups(&world, vec![Reply { reasoning: "RECORDED-THOUGHT".into(), ..Reply::text("RECORDED-REPLY") }]);
        let live = world.session(&preset).ask("PROMPT").remove(1);
        let session = world.session(&preset);
        let [real] = &session.ask("PROMPT")[..] else { panic!("not one request") };
        let opening = |request: &Request| {
            let messages = request.body["messages"].as_array().unwrap();
            messages[..=messages.iter().position(|message| message["role"] == "assistant").unwrap()].to_vec()
        };
        assert_eq!((opening(real), real.tools(), real.system()), (opening(&live), live.tools(), live.system()));
        assert_has!(real.wire(), "RECORDED-THOUGHT");
        real.assert_asks(&["PROMPT", "AGENTS-RULE"]);
        assert_eq!(session.notes(), ["warmup reused"]);
        assert!(session.events("assistant/message")[0]["usage"].is_null());
        session.reopen(&preset);
    }

    fn a_recording_serves_only_its_own_preset_and_route(dsh: Dsh) {
        let world = World::shared(dsh);
        let preset = reusing(&world);
        let routes = [json!({}), json!({"model": "deepseek-v4-pro"}), json!({"maxTokens": 999})];
        for route in routes.iter().chain(&routes) {
            world.session_on(&preset, route.clone()).ask("PROMPT");
        }
        assert_eq!(warmups(&world), 3);
        // By default, every session sends its own.
        for (preset, requests) in [("pristine", 2), ("pristine", 2), ("standard", 1), ("minimal", 1)] {
            assert_eq!(world.session(preset).ask("PROMPT").len(), requests);
        }
        let session = world.session(&preset);
        session.ask(&"A long prompt. ".repeat(2000));
        session.run("compact");
        assert_eq!(session.requests().len(), 2, "compaction must ask the model");
    }

    fn sessions_that_start_together_share_one_request_and_survive_its_end(dsh: Dsh) {
        let world = World::shared(dsh);
        for (fate, expected) in [("answers", 1), ("fails", 2), ("is stopped", 2)] {
            world.model.reset();
            let gate = Gate::default();
            let first = if fate == "fails" { Reply::status(400) } else { Reply::text("ok") };
            script_warmups(&world, vec![Reply { before: Some(gate.clone()), ..first }]);
            let sessions = start(&world, &reusing(&world), 5);
            gate.reached(1);
            // A session that is only waiting can be stopped too.
            sessions[1].run("stop");
            assert!(sessions[1].idle().is_empty());
            if fate == "is stopped" {
                sessions[0].run("stop");
            } else {
                gate.open();
            }
            for session in &sessions[2..] {
                session.idle().last().unwrap().assert_asks(&["PROMPT"]);
            }
            sessions[0].idle();
            assert_eq!(warmups(&world), expected, "the first request {fate}");
        }
    }
);

#[test]
fn only_a_whole_reply_with_text_and_without_tool_calls_is_kept() {
    let world = World::shared(Dsh::V021);
    let preset = reusing(&world);
    let call = Reply { text: "x".into(), ..Reply::call("bash", json!({"command": "true"})) };
    script_warmups(
        &world,
        vec![Reply::status(400), call, Reply { truncated: true, ..Reply::text("x") }, Reply::text(" ")],
    );
    for expected in [1, 2, 3, 4, 5, 5] {
        world.session(&preset).ask("PROMPT");
        assert_eq!(warmups(&world), expected);
    }
}

#[test]
fn after_two_failed_requests_the_waiting_sessions_ask_side_by_side() {
    let world = World::shared(Dsh::V021);
    let (first, rest) = (Gate::default(), Gate::default());
    let failures = [Reply { before: Some(first.clone()), ..Reply::status(400) }, Reply::status(400)];
    let held = Reply { before: Some(rest.clone()), ..Reply::text("ok") };
    script_warmups(&world, failures.into_iter().chain(vec![held; 3]).collect());
    let sessions = start(&world, &reusing(&world), 5);
    first.open();
    rest.reached(3);
    rest.open();
    sessions.iter().for_each(|session| session.idle().last().unwrap().assert_asks(&["PROMPT"]));
    assert_eq!(warmups(&world), 5);
}
