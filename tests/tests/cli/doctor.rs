//! What `pristine doctor` finds in the files alone.

use std::os::unix::fs::symlink;

use super::*;

#[test]
fn without_dsh_it_cannot_tell() {
    let shown = Scratch::installed().pristine(&["doctor"]).expect(2).stdout;
    assert_has!(shown, "there is no dsh on PATH");
    assert!(!shown.contains("FAILED"), "{shown}");
}

#[test]
fn each_way_to_break_an_install_is_named_with_its_fix() {
    type Break = fn(&Scratch);
    let cases: [(Break, &str, &str); 15] = [
        (|s| fs::remove_dir_all(s.preset()).unwrap(), "is not installed", "pristine install"),
        (|s| drop(s.write(s.preset().join("catalog-swap.wasm"), "")), "changed: catalog-swap.wasm", "--upgrade"),
        (|s| drop(s.write(s.preset().join("package.json"), r#"{"version":"0.0.9"}"#)), "version 0.0.9", "--upgrade"),
        (
            |s| {
                s.pristine(&["install", "--link", "--upgrade"]).expect(0);
                fs::remove_dir_all(s.project.join("preset")).unwrap();
            },
            "dangling link",
            "pristine build",
        ),
        (
            |s| {
                fs::rename(s.preset(), s.path("moved")).unwrap();
                symlink(s.path("moved"), s.preset()).unwrap();
            },
            "skips linked folders",
            "--link",
        ),
        (
            |s| {
                fs::remove_dir_all(s.preset()).unwrap();
                s.pristine(&["build", "--out", s.preset().join("preset").to_str().unwrap()]).expect(0);
            },
            "nested one level too deep",
            "move its files up",
        ),
        (|s| drop(s.write(PATCH, "[]")), "no row for Pristine", "pristine install"),
        (|s| drop(s.write(PATCH, s.read(PATCH).repeat(2))), "registered twice", "pristine install"),
        (|s| drop(s.write("home/profiles/web/cordis.patch.yml", s.read(PATCH))), "registered twice", "delete that row"),
        (
            |s| drop(s.write(PATCH, s.read(PATCH) + "- {id: pristine-home, disabled: true}\n")),
            "is switched off",
            "remove its `disabled: true`",
        ),
        (
            |s| drop(s.write(PATCH, "- insert: [{id: pristine-home, name: 'file:///gone/register.mjs'}]\n")),
            "points outside this home",
            "pristine install",
        ),
        (|s| drop(s.write(PATCH, utf16(&s.read(PATCH)))), "is UTF-16", "pristine install"),
        (|s| drop(s.write("home/profiles/web/package.json", "\u{feff}{}")), "package.json", "without a BOM"),
        (|s| s.set("windowsShell: git-bash", "windowsShell: cmd"), "must be git-bash, wsl or pwsh", "edit "),
        (|s| s.set("reuse: false", "reuse: [false"), "line ", "agent.cordis.yml"),
    ];
    for (damage, finding, fix) in cases {
        let scratch = Scratch::installed();
        damage(&scratch);
        let report = scratch.pristine(&["doctor", "--json"]).expect(1).json();
        let failed = report["checks"].as_array().unwrap().iter().find(|check| check["result"] == "failed").unwrap();
        assert_has!(failed["detail"].as_str().unwrap(), finding);
        assert_has!(failed["fix"].as_str().unwrap(), fix);
        if fix == "pristine install" || fix == "--upgrade" {
            scratch.pristine(&["install", "--upgrade"]).expect(0);
            scratch.pristine(&["doctor"]).expect(2);
        }
    }
}

#[test]
fn advice_fits_how_pristine_was_installed() {
    let scratch = Scratch::default();
    let mut through_npm = scratch.command(pristine());
    through_npm.env("PATH", "").env("PRISTINE_COMMAND", "npx dsh-pristine").arg("doctor");
    assert_has!(run(&mut through_npm).expect(1).stdout, "run `npx dsh-pristine install`");

    fs::remove_file(with_bundle(&scratch).join("catalog-swap.wasm")).unwrap();
    let shown = scratch.pristine(&["doctor"]).expect(1).stdout;
    assert_has!(shown, "run `dsh plugin --profile web add dsh-pristine@");
    assert!(!shown.contains("pristine install"), "{shown}");
}

#[test]
fn a_bad_value_is_traced_to_the_file_that_puts_it_in_force() {
    let scratch = Scratch::installed();
    with_bundle(&scratch);
    scratch.set("reuse: false", "reuse: overridden");
    let patch = "- {id: pristine, config: {warmup-bootstrap: {reuse: true, subagents: never}}}\n";
    let patch = scratch.write("home/profiles/web/cordis.patch.yml", patch);
    let shown = scratch.pristine(&["doctor"]).expect(1).stdout;
    assert_has!(shown, format!("reuse: true (set in {})", patch.display()));
    assert_has!(shown, format!("Fix: edit {}", patch.display()));
    assert_eq!(shown.matches("FAILED").count(), 1, "{shown}");
}

#[test]
fn a_wrong_dsh_or_profile_is_explained() {
    let scratch = Scratch::installed();
    assert_has!(scratch.pristine(&["doctor", "--dsh", "./absent"]).expect(2).stdout, "./absent is not a program");
    assert_has!(scratch.pristine(&["doctor", "--profile", "../web"]).expect(2).stderr, "such as web or headless");
}
