//! The pair that tests the warmup, and warmups that do not happen.

use super::*;

const PAIR: &str = "--preset pristine --preset pristine-no-warmup --runs 1 --yes --json";

/// Asserts that the pair differs in the warmup alone, and that both have the user's `without: [tool-todo]`.
#[track_caller]
fn assert_only_the_warmup_differs(user: &User) {
    user.script(|_, _| None);
    let before = contents(user.scratch.root.path());
    let report = run(&mut user.compare("TASK", SOLVED, PAIR)).expect(0).json();
    assert_eq!(column(&report["presets"], "warmedUp"), json!([1, 0]));
    assert_has!(report["conclusion"].to_string(), "Every run failed, so this task or this check cannot tell");

    let requests = user.model.requests();
    let real: Vec<_> = requests.iter().filter(|request| !request.is_warmup()).collect();
    assert_eq!((requests.len(), real.len()), (3, 2));
    assert_eq!(real.iter().filter(|request| request.wire().contains(WARMUP)).count(), 1);
    assert_eq!((real[0].system(), &real[0].body["tools"]), (real[1].system(), &real[1].body["tools"]));
    assert!(real[0].tool("str_replace_editor").is_some() && real[0].tool("todo_write").is_none());

    fs::remove_dir_all(user.scratch.path("cache")).unwrap();
    assert!(before == contents(user.scratch.root.path()), "the user's files have changed");
}

on_hosts!(
    fn pristine_no_warmup_is_the_users_pristine_without_the_warmup(dsh: Dsh) {
        let user = User::new(dsh);
        user.scratch.set("without: []", "without: [tool-todo]");
        // As a user has it who keeps their presets with their dotfiles.
        user.shell("mv ../home/.agent-presets ../presets; ln -s ../presets ../home/.agent-presets");
        assert_only_the_warmup_differs(&user);
    }

    fn a_models_setting_that_leaves_out_the_model_is_refused(dsh: Dsh) {
        let user = User::new(dsh);
        user.scratch.set(r#"["*"]"#, r#"["*-pro"]"#);
        user.scratch.set("reuse: false", "reuse: true");
        let mut command = user.compare("TASK", SOLVED, PAIR);
        assert_has!(user.refusal(&mut command), "the `models` setting of pristine leaves out deepseek-");

        let report = run(command.args(["--model", "deepseek-official/deepseek-v4-pro"])).expect(0).json();
        assert_eq!(column(&report["presets"], "warmedUp"), json!([1, 0]));
        assert_eq!(user.model.requests().iter().filter(|request| request.is_warmup()).count(), 1);
    }

    fn failed_warmups_are_not_counted(dsh: Dsh) {
        let user = User::new(dsh);
        user.model.script(|request| request.is_warmup().then(|| Reply::status(400)));
        let report = run(&mut user.compare("TASK", SOLVED, PAIR)).expect(2).json();
        assert_eq!(column(&report["presets"], "warmedUp"), json!([0, 0]));
        assert_has!(report["conclusion"].to_string(), "No conclusion: every warmup of pristine failed");
    }
);

#[test]
fn pristine_no_warmup_has_the_settings_of_a_bundle() {
    let user = User { dsh: Dsh::V021, scratch: Scratch::default(), model: Model::start() };
    let bundle = user.scratch.path("home/profiles/web/node_modules/dsh-pristine");
    user.scratch.pristine(&["build", "--out", bundle.to_str().unwrap()]).expect(0);
    let bundles = ["@deepseek-ai/dsh-base", "@deepseek-ai/dsh-web-app", "dsh-pristine"];
    user.scratch.write("home/profiles/web/package.json", json!({"dsh": {"profile": {"bundles": bundles}}}).to_string());
    let settings = json!([{"id": "pristine", "config": {"catalog-swap": {"without": ["tool-todo"]}}}]);
    user.scratch.write("home/profiles/web/cordis.patch.yml", settings.to_string());
    assert_only_the_warmup_differs(&user);
}

#[test]
fn a_pair_that_would_not_differ_is_refused() {
    let user = User::new(Dsh::V021);
    user.scratch.set("- id: warmup-bootstrap\n", "- id: my-warmup\n");
    assert_has!(user.refusal(&mut user.compare("TASK", SOLVED, PAIR)), "pristine-no-warmup still gets a warmup");
    user.scratch.set("- id: my-warmup\n", "- id: warmup-bootstrap\n  disabled: true\n");
    assert_has!(user.refusal(&mut user.compare("TASK", SOLVED, PAIR)), "pristine opens without a warmup");
}
