//! What is reported, and what is refused before any money is spent.

use std::fs::File;

use super::*;

on_hosts!(
    fn the_preset_that_alone_succeeds_wins(dsh: Dsh) {
        let user = User::new(dsh);
        user.script(|request, step| match (preset_of(request), step) {
            ("pristine", 0) => Some(Reply { reasoning: "We need to solve it.".into(), ..bash("touch solved") }),
            _ => Some(Reply { reasoning: "Let me stop here.".into(), ..Reply::text("Done.") }),
        });
        let boots = user.scratch.path("boots");
        let source = format!("import fs from 'node:fs'\nexport const apply = () => fs.appendFileSync({boots:?}, 'x')");
        user.patch(&json!({"insert": [{"id": "count", "name": file_url(user.scratch.write("count.mjs", source))}]}));
        let before = (user.scratch.snapshot(), contents(&user.scratch.project));
        let ran = run(&mut user.compare("TASK", SOLVED, "--yes --json")).expect(0);
        assert_has!(ran.stderr, "Sessions to run: 15 (5 each for standard, minimal, pristine), on deepseek-");
        assert_has!(ran.stderr, "[15/15]");
        assert_eq!(user.scratch.read("boots"), "x", "one host serves every run");

        let report = ran.json();
        let presets = &report["presets"];
        assert_eq!(column(presets, "preset"), json!(["standard", "minimal", "pristine"]));
        assert_eq!(column(presets, "runs"), json!([5, 5, 5]));
        assert_eq!(column(presets, "passed"), json!([0, 0, 5]));
        assert_eq!(column(presets, "warmedUp"), json!([0, 0, 5]));
        assert_eq!(column(presets, "medianSteps"), json!([1.0, 1.0, 3.0]));
        assert_eq!(column(presets, "medianTokens"), json!([38.0, 38.0, 114.0]));
        assert_eq!(column(&column(presets, "opening"), "words"), json!(["Let me", "Let me", "We need"]));
        assert_eq!(report["winner"], "pristine");

        assert!(before == (user.scratch.snapshot(), contents(&user.scratch.project)));
        assert_eq!((user.model.requests().len(), user.model.titles().len()), (25, 0));
        user.assert_cleared_up();
        for session in report["sessions"].as_array().unwrap().iter().filter(|run| run["preset"] == "pristine") {
            user.scratch.pristine(&["verify", session["log"].as_str().unwrap()]).expect(0);
        }
    }

    fn runs_that_all_pass_cannot_tell_presets_apart(dsh: Dsh) {
        let user = User::new(dsh);
        user.script(|_, step| (step == 0).then(|| Reply { reasoning: "First, look.".into(), ..bash("touch solved") }));
        let ran = run(&mut user.compare("TASK", SOLVED, "--runs 2 --yes")).expect(0);
        assert_has!(ran.stderr, "With fewer than 5 runs each, no result can name a winner.");
        for (preset, line) in ["standard", "minimal", "pristine"].iter().zip(ran.stdout.lines().skip(1)) {
            let cells: Vec<_> = line.split("  ").map(str::trim).filter(|cell| !cell.is_empty()).collect();
            assert_eq!([cells[0], cells[1], cells[2], cells[6]], [preset, "2/2", "16% to 100%", "\"First look\" (2)"]);
        }
        assert_has!(ran.stdout, "Every run passed, so this task or this check cannot tell the presets apart.");

        let (_, logs) = ran.stdout.lines().find_map(|line| line.split_once("pristine verify ")).unwrap();
        let judged = user.scratch.pristine(&["verify", logs, "--json"]).json();
        assert_eq!(judged["sessions"].as_array().unwrap().len(), 6);
    }

    fn the_users_model_effort_and_stored_key_are_used(dsh: Dsh) {
        let user = User::new(dsh);
        let model = json!({"provider": "deepseek-official", "model": "deepseek-v4-pro", "reasoningEffort": "max"});
        if dsh < Dsh::V021 {
            user.scratch.write("home/settings.yaml", json!({"agent-default-model": model}).to_string());
        } else {
            user.patch(&json!({"id": "agent-default-model", "config": model}));
        }
        user.scratch.write("home/.env", "DEEPSEEK_API_KEY=scripted\n");
        let ran = run(user.once(SOLVED).env_remove("DEEPSEEK_API_KEY")).expect(0);
        assert_has!(ran.stderr, "on deepseek-v4-pro (deepseek-official, max effort)");
        let body = &user.model.requests()[0].body;
        assert_eq!(body["model"], "deepseek-v4-pro");
        assert_has!(body.to_string(), "effort\":\"max\"");
    }

    fn the_chosen_model_serves_the_warmup_the_task_and_subagents(dsh: Dsh) {
        let user = User::new(dsh);
        let child = json!({"description": "Part", "prompt": "CHILD", "run_in_background": false});
        user.script(move |request, step| {
            (step == 0 && request.wire().contains("PARENT-WORK")).then(|| Reply::call("subagent", child.clone()))
        });
        let flags = "--preset pristine --model deepseek-v4-pro --runs 1 --yes --json";
        let report = run(&mut user.compare("PARENT-WORK", SOLVED, flags)).expect(0).json();
        assert_has!(report["model"].to_string(), "deepseek-v4-pro (deepseek-official");
        let models: Vec<_> = user.model.requests().iter().map(|request| request.body["model"].clone()).collect();
        assert!(models.iter().all(|model| model == "deepseek-v4-pro"), "{models:?}");
        assert_eq!(user.model.requests().iter().filter(|request| request.is_warmup()).count(), 2);
    }

    fn work_in_the_background_is_waited_for_and_counted(dsh: Dsh) {
        let user = User::new(dsh);
        user.script(|request, step| {
            let child = json!({"description": "Part", "prompt": "CHILD-WORK", "run_in_background": true});
            let job = json!({"command": "sleep 2", "description": "Wait", "run_in_background": true});
            match (request.wire().contains("PARENT-WORK"), step) {
                (true, 0) => Some(Reply::call("subagent", child)),
                (false, 0) => Some(bash("sleep 1; touch child")),
                (true, 1) => Some(Reply::call("bash", job)),
                (true, 3..) if request.said().contains("background job") => Some(bash("touch parent")),
                _ => None,
            }
        });
        let flags = "--preset standard --runs 1 --yes --json";
        let report = run(&mut user.compare("PARENT-WORK", "test -e child -a -e parent", flags)).expect(0).json();
        assert_eq!(report["presets"][0]["passed"], 1);
        assert_eq!(report["sessions"][0]["tokens"], 38 * user.model.requests().len());
    }
);

