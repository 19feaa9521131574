//! While the warmup runs, a copy of the prompt waits in the inbox, where clients can show, edit and remove it.

use super::*;

/// A session whose warmup is held back, with a prompt behind it and a plugin that filters input.
fn warming<'a>(world: &'a World, prompt: &str) -> (Session<'a>, Gate) {
    let gate = world.model.hold_warmups();
    let session = world.session("pristine");
    session.meddle("filter");
    session.send("followup", prompt);
    gate.reached(1);
    (session, gate)
}

fn edit(session: &Session, from: &str, to: Option<&str>) {
    session.call("meddle", json!({"how": "changeQueued", "from": from, "text": to}));
}

/// The queues that the one logged message of the user's has passed through.
fn queues_of_the_prompt(session: &Session) -> Vec<String> {
    let logged = session.events("user/message").into_iter().filter(|message| message["source"]["kind"] == "user");
    let [prompt] = &logged.collect::<Vec<_>>()[..] else { panic!("not one prompt") };
    let splices = session.events("agent/inbox/spliced").into_iter();
    let with_it =
        splices.filter(|splice| splice["inserted"].as_array().unwrap().iter().any(|new| new["id"] == prompt["id"]));
    with_it.map(|splice| splice["target"].as_str().unwrap().into()).collect()
}

on_hosts!(
    fn every_prompt_is_in_view_and_passes_the_inbox_as_under_standard(dsh: Dsh) {
        let world = World::shared(dsh);
        let prompt = ("send", json!({"how": "followup", "text": "PROMPT"}));
        for (operation, input) in [prompt, ("command", json!({"line": "/plan PROMPT"}))] {
            let gate = world.model.hold_warmups();
            let [ours, standard] = ["pristine", "standard"].map(|preset| world.session(preset));
            ours.call(operation, input.clone());
            standard.call(operation, input);
            gate.reached(1);
            assert_has!(ours.run("queued").to_string(), "PROMPT");
            gate.open();
            let [_, real] = &ours.idle()[..] else { panic!("not two requests") };
            real.assert_asks(&["PROMPT", "AGENTS-RULE"]);
            assert!(!real.wire().contains("All tools are open."));
            standard.idle();
            assert_eq!(queues_of_the_prompt(&ours), queues_of_the_prompt(&standard));
        }
    }

    fn a_childs_task_is_in_view(dsh: Dsh) {
        let world = World::shared(dsh);
        let parent = world.session("pristine");
        parent.ask("Hello.");
        let gate = Gate::default();
        let held = Reply { before: Some(gate.clone()), ..Reply::text("ok") };
        let call = Reply::call("subagent", json!({"description": "A child", "prompt": "CHILD-TASK"}));
        world.model.script(move |request| match request.is_warmup() {
            true => Some(held.clone()),
            false => request.said().contains("DELEGATE").then(|| call.clone()),
        });
        parent.send("followup", "DELEGATE");
        gate.reached(1);
        let child = world.attach(&world.model.matching(|request| request.session != parent.id)[0].session);
        assert_has!(child.run("queued").to_string(), "CHILD-TASK");
        gate.open();
        wait_for("the child's task", || child.requests().get(1).cloned()).assert_asks(&["CHILD-TASK"]);
        parent.idle();
    }

    fn an_edited_prompt_runs_in_its_place_and_passes_the_other_plugins(dsh: Dsh) {
        let world = World::shared(dsh);
        for (prompt, shown) in [("/tidy ORIGINAL", "/tidy ORIGINAL"), ("ORIGINAL SECRET", "ORIGINAL REDACTED")] {
            let (session, gate) = warming(&world, prompt);
            edit(&session, shown, Some("DRAFT"));
            edit(&session, "DRAFT", Some("EDITED SECRET"));
            gate.open();
            let [_, real] = &session.idle()[..] else { panic!("not two requests") };
            real.assert_asks(&["EDITED REDACTED"]);
            real.assert_asks(&["AGENTS-RULE"]);
            for gone in ["ORIGINAL", "DRAFT", "SECRET", "SKILL-BODY", "All tools are open."] {
                assert!(!real.wire().contains(gone), "{gone} in {}", real.wire());
            }
            assert_eq!(session.endings(), ["completed"]);
            session.reopen("pristine");
        }

        let (session, gate) = warming(&world, "ORIGINAL");
        edit(&session, "ORIGINAL", Some("PRIVATE"));
        gate.open();
        assert_eq!((session.idle().len(), session.endings()), (1, vec!["blocked".into()]));
    }

    fn a_removed_prompt_never_runs(dsh: Dsh) {
        let world = World::shared(dsh);
        for stops in [false, true] {
            let (session, gate) = warming(&world, "ORIGINAL");
            edit(&session, "ORIGINAL", None);
            if stops {
                session.run("stop");
            }
            gate.open();
            assert_eq!(session.idle().len(), 1);
            session.reopen("pristine");
            let [_, real] = &session.ask("NEXT")[..] else { panic!("not two requests") };
            real.assert_asks(&["NEXT", "AGENTS-RULE"]);
            assert!(!real.wire().contains("ORIGINAL"));
        }
    }

    fn an_edit_outlasts_a_stop_and_a_kill_and_still_passes_the_other_plugins(dsh: Dsh) {
        let mut world = World::boot(dsh, Scratch::installed());
        let ids = [true, false].map(|stops| {
            let (session, _gate) = warming(&world, "ORIGINAL");
            edit(&session, "ORIGINAL", Some("EDITED SECRET"));
            if stops {
                session.run("stop");
                session.idle();
            }
            session.run("flush");
            session.id
        });
        world.restart("KILL");
        for id in ids {
            let session = world.resume(&id, "pristine");
            session.meddle("filter");
            let real = session.ask("NEXT").pop().unwrap();
            real.assert_asks(&["EDITED REDACTED", "NEXT"]);
            assert!(!real.wire().contains("ORIGINAL") && !real.wire().contains("SECRET"));
        }
    }
);

#[test]
fn an_edit_is_obeyed_on_a_host_whose_steps_cannot_be_changed() {
    let world = World::boot(Dsh::V021, Scratch::installed());
    let (session, gate) = warming(&world, "ORIGINAL");
    session.meddle("withFixedClaims");
    edit(&session, "ORIGINAL", Some("EDITED SECRET"));
    gate.open();
    let real = session.idle().pop().unwrap();
    assert!(
        real.said().contains("EDITED REDACTED") && real.tool("bash").is_some() && !real.wire().contains("ORIGINAL")
    );
    assert_has!(world.warnings().concat(), "its session carries on");
}
