use serde_json::{Value, json};

use super::*;
use crate::command::Plan;
use crate::output::{Limits, Output};
use crate::policy::Consequence;
use crate::report::{Piece, Stream};

const STOCK: &str = "@deepseek-ai/dsh-bash-sandbox";

/// `usual`, with the keys of `changed` in place of its own.
fn facts<T: serde::de::DeserializeOwned>(mut usual: Value, changed: &Value) -> T {
    for (key, value) in changed.as_object().unwrap() {
        usual[key] = value.clone();
    }
    serde_json::from_value(usual).unwrap()
}

/// Plans a command for a running shell in `/work/deep`.
fn planned(changed: &Value) -> Result<Plan, String> {
    let usual = json!({
        "text": "true", "launch": Launch::default(), "marker": "MARK", "lineFile": "/absent",
        "providerPackages": [STOCK], "workingDirectory": "/work", "variables": {},
        "shell": {"exported": [], "ranPreviousCommand": true},
        "previous": {"workingDirectory": "/work", "shellDirectory": "/work/deep"},
    });
    command::plan(&facts(usual, changed))
}

#[test]
fn the_shell_moves_only_when_it_is_another_or_the_session_has_moved() {
    let other_shell = json!({"exported": [], "ranPreviousCommand": false});
    for (changed, expected) in [
        (json!({}), None),
        (json!({"shell": null, "previous": null}), None),
        (json!({"shell": null}), Some("/work/deep")),
        (json!({"shell": other_shell}), Some("/work/deep")),
        (json!({"shell": other_shell, "previous": null}), Some("/work")),
        (json!({"workingDirectory": "/other"}), Some("/other")),
    ] {
        let prepare = planned(&changed).unwrap().prepare;
        let entered = prepare.split_once(r"cd -- '\''").map(|(_, rest)| rest.split_once('\'').unwrap().0);
        assert_eq!(entered, expected, "{changed}");
    }
}

#[test]
fn only_a_stock_provider_lets_a_command_run() {
    assert!(planned(&json!({"providerPackages": ["other", STOCK]})).is_ok());
    assert!(planned(&json!({"providerPackages": ["my-container"]})).unwrap_err().contains("go to my-container"));
    assert!(planned(&json!({"providerPackages": []})).is_err());
}

#[test]
fn a_nul_is_refused_because_bash_would_drop_it() {
    assert!(planned(&json!({"text": "rm a\0b"})).unwrap_err().contains("NUL"));
}

#[test]
fn our_row_takes_the_tools_place_and_its_limits() {
    let backend = serde_json::from_value(json!({"module": "file:///shell.mjs", "shim": "file:///shim.mjs"})).unwrap();
    let minimal = [
        json!({"name": "other"}),
        json!({"group": true, "config": [
            {"name": "@deepseek-ai/dsh-terminal-bash"},
            {"name": PERSISTENT_BASH, "disabled": false, "config": {"timeoutMs": 7}},
            {"name": "@deepseek-ai/dsh-tool-pwsh-persistent"},
        ]}),
    ];
    let config = json!({
        "tool": {"id": "minimal-bash-tool", "name": PERSISTENT_BASH, "config": {"timeoutMs": 7}},
        "shim": "file:///shim.mjs",
        "launch": Launch::default(),
        "limits": {"timeoutMs": 7, "commandCharacters": 16_000, "backgroundCharacters": 4000, "savedBytes": 32 << 20},
    });
    let rows = json!([{"name": "file:///shell.mjs", "disabled": false, "config": config}]);
    assert_eq!(stack(&minimal, &backend, &Launch::default()).unwrap()["config"], rows);
    assert!(stack(&minimal[..1], &backend, &Launch::default()).is_err());
}

