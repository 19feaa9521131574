//! `pristine build`, `add` and `completions`.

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
    assert_eq!(
        names(&scratch),
        "LICENSE NOTICE agent.cordis.yml catalog-swap.mjs catalog-swap.wasm cordis.patch.yml package.json preset.yml pristine-loader.mjs pristine-loader.wasm register-preset.mjs register.mjs"
    );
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
    assert_refused(&scratch, &["build", "--out", "../home"], "is not from an earlier build");
}

#[test]
fn add_appends_one_row_and_disturbs_nothing() {
    let own = "\u{feff}# Mine\r\n- id: a\r\n  name: ./a.mjs # why\r\n  disabled: !!js 1 > 2\r\n";
    let scratch = Scratch::default();
    scratch.write("home/agent.cordis.yml", own);
    scratch.pristine(&["add", "windows-shell", "--to", "../home"]).expect(0);
    let row = scratch.read(repository().join("windows-shell/row.yml"));
    assert_eq!(scratch.read("home/agent.cordis.yml"), own.to_owned() + &row.replace('\n', "\r\n"));
    assert_eq!(names(&scratch), "agent.cordis.yml pristine-loader.mjs windows-shell.mjs windows-shell.wasm");
    assert_has!(scratch.pristine(&["add", "windows-shell", "--to", "../home"]).expect(0).stdout, "already in");

    scratch.write("home/warmup-bootstrap.mjs", "someone else's");
    assert_refused(&scratch, &["add", "warmup-bootstrap", "--to", "../home"], "is not Pristine's");
    scratch.write("home/agent.cordis.yml", "- {id: catalog-swap, name: other}\n");
    assert_refused(&scratch, &["add", "catalog-swap", "--to", "../home"], "already has another row");
    assert_refused(&scratch, &["add", "catalog-swap", "--to", "absent"], "name a preset's folder");
}

#[test]
fn completions_know_the_commands() {
    for shell in ["bash", "zsh", "fish", "powershell"] {
        assert_has!(Scratch::default().pristine(&["completions", shell]).expect(0).stdout, "dry-run");
    }
}
