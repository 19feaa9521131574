use plugin_abi::rows::{self, PERSISTENT_BASH, TERMINAL};
use serde_json::{Value, json};

use crate::Settings;
use crate::derive::{Catalog, EDITOR, ONE_SHOT_BASH, PERSONA, derive};

fn unknown() -> Value {
    json!({"id": "new", "name": "new", "disabled": {"__jsExpr": "1 > 2"}, "novel": [1], "config": {"z": 1, "a": 2}})
}

fn standard() -> Value {
    json!([
        {"id": "persona", "name": PERSONA, "config": {"prefix": "long", "suffix": "longer"}},
        {"id": "tool-bash", "name": ONE_SHOT_BASH},
        {"id": "group", "name": "cordis:group", "group": true, "config": [{"id": "a", "name": "a"}, {"id": "b", "name": "./b.mjs"}]},
        unknown(),
    ])
}

fn minimal() -> Value {
    json!([
        {"id": "persona", "name": PERSONA, "config": {"prefix": "short", "complete": true, "includeRuntimeContext": false}},
        {"id": "shell", "group": true, "config": [{"id": "terminal", "name": TERMINAL}, {"id": "bash", "name": PERSISTENT_BASH}]},
        {"id": "unsandboxed", "group": true, "config": [{"id": "str-replace-editor", "name": EDITOR, "config": {"limit": 7}}]},
    ])
}

/// Derives with these settings, and with these facts or presets in place of the usual ones.
fn catalog(config: Value, changed: Value) -> Catalog {
    let mut facts = json!({
        "settings": Settings::resolve(config).settings,
        "presets": {"standard": found(standard()), "minimal": found(minimal())},
        "taken": [], "hasBinBash": true,
    });
    for (key, value) in changed.as_object().unwrap() {
        let owner = if facts.get(key).is_some() { &mut facts } else { &mut facts["presets"] };
        owner[key] = value.clone();
    }
    derive(serde_json::from_value(facts).unwrap())
}

fn found(rows: Value) -> Value {
    json!({"Ok": {"rows": rows}})
}

fn mounted(catalog: &Catalog) -> Vec<Value> {
    catalog.parts.iter().map(|part| part.row.clone()).collect()
}

fn ids(catalog: &Catalog) -> Vec<&str> {
    catalog.parts.iter().map(|part| part.row["id"].as_str().unwrap()).collect()
}

#[test]
fn standard_gets_minimals_persona_bash_and_editor_and_keeps_the_rest() {
    let catalog = catalog(Value::Null, json!({}));
    let rows = mounted(&catalog);
    assert_eq!(ids(&catalog), ["persona", "group", "new", "shell", "str-replace-editor"]);
    assert_eq!(rows[0]["config"], json!({"prefix": "short"}));
    assert_eq!(rows[2].to_string(), unknown().to_string());
    assert_eq!((&rows[3], &rows[4]), (&minimal()[1], &minimal()[2]["config"][0]));
    assert_eq!(catalog.parts[3].instead.as_ref(), Some(&standard()[1]));
    assert!(catalog.warnings.is_empty() && catalog.hidden_sections.contains(&"tool:read"));
}

#[test]
fn the_standard_prompt_is_left_alone() {
    let catalog = catalog(json!({"systemPrompt": "standard"}), json!({}));
    assert_eq!((&mounted(&catalog)[0], catalog.hidden_sections), (&standard()[0], &[][..]));
}

#[test]
fn without_reaches_into_groups_and_names_what_it_cannot_find() {
    let catalog = catalog(json!({"without": ["a", "tool-bash", "str-replace-editor", "typo"]}), json!({}));
    assert_eq!(ids(&catalog), ["persona", "group", "new"]);
    assert_eq!(mounted(&catalog)[1]["config"].as_array().unwrap().len(), 1);
    assert!(matches!(&catalog.warnings[..], [warning] if warning.contains("typo")));
}

#[test]
fn a_host_without_minimal_keeps_standards_parts() {
    let catalog = catalog(Value::Null, json!({"minimal": {"Err": "gone"}}));
    assert_eq!(mounted(&catalog)[..4], standard().as_array().unwrap()[..]);
    assert_eq!((catalog.warnings.len(), catalog.hidden_sections.len()), (2, 0));
}

#[test]
fn an_unusable_base_gives_way_to_standard() {
    let itself = json!({"Ok": {"rows": [{"name": "./catalog-swap.mjs"}], "folder": "file:///other/"}});
    for base in [json!({"Err": "unknown"}), itself, found(json!(["text"]))] {
        let catalog = catalog(json!({"base": "other"}), json!({"other": base}));
        assert_eq!((catalog.parts.len(), catalog.warnings.len(), catalog.base_url), (5, 1, None));
    }
}

#[test]
fn no_id_is_mounted_twice() {
    let catalog_with = |changed| catalog(Value::Null, changed);
    assert_eq!(ids(&catalog_with(json!({"taken": ["new", "tool-bash", "str-replace-editor"]}))), ["persona", "group"]);
    assert!(ids(&catalog_with(json!({"taken": ["terminal"]}))).contains(&"tool-bash"));
    let clashing = catalog_with(json!({"standard": found(json!([{"id": "shell", "name": "other"}, standard()[1]]))}));
    assert_eq!(ids(&clashing), ["shell", "minimal-shell", "str-replace-editor"]);
}

#[test]
fn files_and_bash_are_found_where_they_are() {
    let base = json!({"Ok": {"rows": standard(), "folder": "file:///base/"}});
    let catalog = catalog(json!({"base": "other"}), json!({"other": base, "hasBinBash": false}));
    let rows = mounted(&catalog);
    assert_eq!(catalog.base_url.unwrap(), "file:///base/");
    assert!(rows::named(&rows, "file:///base/./b.mjs").is_some());
    assert_eq!(rows::named(&rows, TERMINAL).unwrap()["config"]["shellPath"], "bash");
}