#[test]
fn a_pristine_that_does_not_work_as_usual_is_pointed_out() {
    let user = User::new(Dsh::V021);
    user.scratch.set("base: standard", "base: absent");
    let ran = run(&mut user.compare("TASK", SOLVED, "--preset pristine --runs 1 --yes")).expect(0);
    assert_has!(ran.stderr.split_once("Sessions to run").unwrap().0, "Warning from Pristine: `base` absent");
}

#[test]
fn a_task_file_is_read_as_windows_saves_it_and_its_paths_lead_to_the_copy() {
    let user = User::new(Dsh::V021);
    let text = format!("\u{feff}Fix $(this):\r\n{}/a.py 文件\r\n", user.scratch.project.display());
    let file = user.scratch.write("task.txt", text.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>());
    run(&mut user.compare(&format!("@{}", file.display()), SOLVED, "--preset standard --runs 1 --yes")).expect(0);
    let said = user.model.requests()[0].said();
    assert_has!(said, format!("Fix $(this):\n{}", user.scratch.path("cache/pristine/work").display()));
    assert_has!(said, "/1/project/a.py 文件");
    assert!(!said.contains('\u{feff}'));
}

#[test]
fn it_asks_first() {
    let user = User::new(Dsh::V021);
    let ran = run(&mut user.compare("TASK", "seq 30; echo Oh no >&2; false", "--runs 2")).expect(2);
    for part in ["Sessions to run: 6", "exit status 1.\n  | 21\n", "  | 30\n  | Oh no\n", "--yes"] {
        assert_has!(ran.stderr, part);
    }
    let line = format!("{} compare TASK --check false --preset standard --runs 1", pristine().display());
    for (typed, status, requests) in [("\n", 2, 0), ("y\n", 0, 1)] {
        let typed = File::open(user.scratch.write("typed", typed)).unwrap();
        let shown = run(user.command("script").args(["-qec", &line, "/dev/null"]).stdin(typed)).expect(status).stdout;
        assert_has!(shown, "Run them?");
        assert_eq!(user.model.requests().len(), requests);
    }
}

#[test]
fn a_call_that_cannot_work_costs_nothing() {
    let user = User::new(Dsh::V021);
    for (task, check, flags, cause) in [
        ("TASK", "test -e AGENTS.md", "", "the check passes before any work is done"),
        ("TASK", SOLVED, "--preset standard --preset absent", "cannot open the preset absent"),
        ("TASK", SOLVED, "--preset standard --preset standard", "given twice"),
        ("TASK", SOLVED, "--model absent", "dsh has no model absent"),
        ("TASK", SOLVED, "--runs 0", "--runs"),
        ("@absent.md", SOLVED, "", "there is no task file absent.md"),
        (" ", SOLVED, "", "the task is empty"),
    ] {
        let ran = run(user.compare(task, check, flags).arg("--yes")).expect(2);
        assert_has!(ran.stderr, cause);
        assert_eq!(ran.stdout, "");
    }
    assert!(user.model.requests().is_empty());
    user.assert_cleared_up();
    assert_eq!(fs::read_dir(user.scratch.path("cache/pristine/logs")).unwrap().count(), 0);
}
