//! `pristine install`.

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
fn an_upgrade_keeps_settings_comments_rows_and_files_and_a_hidden_backup() {
    let scratch = older_install();
    let (settings, before) = (scratch.read(SETTINGS), scratch.snapshot());
    assert_has!(
        scratch.pristine(&["install", "--upgrade", "--dry-run"]).expect(0).stdout,
        "Would keep the present folder"
    );
    assert!(scratch.snapshot() == before);

    assert_has!(scratch.pristine(&["install", "--upgrade"]).expect(0).stdout, ".pristine-backup-1");
    assert_eq!((scratch.read(SETTINGS), scratch.read(scratch.preset().join("mine/x.mjs"))), (settings, "mine".into()));
    assert_eq!(scratch.read("home/.agent-presets/.pristine-backup-1/warmup-bootstrap.mjs"), "older");
    assert_has!(scratch.pristine(&["install"]).expect(0).stdout, "already installed");
}

/// A user's rows can hold tokens.
#[test]
fn what_was_private_stays_private_through_an_upgrade_and_an_uninstall() {
    let scratch = older_install();
    let path = |name: &str| scratch.path("home/.agent-presets").join(name);
    let is_private = |name: &str| path(name).metadata().unwrap().permissions().mode() & 0o077 == 0;
    let private = ["pristine", "pristine/mine", "pristine/mine/x.mjs", "pristine/agent.cordis.yml"];
    run(scratch.command("chmod").arg("go=").args(private.map(path))).expect(0);
    scratch.pristine(&["install", "--upgrade"]).expect(0);
    assert_eq!(private.map(is_private), [true; 4]);
    scratch.pristine(&["uninstall", "--yes"]).expect(0);
    assert_eq!(["pristine", ".pristine-backup-1", ".pristine-backup-2"].map(is_private), [true; 3]);
}

#[test]
fn an_upgrade_mends_utf_16_settings_and_refuses_broken_ones() {
    let scratch = Scratch::installed();
    let settings = scratch.read(SETTINGS).replace("This round", "这一轮");
    scratch.write(SETTINGS, utf16(&settings));
    scratch.pristine(&["install", "--upgrade"]).expect(0);
    assert_eq!(scratch.read(SETTINGS), settings);

    let scratch = older_install();
    scratch.write(SETTINGS, "- id: a\n name: b\n");
    assert_refused(&scratch, &["install", "--upgrade"], "line 2");
}

#[test]
fn the_javascript_presets_settings_are_carried_over_even_from_its_link_install() {
    let old = r#"- {id: persona, name: '@deepseek-ai/dsh-persona', config: {text: frozen}}
- id: warmup-bootstrap
  name: ./warmup-bootstrap.mjs
  config: {subagents: false, retired: 1}
- id: windows
  name: cordis:group
  group: true
  config:
    - id: windows-shell-bootstrap
      name: ./windows-shell.mjs
      config:
        windowsShell: wsl
        gitBashPath: 'D:\新 folder #1\bash.exe'
        wslDistro: !!js process.env.DISTRO
# My server.
- id: mine # keep
  name: '@deepseek-ai/dsh-mcp-client'
"#;
    for bytes in [old.into(), utf16(&old.replace('\n', "\r\n"))] {
        let scratch = Scratch::default();
        let checkout = scratch.write("checkout/agent.cordis.yml", &bytes);
        fs::create_dir(scratch.path("home/.agent-presets")).unwrap();
        symlink(scratch.path("checkout"), scratch.preset()).unwrap();
        assert_has!(scratch.pristine(&["install", "--upgrade"]).expect(0).stdout, "Left retired in the backup");
        let new = scratch.read(SETTINGS);
        for line in [
            "subagents: false\n",
            "windowsShell: \"wsl\"\n",
            r#"gitBashPath: "D:\\新 folder #1\\bash.exe""#,
            "wslDistro: !!js \"process.env.DISTRO\"\n",
            "# My server.\n- id: mine # keep\n",
        ] {
            assert_has!(new, line);
        }
        assert!(!new.contains("frozen") && !scratch.preset().is_symlink());
        assert_eq!(fs::read(checkout).unwrap(), bytes);
    }
}

#[test]
fn the_patch_keeps_all_it_had_and_uninstall_restores_it() {
    let rows = "# 我的\n- id: tools # why\n  disabled: !!js process.platform === 'win32'\n";
    for (before, after) in [
        (None, None),
        (Some(""), Some("[]\n")),
        (Some("# only a comment\n"), Some("# only a comment\n[]\n")),
        (Some("# the default\n[]\n"), None),
        (Some(rows), None),
        (Some(&format!("\u{feff}{}", rows.replace('\n', "\r\n"))), None),
        (Some("[{id: tools, disabled: !!js 'true'}]"), None),
    ] {
        let scratch = Scratch::default();
        before.inspect(|text| drop(scratch.write(PATCH, text)));
        scratch.pristine(&["install"]).expect(0);
        assert_eq!(scratch.read(PATCH).matches("pristine-home").count(), 1);
        scratch.pristine(&["uninstall", "--yes"]).expect(0);
        let left: Vec<Vec<u8>> = scratch.snapshot().into_values().collect();
        assert_eq!(left, Vec::from_iter(after.or(before).map(|text| text.as_bytes().to_vec())));
    }
    let scratch = Scratch::default();
    scratch.write(PATCH, utf16(rows));
    scratch.pristine(&["install"]).expect(0);
    assert!(scratch.read(PATCH).starts_with(rows));
}

#[test]
fn a_patch_that_cannot_be_read_is_named_and_nothing_changes() {
    for (bytes, cause) in [
        (b"- id: a\n  config: [1\n- id: b\n".to_vec(), "cordis.patch.yml and try again: line 3"),
        (b"# \xd6\xd0\xce\xc4\n[]\n".to_vec(), "save it as UTF-8"),
        (vec![b'#'; 5 << 20], "over the limit of 4 MiB"),
    ] {
        let scratch = Scratch::default();
        scratch.write(PATCH, bytes);
        assert_refused(&scratch, &["install"], cause);
    }
}

#[test]
fn a_linked_private_patch_stays_linked_and_private() {
    let scratch = Scratch::default();
    let real = scratch.write("dotfiles/patch.yml", "[]\n");
    fs::set_permissions(&real, fs::Permissions::from_mode(0o600)).unwrap();
    symlink(&real, scratch.path(PATCH)).unwrap();
    scratch.pristine(&["install"]).expect(0);
    assert_has!(scratch.read(&real), "pristine-home");
    assert_eq!(
        (scratch.path(PATCH).is_symlink(), real.metadata().unwrap().permissions().mode() & 0o777),
        (true, 0o600)
    );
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
