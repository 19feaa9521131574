use persistent_shell::PERSISTENT_BASH;
use plugin_abi::rows;
use serde_json::{Value, json};

use crate::derive::{Catalog, EDITOR, ONE_SHOT_BASH, PERSONA, derive};
use crate::{Answer, Request, Settings};

const FILE_TOOLS: &str = "@deepseek-ai/dsh-tool-fs";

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
        {"id": "shell", "group": true, "config": [{"id": "terminal", "name": "@deepseek-ai/dsh-terminal"}, {"id": "bash", "name": PERSISTENT_BASH}]},
        {"id": "unsandboxed", "group": true, "config": [{"id": "str-replace-editor", "name": EDITOR, "config": {"limit": 7}}]},
    ])
}

/// Derives with these settings, and with these facts or presets in place of the usual ones.
fn catalog(config: Value, changed: Value) -> Catalog {
    let mut facts = json!({
        "settings": Settings::resolve(config).settings,
        "presets": {"standard": found(standard()), "minimal": found(minimal())},
        "ownRows": [], "hostPackages": [], "providerPackages": ["@deepseek-ai/dsh-bash-sandbox"],
        "hostHasApplyPatch": false, "backend": {"module": "file:///shell.mjs", "shim": "file:///shim.mjs"},
    });
    for (key, value) in changed.as_object().unwrap() {
        let owner = if facts.get(key).is_some() { &mut facts } else { &mut facts["presets"] };
        owner[key] = value.clone();
    }
    derive(&serde_json::from_value(facts).unwrap()).unwrap()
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

fn hides(catalog: &Catalog, name: &str) -> bool {
    catalog.hidden_sections.iter().any(|section| section.name == name)
}

#[test]
fn standard_gets_minimals_persona_bash_and_editor_and_keeps_the_rest() {
    let catalog = catalog(Value::Null, json!({}));
    let rows = mounted(&catalog);
    assert_eq!(ids(&catalog), ["persona", "group", "new", "shell", "str-replace-editor"]);
    assert_eq!(rows[0]["config"], json!({"prefix": "short"}));
    assert_eq!(rows[2].to_string(), unknown().to_string());
    assert_eq!(rows[3]["config"][1]["config"]["tool"]["name"], PERSISTENT_BASH);
    assert_eq!(rows[4], minimal()[2]["config"][0]);
    assert_eq!(catalog.parts[3].instead.as_ref(), Some(&standard()[1]));
    assert!(catalog.warnings.is_empty() && catalog.notices.is_empty());
    assert!(hides(&catalog, "harness:identity"));
}

#[test]
fn the_standard_prompt_is_left_alone() {
    let catalog = catalog(json!({"systemPrompt": "standard"}), json!({}));
    assert_eq!(mounted(&catalog)[0], standard()[0]);
    assert!(catalog.hidden_sections.is_empty() && catalog.directory_context.is_none());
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
    let own_rows = json!([{"id": "new"}, {"id": "tool-bash"}, {"id": "str-replace-editor"}]);
    assert_eq!(ids(&catalog_with(json!({"ownRows": own_rows}))), ["persona", "group"]);
    assert!(ids(&catalog_with(json!({"ownRows": [{"id": "terminal"}]}))).contains(&"tool-bash"));
    let clashing = catalog_with(json!({"standard": found(json!([{"id": "shell", "name": "other"}, standard()[1]]))}));
    assert_eq!(ids(&clashing), ["shell", "minimal-shell", "str-replace-editor"]);
}

#[test]
fn the_files_of_a_base_are_found_in_its_folder() {
    let base = json!({"Ok": {"rows": standard(), "folder": "file:///base/"}});
    let catalog = catalog(json!({"base": "other"}), json!({"other": base}));
    let rows = mounted(&catalog);
    assert_eq!(catalog.base_url.unwrap(), "file:///base/");
    assert!(rows::named(&rows, "file:///base/./b.mjs").is_some());
}

#[test]
fn the_bases_bash_stays_when_asked_for_or_when_commands_may_go_elsewhere() {
    let asked = catalog(json!({"bash": "standard"}), json!({"providerPackages": ["container"]}));
    assert_eq!(ids(&asked), ["persona", "tool-bash", "group", "new", "str-replace-editor"]);
    assert!(asked.notices.is_empty());

    let isolated = json!([{"id": "remote", "group": true, "isolate": {"shell": true}, "config": [standard()[1]]}]);
    for changed in [json!({"providerPackages": ["container"]}), json!({"standard": found(isolated)})] {
        let catalog = catalog(Value::Null, changed);
        assert!(rows::named(&mounted(&catalog), ONE_SHOT_BASH).is_some());
        assert!(rows::named(&mounted(&catalog), PERSISTENT_BASH).is_none());
        assert_eq!(catalog.notices.len(), 1);
    }
}

#[test]
fn a_persona_of_the_bases_own_stays_and_the_user_is_told() {
    let own = json!({"id": "persona", "name": PERSONA, "config": {"prefix": "mine"}});
    let catalog = catalog(json!({"base": "other"}), json!({"other": found(json!([own]))}));
    assert_eq!(mounted(&catalog)[0], own);
    assert!(matches!(&catalog.notices[..], [notice] if notice.contains("persona of its own")));
}

#[test]
fn guidance_is_hidden_only_where_the_host_writes_it() {
    let hidden = |settings: Value, config: Value, has_apply_patch: bool| {
        let base = found(json!([{"id": "files", "name": FILE_TOOLS, "config": config}]));
        let catalog = catalog(settings, json!({"standard": base, "hostHasApplyPatch": has_apply_patch}));
        ["tool:read", "tool:edit", "tool:apply_patch"].map(|name| hides(&catalog, name))
    };
    assert_eq!(hidden(json!({}), json!({}), false), [true, true, false]);
    assert_eq!(hidden(json!({}), json!({}), true), [true, true, true]);
    assert_eq!(hidden(json!({}), json!({"edit": false}), true), [true, false, false]);
    assert_eq!(hidden(json!({}), json!({"edit": false, "applyPatch": true}), true), [true, false, true]);
    assert_eq!(hidden(json!({"without": "files"}), json!({}), true), [false, false, false]);
}

#[test]
fn a_misspelt_fact_is_refused() {
    let mut settings = json!(Settings::resolve(Value::Null).settings);
    settings["bsah"] = "standard".into();
    assert!(serde_json::from_value::<Settings>(settings).unwrap_err().to_string().contains("unknown field"));
}

#[test]
fn types_are_current() {
    let file = concat!(env!("CARGO_MANIFEST_DIR"), "/catalog-swap.types.d.ts");
    plugin_abi::types::assert_current::<Request, Answer>(file);
}
