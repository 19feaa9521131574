//! `pristine install --upgrade`.

use super::*;

const WARMUP_PATCH: &str = "home/.agent-presets/pristine/warmup.patch.yml";
const BACKUP: &str = "home/.agent-presets/.pristine-backup-1";

#[test]
fn an_untouched_0_1_1_becomes_a_fresh_install() {
    let scratch = Scratch::installed_by_0_1_1();
    let shown = scratch.pristine(&["install", "--upgrade"]).expect(0).stdout;
    assert!(!shown.contains("backup only"), "{shown}");
    fs::remove_dir_all(scratch.path(BACKUP)).unwrap();
    let patch = scratch.read(PATCH);
    assert!(!patch.contains("file:"), "{patch}");

    let fresh = Scratch::installed();
    let unquoted = |patch: String| patch.replace('"', "");
    assert_eq!(unquoted(patch), unquoted(fresh.read(PATCH)));
    fs::copy(fresh.path(PATCH), scratch.path(PATCH)).unwrap();
    assert!(scratch.snapshot() == fresh.snapshot());
}

#[test]
fn a_file_that_this_version_drops_goes_away_unless_it_was_changed() {
    let scratch = Scratch::installed();
    let manifest = scratch.preset().join("pristine-manifest.json");
    // 352441c2 is the CRC-32 of "abc".
    let dropped = r#""files": {"dropped.mjs": "352441c2", "changed.mjs": "352441c2", "../outside": "352441c2","#;
    scratch.write(&manifest, scratch.read(&manifest).replace(r#""files": {"#, dropped));
    for (name, text) in [("dropped.mjs", "abc"), ("changed.mjs", "abcd"), ("mine.mjs", "abc"), ("../outside", "abc")] {
        scratch.write(scratch.preset().join(name), text);
    }
    run(scratch.command("cp").arg("-R").arg(scratch.preset()).arg("preset")).expect(0);
    scratch.pristine(&["install", "--upgrade"]).expect(0);
    scratch.pristine(&["build"]).expect(0);
    for folder in [scratch.preset(), scratch.project.join("preset")] {
        assert_eq!(
            ["dropped.mjs", "changed.mjs", "mine.mjs"].map(|name| folder.join(name).exists()),
            [false, true, true]
        );
    }
    assert!(scratch.preset().join("../outside").exists());
}

#[test]
fn the_script_in_the_warmup_patch_is_upgraded_and_its_settings_stay() {
    let scratch = Scratch::installed_by_0_1_1();
    let edited = scratch.read(WARMUP_PATCH).replace("reuse: false", "reuse: true # mine") + "- id: tools\n";
    scratch.write(WARMUP_PATCH, edited.replace('\n', "\r\n"));
    scratch.pristine(&["install", "--upgrade"]).expect(0);

    let upgraded = scratch.read(WARMUP_PATCH).replace("\r\n", "\n");
    let settings = |text: &str| text.split_once("      id: warmup-bootstrap").unwrap().1.to_owned();
    assert_eq!(settings(&upgraded), settings(&edited));
    assert!(upgraded.contains("?.options)") && !upgraded.contains("{ options }"), "{upgraded}");
    assert_has!(scratch.pristine(&["install", "--upgrade"]).expect(0).stdout, "already installed");
}

#[test]
fn a_broken_warmup_patch_is_kept_and_named() {
    let scratch = Scratch::installed_by_0_1_1();
    scratch.write(WARMUP_PATCH, "- [");
    assert_has!(scratch.pristine(&["install", "--upgrade"]).expect(0).stdout, "warmup.patch.yml keeps its old script");
    assert_eq!(scratch.read(WARMUP_PATCH), "- [");
}

#[test]
fn a_folder_copied_by_hand_is_registered_upgraded_and_removed() {
    let scratch = Scratch::default();
    scratch.unpack("0.1.1", scratch.preset());
    scratch.pristine(&["install", "--upgrade"]).expect(0);
    assert_has!(scratch.read(PATCH), "pristine-home");

    for registered in [true, false] {
        let scratch = Scratch::default();
        scratch.pristine(&["build"]).expect(0);
        fs::create_dir(scratch.path("home/.agent-presets")).unwrap();
        run(scratch.command("cp").args(["-R", "preset"]).arg(scratch.preset())).expect(0);
        if registered {
            assert_has!(scratch.pristine(&["install"]).expect(0).stdout, "already installed");
            assert_has!(scratch.read(PATCH), "pristine-home");
        }
        scratch.pristine(&["uninstall", "--yes"]).expect(0);
        assert!(scratch.snapshot().is_empty());
    }
}

#[test]
fn linked_settings_stay_linked() {
    let scratch = Scratch::installed_by_0_1_1();
    scratch.set("reuse: false", "reuse: true");
    let settings = scratch.read(SETTINGS);
    scratch.write(SETTINGS, utf16(&settings));
    let names = ["agent.cordis.yml", "preset.yml", "warmup.patch.yml"];
    fs::create_dir(scratch.path("dotfiles")).unwrap();
    for name in names {
        fs::rename(scratch.preset().join(name), scratch.path("dotfiles").join(name)).unwrap();
        symlink(format!("../../../dotfiles/{name}"), scratch.preset().join(name)).unwrap();
    }
    scratch.pristine(&["install", "--upgrade"]).expect(0);
    assert_eq!(names.map(|name| scratch.preset().join(name).is_symlink()), [true; 3]);
    assert_eq!(scratch.read("dotfiles/agent.cordis.yml"), settings);
    assert_has!(scratch.read("dotfiles/warmup.patch.yml"), "?.options)");

    // On a new machine, the link is there before anything else.
    fs::remove_dir_all(scratch.preset()).unwrap();
    fs::create_dir(scratch.preset()).unwrap();
    symlink(scratch.path("dotfiles/agent.cordis.yml"), scratch.path(SETTINGS)).unwrap();
    scratch.pristine(&["install", "--upgrade"]).expect(0);
    assert!(scratch.path(SETTINGS).is_symlink() && scratch.read(SETTINGS) == settings);

    fs::remove_dir_all(scratch.path("dotfiles")).unwrap();
    assert_refused(&scratch, &["install", "--upgrade"], "is a link to a file that is missing");
}

#[test]
fn a_linked_folder_becomes_a_real_one_that_links_to_the_users_files() {
    let scratch = older_install();
    fs::rename(scratch.preset(), scratch.path("dotfiles")).unwrap();
    symlink(scratch.path("dotfiles"), scratch.preset()).unwrap();
    scratch.pristine(&["install", "--upgrade"]).expect(0);
    let target = |name: &str| fs::read_link(scratch.preset().join(name)).ok();
    for name in ["agent.cordis.yml", "mine"] {
        assert_eq!(target(name), Some(scratch.path("dotfiles").join(name)));
    }
    assert!(!scratch.preset().is_symlink() && target("warmup-bootstrap.mjs").is_none());
    assert_eq!(scratch.read("dotfiles/warmup-bootstrap.mjs"), "older");
}

#[test]
fn a_link_install_stays_linked_to_its_build_wherever_the_upgrade_is_run() {
    let scratch = Scratch::default();
    scratch.pristine(&["install", "--link"]).expect(0);
    scratch.set("reuse: false", "reuse: true");
    let linked = scratch.snapshot();
    let program = scratch.read("project/preset/register.mjs");

    // An earlier version had another register.mjs, no catalog-swap.mjs, and a file that is gone.
    scratch.write("project/preset/register.mjs", "older");
    fs::remove_file(scratch.preset().join("catalog-swap.mjs")).unwrap();
    symlink(scratch.project.join("preset/dropped.mjs"), scratch.preset().join("dropped.mjs")).unwrap();
    run(scratch.command(pristine()).current_dir(scratch.path("")).args(["install", "--upgrade"])).expect(0);

    fs::remove_dir_all(scratch.path(BACKUP)).unwrap();
    assert!(scratch.snapshot() == linked);
    assert_eq!(scratch.read(scratch.preset().join("register.mjs")), program);
    assert!(!scratch.path("preset").exists());
}

#[test]
fn a_link_install_whose_checkout_is_gone_is_mended_or_removed() {
    for arguments in [["install", "--upgrade"], ["uninstall", "--yes"]] {
        let scratch = Scratch::default();
        scratch.pristine(&["install", "--link"]).expect(0);
        fs::remove_dir_all(scratch.project.join("preset")).unwrap();
        scratch.pristine(&arguments).expect(0);
        assert!(scratch.preset().read_dir().into_iter().flatten().all(|entry| entry.unwrap().path().is_file()));
        assert_eq!(scratch.snapshot().is_empty(), arguments[0] == "uninstall");
    }
}

#[test]
fn it_points_to_repair_only_when_a_session_needs_it() {
    for (id, is_needed) in [("", true), (r#""id":"a","#, false)] {
        let scratch = older_install();
        let header = r#"{"type":"session","version":0,"id":"s","createdAt":1,"cwd":"/","agentPreset":"pristine"}"#;
        let source = r#""source":{"kind":"plugin","plugin":"warmup-bootstrap"}"#;
        let message = format!(r#"{{{id}"role":"user","content":[{{"type":"text","text":"{WARMUP}"}}],{source}}}"#);
        let event = format!(r#"{{"type":"user/message","seq":0,"time":1,"data":{message}}}"#);
        scratch.write("home/sessions/--p--/s/session.jsonl", format!("{header}\n{event}\n"));
        let shown = scratch.pristine(&["install", "--upgrade"]).expect(0).stdout;
        assert_eq!(shown.contains("`pristine repair`"), is_needed, "{shown}");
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

    let shown = scratch.pristine(&["install", "--upgrade"]).expect(0).stdout;
    assert_has!(shown, ".pristine-backup-1");
    assert_has!(shown, "in the backup only: warmup-bootstrap.mjs, package.json");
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
