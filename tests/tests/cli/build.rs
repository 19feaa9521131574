//! `pristine build` and `completions`.

mod add;

use std::process::Stdio;

use super::*;

fn names(scratch: &Scratch) -> String {
    scratch.snapshot().into_keys().map(|path| path.display().to_string()).collect::<Vec<_>>().join(" ")
}

#[test]
fn a_build_is_the_same_wherever_it_goes() {
    let (built, installed) = (Scratch::default(), Scratch::installed());
    built.pristine(&["build", "--out", "../home/.agent-presets/pristine"]).expect(0);
    fs::remove_file(installed.path(PATCH)).unwrap();
    assert!(built.snapshot() == installed.snapshot());
    for name in ["LICENSE", "NOTICE"] {
        assert_eq!(built.read(built.preset().join(name)), built.read(repository().join(name)));
    }
}

#[test]
fn only_emits_just_that_plugin_even_over_a_full_build() {
    let scratch = Scratch::default();
    scratch.pristine(&["build", "--out", "../home"]).expect(0);
    scratch.pristine(&["build", "--out", "../home", "--only", "catalog-swap"]).expect(0);
    let fresh = Scratch::default();
    fresh.pristine(&["build", "--out", "../home", "--only", "catalog-swap"]).expect(0);
    assert!(scratch.snapshot() == fresh.snapshot());
    let names = names(&scratch);
    assert!(names.contains("catalog-swap.wasm") && !names.contains("warmup") && !names.contains("windows"), "{names}");
    assert_eq!(scratch.read("home/agent.cordis.yml").matches("- id:").count(), 1);
    assert_has!(
        scratch.pristine(&["build", "--only", "other"]).expect(2).stderr,
        "warmup-bootstrap, catalog-swap, windows-shell"
    );
}

#[test]
fn a_build_overwrites_neither_edited_settings_nor_other_files() {
    let scratch = Scratch::installed();
    scratch.set("reuse: false", "reuse: true");
    let before = scratch.snapshot();
    assert_has!(scratch.pristine(&["build", "--out", "../home/.agent-presets/pristine"]).expect(0).stdout, "Kept");
    assert!(scratch.snapshot() == before);
    assert_refused(&scratch, &["build", "--out", "../home"], "is not Pristine's");
}

#[test]
fn a_build_over_0_1_1_replaces_what_is_unchanged_and_keeps_what_is_not() {
    let (scratch, fresh) = (Scratch::default(), Scratch::default());
    scratch.unpack("0.1.1", "home");
    scratch.write("home/package.json", "mine");
    assert_has!(scratch.pristine(&["build", "--out", "../home"]).expect(0).stdout, "Kept your changed package.json");
    assert_eq!(scratch.read("home/.pristine-backup-1/package.json"), "mine");
    fs::remove_dir_all(scratch.path("home/.pristine-backup-1")).unwrap();
    fresh.pristine(&["build", "--out", "../home"]).expect(0);
    assert!(scratch.snapshot() == fresh.snapshot());
}

#[test]
fn builds_at_once_leave_one_whole_build() {
    let choices = [&["--only", "catalog-swap"][..], &[]];
    let wholes = choices.map(|only| {
        let scratch = Scratch::default();
        scratch.pristine(&[&["build", "--out", "../home"], only].concat()).expect(0);
        scratch.snapshot()
    });
    for _ in 0..5 {
        let scratch = Scratch::default();
        let start = |nth: usize| {
            let mut build = scratch.command(pristine());
            build.args(["build", "--out", "../home"]).args(choices[nth % 2]).stdout(Stdio::null()).spawn().unwrap()
        };
        for mut build in std::array::from_fn::<_, 8, _>(start) {
            assert!(build.wait().unwrap().success());
        }
        assert!(wholes.contains(&scratch.snapshot()));
    }
}

#[test]
fn completions_know_the_commands() {
    for shell in ["bash", "zsh", "fish", "powershell"] {
        assert_has!(Scratch::default().pristine(&["completions", shell]).expect(0).stdout, "dry-run");
    }
}

#[test]
fn the_repository_is_the_same_bundle_as_a_build() {
    let scratch = Scratch::default();
    scratch.pristine(&["build"]).expect(0);
    let json = |text: String| serde_json::from_str::<serde_json::Value>(&text).unwrap();
    let built = json(scratch.read("project/preset/package.json"));
    let root = json(scratch.read(repository().join("package.json")));
    for key in ["name", "version", "description", "license"] {
        assert_eq!(root[key], built[key], "{key} in the repository's package.json");
    }
    assert_eq!(json(scratch.read(repository().join("package-lock.json")))["version"], built["version"]);
    // pnpm refuses a git package that has a build script, and dsh one whose `engines` or peers do not fit.
    for key in ["scripts", "dependencies", "peerDependencies", "engines"] {
        assert!(root[key].is_null(), "{key} in the repository's package.json");
    }
}
