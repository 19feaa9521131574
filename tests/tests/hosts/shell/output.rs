//! A command's output arrives whole, however it is timed and whatever it holds.

use super::*;

/// The result of a command as it is logged, without the line on its exit status.
fn output(session: &Session, command: &str) -> String {
    let result = bash(session, &format!("printf '<<'; {command}; printf '>>'"));
    let (_, rest) = result.split_once("<<").unwrap_or_else(|| panic!("{command}: {result}"));
    let (output, _) = rest.rsplit_once(">>").unwrap_or_else(|| panic!("{command}: {result}"));
    output.into()
}

on_hosts!(
    fn a_long_output_keeps_both_ends_and_can_be_read_whole_in_every_mode(dsh: Dsh) {
        let world = World::shared(dsh);
        let session = world.session("pristine");
        let lines: String = (1..=3000).map(|n| format!("{n}\n")).collect();
        assert_eq!(output(&session, "seq 3000"), lines);
        assert_eq!(output(&session, &format!("printf %s '{}' | wc -c", "工".repeat(100_000))), "300000\n");

        bash(&session, "seq -f '%.0f工🎉' 200000; (exit 7)");
        let result = session.tool_results().pop().unwrap();
        assert!(result.starts_with("1工🎉\n2工🎉\n") && result.ends_with("\n200000工🎉\n[exit code: 7]"), "{result}");
        assert!(result.encode_utf16().count() < 16_400);
        let file = result.split_once("The whole output is in ").unwrap().1.split_once(" ...]").unwrap().0;
        let whole: String = (1..=200_000).map(|n| format!("{n}工🎉\n")).collect();
        assert!(fs::read_to_string(file).unwrap() == whole);
        for mode in ["workspace-write", "read-only", FULL] {
            session.call("mode", json!({"mode": mode}));
            assert_eq!(output(&session, &format!("sed -n 100000p '{file}'")), "100000工🎉\n", "{mode}");
            assert_has!(session.use_tool("read", json!({"file_path": file, "offset": 90_000, "limit": 1})), "90000工");
        }
    }

    fn a_plugin_reads_a_failure_as_it_does_under_standard(dsh: Dsh) {
        let world = World::shared(dsh);
        let [ours, standard] = ["pristine", "standard"].map(|preset| {
            let session = world.session(preset);
            session.use_tool("bash", json!({"command": "echo failed; (exit 3)", "description": "Fail"}));
            let result = session.tool_results().pop().unwrap();
            let card = session.call("presentBash", json!({"text": result}));
            (result, card)
        });
        assert_eq!(ours.1["exitCode"], 3);
        assert_eq!(ours, standard);
    }

    fn a_call_with_no_command_is_refused_as_under_minimal(dsh: Dsh) {
        let world = World::shared(dsh);
        for arguments in [json!({}), json!({"command": 7}), json!({"command": " "})] {
            let [ours, minimal] = ["pristine", "minimal"].map(|preset| {
                let session = world.session(preset);
                session.use_tool("bash", arguments.clone());
                session.tool_results()
            });
            assert!(ours[0].starts_with("Error"), "{ours:?}");
            assert_eq!(ours, minimal);
        }
    }
);

/// In Workspace Write the sandbox hides the temporary folder, and so the file from which commands are run.
#[test]
fn commands_run_without_the_shells_own_file() {
    let scratch = Scratch::installed();
    fs::remove_file(scratch.preset().join("pristine-shell.bash")).unwrap();
    let world = World::boot(Dsh::V021, scratch);
    assert_has!(output(&world.session("pristine"), "cat; sh -c 'kill -SEGV $$'"), "Segmentation fault");
}

#[test]
fn slow_and_silent_commands_are_waited_for() {
    let world = World::shared(Dsh::V021);
    let session = world.session("pristine");
    for (command, expected) in [
        ("true", ""),
        ("for n in 1 2 3; do printf $n; sleep 0.2; done", "123"),
        ("sleep 4; echo late", "late\n"),
        // A program that waits on a pipe is not waiting for the model.
        ("(sleep 0.5; echo piped) | cat", "piped\n"),
        (r"printf '\345'; sleep 0.1; printf '\267\245'", "工"),
    ] {
        assert_eq!(output(&session, command), expected, "{command}");
    }
}

#[test]
fn output_that_looks_like_a_prompt_ends_nothing() {
    let world = World::shared(Dsh::V021);
    let session = world.session("pristine");
    for (command, expected) in [
        ("printf 'dsh> '; sleep 0.3; echo on", "dsh> on\n"),
        (r"printf '\e]133;D;0\adsh> '; sleep 0.3; echo on", "\u{1b}]133;D;0\u{7}dsh> on\n"),
        (r"printf '\357\267\220'; sleep 0.3; echo on", "\u{fdd0}on\n"),
        ("PS1='$ '; PROMPT_COMMAND='echo noise; exit'", ""),
        ("echo still here", "still here\n"),
    ] {
        assert_eq!(output(&session, command), expected, "{command}");
    }
}

#[test]
fn no_command_takes_the_next_ones_input_or_output() {
    let world = World::shared(Dsh::V021);
    let session = world.session("pristine");
    for (command, expected) in [
        ("cat; read line || echo no input", "no input\n"),
        ("echo out; echo err >&2; echo named >/dev/stderr", "out\nerr\nnamed\n"),
        ("yes | head -1; echo \"a!b\"", "y\na!b\n"),
        ("sleep 0.1 & wait 2>/dev/null", ""),
    ] {
        assert_eq!(output(&session, command), expected, "{command}");
    }
    for upset in ["exec >/dev/null 2>&1", "exec 9>/dev/null <&-", "echo \"open", "set -u; echo $unset", "kill -INT $$"]
    {
        bash(&session, &format!("kept=42\n{upset}"));
        assert_eq!(output(&session, "echo $kept"), "42\n", "after {upset}");
    }
    assert_has!(bash(&session, "(exit 7)"), "[exit code: 7]");
}

#[test]
fn a_flood_is_saved_up_to_the_limit() {
    let world = World::shared(Dsh::V021);
    let result = bash(&world.session("pristine"), "yes | head -c 100000000; echo the end");
    assert_has!(result, "y\nthe end\n[exit code: 0]");
    let file = result.split_once(" bytes of the output are in ").unwrap().1.split_once(" ...]").unwrap().0;
    assert_eq!(fs::metadata(file).unwrap().len() >> 20, 32);
}

#[test]
fn what_jobs_print_between_calls_comes_once_with_the_next_call() {
    let world = World::shared(Dsh::V021);
    let session = world.session("pristine");
    let [go, done] = ["go", "done"].map(|name| world.scratch.project.join(format!("{}.{name}", session.id)));
    let job = "until [ -e $DSH_SESSION_ID.go ]; do sleep 0.01; done; seq 900000; echo CRASH; : >$DSH_SESSION_ID.done";
    bash(&session, &format!("({job}; exit 3) &"));
    fs::write(go, "").unwrap();
    wait_for("the job to end", || done.exists().then_some(()));

    let result = bash(&session, "wait; echo own");
    assert!(result.starts_with("[Printed by background jobs since the last call:]\n1\n2\n"), "{result}");
    let (background, own) = result.split_once("[This command's output:]\n").unwrap();
    assert!(background.contains("900000\nCRASH\n") && background.len() < 4300, "{background}");
    assert_has!(own, "own\n[exit code: 0]");
    assert_has!(result, "Exit 3");
    assert!(bash(&session, "echo next").starts_with("next\n"));
}
