//! Delegated children.

use super::*;

/// Has the parent call a delegation tool, with `child` scripting the children, and returns their requests.
fn delegate(
    parent: &Session,
    tool: &str,
    arguments: serde_json::Value,
    child: impl Fn(&Request) -> Option<Reply> + Send + Sync + 'static,
) -> Vec<Request> {
    let (id, call) = (parent.id.clone(), Reply::call(tool, arguments));
    parent.world.model.script(move |request| match request.session == id {
        true => request.said().contains("DELEGATE").then(|| call.clone()),
        false if request.is_warmup() => child(request).or(Some(Reply::text("WARMUP-REPLY"))),
        false => child(request).or(Some(Reply::text("CHILD-ANSWER"))),
    });
    parent.ask("DELEGATE");
    parent.world.model.matching(|request| request.session != parent.id)
}

fn task() -> serde_json::Value {
    json!({"description": "a child", "prompt": "CHILD-TASK", "run_in_background": false})
}

/// Waits for what the parent is told of its child.
fn report(parent: &Session, part: &str) -> String {
    wait_for(part, || parent.idle().last().map(Request::wire).filter(|wire| wire.contains(part)))
}

fn children(parent: &Session) -> Vec<Request> {
    parent.world.model.matching(|request| request.session != parent.id)
}

/// The child's log holds its task this many times. Later hosts migrate no child of 0.1.0, whatever its preset.
fn assert_sound(child: &Session, times: usize) {
    let tasks = match child.world.dsh {
        Dsh::V010 => child.stored().lines().filter(|line| line.contains("user/message")).map(Into::into).collect(),
        _ => child.migrated(),
    };
    assert_eq!(tasks.iter().filter(|text| text.contains("CHILD-TASK")).count(), times);
}

