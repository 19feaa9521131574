//! Runs `table.txt` under Pristine, with Standard and Minimal as the controls.
//!
//! On Windows those two have no bash. There each call must end with a status, and give any result that the table names.

use std::cell::LazyCell;
use std::collections::HashMap;
use std::sync::{Arc, LazyLock, Mutex};
use std::thread;
use std::time::Duration;

use e2e::{Dsh, Reply, World, fetch};
use regex::Regex;
use serde_json::json;

/// Minimal hangs on some of the commands. Pristine takes the same limit from it, and must never reach it.
const TIMEOUT: &str = "timeoutMs: 15000";
/// The only mode in which Windows has bash.
const FULL_ACCESS: &str = "danger-full-access";
/// dsh runs its JavaScript on one thread, so two hosts finish the table sooner than one.
const HOSTS: usize = 2;
const SEQUENCES_AT_ONCE: usize = 12;

#[derive(Default)]
struct Sequence {
    title: &'static str,
    mode: Option<&'static str>,
    calls: Vec<Call>,
}

#[derive(Default)]
struct Call {
    command: String,
    pause: Duration,
    /// What Pristine gives, where the table names a difference.
    differs: Option<String>,
}

fn table() -> Vec<Sequence> {
    let mut sequences: Vec<Sequence> = vec![];
    let mut pause = Duration::ZERO;
    for line in include_str!("table.txt").lines().skip_while(|line| !line.starts_with("# ")) {
        let (kind, text) = line.split_once(' ').unwrap_or((line, ""));
        if kind == "#" {
            sequences.push(Sequence { title: text, ..Sequence::default() });
            continue;
        }
        let sequence = sequences.last_mut().unwrap();
        match (kind, sequence.calls.last_mut()) {
            ("mode:", _) => sequence.mode = Some(text),
            ("pause", _) => pause += Duration::from_secs(1),
            ("$", _) => {
                sequence.calls.push(Call { command: text.into(), pause: std::mem::take(&mut pause), differs: None });
            }
            (">", Some(call)) => call.command += &format!("\n{text}"),
            ("differs:", Some(call)) => call.differs = Some(String::new()),
            ("|", Some(Call { differs: Some(result), .. })) => *result += &format!("{text}\n"),
            _ => panic!("table.txt has a line that means nothing: {line}"),
        }
    }
    sequences
}

/// A result as its output and then its exit status, without the words in which the presets differ.
fn normalised(result: &str) -> String {
    static STATUS: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?m)^\[(?:.*exit code:?|shell exited: code) (\d+)\]$(?s:\nThe persistent.*)?\z").unwrap()
    });
    static REWRITES: LazyLock<Vec<(Regex, &str)>> = LazyLock::new(|| {
        [
            // Each tool's own remarks.
            (r"(?m)^(\(no output\)|\[stderr\]|exit|The command ended the bash shell.*|bash could not parse.*)$", ""),
            (r"(?m)^\[(Printed by background jobs.*|This command's output:)\]$", ""),
            // How bash names itself and its input.
            (r"(?m)^\S*bash(\.exe)?: ((-c|eval): )?(line \d+: )?", ""),
            (r"here-document at line \d+", "here-document"),
            // What an interactive bash says of jobs.
            (r"(?m)^\[\d+\][-+ ].*$", ""),
            // A script's notice of a crash has a pid and the command, and a terminal's has neither.
            (r"(?m)^ *(?:\d+ )?(Segmentation fault|Killed|Terminated|Alarm clock).*$", "$1"),
            // One `+` for each level of `eval`.
            (r"(?m)^\++ ", "+ "),
        ]
        .map(|(pattern, replacement)| (Regex::new(pattern).unwrap(), replacement))
        .into()
    });
    let status = STATUS.captures(result).map_or("0".into(), |found| found[1].to_owned());
    let mut output = STATUS.replace(result, "").into_owned();
    for (pattern, replacement) in REWRITES.iter() {
        output = pattern.replace_all(&output, *replacement).into_owned();
    }
    output.lines().filter(|line| !line.is_empty()).chain([status.as_str()]).map(|line| format!("{line}\n")).collect()
}

/// The command that the model is to call next, by session.
type Pending = Arc<Mutex<HashMap<String, String>>>;

