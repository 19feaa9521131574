//! The warmup's reply is never the answer.

use super::*;

const NO_ANSWER: &str = "[Pristine] This turn ended without an answer.";

fn script(world: &World, first: Reply, later: Reply) {
    world.model.script(move |request| match request.said() {
        _ if request.is_warmup() => Some(Reply::text("WARMUP-REPLY")),
        said if said.contains("NEXT") => None,
        said if said.contains("PROMPT") => Some(first.clone()),
        _ => Some(later.clone()),
    });
}

/// The log's last text is our line, and the model never reads it.
#[track_caller]
fn assert_has_no_answer(session: &Session) {
    assert_has!(session.last_text(), NO_ANSWER);
    session.reopen("pristine");
    let next = session.ask("NEXT").pop().unwrap();
    next.assert_asks(&["NEXT"]);
    assert!(!next.wire().contains("[Pristine]"), "{}", next.wire());
    assert_eq!(session.last_text(), "ok");
    session.migrated();
}

on_hosts!(
    fn when_the_real_work_fails(dsh: Dsh) {
        let world = World::shared(dsh);
        for first in [Reply::status(400), Reply::call("glob", json!({"pattern": "*"}))] {
            script(&world, first, Reply::status(400));
            let session = world.session("pristine");
            session.ask("PROMPT");
            assert_eq!(session.endings(), ["error"]);
            assert_has_no_answer(&session);
        }
    }

    fn when_it_is_stopped_in_a_request_or_a_tool(dsh: Dsh) {
        let world = World::shared(dsh);
        let gate = Gate::default();
        script(&world, Reply { midway: Some(gate.clone()), ..Reply::default() }, Reply::default());
        let session = world.session("pristine");
        session.send("followup", "PROMPT");
        gate.reached(1);
        session.run("stop");
        session.idle();
        assert_has!(session.last_text(), NO_ANSWER);

        script(&world, Reply::call("bash", json!({"command": "sleep 60"})), Reply::default());
        let session = world.session("pristine");
        session.send("followup", "PROMPT");
        wait_for("the tool call", || session.events("tool/call").pop());
        session.run("stop");
        session.idle();
        assert_has_no_answer(&session);
    }

    fn when_it_ends_without_text(dsh: Dsh) {
        let world = World::shared(dsh);
        script(&world, Reply { reasoning: "THOUGHT".into(), truncated: true, ..Reply::default() }, Reply::default());
        let session = world.session("pristine");
        session.ask("PROMPT");
        assert_eq!(session.endings(), ["max-tokens"]);
        assert_has!(session.last_text(), NO_ANSWER);
        session.migrated();
    }

    fn an_ordinary_turn_gets_no_line_of_ours(dsh: Dsh) {
        let world = World::shared(dsh);
        let with_text = Reply { text: "ANSWER".into(), ..Reply::call("glob", json!({"pattern": "*"})) };
        script(&world, with_text, Reply::status(400));
        let session = world.session("pristine");
        session.ask("PROMPT");
        assert_eq!(session.last_text(), "ANSWER");
    }

    fn headless_does_not_print_it(dsh: Dsh) {
        let world = World::new(dsh, Scratch::installed());
        script(&world, Reply::status(400), Reply::default());
        let mut patch =
            world.scratch.write("mend.yml", json!(dsh.mends().first().into_iter().collect::<Vec<_>>()).to_string());
        let mut command = world.command();
        command.args(["--profile", "headless", "--patch"]).arg(&patch);
        patch = world.scratch.preset().join("warmup.patch.yml");
        let ran = run(command.arg("--patch").arg(patch).arg("PROMPT")).expect(1);
        world.model.requests()[0].assert_pure();
        assert!(ran.stdout.starts_with(NO_ANSWER), "{}", ran.stdout);
    }
);
