//! bash and the other tools against Standard's.

use std::time::{Duration, Instant};
use std::{fs, thread};

use e2e::{Dsh, Reply, Scratch, Session, World};
use serde_json::json;

use crate::race::{race, sorted};

const PRESETS: [&str; 2] = ["standard", "pristine"];
const NAMES: [&str; 2] = ["Standard", "Pristine"];

pub(crate) fn run(dsh: Dsh) {
    let world = World::boot(dsh, Scratch::installed());
    flood(&world);
    other_tools(&world);
    // Both mostly wait, and the first counts only its own host's time.
    thread::scope(|scope| {
        scope.spawn(|| host_cpu(&world));
        children(dsh);
    });
}

/// The host logs whole milliseconds, so a round is the mean of several calls.
pub(crate) fn bash_calls(dsh: Dsh) {
    let world = &World::boot(dsh, Scratch::installed());
    for (title, command, rounds, calls) in
        [("short bash call", "ls", 15, 3), ("bash call with 7 MB of output", "seq 1000000", 15, 2)]
    {
        race(&format!("{} {title}", world.dsh.version()), rounds, &NAMES, |at| {
            let times = call_times(world, PRESETS[at], command, 1 + calls);
            times[1..].iter().sum::<f64>() / calls as f64
        });
    }
    let title = format!("{} first bash call of a session", world.dsh.version());
    race(&title, 31, &NAMES, |at| call_times(world, PRESETS[at], "ls", 1)[0]);
}

/// The milliseconds from each call to its result, as a new session logs them.
fn call_times(world: &World, preset: &str, command: &str, calls: usize) -> Vec<f64> {
    let session = world.session(preset);
    for _ in 0..calls {
        bash(&session, command);
    }
    let events = session.run("events");
    session.run("close");
    world.model.forget();
    let times_of = |kind: &'static str| {
        let events = events.as_array().unwrap().iter().filter(move |event| event["type"] == kind);
        events.map(|event| event["time"].as_f64().unwrap())
    };
    times_of("tool/call").zip(times_of("tool/result")).map(|(call, result)| result - call).collect()
}

/// These calls are too short for the log's clock, so the whole turn is timed.
fn other_tools(world: &World) {
    let file = world.scratch.write("project/notes.txt", "A line of text.\n".repeat(200));
    let read = ("read", json!({"file_path": file}));
    let view = ("str_replace_editor", json!({"command": "view", "path": file}));
    let writes = PRESETS.map(|preset| ("write", json!({"file_path": preset, "content": "A line.\n".repeat(200)})));
    let grep = ("grep", json!({"pattern": "no such line"}));
    let glob = ("glob", json!({"pattern": "*.txt"}));
    for calls in [[&read, &read], [&read, &view], writes.each_ref(), [&grep, &grep], [&glob, &glob]] {
        let sessions = PRESETS.map(|preset| world.session(preset));
        for (session, (tool, arguments)) in sessions.iter().zip(calls) {
            session.use_tool(tool, arguments.clone());
        }
        let title = format!("{} turn with {}, beside Standard's {}", world.dsh.version(), calls[1].0, calls[0].0);
        race(&title, 5, &NAMES, |at| {
            let (tool, arguments) = calls[at];
            let call = Reply::call(tool, arguments.clone());
            world.model.script(move |request| request.said().contains("TIMED").then(|| call.clone()));
            sessions[at].call("time", json!({"text": "TIMED"})).as_f64().unwrap()
        });
        for session in sessions {
            session.run("close");
        }
        world.model.forget();
    }
}

fn host_pid(world: &World) -> String {
    let unconfined = world.session("standard");
    unconfined.call("mode", json!({"mode": "danger-full-access"}));
    bash(&unconfined, "echo $PPID").lines().next().unwrap().to_owned()
}

fn flood(world: &World) {
    let status = format!("/proc/{}/status", host_pid(world));
    println!("{} the host's peak memory so far, after a call that prints", world.dsh.version());
    for size in ["1", "100M", "1G", "4G"] {
        bash(&world.session("pristine"), &format!("yes | head -c {size}"));
        let status = fs::read_to_string(&status).unwrap();
        println!("    {size:20}{}", status.lines().find_map(|line| line.strip_prefix("VmHWM:")).unwrap());
    }
}

/// The median of three commands, since the host now and then does other work during one.
fn host_cpu(world: &World) {
    let host = host_pid(world);
    // The first field is the nanoseconds that a thread has run.
    let cpu_seconds = || {
        let threads = fs::read_dir(format!("/proc/{host}/task")).unwrap().flatten();
        let stats = threads.flat_map(|thread| fs::read_to_string(thread.path().join("schedstat")));
        stats.map(|stat| stat.split(' ').next().unwrap().parse::<f64>().unwrap()).sum::<f64>() / 1e9
    };
    println!("{} host CPU during a 3 s command that prints ten lines a second", world.dsh.version());
    for (preset, name) in PRESETS.into_iter().zip(NAMES) {
        let session = world.session(preset);
        bash(&session, "true");
        let shares = (0..3).map(|_| {
            let cpu_before = cpu_seconds();
            let start = Instant::now();
            bash(&session, "for n in {1..30}; do echo $n; sleep 0.1; done");
            (cpu_seconds() - cpu_before) / start.elapsed().as_secs_f64()
        });
        println!("    {name:20}{:10.1} % of a core", sorted(shares)[1] * 100.0);
    }
}

/// The contestants mostly wait for the model, so they run at the same time, each on a host of its own.
fn children(dsh: Dsh) {
    let worlds = [(); 3].map(|()| World::boot(dsh, Scratch::installed()));
    let reuse = worlds[1].variant(&[("reuse: false", "reuse: true")]);
    let parents = [worlds[0].session("standard"), worlds[1].session(&reuse), worlds[2].session("pristine")];
    for parent in &parents {
        parent.ask("Hello.");
    }
    let times = thread::scope(|scope| {
        let runs = parents.each_ref().map(|parent| scope.spawn(|| run_children(parent)));
        runs.map(|run| run.join().unwrap())
    });
    let title = format!("{} 8 children that each run one command, 1 s model", dsh.version());
    race(&title, 1, &["Standard", "reuse", "default"], |at| times[at]);
}

fn run_children(parent: &Session) -> f64 {
    let script = "await Promise.all(Array.from({length: 8}, (_, n) => agent('Task ' + n))); return 1";
    let call = Reply::call("workflow", json!({"script": script, "meta": {"name": "fan", "description": "A fan-out."}}));
    let parent_id = parent.id.clone();
    parent.world.model.script(move |request| {
        if request.session == parent_id {
            return request.said().contains("FAN-OUT").then(|| call.clone());
        }
        let is_task = request.said().contains("Task ");
        let reply = if is_task { Reply::bash(request, "echo $((6 * 7))-done") } else { Reply::text("ok") };
        Some(Reply { delay: Duration::from_secs(1), ..reply })
    });
    let time = parent.call("time", json!({"text": "FAN-OUT"})).as_f64().unwrap();
    assert_eq!(parent.world.model.matching(|request| request.said().contains("42-done")).len(), 8);
    time
}

fn bash(session: &Session, command: &str) -> String {
    let command = command.to_owned();
    session.world.model.script(move |request| request.said().contains("RUN").then(|| Reply::bash(request, &command)));
    session.ask("RUN").last().unwrap().said()
}
