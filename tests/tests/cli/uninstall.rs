//! `pristine uninstall`.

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
    assert_eq!(scratch.snapshot().values().filter(|content| !content.is_empty()).count(), 3);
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
    std::os::unix::fs::symlink(scratch.project.join("preset"), scratch.preset()).unwrap();
    scratch.pristine(&["uninstall", "--yes"]).expect(0);
    assert_eq!((built(), scratch.snapshot().len()), (files, 0));
}
