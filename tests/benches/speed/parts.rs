//! The measurements.

use std::fs::{self, File};
use std::io::Write;
use std::time::{Duration, Instant};

use e2e::{Dsh, Reply, Scratch, Session, World, pristine, run as command};
use serde_json::json;

pub(crate) fn run(words: &[String]) {
    let (releases, parts): (Vec<&String>, Vec<&String>) = words.iter().partition(|word| word.starts_with("0."));
    let wanted = |name: &str, among: &[&String]| among.is_empty() || among.iter().any(|word| name.contains(*word));
    type Part = (&'static str, fn(Dsh));
    let on_hosts: [Part; 5] = [
        ("fan-out", fan_out),
        ("wide", wide),
        ("first-turn", first_turn),
        ("later-turns", later_turns),
        ("boot", boot),
    ];
    for (_, part) in on_hosts.into_iter().filter(|(name, _)| wanted(name, &parts)) {
        Dsh::ALL.into_iter().filter(|dsh| wanted(dsh.version(), &releases)).for_each(part);
    }
    let alone: [(&str, fn()); 2] = [("install", install), ("verify", verify)];
    alone.into_iter().filter(|(name, _)| wanted(name, &parts)).for_each(|(_, part)| part());
}

/// Runs the contestants in rotating order, and prints each one's median against the first's.
fn race(title: &str, rounds: usize, names: &[&str], mut milliseconds: impl FnMut(usize) -> f64) {
    let mut times = vec![Vec::new(); names.len()];
    for round in 0..rounds {
        for contestant in (0..names.len()).map(|place| (place + round) % names.len()) {
            times[contestant].push(milliseconds(contestant));
        }
    }
    let medians: Vec<f64> =
        times.iter_mut().map(|times| *times.select_nth_unstable_by(rounds / 2, f64::total_cmp).1).collect();
    let shown =
        names.iter().zip(&medians).map(|(name, median)| format!("{name} {median:.2} ms ({:.3}x)", median / medians[0]));
    println!("{title}: {}", shown.collect::<Vec<_>>().join(", "));
}

fn timed(work: impl FnOnce()) -> f64 {
    let start = Instant::now();
    work();
    start.elapsed().as_secs_f64() * 1000.0
}

fn turn(session: &Session, text: &str) -> f64 {
    session.call("time", json!({"text": text})).as_f64().unwrap()
}

/// A workflow of parallel children, as many at a time as the host allows on this machine.
fn fan_out(dsh: Dsh) {
    let world = World::boot(dsh, Scratch::installed());
    let presets = ["standard", &world.variant(&[("reuse: false", "reuse: true")]), "pristine"];
    workflow(&world, "fan-out of 16", 16, &presets);
    workflow(&world, "fan-out of 160", 160, &presets[..2]);
}

/// The same with 16 at a time, the most that a workflow engine allows by default.
fn wide(dsh: Dsh) {
    let mut world = World::new(dsh, Scratch::installed());
    world.patch.extend((dsh == Dsh::V021).then(|| json!({"id": "subagent", "config": {"maxActiveSubagents": 16}})));
    world.start();
    let standard = world.call("composition", json!({"preset": "standard"}));
    let mut rows: Vec<String> = standard.as_str().unwrap().lines().map(Into::into).collect();
    let engine = rows.iter().position(|line| line.contains("name: '@deepseek-ai/dsh-workflow-")).unwrap();
    rows.insert(engine + 2, rows[engine + 2].replace("provider: spawn", "maxConcurrentAgents: 16"));
    let base = world.define(|folder| drop(world.scratch.write(format!("{folder}/agent.cordis.yml"), rows.join("\n"))));
    let on_base = ("base: standard", &*format!("base: {base}"));
    let presets = [&*base, &world.variant(&[on_base, ("reuse: false", "reuse: true")]), &world.variant(&[on_base])];
    workflow(&world, "fan-out of 160, 16 at a time", 160, &presets);
}

/// Each of the children's requests takes the model a second.
fn workflow(world: &World, title: &str, children: usize, presets: &[&str]) {
    let script =
        format!("await Promise.all(Array.from({{length: {children}}}, (_, n) => agent('Task ' + n))); return 1");
    let call = Reply::call("workflow", json!({"script": script, "meta": {"name": "fan", "description": "A fan-out."}}));
    world.model.script(move |request| match request.said() {
        said if said.contains("FAN-OUT") => Some(call.clone()),
        said if said.contains("Task ") || request.is_warmup() => {
            Some(Reply { delay: Duration::from_secs(1), ..Reply::text("ok") })
        }
        _ => None,
    });
    let mut calls = vec![0; presets.len()];
    race(&format!("{} {title}", world.dsh.version()), 1, &["Standard", "reuse", "default"][..presets.len()], |at| {
        let parent = world.session(presets[at]);
        parent.ask("Hello.");
        world.model.forget();
        let time = turn(&parent, "FAN-OUT");
        calls[at] = world.model.matching(|request| request.session != parent.id).len();
        assert!(calls[at] >= children, "the workflow did not run");
        time
    });
    println!("    calls by children: {calls:?}; with reuse, the parent's warmup is the one more");
}

/// Two Standard turns show what any extra turn costs the host, and no warmup row shows what catalog-swap costs.
fn first_turn(dsh: Dsh) {
    let world = World::boot(dsh, Scratch::installed());
    let reuse = world.variant(&[("reuse: false", "reuse: true")]);
    let skipping = world.variant(&[("./warmup-bootstrap.mjs", "./warmup-bootstrap.mjs\n  disabled: true")]);
    let presets = ["standard", "pristine", &reuse, &skipping, "standard"];
    for (size, prompt) in [("short", "Hello.".into()), ("200 kB", "Hello, world. ".repeat(15_000))] {
        let title = format!("{} first turn, {size} prompt", dsh.version());
        race(&title, 101, &["Standard", "default", "reuse", "no warmup row", "two Standard turns"], |preset| {
            let session = world.session(presets[preset]);
            let time = if preset == 4 { turn(&session, "Hello.") } else { 0.0 } + turn(&session, &prompt);
            session.run("close");
            world.model.forget();
            time
        });
    }
    let own = |_| {
        let session = world.session("pristine");
        let time = session.call("timeCore", json!({"text": "Hello."})).as_f64().unwrap();
        session.run("close");
        time
    };
    race(&format!("{} first turn, inside our wasm", dsh.version()), 51, &["all calls"], own);
}

fn later_turns(dsh: Dsh) {
    let world = World::boot(dsh, Scratch::installed());
    let after = |preset: usize, turns: usize| {
        let session = world.session(["standard", "pristine"][preset]);
        for _ in 0..turns {
            turn(&session, "Hello.");
            world.model.forget();
        }
        session
    };
    race(&format!("{} turn 10", dsh.version()), 101, &["Standard", "Pristine"], |preset| {
        let session = after(preset, 9);
        let time = turn(&session, "Hello.");
        session.run("close");
        time
    });
    let sessions = [0, 1].map(|preset| after(preset, 949));
    race(&format!("{} turns 950 to 1,050", dsh.version()), 101, &["Standard", "Pristine"], |at| {
        turn(&sessions[at], "Hello.")
    });
}

fn boot(dsh: Dsh) {
    let mut worlds = [Scratch::default(), Scratch::installed()].map(|scratch| World::new(dsh, scratch));
    race(&format!("{} boot to first session", dsh.version()), 21, &["Standard", "Pristine"], |at| {
        let time = timed(|| {
            worlds[at].start();
            worlds[at].session(["standard", "pristine"][at]);
        });
        worlds[at].end("KILL");
        time
    });
}

/// In memory, which leaves syncing to disk aside.
fn install() {
    let scratch = Scratch::default();
    let memory = tempfile::tempdir_in("/dev/shm").unwrap();
    let [built, out] = ["built", "out"].map(|name| memory.path().join(name).display().to_string());
    scratch.pristine(&["build", "--out", &built]).expect(0);
    race("the folder", 301, &["cp -R", "build", "install"], |at| {
        let _ = fs::remove_dir_all(&out);
        let mut program = scratch.command(if at == 0 { "/bin/cp".as_ref() } else { pristine() });
        program.env("DSH_HOME", &out).args([&["-R", &built, &out][..], &["build", "--out", &out], &["install"]][at]);
        timed(|| drop(command(&mut program).expect(0)))
    });
    let files = || fs::read_dir(&built).unwrap().map(|entry| entry.unwrap().path());
    for file in
        files().filter(|file| file.extension().is_some_and(|extension| extension == "wasm" || extension == "mjs"))
    {
        println!("    {}: {} bytes", file.file_name().unwrap().display(), file.metadata().unwrap().len());
    }
}

/// Needs `zstd`, `jq` and GNU `time`.
fn verify() {
    let world = World::boot(Dsh::V021, Scratch::installed());
    let scratch = &world.scratch;
    world.model.script(|_| Some(Reply::text(&"A line of a reply.\n".repeat(60))));
    let session = world.session("pristine");
    for turns in [1, 10] {
        while session.requests().len() <= turns {
            session.ask("Hello.");
        }
        session.stored();
        let log = fs::read(scratch.log(&session.id)).unwrap();
        (0..10_000).for_each(|copy| drop(scratch.write(format!("project/logs/{copy}/session.v4.jsonl.zstd"), &log)));
        let lines = [
            r#"zstd -dc logs/*/* | jq -c 'select(.type == "request/header") | .data.header.tools | length'"#.into(),
            format!("{} verify logs", pristine().display()),
        ];
        race(&format!("10,000 logs of {turns} turns"), 3, &["zstd -dc | jq", "verify"], |at| {
            timed(|| drop(command(scratch.command("bash").args(["-c", &lines[at]])).expect(0)))
        });
    }

    let text = session.stored();
    let mut huge = File::create(scratch.path("project/huge.jsonl")).unwrap();
    let events = text.split_once('\n').unwrap().1;
    huge.write_all(text.as_bytes()).unwrap();
    (0..(1 << 30) / events.len()).for_each(|_| huge.write_all(events.as_bytes()).unwrap());
    let measured =
        command(scratch.command("time").args(["-f", "%M kB, %e s"]).arg(pristine()).args(["verify", "huge.jsonl"]))
            .expect(0);
    println!("a 1 GB log: {}", measured.stderr.trim());
}