/// Runs the scripts in a real bash, on every pair of the characters that mean something to it.
#[cfg(unix)]
#[test]
fn any_text_reaches_bash_as_text() {
    use std::io::{Seek, Write};

    const CHARACTERS: &str = "'\"\\$`!#;&|(){}<>*~ \t\n\r%=a工\u{1}\u{4}\u{1b}\u{7f}";
    let pairs = CHARACTERS.chars().flat_map(|first| CHARACTERS.chars().map(move |second| format!("{first}{second}")));
    let mut script = tempfile::tempfile().unwrap();
    let mut expected = String::new();
    for text in pairs {
        let export = script::export(&[("TEXT".to_owned(), text.clone())].into(), &[]);
        writeln!(script, r#"eval {}; printf '<%s>' "$TEXT""#, script::quote(&export)).unwrap();
        expected += &format!("<{text}>");
    }
    script.rewind().unwrap();
    let printed = std::process::Command::new("bash").stdin(script).output().unwrap().stdout;
    assert_eq!(String::from_utf8(printed).unwrap(), expected);
}

#[test]
fn only_a_change_of_mode_kills_and_only_a_writable_root_needs_another_shell() {
    let compare = |mode: &str, changed: Value| {
        let usual = json!({"mode": mode, "workspaceRoot": "/work"});
        policy::compare(policy::Policies { old: facts(usual.clone(), &json!({})), new: facts(usual, &changed) })
    };
    for (mode, after_a_move, after_a_new_key) in [
        ("danger-full-access", Consequence::KeepShell, Consequence::KeepShell),
        ("read-only", Consequence::KeepShell, Consequence::UseAnotherShell),
        ("workspace-write", Consequence::UseAnotherShell, Consequence::UseAnotherShell),
    ] {
        assert_eq!(compare(mode, json!({})), Consequence::KeepShell);
        assert_eq!(compare(mode, json!({"workspaceRoot": "/other"})), after_a_move);
        assert_eq!(compare(mode, json!({"network": false})), after_a_new_key);
        assert_eq!(compare(mode, json!({"mode": "another"})), Consequence::KillEverything);
    }
}

#[test]
fn programs_are_found_by_id_session_and_parent_and_parents_come_first() {
    let find = |processes: &[(u32, u32, u32, bool)], known: &[u32]| {
        let process = |&(pid, parent, session, has_id)| programs::Process { pid, parent, session, has_id };
        let processes = processes.iter().map(process).collect();
        programs::find(programs::Listing { processes, known_sessions: known.iter().copied().collect() })
    };
    let [init, host, terminal] = [(1, 0, 1, false), (10, 1, 10, false), (11, 1, 11, false)];
    let grep_for_the_id = (12, 11, 11, true);
    let [supervisor, shell, orphan] = [(90, 10, 90, true), (30, 90, 90, false), (40, 1, 90, false)];
    let [detached_child, daemon] = [(20, 30, 20, false), (50, 1, 50, true)];
    let found = find(&[init, host, terminal, grep_for_the_id, detached_child, shell, orphan, daemon, supervisor], &[]);
    assert_eq!(found.pids, [40, 50, 12, 90, 30, 20]);
    assert_eq!(Vec::from_iter(found.sessions), [50, 90]);
    assert_eq!(find(&[init, host, orphan], &[90]).pids, [40]);
    assert_eq!(find(&[(2, 3, 1, false), (3, 2, 1, false)], &[]).pids, [0; 0]);
}

/// What the shim holds of a text. It can cut a surrogate pair, whose half then reaches the core as U+FFFD.
fn held(text: &str, limit: usize) -> Output {
    let units: Vec<u16> = text.encode_utf16().collect();
    let kept = limit.min(units.len());
    let [start, end] = [&units[..kept], &units[units.len() - kept..]].map(String::from_utf16_lossy);
    Output { start, end, bytes: text.len() as u64, file: None }
}

fn random_text(random: &mut fastrand::Rng, parts: usize) -> String {
    const PARTS: [&str; 9] = ["a", "word ", "\n", "é", "工", "🎉", "\0", "\u{fdd0}", "\u{fdd0}MAR"];
    (0..random.usize(..=parts)).map(|_| PARTS[random.usize(..PARTS.len())]).collect()
}

#[test]
fn a_cut_keeps_both_ends_and_counts_what_is_between() {
    for seed in 0..2000 {
        let mut random = fastrand::Rng::with_seed(seed);
        let (text, limit) = (random_text(&mut random, 200), random.usize(40..200));
        let shown = held(&text, limit).cut(limit);
        if text.encode_utf16().count() <= limit {
            assert_eq!(shown, text, "seed {seed}");
            continue;
        }
        let (start, rest) = shown.split_once("[... ").unwrap();
        let (left_out, end) = rest.split_once(" bytes are left out here ...]\n").unwrap();
        let start_bytes = text.len() - end.len() - left_out.parse::<usize>().unwrap();
        assert_eq!(start, output::as_lines(&text[..start_bytes]), "seed {seed}");
        assert!(text.ends_with(end), "seed {seed}");
        let lengths = [&text[..start_bytes], end].map(|part| part.encode_utf16().count());
        assert!(lengths[0] + lengths[1] <= limit && lengths.iter().all(|length| *length >= limit / 20), "seed {seed}");
    }
}

#[test]
fn reports_are_found_however_the_reads_divide_them() {
    for seed in 0..2000 {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut printed = String::new();
        let mut expected = String::new();
        for status in 0..random.i32(1..4) {
            let (output, directory) = (random_text(&mut random, 20), random_text(&mut random, 5).replace('\0', ""));
            printed += &format!("{output}\u{fdd0}MARKfinished\0{status}\0\0\0{directory}\0");
            expected += &format!("{output}<{status} in {directory}>");
        }

        let mut found = String::new();
        let mut rest = String::new();
        let mut unread = printed.chars().peekable();
        while unread.peek().is_some() {
            rest.extend(unread.by_ref().take(random.usize(1..12)));
            let split = report::split(&Stream { text: rest, marker: "MARK".into() });
            rest = split.rest;
            for piece in split.pieces {
                found += &match piece {
                    Piece::Output { text } => text,
                    Piece::Finished { status, directory, .. } => format!("<{status} in {directory}>"),
                    other => panic!("seed {seed}: {other:?}"),
                };
            }
        }
        assert_eq!((found, rest), (expected, String::new()), "seed {seed}");
    }
}

#[test]
fn every_result_ends_in_a_status_that_a_card_shows() {
    let output = |text: &str| json!({"start": text, "end": text, "bytes": text.len(), "file": null});
    for (ending, exit_code, signal) in [
        (json!({"kind": "finished", "status": 0}), Some(0), None),
        (json!({"kind": "exited", "status": 3}), Some(3), None),
        (json!({"kind": "killed", "signal": "SIGHUP"}), None, Some("SIGHUP")),
        (json!({"kind": "timedOut"}), None, Some("SIGTERM")),
        (json!({"kind": "modeChanged"}), None, Some("SIGKILL")),
    ] {
        let call = json!({
            "limits": Limits::of_tool(&Value::Null), "change": "stopped", "background": output("job"),
            "output": output("own\n[exit code: 9]"), "ranInSubshell": true, "ending": ending,
        });
        let card = result::card(&result::describe(&serde_json::from_value(call).unwrap()).unwrap()).unwrap();
        assert_eq!((card.exit_code, card.signal.as_deref()), (exit_code, signal));
        assert!(card.output.contains("job\n[This command's output:]\nown\n"), "{}", card.output);
    }
    assert_eq!(result::card("text\n[Command finished with exit code 1]"), None);
}

#[cfg(feature = "types")]
#[test]
fn types_are_current() {
    let file = concat!(env!("CARGO_MANIFEST_DIR"), "/pristine-shell.types.d.ts");
    plugin_abi::types::assert_current::<ShellRequest, ShellAnswer>(file);
}
