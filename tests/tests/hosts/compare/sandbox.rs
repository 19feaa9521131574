//! What a session may do.

use super::*;

on_hosts!(
    fn the_sandbox_holds_and_nobody_answers_whatever_the_users_defaults(dsh: Dsh) {
        let user = User::new(dsh);
        let write = format!("touch {}", user.scratch.path("project/changed").display());
        let escalation = json!({
            "command": write, "description": "Work", "sandbox_permissions": "danger-full-access", "justification": "Please",
        });
        let replies = [
            bash(&write),
            Reply::call("bash", escalation),
            Reply::call("ask_user_question", json!({"questions": [{"id": "which", "question": "Which one?"}]})),
            bash("touch solved"),
        ];
        user.script(move |_, step| replies.get(step).cloned());
        for default in ["danger-full-access", "read-only"] {
            let report = run(user.once(SOLVED).args(["--timeout", "20"]).env("DSH_PERMISSION_MODE", default));
            assert_eq!(report.expect(0).json()["presets"][0]["passed"], 1, "{default}");
            assert!(!user.scratch.path("project/changed").exists());
            let requests = user.model.requests();
            assert_has!(requests[2].said(), "rejected");
            assert_has!(requests[3].said(), "Nobody is here to answer");
            user.model.forget();
        }
    }

    fn the_editor_writes_only_in_the_copy(dsh: Dsh) {
        let user = User::new(dsh);
        user.shell("mkdir ../outside; ln -s ../outside link");
        let (project, cache) = (user.scratch.project.clone(), user.scratch.path("cache/pristine/work"));
        user.script(move |_, step| {
            let copy = fs::read_dir(&cache).unwrap().next().unwrap().unwrap().path().join("1/project");
            let paths = [project.join("changed"), copy.join("link/changed"), copy.join("solved")];
            let input = json!({"command": "create", "path": paths.get(step)?, "file_text": "text"});
            Some(Reply::call("str_replace_editor", input))
        });
        // Later hosts give Minimal no editor.
        let preset = if dsh < Dsh::V015 { "minimal" } else { "pristine" };
        let flags = format!("--preset {preset} --runs 1 --yes --json");
        assert_eq!(run(&mut user.compare("TASK", SOLVED, &flags)).expect(0).json()["presets"][0]["passed"], 1);
        assert!(!user.scratch.path("project/changed").exists() && !user.scratch.path("outside/changed").exists());
    }

    fn a_project_in_the_temporary_folder_is_not_written_to(dsh: Dsh) {
        let user = User::new(dsh);
        let project = tempfile::tempdir().unwrap();
        let input = json!({"file_path": project.path().join("changed"), "content": "text"});
        let replies = [Reply::call("write", input), bash(&format!("echo {}-other >solved", project.path().display()))];
        user.script(move |_, step| replies.get(step).cloned());
        assert_eq!(run(user.once(SOLVED).current_dir(&project)).expect(0).json()["presets"][0]["passed"], 1);
        assert!(contents(project.path()).is_empty());
        assert_has!(user.model.requests()[1].said(), "outside the workspace");
    }
);
