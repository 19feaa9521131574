//! Changing the access mode of a session that has a shell.

use super::*;

fn permission(session: &Session, preset: &str) {
    let outcome = session.call("command", json!({"line": format!("/permission {preset}")}));
    assert_eq!(outcome["result"]["kind"], "success", "{outcome}");
}

/// A [`sleeper`] that has left its session. It is no system program, whose environment macOS would hide.
fn daemon(session: &Session) -> String {
    let program = session.world.scratch.path(format!("sleep-{}", session.id));
    run(session.world.scratch.command("cp").arg("/bin/sleep").arg(&program)).expect(0);
    format!("setsid bash -c 'exec -a sleeper-{} {} 600'", session.id, program.display())
}

/// Whether bash can write in the project, and beside it.
fn can_write(session: &Session) -> [bool; 2] {
    let files = ["project", "."].map(|folder| session.world.scratch.path(folder).join(&session.id));
    let result = bash(session, &format!("touch '{}' '{}'; echo $((6 * 7))", files[0].display(), files[1].display()));
    assert_has!(result, "42");
    files.map(|file| fs::remove_file(file).is_ok())
}

on_hosts!(
    fn a_change_in_either_direction_binds_the_next_command(dsh: Dsh) {
        let world = World::shared(dsh);
        let session = world.session("pristine");
        assert_eq!(can_write(&session), [true, false]);
        for (mode, expected) in [
            (FULL, [true, true]),
            ("read-only", [false, false]),
            (FULL, [true, true]),
            ("workspace-write", [true, false]),
            ("read-only", [false, false]),
            ("workspace-write", [true, false]),
        ] {
            permission(&session, mode);
            assert_eq!(can_write(&session), expected, "{mode}");
        }
    }

    fn the_fresh_shell_is_in_the_same_directory_and_the_model_is_told(dsh: Dsh) {
        let world = World::shared(dsh);
        let session = world.session("pristine");
        bash(&session, "kept=42; mkdir -p \"it's here\"; cd \"it's here\"");
        session.call("mode", json!({"mode": "workspace-write"}));
        assert_has!(bash(&session, "echo \"<$kept>\""), "<42>");

        permission(&session, "read-only");
        assert_has!(session.ask("NEXT").last().unwrap().said(), STATE_IS_GONE);
        let result = bash(&session, "echo \"<$kept> $PWD\"");
        assert!(result.starts_with("The access mode changed"), "{result}");
        assert_has!(result, format!("<> {}/it's here", world.scratch.project.display()));
        assert!(!bash(&session, "true").contains(STATE_IS_GONE));
    }

    fn a_change_during_a_command_ends_it_and_every_program_of_the_shell(dsh: Dsh) {
        let world = World::shared(dsh);
        for mode in [FULL, "workspace-write"] {
            let session = world.session("pristine");
            permission(&session, mode);
            let sleeper = sleeper(&session);
            let ways_to_hide = [
                "{} &",
                "(set -m; {} &);",
                "(env -i {} &);",
                "env -i setsid --wait {} &",
                "(trap '' TERM HUP; {} &);",
                &format!("({} &);", daemon(&session)),
            ];
            let programs = ways_to_hide.map(|way| way.replace("{}", &sleeper)).join(" ");
            // `seq` prints more than the pipes can hold, so it cannot finish until dsh has read the line before it.
            start_waiting(&session, &format!("{programs} echo so far; seq 500000"));
            wait_for_running(&session, ways_to_hide.len());

            permission(&session, "read-only");
            let result = session.idle().last().unwrap().said();
            assert_eq!(running(&session), 0, "{mode}");
            assert!(!went_on_after_waiting(&session));
            assert_has!(result, "before this command had finished");
            assert_has!(result, "so far");
            assert_eq!(can_write(&session), [false, false]);
        }
    }

    fn a_change_ends_the_daemons_of_earlier_shells_and_none_of_another_session(dsh: Dsh) {
        let world = World::shared(dsh);
        let sessions = [world.session("pristine"), world.session("pristine")];
        for session in &sessions {
            permission(session, FULL);
            bash(session, &format!("({} &)", daemon(session)));
            wait_for_running(session, 1);
            bash(session, "exit");
        }
        for session in &sessions {
            assert_eq!(running(session), 1);
            permission(session, "read-only");
            wait_for_running(session, 0);
        }
    }
);

