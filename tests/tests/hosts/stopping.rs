//! A prompt that was stopped, or cut off by the host's end, is history: kept, and never run by itself.

use super::*;

/// The next message runs as one request that holds the earlier prompt, and nothing says that tools are closed.
#[track_caller]
fn assert_is_history(session: &Session) {
    assert_eq!(session.run("queued"), json!([]));
    let before = session.idle().len();
    let requests = session.ask("NEXT");
    assert_eq!(requests.len(), before + 1);
    let real = requests.last().unwrap();
    real.assert_asks(&["CONTEXT", "PROMPT", "NEXT", "AGENTS-RULE"]);
    assert!(!real.said().contains(WARMUP));
    session.reopen("pristine");
}

fn start(world: &World) -> String {
    let session = world.session("pristine");
    session.send("inject", "CONTEXT");
    session.send("followup", "PROMPT");
    session.id
}

on_hosts!(
    fn stop_during_the_warmup_makes_the_prompt_history(dsh: Dsh) {
        let world = World::shared(dsh);
        for (midway, keep_inbox) in [(false, true), (true, true), (false, false)] {
            let mut gate = world.model.hold_warmups();
            if midway {
                gate = Gate::default();
                let held = Reply { midway: Some(gate.clone()), ..Reply::text("half") };
                world.model.script(move |request| request.is_warmup().then(|| held.clone()));
            }
            let session = world.attach(&start(&world));
            gate.reached(1);
            session.call("stop", json!({"keepInbox": keep_inbox}));
            assert_eq!(session.idle().len(), 1);
            wait_for("a title", || session.events("session/title").pop());
            assert_is_history(&session);
        }
    }

    fn stop_before_the_warmup_is_sent_keeps_the_prompt_for_the_next_message(dsh: Dsh) {
        let world = World::shared(dsh);
        let session = world.session("pristine");
        session.call("sendAndStop", json!({"text": "PROMPT"}));
        assert!(session.idle().is_empty());
        let [warmup, real] = &session.ask("NEXT")[..] else { panic!("not two requests") };
        warmup.assert_pure();
        real.assert_asks(&["PROMPT", "NEXT"]);
        session.reopen("pristine");
    }

    fn stop_pauses_a_goal_and_leaves_a_sound_log(dsh: Dsh) {
        let world = World::shared(dsh);
        let gate = world.model.hold_warmups();
        let session = world.session("pristine");
        session.call("command", json!({"line": "/goal OBJECTIVE"}));
        gate.reached(1);
        session.run("stop");
        session.idle();
        session.reopen("pristine");
        let [_, real] = &session.ask("NEXT")[..] else { panic!("not two requests") };
        assert!(!real.wire().contains("Round: 1"));
        assert_has!(session.call("command", json!({"line": "/goal"})).to_string(), "OBJECTIVE");
    }

    fn the_prompt_survives_the_host_being_quit_or_killed(dsh: Dsh) {
        let mut world = World::boot(dsh, Scratch::installed());
        for signal in ["TERM", "INT", "KILL"] {
            let gate = world.model.hold_warmups();
            let (id, withdrawn) = (start(&world), start(&world));
            gate.reached(2);
            world.attach(&withdrawn).call("remove", json!({"text": "PROMPT"}));
            world.attach(&withdrawn).run("flush");
            world.restart(signal);
            assert_is_history(&world.resume(&id, "pristine"));
            assert!(!world.resume(&withdrawn, "pristine").ask("NEXT")[1].wire().contains("PROMPT"), "{signal}");
        }
    }

    fn a_branch_from_the_warmup_does_not_run_the_parents_prompt(dsh: Dsh) {
        let world = World::shared(dsh);
        let parent = world.attach(&start(&world));
        parent.idle();
        let branch = world.attach(parent.run("branch").as_str().unwrap());
        branch.send("inject", "OWN-CONTEXT");
        branch.reopen("pristine");
        let [real] = &branch.ask("OWN-TASK")[..] else { panic!("not one request") };
        real.assert_asks(&["OWN-TASK"]);
        assert!(!real.wire().contains("PROMPT"));
        branch.reopen("pristine");
    }
);
