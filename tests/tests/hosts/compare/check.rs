//! How the check runs.

use super::*;

on_hosts!(
    fn the_check_runs_in_the_sandbox_unless_told_otherwise(dsh: Dsh) {
        let user = User::new(dsh);
        user.script_command("touch solved");
        let outside = user.scratch.path("outside");
        let check = format!("touch inside {} && test \"$MY_TOKEN\" && {SOLVED}", outside.display());
        let mut command = user.once(&check);
        command.env("DSH_PERMISSION_MODE", "danger-full-access").env("MY_TOKEN", "secret");

        let ran = run(&mut command).expect(0);
        assert_has!(ran.stderr.split_once("Sessions to run").unwrap().0, "The sandbox denied the check something");
        assert_has!(ran.json()["conclusion"].to_string(), "Only one preset");
        assert!(ran.json()["presets"][0]["passed"] == 0 && !outside.exists());

        assert_eq!(passes(command.arg("--check-unsandboxed")), 1);
        assert!(outside.exists());
    }

    fn a_check_is_ended_with_its_children(dsh: Dsh) {
        let user = User::new(dsh);
        user.script_command("touch solved");
        let report = run(user.once(&format!("{SOLVED} && {{ sleep 600 & wait; }}")).args(["--timeout", "4"]));
        let session = &report.expect(0).json()["sessions"][0];
        assert_eq!((&session["outcome"], &session["timedOut"]), (&json!("failed"), &json!(true)));

        // It passes only if the server of the check before it has gone.
        let seconds = format!("00.{}", fastrand::u32(..));
        let check =
            format!("grep -qsazx '[6]{seconds}' /proc/*/cmdline && exit 1; sleep 6{seconds} &>/dev/null & {SOLVED}");
        assert_eq!(passes(user.once(&check).arg("--check-unsandboxed")), 1);
        user.assert_cleared_up();
    }
);

#[test]
fn a_check_that_cannot_run_is_refused() {
    let user = User::new(Dsh::V021);
    assert_has!(user.refusal(&mut user.once("no-such-runner | grep ok")), "the check cannot run");
}

#[test]
fn a_check_may_use_bash_and_outlast_a_tool_call() {
    let user = User::new(Dsh::V021);
    user.patch(&json!({"id": "bash-sandbox", "config": {"timeoutMs": 1500, "maxTimeoutMs": 1500}}));
    user.shell("python3 -m venv --without-pip .venv");
    user.script_command("touch solved");
    let check = format!("source .venv/bin/activate && [[ $VIRTUAL_ENV = $PWD/.venv ]] && {SOLVED} && sleep 2");
    assert_eq!(passes(&mut user.once(&check)), 1);
}

#[test]
fn a_denial_on_stdout_and_output_that_names_the_project_are_pointed_out() {
    let user = User::new(Dsh::V021);
    user.shell("pwd >build-cache");
    let check = format!("cat build-cache; touch {} 2>&1", user.scratch.path("outside").display());
    let said = user.refusal(&mut user.compare("TASK", &check, "--preset standard"));
    assert_has!(said, "The sandbox denied the check");
    assert_has!(said, "it may be testing the original");
}
