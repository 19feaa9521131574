//! `pristine add`.

use super::*;

const TWO_PRESETS: &str = "\
- insert:
    - id: preset-review
      name: '@deepseek-ai/dsh-agent-preset'
      config:
        id: review
        plugins:
          - id: persona # why
            disabled: !!js 1 > 2
        # Last in the list.
        order: 9
- id: preset-standard
  config: {id: standard, plugins: [{id: persona}]}
";

#[test]
fn add_appends_one_row_and_disturbs_nothing() {
    let own = "\u{feff}# Mine\r\n- id: a\r\n  name: ./a.mjs # why\r\n  disabled: !!js 1 > 2\r\n";
    let scratch = Scratch::default();
    scratch.write("home/agent.cordis.yml", own);
    scratch.pristine(&["add", "windows-shell", "--to", "../home"]).expect(0);
    let row = scratch.read(repository().join("windows-shell/row.yml"));
    assert_eq!(scratch.read("home/agent.cordis.yml"), own.to_owned() + &row.replace('\n', "\r\n"));
    let names = names(&scratch);
    assert!(
        names.contains("windows-shell.wasm") && !names.contains("catalog") && !names.contains("package"),
        "{names}"
    );
    assert_has!(scratch.pristine(&["add", "windows-shell", "--to", "../home"]).expect(0).stdout, "already in");

    scratch.write("home/warmup-bootstrap.mjs", "someone else's");
    assert_refused(&scratch, &["add", "warmup-bootstrap", "--to", "../home"], "is not Pristine's");
    scratch.write("home/agent.cordis.yml", "- {id: catalog-swap, name: other}\n");
    assert_refused(&scratch, &["add", "catalog-swap", "--to", "../home"], "already has another row");
    assert_refused(&scratch, &["add", "catalog-swap", "--to", "absent"], "name a preset's folder");
}

#[test]
fn plugins_that_0_1_1_added_are_upgraded_and_the_users_files_are_not_claimed() {
    let scratch = Scratch::default();
    scratch.unpack("0.1.1", "old");
    for name in ["pristine-loader.mjs", "catalog-swap.mjs", "catalog-swap.wasm", "LICENSE"] {
        fs::copy(scratch.path("old").join(name), scratch.home.join(name)).unwrap();
    }
    scratch.write("home/agent.cordis.yml", "- {id: catalog-swap, name: ./catalog-swap.mjs}\n");
    scratch.pristine(&["add", "warmup-bootstrap", "--to", "../home/agent.cordis.yml"]).expect(0);
    assert_eq!(scratch.read("home/catalog-swap.mjs"), scratch.read(repository().join("catalog-swap/catalog-swap.mjs")));
    assert!(scratch.path("home/LICENSE").exists() && !names(&scratch).contains("backup"));
    assert_refused(&scratch, &["build", "--out", "../home"], "is not Pristine's");
}

#[test]
fn a_preset_in_a_patch_file_gets_the_row_among_its_plugins() {
    let scratch = Scratch::default();
    scratch.write(PATCH, TWO_PRESETS);
    let add = |preset| ["add", "warmup-bootstrap", "--to", "../home/cordis.patch.yml", "--preset", preset];
    scratch.pristine(&add("review")).expect(0);
    let row = scratch.read(repository().join("warmup-bootstrap/row.yml"));
    let row = row.replace("./warmup-bootstrap.mjs", "\"../../pristine-plugins/warmup-bootstrap.mjs\"");
    let row: String = row.lines().map(|line| format!("          {line}\n")).collect();
    assert_eq!(scratch.read(PATCH), TWO_PRESETS.replace("1 > 2\n", &format!("1 > 2\n{row}")));
    assert!(scratch.path("home/pristine-plugins/warmup-bootstrap.wasm").is_file());
    assert_has!(scratch.pristine(&add("review")).expect(0).stdout, "already in");

    scratch.pristine(&add("standard")).expect(0);
    assert_has!(scratch.read(PATCH), "plugins: [{id: persona}, {");
}

#[test]
fn a_patch_file_that_leaves_the_preset_open_is_refused() {
    let scratch = Scratch::default();
    scratch.write(PATCH, TWO_PRESETS);
    let add = ["add", "catalog-swap", "--to", "../home/cordis.patch.yml", "--preset", "other"];
    assert_refused(&scratch, &add[..4], "choose one of review, standard with --preset");
    assert_refused(&scratch, &add, "has no preset other; it has review, standard");
    scratch.write(PATCH, "- insert: [{name: other, config: {id: a, plugins: []}}]\n");
    assert_refused(&scratch, &add[..4], "declares no preset");
    scratch.write("home/agent.cordis.yml", "[]\n");
    assert_refused(&scratch, &["add", "catalog-swap", "--to", "../home", "--preset", "a"], "leave out --preset");
}
