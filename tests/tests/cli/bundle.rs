//! Settings, when a user changes between the bundle and a folder in the home.

use super::*;

const WEB_PATCH: &str = "home/profiles/web/cordis.patch.yml";
const REUSE: &str = "- {id: pristine, config: {warmup-bootstrap: {reuse: true}}}\n";

fn remove_bundle(scratch: &Scratch) {
    scratch.write("home/profiles/web/package.json", "{}");
}

/// With no dsh on PATH, a sound install is one of which doctor cannot tell.
fn doctor(scratch: &Scratch) -> String {
    scratch.pristine(&["doctor"]).expect(2).stdout
}

fn not_in_force(scratch: &Scratch, file: impl AsRef<std::path::Path>, settings: &str) -> String {
    format!("{} are not in force: {settings}\n", scratch.path(file).display())
}

#[test]
fn an_install_carries_over_the_bundles_row_before_or_after_the_bundle_is_removed() {
    let patch = r#"- id: pristine
  config:
    warmup-bootstrap: {reuse: true, message: "a: #b\n- c", models: !!js "['x']"}
    catalog-swap: {without: [tool-todo]}
    absent: {other: 1}
"#;
    for is_removed_first in [false, true] {
        let scratch = Scratch::default();
        with_bundle(&scratch);
        scratch.write(WEB_PATCH, patch);
        if is_removed_first {
            remove_bundle(&scratch);
        }
        assert_has!(scratch.pristine(&["install", "--dry-run"]).expect(0).stdout, "Carried over reuse: true");
        assert_has!(scratch.pristine(&["install"]).expect(0).stdout, "there is no row absent");
        assert_eq!(scratch.read(WEB_PATCH), patch);

        remove_bundle(&scratch);
        let shown = doctor(&scratch);
        for line in ["reuse: true", r#"message: "a: #b\n- c""#, r#"models: !!js "['x']""#, r#"["tool-todo"]"#] {
            assert_has!(shown, format!("{line}\n"));
        }
        assert!(!shown.contains("not in force"), "{shown}");
    }
}

#[test]
fn an_install_carries_over_a_bundles_edited_file_with_what_its_rows_load() {
    let scratch = Scratch::default();
    let file = with_bundle(&scratch).join("agent.cordis.yml");
    let edited = scratch.read(&file).replace("subagents: true", "subagents: false # too slow")
        + "- {id: mine, name: ./mine/x.mjs}\n";
    scratch.write(&file, &edited);
    scratch.write(file.with_file_name("mine/x.mjs"), "mine");
    scratch.write(WEB_PATCH, REUSE);

    scratch.pristine(&["install"]).expect(0);
    assert_eq!(scratch.read(SETTINGS), edited.replace("reuse: false", "reuse: true"));
    assert_eq!(scratch.read(scratch.preset().join("mine/x.mjs")), "mine");
    assert!(!doctor(&scratch).contains("not in force"));
}

#[test]
fn a_bundles_broken_file_stops_the_install() {
    let scratch = Scratch::default();
    scratch.write(with_bundle(&scratch).join("agent.cordis.yml"), "- id: a\n name: b\n");
    assert_refused(&scratch, &["install"], "dsh-pristine/agent.cordis.yml");
}

#[test]
fn settings_that_are_in_the_home_already_stay_and_the_bundles_are_named() {
    let scratch = Scratch::installed();
    scratch.set("subagents: true", "subagents: false");
    let settings = scratch.read(SETTINGS);
    let file = with_bundle(&scratch).join("agent.cordis.yml");
    scratch.write(&file, scratch.read(&file).replace("bash: minimal", "bash: standard"));
    scratch.write(WEB_PATCH, REUSE);

    let of_file = not_in_force(&scratch, &file, r#"bash: "standard""#);
    assert_has!(scratch.pristine(&["install", "--upgrade"]).expect(0).stdout, of_file);
    assert_eq!(scratch.read(SETTINGS), settings);
    assert_has!(doctor(&scratch), of_file);

    remove_bundle(&scratch);
    assert_has!(doctor(&scratch), not_in_force(&scratch, WEB_PATCH, "reuse: true"));
}

#[test]
fn doctor_names_an_edited_copy_that_the_bundle_does_not_read() {
    let scratch = Scratch::default();
    with_bundle(&scratch);
    scratch.pristine(&["build", "--out", scratch.preset().to_str().unwrap()]).expect(0);
    assert!(!doctor(&scratch).contains("not in force"));

    scratch.set("reuse: false", "reuse: true");
    scratch.write(SETTINGS, scratch.read(SETTINGS) + "- {id: mine, name: mine}\n");
    assert_has!(doctor(&scratch), not_in_force(&scratch, SETTINGS, "reuse: true, your row mine"));

    // The two fixes that doctor gives.
    scratch.write(WEB_PATCH, REUSE);
    assert_has!(doctor(&scratch), not_in_force(&scratch, SETTINGS, "your row mine"));
    scratch.pristine(&["install", "--upgrade"]).expect(0);
    assert!(!doctor(&scratch).contains("not in force"));
}
