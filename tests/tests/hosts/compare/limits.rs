//! Time limits, Ctrl-C and failures of the API.

use std::process::Stdio;
use std::sync::atomic::{AtomicUsize, Ordering};

use super::*;

/// Gives each session in turn the next of these replies, on each of its requests.
fn script_sessions(user: &User, replies: Vec<Reply>) {
    let sessions = AtomicUsize::new(0);
    user.script(move |_, step| {
        if step == 0 {
            sessions.fetch_add(1, Ordering::SeqCst);
        }
        replies.get(sessions.load(Ordering::SeqCst) - 1).cloned()
    });
}

/// Sends SIGINT once `ready` says so.
fn interrupt(command: &mut Command, ready: impl Fn() -> bool) -> Value {
    let child = command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    wait_for("the moment to interrupt", || ready().then_some(()));
    run(Command::new("sh").args(["-c", &format!("kill -INT {}", child.id())])).expect(0);
    let output = child.wait_with_output().unwrap();
    assert_eq!(output.status.code(), Some(2));
    serde_json::from_slice(&output.stdout).unwrap()
}

fn has_work_file(user: &User, path: &str) -> bool {
    let mut folders = fs::read_dir(user.scratch.path("cache/pristine/work")).into_iter().flatten().flatten();
    folders.any(|folder| folder.path().join(path).exists())
}

on_hosts!(
    fn runs_lost_to_the_api_are_not_failures(dsh: Dsh) {
        let user = User::new(dsh);
        let dropped = Reply { dropped: true, ..Reply::text("Half") };
        script_sessions(&user, vec![Reply::status(402), Reply::status(429), dropped, Reply::status(400)]);
        // dsh is still retrying the second and third when their time is up.
        let flags = "--preset standard --runs 5 --timeout 5 --yes --json";
        let report = run(&mut user.compare("TASK", SOLVED, flags)).expect(0).json();
        assert_eq!(column(&report["sessions"], "outcome"), json!(["lost", "lost", "lost", "failed", "failed"]));
        let standard = &report["presets"][0];
        assert_eq!([&standard["runs"], &standard["lost"], &standard["errors"]], [2, 3, 1]);
    }

    fn a_bad_key_stops_it_early(dsh: Dsh) {
        let user = User::new(dsh);
        user.model.script(|_| Some(Reply::status(401)));
        let report = run(&mut user.compare("TASK", SOLVED, "--preset pristine --yes --json")).expect(2).json();
        assert_eq!(column(&report["sessions"], "outcome"), json!(["lost"]));
        assert_has!(report["conclusion"].to_string(), "the API key is missing or was refused");

        let ran = run(user.compare("TASK", SOLVED, "--yes").env_remove("DEEPSEEK_API_KEY")).expect(2);
        assert_has!(ran.stdout, "the API key is missing or was refused");
        assert!(!ran.stderr.contains("[2/15]"));
    }

    fn a_session_is_stopped_at_the_time_limit_and_the_next_one_runs(dsh: Dsh) {
        let user = User::new(dsh);
        let silent = Reply { before: Some(Gate::default()), ..Reply::default() };
        let child =
            Reply::call("subagent", json!({"description": "Part", "prompt": "CHILD", "run_in_background": false}));
        let seconds = format!("600.{}", fastrand::u32(..));
        script_sessions(&user, vec![silent, child, bash(&format!("sleep {seconds}"))]);
        let flags = "--preset standard --runs 3 --timeout 5 --yes --json";
        // The check passes if an earlier run's command is still there.
        let check = format!("grep -qsazx '[6]{}' /proc/*/cmdline", &seconds[1..]);
        let report = run(user.compare("TASK", &check, flags).arg("--check-unsandboxed")).expect(0).json();
        assert_eq!(column(&report["sessions"], "timedOut"), json!([true, true, false]));
        assert_eq!(column(&report["sessions"], "outcome"), json!(["failed", "failed", "failed"]));
        user.assert_cleared_up();
    }

    fn ctrl_c_ends_everything_and_reports_the_finished_runs(dsh: Dsh) {
        let user = User::new(dsh);
        script_sessions(&user, vec![Reply::text("Done."), bash("touch waiting; sleep 600")]);
        let mut command = user.compare("TASK", SOLVED, "--preset pristine --yes --json");
        let report = interrupt(&mut command, || has_work_file(&user, "2/project/waiting"));
        assert_eq!(column(&report["sessions"], "outcome"), json!(["failed"]));
        assert_eq!(report["conclusion"], "No conclusion: the comparison stopped early: interrupted.");
        user.assert_cleared_up();
    }
);

#[test]
fn ctrl_c_during_a_check_is_not_a_failed_run() {
    let user = User::new(Dsh::V021);
    user.script_command("touch solved");
    let mut command = user.once(&format!("{SOLVED} && touch checking && sleep 600"));
    assert_eq!(interrupt(&mut command, || has_work_file(&user, "1/project/checking"))["sessions"], json!([]));
    user.assert_cleared_up();
}

#[test]
fn a_model_that_never_works_gives_no_conclusion() {
    let user = User::new(Dsh::V021);
    for (status, cause) in [(402, "every run of standard was lost"), (400, "every session ended in an error")] {
        user.model.script(move |_| Some(Reply::status(status)));
        assert_has!(run(&mut user.compare("TASK", SOLVED, "--runs 1 --yes")).expect(2).stdout, cause);
    }
}
