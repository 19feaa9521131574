use serde_json::{Value, json};

use super::command::{Plan, plan};
use super::*;

const STOCK: &str = "@deepseek-ai/dsh-bash-sandbox";

/// Plans a command for a running shell in `/work`, with these facts in place of the usual ones.
fn planned(changed: Value) -> Result<Plan, String> {
    let mut command = json!({
        "line": "true", "launch": Launch::default(), "marker": "MARK", "providerPackages": [STOCK],
        "workingDirectory": "/work", "variables": {}, "shellIsRunning": true,
        "previous": {"workingDirectory": "/work", "variableNames": []}, "shellDirectory": "/work/deep",
    });
    for (key, value) in changed.as_object().unwrap() {
        command[key] = value.clone();
    }
    plan(serde_json::from_value(command).unwrap())
}

#[test]
fn the_shell_moves_only_when_it_is_new_or_the_session_has_moved() {
    let prepare = |changed| planned(changed).unwrap().prepare;
    assert_eq!(prepare(json!({})), None);
    assert!(!prepare(json!({"shellIsRunning": false, "previous": null})).unwrap().contains("cd --"));
    assert!(prepare(json!({"shellIsRunning": false})).unwrap().contains("cd -- '/work/deep'"));
    for is_running in [true, false] {
        let moved = prepare(json!({"shellIsRunning": is_running, "workingDirectory": "/other"}));
        assert!(moved.unwrap().contains("cd -- '/other'"));
    }
}

#[test]
fn only_a_stock_provider_lets_a_command_run() {
    assert!(planned(json!({"providerPackages": ["other", STOCK]})).is_ok());
    assert!(planned(json!({"providerPackages": ["my-container"]})).unwrap_err().contains("go to my-container"));
    assert!(planned(json!({"providerPackages": []})).is_err());
}

#[test]
fn the_stack_swaps_the_terminal_and_leaves_pwsh_behind() {
    let backend = serde_json::from_value(json!({"module": "file:///shell.mjs", "shim": "file:///shim.mjs"})).unwrap();
    let minimal = [
        json!({"name": "other"}),
        json!({"group": true, "config": [
            {"name": TERMINAL, "disabled": false, "config": {"backendType": "own"}},
            {"name": TERMINAL, "config": {"shellDialect": "pwsh"}},
            {"name": PERSISTENT_BASH},
            {"name": "@deepseek-ai/dsh-tool-pwsh-persistent"},
        ]}),
    ];
    let config = json!({"backendType": "own", "shim": "file:///shim.mjs", "launch": Launch::default()});
    let rows = json!([{"name": "file:///shell.mjs", "disabled": false, "config": config}, {"name": PERSISTENT_BASH}]);
    assert_eq!(stack(&minimal, &backend, &Launch::default()).unwrap()["config"], rows);
    assert!(stack(&minimal[..1], &backend, &Launch::default()).is_err());
}

/// Runs the scripts in a real bash, on every pair of the characters that mean something to it.
#[cfg(unix)]
#[test]
fn any_text_reaches_bash_as_text() {
    use std::io::Write;
    use std::process::{Command, Stdio};

    const CHARACTERS: &str = "'\"\\$`!#;&|(){}<>*~ \t\n\r%=a工\u{1}\u{4}\u{1b}\u{7f}";
    let pairs = CHARACTERS.chars().flat_map(|first| CHARACTERS.chars().map(move |second| format!("{first}{second}")));
    let mut script = String::new();
    let mut expected = String::new();
    for text in pairs {
        let plan = planned(json!({"line": r#"printf '<%s>' "$DSH_TEXT""#, "variables": {"DSH_TEXT": text}})).unwrap();
        // Only an interactive bash runs `PROMPT_COMMAND` by itself, and that would take the terminal of the tests.
        script += &plan.command.replace("\nbuiltin unset PROMPT_COMMAND\n", "\neval \"$PROMPT_COMMAND\" 2>&1\n");
        expected += &format!("<{text}>\0MARK\0ready\0/\0");
    }
    let mut bash = Command::new("bash");
    let mut bash = bash.current_dir("/").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    bash.stdin.take().unwrap().write_all(script.as_bytes()).unwrap();
    assert_eq!(String::from_utf8(bash.wait_with_output().unwrap().stdout).unwrap(), expected);
}

#[cfg(feature = "types")]
#[test]
fn types_are_current() {
    let file = concat!(env!("CARGO_MANIFEST_DIR"), "/pristine-shell.types.d.ts");
    plugin_abi::types::assert_current::<ShellRequest, ShellAnswer>(file);
}
