//! `pristine install`.

mod rows;
mod upgrade;

use std::os::unix::fs::{PermissionsExt, symlink};

use super::*;

#[test]
fn the_home_is_resolved_as_the_host_does_and_printed() {
    let scratch = Scratch::default();
    for (given, expected) in [
        (None, "user/.dsh"),
        (Some("  "), "user/.dsh"),
        (Some("~"), "user"),
        (Some("~/a b"), "user/a b"),
        (Some("~x"), "project/~x"),
        (Some("absent/../../elsewhere/"), "elsewhere"),
    ] {
        let mut command = scratch.command(pristine());
        command.env("HOME", scratch.path("user")).env_remove("DSH_HOME").envs(given.map(|given| ("DSH_HOME", given)));
        let shown = run(command.arg("install")).expect(0).stdout;
        assert_has!(shown, format!("dsh home: {}\n", scratch.path(expected).display()));
        assert_has!(shown, "restart dsh, start a new session, and pick Pristine");
        assert!(scratch.path(expected).join(".agent-presets/pristine/agent.cordis.yml").is_file());
    }
}

#[test]
fn the_same_version_again_changes_nothing() {
    let scratch = Scratch::installed();
    scratch.set("reuse: false", "reuse: true");
    let before = scratch.snapshot();
    for arguments in [&["install"][..], &["install", "--upgrade"], &["install", "--dry-run"]] {
        assert_has!(scratch.pristine(arguments).expect(0).stdout, "already installed");
    }
    assert!(scratch.snapshot() == before);
}

#[test]
fn anything_else_in_the_folder_is_left_with_a_pointer_to_upgrade() {
    assert_refused(&older_install(), &["install"], "holds Pristine 0.0.9; `pristine install --upgrade`");
    assert_refused(&Scratch::installed(), &["install", "--link"], "--upgrade");
    for name in ["pristine", "pristine/notes.txt", "pristine/pristine/agent.cordis.yml"] {
        let scratch = Scratch::default();
        scratch.write(format!("home/.agent-presets/{name}"), "mine");
        assert_refused(&scratch, &["install"], "--upgrade");
        scratch.pristine(&["install", "--upgrade"]).expect(0);
        assert_eq!(
            scratch.read(format!("home/.agent-presets/{}", name.replacen("pristine", ".pristine-backup-1", 1))),
            "mine"
        );
    }
}

#[test]
fn a_dry_run_shows_the_changes_and_makes_none() {
    let scratch = Scratch::default();
    fs::remove_dir(&scratch.home).unwrap();
    let shown = scratch.pristine(&["install", "--link", "--dry-run"]).expect(0).stdout;
    for part in ["Would link", "Would write", "- id: pristine-home"] {
        assert_has!(shown, part);
    }
    assert!(!scratch.home.exists() && !scratch.project.join("preset").exists());
}

#[test]
fn advice_names_the_command_as_this_user_types_it() {
    let scratch = Scratch::default();
    let program = scratch.path("my bin/pristine");
    fs::create_dir(scratch.path("my bin")).unwrap();
    run(scratch.command("cp").arg(pristine()).arg(&program)).expect(0);
    for (launcher, path, expected) in [
        ("npx dsh-pristine", "", "npx dsh-pristine"),
        ("", "my bin", "pristine"),
        ("", "", &format!("'{}'", program.display())),
    ] {
        let mut command = scratch.command(&program);
        command.env("PRISTINE_COMMAND", launcher).env("PATH", scratch.path(path));
        assert_has!(run(command.arg("install")).expect(0).stdout, format!("`{expected} doctor`"));
        assert_has!(run(command.arg("--help")).expect(0).stdout, format!("Usage: {expected} install"));
    }
}