fn results(world: &World, pending: &Pending, preset: &str, sequence: &Sequence) -> Vec<String> {
    let folder = tempfile::tempdir_in(world.scratch.root.path()).unwrap().keep();
    let id = world.call("create", json!({"preset": preset, "cwd": folder}));
    let session = world.attach(id.as_str().unwrap());
    if let Some(mode) = if cfg!(windows) { Some(FULL_ACCESS) } else { sequence.mode } {
        session.call("mode", json!({"mode": mode}));
    }
    for call in &sequence.calls {
        thread::sleep(call.pause);
        pending.lock().unwrap().insert(session.id.clone(), call.command.clone());
        session.send("followup", "Go on.");
        session.run("idle");
    }
    let results = session.tool_results();
    session.run("close");
    results
}

/// Runs the table on hosts that `new_host` makes, and fails with every call that gave a wrong result.
fn check(new_host: impl Fn() -> World) {
    let pending = Pending::default();
    let worlds = [(); HOSTS].map(|()| start(new_host(), pending.clone()));
    let sequences = table();
    assert!(sequences.len() >= 100);
    let queue = Mutex::new(sequences.iter());
    let faults = Mutex::new(String::new());
    thread::scope(|scope| {
        for world in worlds.iter().cycle().take(SEQUENCES_AT_ONCE) {
            scope.spawn(|| {
                let next = || queue.lock().unwrap().next();
                while let Some(sequence) = next() {
                    let found = faults_of(sequence, |preset| results(world, &pending, preset, sequence));
                    *faults.lock().unwrap() += &found;
                }
            });
        }
    });
    let faults = faults.into_inner().unwrap();
    assert!(faults.is_empty(), "\n{faults}");
}

fn start(mut world: World, pending: Pending) -> World {
    world.start();
    world.model.script(move |request| {
        request.tool("bash")?;
        Some(Reply::bash(request, &pending.lock().unwrap().remove(&request.session)?))
    });
    world
}

fn faults_of(sequence: &Sequence, results_under: impl Fn(&str) -> Vec<String>) -> String {
    let ours = results_under("pristine");
    // Minimal is slow, and is asked only where Standard does not settle the matter.
    let [standard, minimal] = ["standard", "minimal"].map(|preset| {
        let results_under = &results_under;
        LazyCell::new(move || results_under(preset))
    });
    let mut faults = String::new();
    for (at, call) in sequence.calls.iter().enumerate() {
        let result = normalised(&ours[at]);
        let is_stock = || result == normalised(&standard[at]) || result == normalised(&minimal[at]);
        let fault = match &call.differs {
            _ if ours[at].contains("timed out") => "it hung",
            _ if !ours[at].ends_with(']') => "it has no status",
            Some(expected) if result != *expected => "it is not the result that the table names",
            None if !cfg!(windows) && !is_stock() => "it is neither Standard's result nor Minimal's",
            _ => continue,
        };
        faults += &format!("# {}, call {}: {fault}\n", sequence.title, at + 1);
        faults += &format!("  Pristine {:?}\n", ours[at]);
        if !cfg!(windows) {
            faults += &format!("  Standard {:?}\n  Minimal  {:?}\n", standard[at], minimal[at]);
        }
    }
    faults
}

fn host(dsh: Dsh) -> World {
    World::with_edited_presets(dsh, |_, rows| rows.replace("timeoutMs: 300000", TIMEOUT))
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "hosts are fetched on Linux only")]
fn every_call_gives_standards_result_or_minimals() {
    check(|| host(Dsh::V021));
}

/// The oldest bash to be had for Linux. It is told that it runs on macOS, so it does not open its pipe afresh.
#[test]
#[ignore = "needs bash 4.4; .ci/run includes it"]
fn also_with_an_old_bash_that_works_as_on_macos() {
    check(|| {
        let mut world = host(Dsh::V021);
        let folders = [world.dsh.bin(), fetch("bash")].map(|folder| folder.display().to_string());
        world.env.push(("PATH", format!("{}:{}", folders.join(":"), std::env::var("PATH").unwrap())));
        world.env.push(("OSTYPE", "darwin".into()));
        world
    });
}

/// For macOS and Windows. `PRISTINE_NEWEST_DSH` names the folder of the `dsh` that takes the imitation's place.
#[cfg(not(target_os = "linux"))]
#[test]
#[ignore = "needs a dsh; the GitHub workflow includes it"]
fn on_this_system() {
    check(|| host(Dsh::Imitation));
}
