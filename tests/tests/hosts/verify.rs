//! `pristine verify`, on logs that the hosts have just written.

use std::fs::{self, File};

use serde_json::Value;

use super::*;

/// The report on one session's stored log.
#[track_caller]
fn verified(session: &Session, status: i32) -> Value {
    session.stored();
    let log = session.world.scratch.log(&session.id);
    session.world.scratch.pristine(&["verify", "--json", log.to_str().unwrap()]).expect(status).json()["sessions"][0]
        .take()
}

fn answered<'a>(world: &'a World, preset: &str) -> Session<'a> {
    let session = world.session(preset);
    session.ask("PROMPT");
    session
}

on_hosts!(
    fn each_kind_of_session_gets_its_verdict(dsh: Dsh) {
        let world = World::shared(dsh);
        let session = answered(&world, "pristine");
        let pure = verified(&session, 0);
        assert_eq!(
            (&pure["verdict"], &pure["toolsAfter"]),
            (&json!("pure"), &json!(session.requests()[1].tools().len()))
        );
        assert_eq!((&pure["warmup"]["inputTokens"], &pure["warmup"]["outputTokens"]), (&json!(31), &json!(7)));
        assert!(pure["warmup"]["milliseconds"].is_u64() && pure["catalog"] == "full");

        let reasons = verified(&answered(&world, "standard"), 1)["reasons"].to_string();
        for intruder in ["tools: ", "ask_user_question, bash", "system prompt: ", "PROMPT"] {
            assert_has!(reasons, intruder);
        }
        let other_message = world.variant(&[(WARMUP, "Hello."), ("reuse: false", "reuse: true")]);
        assert_eq!(verified(&answered(&world, &other_message), 0)["warmup"]["reused"], false);
        let reused = verified(&answered(&world, &other_message), 0)["warmup"].take();
        assert_eq!((&reused["reused"], &reused["inputTokens"]), (&json!(true), &json!(0)));
        assert_eq!(verified(&answered(&world, &world.variant(&[(r#"["*"]"#, "[other]")])), 0)["verdict"], "exempt");

        let branch = world.attach(session.run("branch").as_str().unwrap());
        branch.ask("TASK");
        assert_eq!(verified(&branch, 0)["reasons"], json!(["a fork with history"]));
        let blank = world.session("pristine");
        blank.send("inject", "CONTEXT");
        assert_eq!(verified(&blank, 2)["verdict"], "pending");

        let gate = world.model.hold_warmups();
        blank.send("followup", "PROMPT");
        gate.reached(1);
        assert_eq!(verified(&blank, 0)["toolsAfter"], Value::Null);
        blank.run("stop");
        blank.idle();
        gate.open();
        blank.ask("NEXT");
        assert_eq!(verified(&blank, 0)["toolsAfter"], pure["toolsAfter"]);
        world.model.script(|request| request.is_warmup().then(|| Reply::status(400)));
        assert_eq!(verified(&answered(&world, "pristine"), 0)["warmup"]["failed"], true);
    }

    fn the_cost_is_the_warmups_alone_whatever_follows_it(dsh: Dsh) {
        let world = World::shared(dsh);
        world.model.script(|request| (!request.is_warmup()).then(|| Reply::status(400)));
        let session = answered(&world, "pristine");
        let report = verified(&session, 0);
        assert_eq!((&report["catalog"], &report["warmup"]["outputTokens"]), (&json!("full"), &json!(7)));

        let events = session.run("events");
        let time = |kind: &str| {
            events.as_array().unwrap().iter().find(|event| event["type"] == kind).unwrap()["time"].as_u64().unwrap()
        };
        assert_eq!(report["warmup"]["milliseconds"], time("step/end") - time("step/start"));
    }

    fn a_session_whose_first_try_sent_nothing_is_judged_by_what_it_sent_later(dsh: Dsh) {
        let world = World::shared(dsh);
        for fault in ["no route", "no adapter", "throwOnce"] {
            let session = match fault {
                "no route" => world.session_on("pristine", json!({"provider": "", "model": ""})),
                "no adapter" => world.session_on("pristine", json!({"provider": "nobody"})),
                _ => world.session("pristine"),
            };
            if fault == "throwOnce" {
                session.meddle(fault);
            }
            assert!(session.ask("FIRST-TRY").is_empty());
            session.call("meddle", json!({"how": "route", "model": "deepseek-v4-pro"}));
            session.ask("PROMPT")[0].assert_pure();
            let report = verified(&session, 0);
            assert_eq!((&report["catalog"], &report["warmup"]["outputTokens"]), (&json!("full"), &json!(7)), "{fault}");
        }
    }

    fn a_session_without_a_warmup_is_faulty_if_it_has_no_tools(dsh: Dsh) {
        let world = World::shared(dsh);
        let no_catalog = ("name: ./catalog-swap.mjs", "name: ./catalog-swap.mjs\n  disabled: true");
        let session = answered(&world, &world.variant(&[(r#"["*"]"#, "[other]"), no_catalog]));
        let request = session.requests().remove(0);
        assert!(request.tools().iter().all(|tool| tool["name"] == "working_directory"));
        let report = verified(&session, 1);
        assert_eq!((&report["verdict"], &report["catalog"]), (&json!("exempt"), &json!("closed")));
        assert_has!(report["reasons"].to_string(), request.body["model"].as_str().unwrap());
    }

    fn the_home_is_scanned_for_pristine_sessions_with_children_under_parents(dsh: Dsh) {
        let scratch = Scratch::installed();
        scratch.set("subagents: true", "subagents: false");
        assert_has!(scratch.pristine(&["verify"]).expect(2).stdout, "No Pristine sessions");
        let world = World::boot(dsh, scratch);
        answered(&world, "standard").stored();
        world.scratch.pristine(&["verify"]).expect(2);
        let picked = world.session("standard");
        picked.call("pick", json!({"preset": "pristine"}));
        picked.ask("PROMPT");
        let later = answered(&world, "pristine");
        picked.use_tool("subagent", json!({"description": "child", "prompt": "CHILD-TASK"}));
        let child =
            wait_for("the child", || world.model.matching(|request| request.said().contains("CHILD-TASK")).pop())
                .session;
        later.stored();

        let report = world.scratch.pristine(&["verify", "--json"]).expect(0).json();
        let seen: Vec<Value> = report["sessions"]
            .as_array()
            .unwrap()
            .iter()
            .map(|one| json!([one["id"], one["depth"], one["verdict"]]))
            .collect();
        assert_eq!(seen, [json!([picked.id, 0, "pure"]), json!([child, 1, "exempt"]), json!([later.id, 0, "pure"])]);

        // The layout of an export with descendants.
        world.scratch.write("project/session.jsonl", picked.stored());
        world.scratch.write(format!("project/subagents/{child}/session.jsonl"), world.attach(&child).stored());
        run(world.scratch.command("python3").args([
            "-m",
            "zipfile",
            "-c",
            "export.zip",
            "subagents",
            "session.jsonl",
            "AGENTS.md",
        ]))
        .expect(0);
        let table = world.scratch.pristine(&["verify", "export.zip"]).expect(0).stdout;
        assert!(
            table.lines().nth(1).unwrap().starts_with(&picked.id) && table.contains(&format!("\n  {child}")),
            "{table}"
        );

        world.scratch.write("home/sessions/other/broken/session.jsonl.zstd", "\x1b[2J");
        let table = world.scratch.pristine(&["verify"]).expect(2).stdout;
        assert_has!(table, "2 pure, 1 exempt, 1 unreadable, 1 of other presets not judged.");
        assert!(!table.contains('\x1b'));
    }
);

/// Pristine 0.1.1 wrote these on real hosts. The hosts' own texts and unrelated events have been taken out.
#[test]
fn logs_with_the_warmup_as_a_turn_of_its_own_are_judged() {
    let scratch = Scratch::default();
    for (format, tools) in [(0, 26), (4, 32)] {
        for (name, failed, tokens) in [("answered", false, 10), ("warmup-failed", true, 0)] {
            let log = repository().join(format!("tests/logs/0.1.1-format-{format}-{name}.jsonl"));
            let report = scratch.pristine(&["verify", "--json", log.to_str().unwrap()]).expect(0).json();
            let session = &report["sessions"][0];
            assert_eq!((&session["verdict"], &session["toolsAfter"]), (&json!("pure"), &json!(tools)));
            let warmup = &session["warmup"];
            assert_eq!((&warmup["failed"], &warmup["inputTokens"]), (&json!(failed), &json!(tokens)));
        }
    }
}

#[test]
fn sessions_in_a_database_are_not_passed_over_in_silence() {
    let scratch = Scratch::default();
    scratch.write("home/sessions/.segments/sessions.sqlite", "");
    assert_has!(scratch.pristine(&["verify"]).expect(2).stdout, "export them");
}

#[test]
fn colour_needs_a_terminal_and_honours_no_color() {
    let world = World::shared(Dsh::V021);
    let session = answered(&world, "pristine");
    session.stored();
    let line = format!("{} verify {}", pristine().display(), world.scratch.log(&session.id).display());
    for no_color in ["", "1"] {
        let mut script = world.scratch.command("script");
        let shown =
            run(script.env("NO_COLOR", no_color).env("TERM", "xterm").args(["-qec", &line, "/dev/null"])).expect(0);
        assert_eq!(shown.stdout.contains('\x1b'), no_color.is_empty());
    }
}

#[test]
fn a_log_as_users_save_it_gives_the_same_answer() {
    let world = World::shared(Dsh::V021);
    let session = answered(&world, "pristine");
    let (mut expected, text) = (verified(&session, 0), session.stored());
    expected["source"] = "-".into();
    let frames = fs::read(world.scratch.log(&session.id)).unwrap();
    let utf16 =
        |bytes: fn(u16) -> [u8; 2]| format!("\u{feff}{text}").encode_utf16().flat_map(bytes).collect::<Vec<u8>>();
    let piped = |bytes: &[u8]| {
        let file = File::open(world.scratch.write("piped", bytes)).unwrap();
        run(world.scratch.command(pristine()).args(["verify", "--json", "-"]).stdin(file))
    };
    for bytes in [
        text.as_bytes(),
        format!("\u{feff}\r\n{}", text.replace('\n', "\r\n\r\n")).as_bytes(),
        &utf16(u16::to_le_bytes),
        &utf16(u16::to_be_bytes),
        &[&frames[..], &frames[..20]].concat(),
    ] {
        assert_eq!(piped(bytes).expect(0).json()["sessions"][0], expected);
    }

    let id = session.events("user/message")[0]["id"].to_string();
    let nameless = piped(text.replace(&format!(r#""id":{id},"#), "").as_bytes()).expect(1).json();
    assert_has!(nameless["sessions"][0]["damage"].as_str().unwrap(), "has no id");
    let future = text.replacen(&format!(r#""version":{}"#, expected["format"]), r#""version":5"#, 1);
    assert_has!(piped(future.as_bytes()).expect(2).stdout, "format 5 is unknown");
}
