//! What a comparison leaves in its logs folder.

use super::*;

fn kept(report: &Value, name: &str) -> String {
    fs::read_to_string(Path::new(report["logs"].as_str().unwrap()).join(name)).unwrap()
}

#[test]
fn each_run_leaves_its_diff_and_its_checks_output_where_no_later_run_finds_them() {
    let user = User::new(Dsh::V021);
    user.shell("rm -r .git; git init -q; echo build >.gitignore; echo old >code; echo gone >removed");
    let logs = user.scratch.path("cache/pristine/logs");
    user.script_command(&format!(
        "ls {}/* | grep -e diff -e check || touch solved
         echo new >code; rm removed; echo added >文件; mkdir build; echo output >build/log; printf '\\0' >binary",
        logs.display()
    ));
    let check = format!("echo out; echo err >&2; touch by-the-check; {SOLVED}");
    let report = run(&mut user.compare("TASK", &check, "--preset standard --runs 2 --yes --json")).expect(0).json();
    assert_eq!(report["presets"][0]["passed"], 2);
    assert_eq!(serde_json::from_str::<Value>(&kept(&report, "result.json")).unwrap(), report);
    assert_eq!(kept(&report, "1-standard.check.txt"), "out\nerr\n");
    let expected = [
        "The file binary was added\n",
        "--- a/code\n+++ b/code\n@@ -1 +1 @@\n-old\n+new\n",
        "--- a/removed\n+++ /dev/null\n@@ -1 +0,0 @@\n-gone\n",
        "The file solved was added\n",
        "--- /dev/null\n+++ b/文件\n@@ -0,0 +1 @@\n+added\n",
        "The ignored file build/log changed\n",
    ];
    assert_eq!(kept(&report, "2-standard.diff"), expected.concat());
}

#[test]
fn making_the_diff_runs_nothing_that_the_model_set_up_and_follows_no_link() {
    let user = User::new(Dsh::V021);
    user.shell("rm -r .git; git init -q; echo old >code; git add .; echo PRIVATE >../private");
    let (mark, private) = (user.scratch.path("ran"), user.scratch.path("private"));
    user.script_command(&format!(
        "for key in core.fsmonitor diff.external filter.x.clean; do git config $key 'touch {}'; done
         echo '* filter=x' >.gitattributes; echo new >code; mkfifo pipe .gitignore; ln -s {} link",
        mark.display(),
        private.display()
    ));
    let diff = kept(&run(&mut user.once(SOLVED)).expect(0).json(), "1-standard.diff");
    assert_has!(diff, "-old\n+new\n");
    assert_has!(diff, format!("The link link now leads to {}", private.display()));
    assert!(!mark.exists() && !diff.contains("PRIVATE"));
}

#[test]
fn the_prompt_keeps_the_part_that_needs_the_hosts_own_record_of_changes() {
    let user = User::new(Dsh::V021);
    run(&mut user.once(SOLVED)).expect(0);
    user.patch(&json!({"id": "ui-deliverables", "disabled": true}));
    run(&mut user.once(SOLVED)).expect(0);
    let requests = user.model.requests();
    assert!(requests[0].system().len() > requests[1].system().len());
}
