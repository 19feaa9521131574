//! A prompt that was stopped, or cut off by the host's end, is history: kept, and never run by itself.

use super::*;

/// The next message runs as one request that holds the earlier prompt, and nothing says that tools are closed.
#[track_caller]
pub(crate) fn assert_is_history(session: &Session) {
    assert_eq!(session.run("queued"), json!([]));
    let before = session.idle().len();
    let requests = session.ask("NEXT");
    assert_eq!(requests.len(), before + 1);
    let real = requests.last().unwrap();
    real.assert_asks(&["CONTEXT", "PROMPT", "NEXT"]);
    real.assert_asks(&["AGENTS-RULE"]);
    assert!(!real.said().contains(WARMUP));
    session.reopen("pristine");
}

pub(crate) fn start(world: &World) -> String {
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
            assert_eq!((session.last_text().as_str(), session.events("assistant/message").len()), ("", 0));
            assert_is_history(&session);
        }
    }

    fn stop_before_the_warmup_is_sent_keeps_the_prompt_for_the_next_message(dsh: Dsh) {
        let world = World::shared(dsh);
        let session = world.session("pristine");
        session.call("sendAndStop", json!({"text": "PROMPT"}));
        assert!(session.idle().is_empty());
        // Closing empties the inbox. Newer hosts have queued the prompt themselves, and drop it as under Standard.
        if dsh != Dsh::Imitation {
            session.run("close");
            world.resume(&session.id, "pristine");
        }
        let requests = session.ask("NEXT");
        requests[0].assert_pure();
        // Newer hosts put the prompt back themselves, for a turn of its own.
        assert_eq!(requests.len(), if dsh == Dsh::Imitation { 3 } else { 2 });
        requests[1].assert_asks(&["PROMPT"]);
        requests.last().unwrap().assert_asks(&["NEXT"]);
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
            let id = start(&world);
            let redacted = world.session("pristine");
            redacted.meddle("filter");
            redacted.send("followup", "My SECRET");
            let redacted = redacted.id;
            gate.reached(2);
            world.restart(signal);
            assert_is_history(&world.resume(&id, "pristine"));
            let real = world.resume(&redacted, "pristine").ask("NEXT").remove(1);
            real.assert_asks(&["My REDACTED", "NEXT"]);
            assert!(!real.wire().contains("SECRET"), "{signal}");
        }
    }

    fn a_kill_loses_steering_that_a_step_has_just_claimed_under_standard_too(dsh: Dsh) {
        let mut world = World::boot(dsh, Scratch::installed());
        let ids = ["standard", "pristine"].map(|preset| {
            let gate = Gate::default();
            let held = Reply { before: Some(gate.clone()), ..Reply::text("ok") };
            world.model.script(move |_| Some(held.clone()));
            let session = world.session(preset);
            session.call("meddle", json!({"how": "stallAt", "text": "STEERED"}));
            session.send("followup", "PROMPT");
            gate.reached(1);
            session.send("steer", "STEERED");
            gate.open();
            wait_for("the step to stall", || world.output().find(&format!("{} has stalled", session.id)));
            session.run("flush");
            (preset, session.id)
        });
        world.restart("KILL");
        for (preset, id) in ids {
            let wire = world.resume(&id, preset).ask("NEXT").pop().unwrap().wire();
            assert_eq!([wire.contains("PROMPT"), wire.contains("STEERED")], [true, false], "{preset}");
        }
    }

    fn standard_loses_a_prompt_that_is_stopped_before_its_step_if_the_session_closes(dsh: Dsh) {
        let world = World::shared(dsh);
        let session = world.session("standard");
        session.call("sendAndStop", json!({"text": "PROMPT"}));
        session.idle();
        session.run("close");
        assert!(!world.resume(&session.id, "standard").ask("NEXT").pop().unwrap().wire().contains("PROMPT"));
    }

    fn a_fork_of_a_stopped_session_has_the_prompt(dsh: Dsh) {
        let world = World::shared(dsh);
        let gate = world.model.hold_warmups();
        let parent = world.attach(&start(&world));
        gate.reached(1);
        parent.run("stop");
        parent.idle();
        assert_eq!(parent.endings(), ["aborted"]);
        assert_is_history(&world.attach(parent.run("branch").as_str().unwrap()));
    }
);
