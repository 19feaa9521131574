//! Whatever breaks the warmup, the prompt runs with its tools.

use super::*;

#[track_caller]
fn assert_proceeds(session: &Session) {
    let requests = session.ask("PROMPT");
    let (real, warmups) = requests.split_last().unwrap();
    warmups.iter().for_each(Request::assert_pure);
    assert_has!(real.said(), "PROMPT");
    assert_eq!(real.wire().matches("PROMPT").count(), 1);
    assert!(real.tool("bash").is_some() && !real.said().contains(WARMUP), "{}", real.wire());
    assert_eq!(session.ask("SECOND").len(), requests.len() + 1);
    session.migrated();
}

on_hosts!(
    fn a_refused_warmup_request(dsh: Dsh) {
        let world = World::shared(dsh);
        world.model.script(|request| request.is_warmup().then(|| Reply::status(400)));
        let session = world.session("pristine");
        assert_proceeds(&session);
        session.requests()[1].assert_asks(&["PROMPT", "AGENTS-RULE"]);
        assert_eq!(session.notes(), ["warmup failed"]);
        session.reopen("pristine");
    }

    fn a_reply_without_text_counts_as_unanswered(dsh: Dsh) {
        let world = World::shared(dsh);
        for reply in [Reply::text(" \n"), Reply { reasoning: "THOUGHT".into(), ..Reply::default() }] {
            world.model.script(move |request| request.is_warmup().then(|| reply.clone()));
            let session = world.session("pristine");
            assert_proceeds(&session);
            assert_eq!(session.notes(), ["warmup failed"]);
        }
    }

    fn a_first_try_that_sent_nothing_leaves_the_warmup_for_the_next(dsh: Dsh) {
        let world = World::shared(dsh);
        for fault in ["no route", "no adapter", "throwOnce", "rejectFromOutside"] {
            let session = match fault {
                "no route" => world.session_on("pristine", json!({"provider": "", "model": ""})),
                "no adapter" => world.session_on("pristine", json!({"provider": "nobody"})),
                how => {
                    let session = world.session("pristine");
                    session.meddle(how);
                    session
                }
            };
            assert!(session.ask("FIRST-TRY").is_empty(), "{fault}");
            assert_eq!(session.endings(), [if fault == "rejectFromOutside" { "blocked" } else { "error" }]);
            session.call("meddle", json!({"how": "route", "model": "deepseek-v4-pro"}));
            let requests = session.ask("PROMPT");
            requests[0].assert_pure();
            requests.last().unwrap().assert_asks(&["PROMPT"]);
            assert_eq!(requests.iter().filter(|request| request.is_warmup()).count(), 1);
            session.reopen("pristine");
        }
        assert!(!world.warnings().concat().contains("in its place"));
    }

    fn a_session_that_had_no_key_warms_up_once_it_has_one(dsh: Dsh) {
        let mut world = World::new(dsh, Scratch::installed());
        world.env.push(("DEEPSEEK_API_KEY", String::new()));
        world.start();
        let session = world.session("pristine");
        assert!(session.ask("FIRST-TRY").is_empty());
        session.run("flush");
        let id = session.id;
        world.env.pop();
        world.restart("TERM");
        let [warmup, real] = &world.resume(&id, "pristine").ask("PROMPT")[..] else { panic!("not two requests") };
        warmup.assert_pure();
        real.assert_asks(&["PROMPT"]);
        assert_eq!(real.wire().matches("FIRST-TRY").count(), 1);
        assert_eq!(world.warnings(), [""; 0]);
    }

    fn a_route_that_only_a_plugin_supplies_is_a_route(dsh: Dsh) {
        let world = World::shared(dsh);
        let session = world.session_on("pristine", json!({"provider": "", "model": ""}));
        session.call("meddle", json!({"how": "route", "model": "deepseek-v4-pro"}));
        session.ask("PROMPT")[0].assert_pure();
    }

    fn a_host_internal_that_is_gone(dsh: Dsh) {
        let world = World::shared(dsh);
        let preset = world.variant(&[(r#"["*"]"#, r#"["deepseek-*"]"#)]);
        for (how, warms_up) in [("withFixedAppend", true), ("withoutDispatch", true), ("withInboxThatRefusesUs", false)]
        {
            let session = world.session(&preset);
            session.meddle(how);
            assert_proceeds(&session);
            assert_eq!(session.requests()[0].is_warmup(), warms_up, "{how}");
        }

        let gate = world.model.hold_warmups();
        let session = world.session("pristine");
        session.meddle("withFixedAppend");
        session.send("inject", "CONTEXT");
        session.send("followup", "PROMPT");
        gate.reached(1);
        session.run("stop");
        session.idle();
        stopping::assert_is_history(&session);
    }

    fn a_core_that_starts_trapping_at_any_event(dsh: Dsh) {
        let world = World::shared(dsh);
        for at in ["claimed", "approved", "request", "replied", "stepAfterWarmup", "turnEnding"] {
            let session = world.session("pristine");
            session.call("meddle", json!({"how": "trap", "at": at}));
            assert_proceeds(&session);
            let was_answered = matches!(at, "stepAfterWarmup" | "turnEnding");
            assert_eq!(session.requests().last().unwrap().wire().contains(WARMUP), was_answered, "{at}");
        }
        assert_has!(world.warnings().concat(), "RuntimeError: unreachable");
        world.assert_works();
    }

    fn a_core_that_traps_on_a_failed_request(dsh: Dsh) {
        let world = World::shared(dsh);
        world.model.script(|request| request.is_warmup().then(|| Reply::status(400)));
        for at in ["requestFailed", "retryAnswered"] {
            let session = world.session("pristine");
            session.call("meddle", json!({"how": "trap", "at": at}));
            assert_proceeds(&session);
        }
    }

    fn a_core_that_traps_on_a_stop(dsh: Dsh) {
        let world = World::shared(dsh);
        let gate = world.model.hold_warmups();
        let session = world.attach(&stopping::start(&world));
        gate.reached(1);
        session.call("meddle", json!({"how": "trap", "at": "turnEnding"}));
        session.run("stop");
        session.idle();
        stopping::assert_is_history(&session);
    }

    fn cores_that_trap_on_every_call_or_are_missing(dsh: Dsh) {
        // A module whose exports all run `unreachable`.
        let trapping = b"\0asm\x01\0\0\0\x01\x04\x01\x60\0\0\x03\x02\x01\0\x05\x03\x01\0\x01\
            \x07\x1a\x03\x06memory\x02\0\x06buffer\0\0\x04call\0\0\x0a\x05\x01\x03\0\0\x0b";
        let scratch = Scratch::installed();
        scratch.write(scratch.preset().join("warmup-bootstrap.wasm"), trapping);
        std::fs::remove_file(scratch.preset().join("catalog-swap.wasm")).unwrap();
        let world = World::boot(dsh, scratch);
        assert_proceeds(&world.session("pristine"));
        assert_has!(world.warnings().concat(), "without a warmup, because the core failed: RuntimeError: unreachable");
        assert_has!(world.warnings().concat(), "mounting Standard as it is");
    }
);
