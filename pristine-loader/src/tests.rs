use serde_json::{Value, json};

use crate::mend::{Failure, mend};
use crate::plan::{Facts, Input, Plan, default_rows, plan};
use crate::{Answer, Request, yaml};

const FOLDER: &str = "file:///home/";
const ROWS: [&str; 3] = [warmup_bootstrap::PLUGIN.row, catalog_swap::PLUGIN.row, windows_shell::PLUGIN.row];

fn facts(settings: impl Into<Vec<u8>>) -> Facts {
    Facts {
        folder: FOLDER.into(),
        settings: Input { path: "/home/agent.cordis.yml".into(), content: Ok(settings.into()) },
        about: Input { path: "/home/preset.yml".into(), content: Err("ENOENT".into()) },
        overrides: vec![],
    }
}

fn ids(rows: &[Value]) -> Vec<&str> {
    rows.iter().map(|row| row["id"].as_str().unwrap()).collect()
}

#[track_caller]
fn assert_warns(warnings: &[String], parts: &[&str]) {
    let [warning] = warnings else { panic!("not one warning: {warnings:?}") };
    for part in parts {
        assert!(warning.contains(part), "no {part:?} in {warning}");
    }
}

#[test]
fn types_are_current() {
    plugin_abi::types::assert_current::<Request, Answer>("pristine-loader.types.d.ts");
}

#[test]
fn the_default_rows_are_the_plugins_own() {
    let mut declared = yaml::rows(&ROWS.concat()).unwrap();
    for row in &mut declared {
        row.as_object_mut().unwrap().remove("config");
    }
    assert_eq!(default_rows(), declared);
}

#[test]
fn relative_names_point_into_the_folder_and_other_keys_pass() {
    let Plan { rows, ours, bases, warnings, .. } = plan(facts(
        "- {id: swap, name: ./catalog-swap.mjs, config: {base: mine}}
- {id: group, name: 'cordis:group', group: true, config: [{name: ../own.mjs, when: !!js now}, 7]}
- {id: other, name: package, config: [{name: ./data}]}
- {id: off, name: ./warmup-bootstrap.mjs, disabled: true}",
    ));
    let swap =
        json!({"id": "swap", "name": "file:///home/catalog-swap.mjs", "config": {"base": "mine"}, "detached": true});
    assert_eq!(rows[0], swap);
    assert_eq!(rows[1]["config"], json!([{"name": "file:///home/../own.mjs", "when": {"__jsExpr": "now"}}, 7]));
    assert_eq!(rows[2], json!({"id": "other", "name": "package", "config": [{"name": "./data"}]}));
    assert_eq!(ours, [swap]);
    assert_eq!(bases, ["standard", "mine"]);
    assert_eq!(warnings, [""; 0]);
}

#[test]
fn a_file_gives_the_same_plan_however_it_was_saved() {
    let clean = format!("# 设置\n{}", ROWS.join("\n"));
    let windows = format!("\u{feff}{}\r\n\r\n", clean.replace('\n', "\r\n"));
    let little_endian: Vec<u8> = windows.encode_utf16().flat_map(u16::to_le_bytes).collect();
    let big_endian: Vec<u8> = windows.encode_utf16().flat_map(u16::to_be_bytes).collect();
    let expected = json!(plan(facts(clean)));
    assert_eq!(expected["warnings"], json!([]));
    for saved in [windows.into_bytes(), little_endian, big_endian] {
        assert_eq!(json!(plan(facts(saved))), expected);
    }
}

#[test]
fn another_encoding_keeps_the_settings_and_warns() {
    let Plan { rows, warnings, .. } = plan(facts(*b"# \xc9\xe8\xd6\xc3\n- {id: mine, name: mine}\n"));
    assert_eq!(ids(&rows), ["mine"]);
    assert_warns(&warnings, &["agent.cordis.yml", "save it as UTF-8"]);
}

