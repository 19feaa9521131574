//! `pristine uninstall`.

use std::os::unix::fs::symlink;

use super::*;

#[test]
fn it_asks_first_and_refuses_without_a_terminal() {
    let scratch = Scratch::installed();
    assert_refused(&scratch, &["uninstall"], "add --yes");
    for (answer, status) in [("\n", 1), ("no\n", 1), ("Y\n", 0)] {
        let typed = fs::File::open(scratch.write("typed", answer)).unwrap();
        let line = format!("{} uninstall", pristine().display());
        let shown =
            run(scratch.command("script").args(["-qec", &line, "/dev/null"]).stdin(typed)).expect(status).stdout;
        assert_has!(shown, "Sessions made with Pristine need it to continue");
        assert_has!(shown, "is not the default preset");
        assert_eq!(scratch.preset().exists(), status == 1);
    }
    assert_has!(scratch.pristine(&["uninstall"]).expect(0).stdout, "not installed");
}

#[test]
fn it_says_where_pristine_is_the_default_and_leaves_that() {
    for (file, text) in [
        ("home/settings.yaml", "\u{feff}agent-presets:\r\n  default: pristine\r\n"),
        (
            "home/profiles/web/cordis.patch.yml",
            "- id: agent-preset-registry\n  config: {default: standard, selectedDefault: pristine}\n",
        ),
    ] {
        let scratch = Scratch::installed();
        let path = scratch.write(file, text);
        assert_has!(
            scratch.pristine(&["uninstall", "--yes"]).expect(0).stdout,
            format!("is the default preset in {}", path.display())
        );
        assert_eq!(scratch.read(file), text);
    }
}

#[test]
fn it_removes_only_what_install_put_there() {
    let scratch = older_install();
    let settings = scratch.read(SETTINGS);
    scratch.write(PATCH, scratch.read(PATCH) + "    - {id: neighbour, name: x}\n- id: later\n");
    scratch.pristine(&["uninstall", "--yes"]).expect(0);
    assert_eq!(scratch.read("home/.agent-presets/.pristine-backup-1/agent.cordis.yml"), settings);
    assert_eq!(scratch.snapshot().values().filter(|content| !content.is_empty()).count(), 5);
    assert_eq!(scratch.read("home/.agent-presets/.pristine-backup-1/package.json"), r#"{"version": "0.0.9"}"#);
    assert_eq!(scratch.read(scratch.preset().join("mine/x.mjs")), "mine");
    let patch = scratch.read(PATCH);
    assert!(
        patch.ends_with("\n    - {id: neighbour, name: x}\n- id: later\n") && !patch.contains("pristine-home"),
        "{patch}"
    );

    scratch.write(SETTINGS, "[]");
    assert_refused(&scratch, &["uninstall", "--yes"], "was not put there by `pristine install`");
}

#[test]
fn it_never_follows_a_link_into_the_checkout() {
    let scratch = Scratch::default();
    let built = || fs::read_dir(scratch.project.join("preset")).unwrap().count();
    scratch.pristine(&["install", "--link"]).expect(0);
    let files = built();
    scratch.pristine(&["uninstall", "--yes"]).expect(0);
    fs::create_dir(scratch.path("home/.agent-presets")).unwrap();
    symlink(scratch.project.join("preset"), scratch.preset()).unwrap();
    scratch.pristine(&["uninstall", "--yes"]).expect(0);
    assert_eq!((built(), scratch.snapshot().len()), (files, 0));
}

#[test]
fn an_install_of_0_1_1_leaves_nothing_but_what_the_user_changed() {
    let scratch = Scratch::installed_by_0_1_1();
    scratch.pristine(&["uninstall", "--yes"]).expect(0);
    assert!(scratch.snapshot().is_empty());

    let scratch = Scratch::installed_by_0_1_1();
    scratch.write(scratch.preset().join("package.json"), "mine");
    scratch.pristine(&["uninstall", "--yes"]).expect(0);
    assert_eq!(scratch.read("home/.agent-presets/.pristine-backup-1/package.json"), "mine");
    assert_eq!(scratch.snapshot().len(), 3);
}

#[test]
fn a_missing_or_damaged_manifest_changes_nothing_about_that() {
    for damaged in [None, Some("{")] {
        let scratch = Scratch::installed();
        let manifest = scratch.preset().join("pristine-manifest.json");
        fs::remove_file(&manifest).unwrap();
        if let Some(text) = damaged {
            scratch.write(&manifest, text);
        }
        scratch.pristine(&["uninstall", "--yes"]).expect(0);
        assert!(scratch.snapshot().is_empty());
    }
}

#[test]
fn links_that_the_user_made_stay_and_our_rows_leave_their_targets() {
    let scratch = Scratch::default();
    scratch.pristine(&["install", "--profile", "sdk"]).expect(0);
    let patches = [PATCH, "home/profiles/sdk/cordis.patch.yml"];
    for (index, path) in [patches[0], patches[1], SETTINGS, "home/.agent-presets"].into_iter().enumerate() {
        let target = scratch.path(format!("dotfile-{index}"));
        fs::rename(scratch.path(path), &target).unwrap();
        symlink(target, scratch.path(path)).unwrap();
    }
    scratch.pristine(&["uninstall", "--yes"]).expect(0);
    for patch in patches {
        assert!(scratch.path(patch).is_symlink() && scratch.read(patch).ends_with("\n[]\n"));
    }
    assert!(scratch.path("home/.agent-presets/.pristine-backup-1/agent.cordis.yml").is_symlink());
    assert_has!(scratch.read("dotfile-2"), "catalog-swap");
}

#[test]
fn settings_on_our_row_are_kept_in_the_backup() {
    let scratch = Scratch::installed();
    let patch = scratch.read(PATCH) + "      config: {warmup-bootstrap: {reuse: true}}\n";
    scratch.write(PATCH, &patch);
    scratch.pristine(&["uninstall", "--yes"]).expect(0);
    assert_eq!(scratch.read("home/.agent-presets/.pristine-backup-1/patches/cordis.patch.yml"), patch);
    assert!(!scratch.path(PATCH).exists());
}

#[test]
fn an_active_bundle_is_named_with_the_command_that_removes_it() {
    let remove = "`dsh plugin --profile work remove dsh-pristine`";
    let scratch = Scratch::default();
    scratch.write("home/profiles/work/package.json", r#"{"dsh": {"profile": {"bundles": ["dsh-pristine"]}}}"#);
    assert_refused(&scratch, &["uninstall", "--yes"], remove);
    assert_has!(scratch.pristine(&["install"]).expect(0).stdout, remove);
    assert_has!(scratch.pristine(&["uninstall", "--yes"]).expect(0).stdout, remove);

    scratch.write("home/profiles/work/package.json", "{,}");
    assert_has!(scratch.pristine(&["uninstall", "--yes"]).expect(0).stderr, "package.json is not valid JSON");
}