/// On later hosts the sandbox's writable root follows the working directory.
#[test]
#[ignore = "another host; .ci/run includes it"]
fn a_move_ends_no_job_and_needs_another_shell_only_where_the_root_is_writable() {
    let world = World::shared(Dsh::Imitation);
    let tree = world.scratch.write("tree/file", "").parent().unwrap().to_owned();
    for mode in [FULL, "read-only", "workspace-write"] {
        let session = world.session("pristine");
        permission(&session, mode);
        bash(&session, &format!("kept=42; {} &", sleeper(&session)));
        wait_for_running(&session, 1);
        session.use_tool("working_directory", json!({"cd": tree}));
        let result = bash(&session, "echo \"<$kept> $PWD\"");
        assert_eq!(running(&session), 1, "{mode}");
        if mode == "workspace-write" {
            assert!(result.starts_with("The folders that commands may write to have changed"), "{result}");
            assert_has!(result, format!("<> {}", tree.display()));
            assert_has!(bash(&session, "touch here && echo written"), "written");
            assert_eq!(can_write(&session), [false, false]);
            session.use_tool("working_directory", json!({"cd": world.scratch.project}));
            assert_has!(bash(&session, "echo \"<$kept>\""), "<42>");
            session.use_tool("working_directory", json!({"cd": tree}));
            bash(&session, "true");
        } else {
            assert!(result.starts_with(&format!("<42> {}", tree.display())), "{mode}: {result}");
        }
        permission(&session, if mode == FULL { "read-only" } else { FULL });
        wait_for_running(&session, 0);
    }
}

/// Runs a command, picks Read Only from the menu, and runs it again.
fn switch_in_the_browser(dsh: Dsh) {
    let world = Browser::host(dsh);
    world.model.script(|request| {
        let said = request.said();
        if let Some(file) = ["before", "after"].into_iter().find(|file| said.contains(&format!("Write {file}"))) {
            return Some(Reply::call("bash", json!({"command": format!("touch {file}; echo ran-{file}")})));
        }
        let file = ["before", "after"].into_iter().find(|file| said.contains(&format!("ran-{file}")))?;
        Some(Reply::text(&format!("Tried {file}.")))
    });
    let mut browser = Browser::open(&world, "access");
    browser.act("send", &["Write before"]);
    browser.act("waitFor", &["Tried before."]);
    browser.act("click", &["Workspace Write"]);
    browser.act("choose", &["Read Only"]);
    browser.act("waitForButton", &["Read Only"]);
    browser.act("send", &["Write after"]);
    browser.act("waitFor", &["Tried after."]);

    assert!(world.scratch.project.join("before").exists());
    assert!(!world.scratch.project.join("after").exists());
    assert_has!(world.model.requests().last().unwrap().said(), STATE_IS_GONE);
}

#[test]
#[ignore = "needs the npm host and Chromium; .ci/run includes it"]
fn on_0_1_0_the_menu_switches_the_mode_after_a_command() {
    switch_in_the_browser(Dsh::V010);
}

#[test]
#[ignore = "needs Chromium; .ci/run includes it"]
fn on_0_2_1_the_menu_switches_the_mode_after_a_command() {
    switch_in_the_browser(Dsh::V021);
}

#[test]
fn no_command_runs_if_that_directory_is_gone() {
    let world = World::shared(Dsh::V021);
    let session = world.session("pristine");
    bash(&session, "mkdir gone; cd gone; rmdir ../gone");
    permission(&session, FULL);
    let misplaced = world.scratch.project.join("misplaced");
    assert_has!(bash(&session, "touch misplaced"), "The command was not run");
    assert!(!misplaced.exists());
    assert_has!(bash(&session, "pwd"), world.scratch.project.to_str().unwrap());
}
