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
fn only_emits_just_that_plugin() {
    let scratch = Scratch::default();
    scratch.pristine(&["build", "--out", "../home", "--only", "catalog-swap"]).expect(0);
    let names = names(&scratch);
    assert!(names.contains("catalog-swap.wasm") && !names.contains("warmup") && !names.contains("windows"), "{names}");
    assert_eq!(scratch.read("home/agent.cordis.yml").matches("- id:").count(), 1);
    assert_has!(
        scratch.pristine(&["build", "--only", "other"]).expect(2).stderr,
        "warmup-bootstrap, catalog-swap, windows-shell"
    );
}

#[test]
fn only_takes_no_plugin_out_of_a_folder() {
    let scratch = Scratch::default();
    let has = |file: &str| scratch.project.join(file).exists();
    scratch.pristine(&["build", "--only", "catalog-swap"]).expect(0);
    assert!(has("preset/catalog-swap.wasm") && !has("preset/warmup-bootstrap.wasm"));

    scratch.pristine(&["install", "--link"]).expect(0);
    let shown = scratch.pristine(&["build", "--only", "catalog-swap"]).expect(0).stdout;
    assert!(scratch.preset().join("warmup-bootstrap.wasm").exists());
    assert_has!(shown, "in preset-catalog-swap");
    assert!(has("preset-catalog-swap/catalog-swap.wasm") && !has("preset-catalog-swap/warmup-bootstrap.wasm"));

    for folder in ["preset", "../home/.agent-presets/pristine"] {
        let arguments = ["build", "--only", "catalog-swap", "--out", folder];
        assert_refused(&scratch, &arguments, "also holds warmup-bootstrap and windows-shell");
        assert!(has("preset/warmup-bootstrap.wasm"));
    }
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
    let whole = Scratch::default();
    whole.pristine(&["build", "--out", "../home"]).expect(0);
    for _ in 0..5 {
        let scratch = Scratch::default();
        let start = |nth: usize| {
            let mut build = scratch.command(pristine());
            build.args(["build", "--out", "../home"]).args(choices[nth % 2]);
            build.stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap()
        };
        for build in std::array::from_fn::<_, 8, _>(start) {
            let ended = build.wait_with_output().unwrap();
            let error = String::from_utf8_lossy(&ended.stderr);
            assert!(ended.status.success() || error.contains("also holds"), "{error}");
        }
        assert!(scratch.snapshot() == whole.snapshot());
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
