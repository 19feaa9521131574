//! The user's input arrives whole, in order, and once.

use super::*;

/// One red pixel.
pub(crate) const PNG: &str =
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAIAAACQd1PeAAAADElEQVR4nGP4z8AAAAMBAQDJ/pLvAAAAAElFTkSuQmCC";

on_hosts!(
    fn input_during_the_warmup_comes_after_the_prompt(dsh: Dsh) {
        let world = World::shared(dsh);
        for first in ["followup", "steer"] {
            let gate = world.model.hold_warmups();
            let session = world.session("pristine");
            session.send("inject", "CONTEXT-1");
            session.send("inject", "CONTEXT-2");
            session.send(first, "PROMPT");
            gate.reached(1);
            session.send("followup", "QUEUED");
            session.send("steer", "STEERED");
            gate.open();
            let [warmup, real, steered, queued] = &session.idle()[..] else { panic!("not four requests") };
            warmup.assert_pure();
            real.assert_asks(&["CONTEXT-1", "CONTEXT-2", "PROMPT", "AGENTS-RULE"]);
            steered.assert_asks(&["STEERED"]);
            assert_eq!(session.endings(), ["completed", "completed"]);
            queued.assert_asks(&["QUEUED"]);
            session.reopen("pristine");
        }
    }

    fn an_image_stays_with_its_prompt(dsh: Dsh) {
        let world = World::shared(dsh);
        let sent = ["standard", "pristine"].map(|preset| {
            let session = world.session(preset);
            session.call("sendImage", json!({"text": "PROMPT", "png": PNG}));
            let requests = session.idle();
            let messages = session.events("user/message");
            (
                requests,
                messages.into_iter().find(|message| message["source"]["kind"] == "user").unwrap()["content"].clone(),
            )
        });
        let [(standard, expected), (ours, logged)] = sent;
        ours[0].assert_pure();
        assert_eq!((&logged, &logged[1]["type"]), (&expected, &json!("image")));
        let images = |requests: &[Request]| {
            requests.iter().map(|request| request.body["messages"].to_string().matches("image").count()).sum::<usize>()
        };
        assert_eq!((ours.len(), images(&ours)), (standard.len() + 1, images(&standard)));
    }

    fn a_skill_typed_first_is_expanded_in_request_two(dsh: Dsh) {
        let world = World::shared(dsh);
        let requests = world.session("pristine").ask("/tidy PROMPT");
        requests[0].assert_pure();
        requests[1].assert_asks(&["PROMPT", "SKILL-BODY"]);
    }

    fn plan_typed_first_brings_its_rules_to_request_two(dsh: Dsh) {
        let world = World::shared(dsh);
        let session = world.session("pristine");
        session.call("command", json!({"line": "/plan PROMPT"}));
        let [warmup, real] = &session.idle()[..] else { panic!("not two requests") };
        warmup.assert_pure();
        real.assert_asks(&["PROMPT"]);
        assert_eq!(real.system().matches("You are in plan mode").count(), 1);
    }

    fn a_goal_typed_first_runs_however_the_warmup_ends(dsh: Dsh) {
        let world = World::shared(dsh);
        for warmup in [Reply::text("ok"), Reply { truncated: true, ..Reply::text("o") }, Reply::status(400)] {
            let second_round = Gate::default();
            let held = Reply { midway: Some(second_round.clone()), ..Reply::text("ok") };
            world.model.script(move |request| match request.is_warmup() {
                true => Some(warmup.clone()),
                false => request.said().contains("Round: 2").then(|| held.clone()),
            });
            let session = world.session("pristine");
            session.call("command", json!({"line": "/goal OBJECTIVE"}));
            second_round.reached(1);
            session.run("stop");
            let requests = session.idle();
            assert_eq!(requests.len(), 3);
            requests[0].assert_pure();
            requests[1].assert_asks(&["OBJECTIVE", "Round: 1", "AGENTS-RULE"]);
        }
    }

    fn a_goal_that_changes_during_the_warmup_leaves_a_sound_log(dsh: Dsh) {
        let world = World::shared(dsh);
        let gate = world.model.hold_warmups();
        let session = world.session("pristine");
        session.call("command", json!({"line": "/goal OBJECTIVE"}));
        gate.reached(1);
        session.call("command", json!({"line": "/goal clear"}));
        gate.open();
        assert_eq!(session.idle().len(), 1);
        session.reopen("pristine");
        let [_, real] = &session.ask("NEXT")[..] else { panic!("not two requests") };
        real.assert_asks(&["NEXT"]);
        assert!(!real.wire().contains("OBJECTIVE"));
    }

    fn what_changes_during_the_warmup_reaches_request_two(dsh: Dsh) {
        let world = World::shared(dsh);
        let gate = world.model.hold_warmups();
        let session = world.session("pristine");
        session.send("followup", "PROMPT");
        gate.reached(1);
        session.call("command", json!({"line": "/plan"}));
        session.meddle("addTool");
        session.call("meddle", json!({"how": "pickModel", "model": "another-model"}));
        gate.open();
        let [_, real] = &session.idle()[..] else { panic!("not two requests") };
        real.assert_asks(&["PROMPT"]);
        assert_has!(real.system(), "You are in plan mode");
        assert!(real.tool("late").is_some());
        assert_eq!(real.body["model"], "another-model");
    }
);

#[test]
fn a_large_prompt_arrives_whole() {
    let world = World::shared(Dsh::V021);
    let prompt = "会 \"quoted\" \\ 😀\n".repeat(20_000);
    assert!(world.session("pristine").ask(&prompt)[1].said().contains(&prompt));
}