on_hosts!(
    fn a_spawned_child_warms_up_and_answers(dsh: Dsh) {
        let world = World::shared(dsh);
        for warmup in [None, Some(Reply::status(400))] {
            world.model.reset();
            let parent = world.session("pristine");
            delegate(&parent, "subagent", task(), move |request| warmup.clone().filter(|_| request.is_warmup()));
            assert!(!report(&parent, "CHILD-ANSWER").contains("WARMUP-REPLY"));
            let [warmup, real] = &children(&parent)[..] else { panic!("not two requests") };
            warmup.assert_pure();
            real.assert_asks(&["CHILD-TASK", "AGENTS-RULE"]);
        }
    }

    fn a_child_that_fails_is_not_credited_with_the_warmup_reply(dsh: Dsh) {
        let world = World::shared(dsh);
        for (meddler, told) in
            [(None, "failed"), (Some("rejectChildTask"), "declined"), (Some("breakChildPrompt"), "failed")]
        {
            world.model.reset();
            let parent = world.session("pristine");
            if let Some(how) = meddler {
                parent.meddle(how);
            }
            delegate(&parent, "subagent", task(), |request| (!request.is_warmup()).then(|| Reply::status(400)));
            let result = wait_for(told, || parent.idle().last().map(Request::said).filter(|said| said.contains(told)));
            assert!(!result.contains("WARMUP-REPLY"), "{result}");
            match children(&parent).first() {
                Some(request) => assert_sound(&world.attach(&request.session), 1),
                None => assert_eq!(meddler, Some("rejectChildTask")),
            }
        }
    }

    fn a_child_that_is_stopped_is_not_credited_with_the_warmup_reply(dsh: Dsh) {
        let world = World::shared(dsh);
        for in_warmup in [true, false] {
            world.model.reset();
            let gate = Gate::default();
            let held = Reply { midway: Some(gate.clone()), ..Reply::text(if in_warmup { "WARMUP-REPLY" } else { "" }) };
            let parent = world.session("pristine");
            let background = json!({"description": "a child", "prompt": "CHILD-TASK", "run_in_background": true});
            delegate(&parent, "subagent", background, move |request| {
                (request.is_warmup() == in_warmup).then(|| held.clone())
            });
            gate.reached(1);
            // Nothing signals that the host has read the text so far.
            std::thread::sleep(std::time::Duration::from_millis(100));
            let child = world.attach(&children(&parent)[0].session);
            child.run("stop");
            assert!(!report(&parent, "was stopped").contains("WARMUP-REPLY"));
            assert_sound(&child, 1);
        }
    }

    fn a_workflow_child_warms_up_and_keeps_its_structured_output(dsh: Dsh) {
        let world = World::shared(dsh);
        let parent = world.session("pristine");
        let script = "return await agent('CHILD-TASK', {schema: {type: 'object', properties: {n: {type: 'number'}}}})";
        let workflow = json!({"script": script, "meta": {"name": "one", "description": "one child"}});
        let answer = Reply::call("structured_output", json!({"n": 4242}));
        let requests = delegate(&parent, "workflow", workflow, move |request| {
            request.said().contains("CHILD-TASK").then(|| answer.clone())
        });
        requests[0].assert_pure();
        assert_has!(requests[1].system(), "structured_output");
        report(&parent, "4242");
    }

    fn a_fork_with_history_does_not_warm_up(dsh: Dsh) {
        let world = World::shared(dsh);
        let parent = world.session("pristine");
        parent.ask("EARLIER");
        delegate(&parent, "subagent_fork", task(), |_| None);
        report(&parent, "CHILD-ANSWER");
        let [real] = &children(&parent)[..] else { panic!("not one request") };
        real.assert_asks(&["CHILD-TASK"]);
        assert!(!real.wire().contains("DELEGATE"));
        assert_sound(&world.attach(&real.session), 1);
    }

    fn a_fork_in_the_first_turn_inherits_nothing_and_counts_as_a_spawn(dsh: Dsh) {
        let world = World::shared(dsh);
        let parent = world.session("pristine");
        delegate(&parent, "subagent_fork", task(), |_| None);
        report(&parent, "CHILD-ANSWER");
        let [warmup, real] = &children(&parent)[..] else { panic!("not two requests") };
        warmup.assert_pure();
        assert!(!real.wire().contains("DELEGATE"));
    }

    fn a_child_is_listed_while_it_warms_up_and_after_a_stop(dsh: Dsh) {
        let world = World::shared(dsh);
        let parent = world.session("pristine");
        let gate = Gate::default();
        let held = Reply { before: Some(gate.clone()), ..Reply::text("ok") };
        let (id, call) = (parent.id.clone(), Reply::call("subagent", task()));
        world.model.script(move |request| match request.session == id {
            true => request.said().contains("DELEGATE").then(|| call.clone()),
            false => Some(held.clone()),
        });
        parent.send("followup", "DELEGATE");
        gate.reached(1);
        let assert_listed = || {
            let listed = parent.run("children").to_string();
            assert_has!(listed, "a child");
            assert!(!listed.contains("corrupt") && !listed.contains("diagnostic"), "{listed}");
        };
        assert_listed();
        parent.run("stop");
        parent.idle();
        assert_listed();
    }

    fn subagents_false_opts_every_child_out(dsh: Dsh) {
        let world = World::shared(dsh);
        let parent = world.session(&world.variant(&[("subagents: true", "subagents: false")]));
        delegate(&parent, "subagent", task(), |_| None);
        report(&parent, "CHILD-ANSWER");
        parent.requests()[0].assert_pure();
        let [real] = &children(&parent)[..] else { panic!("not one request") };
        real.assert_asks(&["CHILD-TASK"]);
        assert_has!(world.attach(&real.session).stored(), "warmup skipped: subagents");
    }

    fn each_ralph_round_warms_up(dsh: Dsh) {
        let world = World::shared(dsh);
        // Standard has no ralph from 0.2 on. There it needs the workflow engine, which is private to a group.
        let own = "- id: own\n  name: cordis:group\n  group: true\n  isolate: {workflowEngine: true}\n  config:\n    \
            - {id: own-engine, name: '@deepseek-ai/dsh-workflow-ptc', config: {provider: spawn}}\n    \
            - {id: own-ralph, name: '@deepseek-ai/dsh-tool-ralph', config: {subagentProvider: spawn}}\n# On Windows";
        let preset = if dsh >= Dsh::V021 { world.variant(&[("# On Windows", own)]) } else { "pristine".into() };
        let parent = world.session(&preset);
        let round = json!({"status": "continue", "summary": "s", "evidence": ["e"], "nextSteps": ["n"], "blocker": ""});
        let round = Reply::call("structured_output", round);
        let ralph = json!({"objective": "CHILD-TASK", "maxRounds": 2});
        delegate(&parent, "ralph", ralph, move |request| request.said().contains("CHILD-TASK").then(|| round.clone()));
        let requests = wait_for("two rounds", || Some(children(&parent)).filter(|requests| requests.len() >= 4));
        requests[0].assert_pure();
        requests[2].assert_pure();
        assert_ne!(requests[0].session, requests[2].session);
    }
);