#[test]
fn settings_that_cannot_be_read_give_the_defaults() {
    let mut missing = facts("");
    missing.settings.content = Err("ENOENT".into());
    for (facts, cause) in
        [(facts("- name: a\n  models: [*-pro]"), "line 2"), (facts(""), "no rows"), (missing, "ENOENT")]
    {
        let Plan { rows, warnings, .. } = plan(facts);
        assert_eq!(ids(&rows), ids(&default_rows()));
        assert_warns(&warnings, &["/home/agent.cordis.yml", cause, "default settings"]);
    }
}

#[test]
fn overrides_replace_single_keys_and_later_ones_win() {
    let mut facts = facts("- {id: a, name: a, config: {x: 1, y: 1}}\n- {id: b, name: b}");
    facts.overrides = vec![json!({"a": {"x": 2}, "b": {"x": 2, "y": 2}}), Value::Null, json!({"b": {"x": 3}, "c": {}})];
    let Plan { rows, warnings, .. } = plan(facts);
    assert_eq!(rows[0]["config"], json!({"x": 2, "y": 1}));
    assert_eq!(rows[1]["config"], json!({"x": 3, "y": 2}));
    assert_eq!(warnings, ["unknown key `c` is ignored; the keys are a, b"]);
}

#[test]
fn overrides_of_another_shape_are_ignored() {
    for overrides in [json!([1]), json!({"a": "text"})] {
        let Plan { rows, warnings, .. } =
            plan(Facts { overrides: vec![overrides], ..facts("- {id: a, name: a, config: {x: 1}}") });
        assert_eq!(rows[0]["config"], json!({"x": 1}));
        assert_warns(&warnings, &["must be a map"]);
    }
}

#[test]
fn the_picker_gets_only_keys_that_it_can_show() {
    let about = |text: &str| {
        let mut facts = facts("[]");
        facts.about.content = Ok(text.into());
        plan(facts)
    };
    assert_eq!(
        json!(about("{name: A, description: B, order: 2, id: c}").about),
        json!({"name": "A", "description": "B", "order": 2})
    );
    assert_eq!(json!(about("{name: [], description: 1, order: first}").about), json!({"name": "Pristine"}));
    assert_warns(&about("name: [").warnings, &["preset.yml, line"]);
}

fn mended(settings: &str, report: &str) -> Option<crate::mend::Mended> {
    let standard = vec![json!({"id": "persona", "name": "p"}), json!({"id": "tool", "name": "t"})];
    mend(Failure { rows: plan(facts(settings)).rows, report: report.into(), standard })
}

#[test]
fn standard_takes_the_place_of_a_failed_catalog() {
    let settings = format!("{}- {{id: persona, name: mine}}", ROWS.concat());
    let mended = mended(&settings, "catalog-swap (file:///home/catalog-swap.mjs): never started").unwrap();
    assert_eq!(ids(&mended.rows), ["warmup-bootstrap", "windows-shell-bootstrap", "persona", "tool"]);
    assert_eq!(mended.rows[2]["name"], "mine");
    assert_warns(&mended.warnings, &["catalog-swap.mjs", "never started", "Standard's tools", "install --upgrade"]);
}

#[test]
fn only_the_failed_row_is_left_out() {
    let settings = "- {id: g, name: g, group: true, config: [{id: a, name: same}, {id: b, name: same}, {name: no-id}]}";
    let mended = mended(settings, "b (same): waiting for x\n1f2e (no-id): broke").unwrap();
    assert_eq!(mended.rows[0]["config"], json!([{"id": "a", "name": "same"}]));
    assert_eq!(mended.warnings.len(), 2);
    assert_warns(&mended.warnings[..1], &["waiting for x", "agent.cordis.yml"]);
}

#[test]
fn a_report_that_names_no_row_cannot_be_mended() {
    assert!(mended(&ROWS.concat(), "a service has leaked").is_none());
}

/// Each of these must work when the others do not load, so each has its own copy.
#[test]
fn the_advice_to_reinstall_is_the_same_everywhere() {
    for module in [include_str!("../register.mjs"), include_str!("../pristine-loader.mjs")] {
        assert!(module.contains(&format!("'{}, and restart dsh'", crate::plan::REINSTALL)));
    }
}
