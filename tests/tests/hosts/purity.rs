//! Request 1 holds nothing, and request 2 holds everything.

use super::*;

on_hosts!(
    fn project_instructions_and_context_wait_for_request_two(dsh: Dsh) {
        let world = World::shared(dsh);
        let standard = world.session("standard").ask("PROMPT").remove(0);
        let session = world.session("pristine");
        let [warmup, real] = &session.ask("PROMPT")[..] else { panic!("not two requests") };
        warmup.assert_pure();
        real.assert_asks(&["PROMPT", "AGENTS-RULE", "SKILL-SUMMARY"]);
        // Standard's messages, line for line, but for the clock. Before 0.2, Standard's persona names the directory.
        let lines = |request: &Request| -> Vec<String> {
            let said = request.said();
            let differs =
                |line: &str| ["ime ", "lapsed", "session's working directory"].iter().any(|part| line.contains(part));
            said.lines().filter(|line| !line.is_empty() && !differs(line)).map(Into::into).collect()
        };
        assert_eq!(lines(real), lines(&standard));
        assert!(!standard.wire().contains(WARMUP));
        assert_eq!(session.ask("SECOND").len(), 3);
        assert_eq!(session.migrated()[..2], [WARMUP, "PROMPT"]);
    }

    fn no_plugin_gets_in_whenever_it_registered(dsh: Dsh) {
        let world = World::shared(dsh);
        let session = world.session("pristine");
        session.meddle("inject");
        let [warmup, real] = &session.ask("PROMPT")[..] else { panic!("not two requests") };
        warmup.assert_pure();
        for when in ["EARLY", "LATE"] {
            for what in ["MESSAGE", "SECTION", "CONTEXT", "LISTENER"] {
                assert_eq!(real.wire().matches(&format!("{when}-{what}")).count(), 1, "{when}-{what}");
            }
            // Newer hosts let no listener add a tool.
            assert_eq!(real.tool(&format!("{when}_tool")).is_some(), dsh != Dsh::Imitation);
        }
        assert_eq!(session.notes(), [""; 0]);
    }

    fn the_log_shows_the_request_that_was_sent(dsh: Dsh) {
        let world = World::shared(dsh);
        let session = world.session("pristine");
        let requests = session.ask("PROMPT");
        assert!(session.events("request/header")[0]["header"]["tools"].is_null());
        assert_eq!(session.notes(), [""; 0]);
        assert_eq!(requests[1].system().matches(MINIMAL).count(), 1);
    }

    fn whatever_gets_past_the_shaping_is_removed_at_the_wire_and_named(dsh: Dsh) {
        let world = World::boot(dsh, Scratch::installed());
        let mut cases = vec![("withoutOurAssemble", "removed tools: "), ("injectFromOutside", "messages from: user")];
        if dsh >= Dsh::V021 {
            cases.push(("withoutOurRefresh", "messages from: runtime-context"));
        }
        for (how, named) in cases {
            let session = world.session("pristine");
            session.meddle(how);
            let [warmup, real] = &session.ask("PROMPT")[..] else { panic!("not two requests with {how}") };
            warmup.assert_pure();
            real.assert_asks(&["PROMPT", "AGENTS-RULE"]);
            assert_eq!(session.notes(), ["warmup purified"]);
            assert_has!(session.stored(), named);
            let log = world.scratch.log(&session.id);
            assert_has!(world.scratch.pristine(&["verify", log.to_str().unwrap()]).expect(0).stdout, named);
            session.reopen("pristine");
        }
        let [warning] = &world.warnings()[..] else { panic!("not one warning: {:?}", world.warnings()) };
        assert_has!(warning, "the pure request was sent in its place");
    }

    fn a_plugin_that_adds_to_every_request_gets_no_warmup_sent(dsh: Dsh) {
        let world = World::shared(dsh);
        let session = world.session("pristine");
        session.meddle("injectAtTheWire");
        let [real] = &session.ask("PROMPT")[..] else { panic!("not one request") };
        real.assert_asks(&["PROMPT", "INTRUDER"]);
        assert!(!real.wire().contains(WARMUP));
        assert_eq!(session.notes(), ["warmup failed"]);
    }

    fn a_complete_prompt_waits_too(dsh: Dsh) {
        let world = World::shared(dsh);
        let session = world.session("pristine");
        session.meddle("completePrompt");
        let requests = session.ask("PROMPT");
        requests[0].assert_pure();
        assert_eq!(requests[1].system(), "WHOLE-PROMPT");
        assert_eq!(session.notes(), [""; 0]);

        let skipped = world.session(&world.variant(&[(r#"["*"]"#, "[other]")]));
        skipped.meddle("completePrompt");
        assert_eq!(skipped.ask("PROMPT")[0].system(), "WHOLE-PROMPT");
    }

    fn a_retried_warmup_is_as_pure_as_the_first_try(dsh: Dsh) {
        let world = World::shared(dsh);
        let tries = std::sync::Mutex::new(vec![Reply { dropped: true, ..Reply::text("half") }, Reply::status(429)]);
        world.model.script(move |_| tries.lock().unwrap().pop());
        let session = world.session("pristine");
        session.meddle("inject");
        let requests = session.ask("PROMPT");
        let (real, tries) = requests.split_last().unwrap();
        assert!(tries.len() >= 2);
        tries.iter().for_each(Request::assert_pure);
        real.assert_asks(&["PROMPT", "LATE-CONTEXT"]);
        session.reopen("pristine");
    }

    fn no_tool_runs_even_if_the_model_calls_one(dsh: Dsh) {
        let world = World::shared(dsh);
        for text in ["", "\n\n", "Writing it now."] {
            let target = world.scratch.project.join("uninvited");
            let call = Reply {
                text: text.into(),
                reasoning: "THOUGHT".into(),
                ..Reply::call("write", json!({"file_path": target, "content": "x"}))
            };
            world.model.script(move |request| request.is_warmup().then(|| call.clone()));
            let session = world.session("pristine");
            let [_, real] = &session.ask("PROMPT")[..] else { panic!("not two requests") };
            assert!(!target.exists() && session.events("tool/call").is_empty());
            real.assert_asks(&["PROMPT"]);
            let is_answered = !text.trim().is_empty();
            assert_eq!((real.wire().contains(WARMUP), real.wire().contains("THOUGHT")), (is_answered, is_answered));
            session.reopen("pristine");
        }
    }

    fn the_warmup_is_labelled_and_is_not_the_users(dsh: Dsh) {
        let world = World::shared(dsh);
        let session = world.session("pristine");
        session.ask("PROMPT about parsers");
        let source = &session.events("user/message")[0]["source"];
        assert_has!(source["kind"].as_str().unwrap(), "plugin");
        assert_has!(source["summary"].as_str().unwrap(), "Pristine warmup");
        assert_eq!(session.endings(), ["completed"]);
        let title = wait_for("a title", || session.events("session/title").into_iter().next());
        assert_has!(title["title"].as_str().unwrap(), "PROMPT");
        // The 0.1 wheels lack the package that asks the model for a title.
        if dsh.mends().is_empty() {
            let asked = wait_for("a title request", || {
                world.model.titles().into_iter().find(|title| title.wire().contains("parsers"))
            });
            assert!(!asked.wire().contains(WARMUP));
        }
    }

    fn a_preset_picked_on_a_blank_session_decides(dsh: Dsh) {
        let world = World::shared(dsh);
        for (created, picked, requests) in [("standard", "pristine", 2), ("pristine", "standard", 1)] {
            let session = world.session(created);
            session.call("pick", json!({"preset": picked}));
            let sent = session.ask("PROMPT");
            assert_eq!((sent.len(), sent[0].is_warmup()), (requests, picked == "pristine"));
        }
    }

    fn as_the_default_preset_it_warms_up(dsh: Dsh) {
        let scratch = Scratch::installed();
        scratch.write("home/settings.yaml", "agent-presets:\n  default: pristine\n");
        let mut world = World::new(dsh, scratch);
        if dsh >= Dsh::V021 {
            world.patch.push(json!({"id": "agent-preset-registry", "config": {"default": "pristine"}}));
        }
        world.start();
        let id = world.call("create", json!({"cwd": world.scratch.project}));
        world.attach(id.as_str().unwrap()).ask("PROMPT")[0].assert_pure();
        assert_eq!(world.warnings(), [""; 0]);
    }

    fn a_reopened_or_compacted_session_does_not_warm_up_again(dsh: Dsh) {
        let world = World::shared(dsh);
        let session = world.session("pristine");
        session.ask(&"A long prompt. ".repeat(2000));
        session.reopen("pristine");
        session.ask("SECOND")[2].assert_asks(&["SECOND"]);
        session.run("compact");
        assert_eq!(session.events("compaction/end").len(), 1);
        session.reopen("pristine");
        let requests = session.ask("THIRD");
        assert_has!(requests.last().unwrap().said(), "THIRD");
        assert_eq!(requests.iter().filter(|request| request.is_warmup()).count(), 1);
    }

    fn models_limits_the_warmup_to_the_model_really_used(dsh: Dsh) {
        let world = World::shared(dsh);
        let preset = world.variant(&[(r#"["*"]"#, r#"["*-PRO"]"#)]);
        let (pro, flash) = ("deepseek-v4-pro", "deepseek-v4-flash");
        for (created, routed) in [(pro, pro), (flash, flash), (flash, pro), (pro, flash)] {
            let session = world.session_on(&preset, json!({"model": created}));
            session.call("meddle", json!({"how": "route", "model": routed}));
            let requests = session.ask("PROMPT");
            assert_eq!(requests[0].body["model"], routed);
            assert_eq!(requests[0].is_warmup(), routed == pro);
            assert_eq!(session.notes(), if routed == pro { vec![] } else { vec!["warmup skipped: models"] });
            requests.last().unwrap().assert_asks(&["PROMPT", "AGENTS-RULE"]);
            session.reopen(&preset);
        }
    }
);

#[test]
fn the_message_is_a_setting_and_stays_text() {
    let world = World::shared(Dsh::V021);
    let preset = world.variant(&[(WARMUP, r#"你好: {{model}} # \"x\""#)]);
    assert_eq!(world.session(&preset).ask("PROMPT")[0].said(), r#"你好: {{model}} # "x""#);
    let half_a_pair = world.variant(&[(&format!("\"{WARMUP}\""), r#"!!js "'a' + String.fromCharCode(0xd800)""#)]);
    assert_eq!(world.session(&half_a_pair).ask("PROMPT")[0].said(), "a\u{fffd}");
}
