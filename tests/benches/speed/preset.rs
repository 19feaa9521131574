//! The preset against stock Standard.

use std::time::Duration;

use e2e::{Dsh, Reply, Scratch, Session, World};
use serde_json::json;

use crate::race::{race, timed};

/// A workflow of parallel children, as many at a time as the host allows on this machine.
pub(crate) fn fan_out(dsh: Dsh) {
    let world = World::boot(dsh, Scratch::installed());
    workflow(&world, 16, &["standard", &world.variant(&[("reuse: false", "reuse: true")]), "pristine"]);
}

/// Each of the children's requests takes the model a second.
fn workflow(world: &World, children: usize, presets: &[&str]) {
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
    let names = &["Standard", "reuse", "default"];
    race(&format!("{} fan-out of {children}", world.dsh.version()), 1, names, |at| {
        let parent = world.session(presets[at]);
        parent.ask("Hello.");
        world.model.forget();
        let time = turn(&parent, "FAN-OUT");
        calls[at] = world.model.matching(|request| request.session != parent.id).len();
        assert!(calls[at] >= children, "the workflow did not run");
        time
    });
    println!("    calls by children: {calls:?}; with reuse, the parent made the only warmup call");
}

/// The bare warmup shows what any warmup step costs the host.
pub(crate) fn first_turn(dsh: Dsh) {
    let world = World::boot(dsh, Scratch::installed());
    let reuse = world.variant(&[("reuse: false", "reuse: true")]);
    let bare = world.variant(&[("./warmup-bootstrap.mjs", &World::module("bare-warmup.mjs"))]);
    let presets = [("standard", 1), ("pristine", 2), (&bare, 2), (&reuse, 1)];
    world.session(&reuse).ask("Hello.");
    world.model.forget();
    for (size, rounds, prompt) in [("short", 101, "Hello.".into()), ("200 kB", 15, "Hello, world. ".repeat(15_000))] {
        let title = format!("{} first turn, {size} prompt", dsh.version());
        race(&title, rounds, &["Standard", "Pristine", "bare warmup", "reuse"], |at| {
            let (preset, requests) = presets[at];
            let session = world.session(preset);
            let time = turn(&session, &prompt);
            session.run("close");
            assert_eq!(world.model.forget(), requests);
            time
        });
    }
}

pub(crate) fn later_turns(dsh: Dsh) {
    let world = World::boot(dsh, Scratch::installed());
    let after = |preset: usize, turns: usize| {
        let session = world.session(["standard", "pristine"][preset]);
        for _ in 0..turns {
            turn(&session, "Hello.");
            world.model.forget();
        }
        session
    };
    race(&format!("{} turn 10", dsh.version()), 31, &["Standard", "Pristine"], |preset| {
        let session = after(preset, 9);
        let time = turn(&session, "Hello.");
        session.run("close");
        time
    });
    let sessions = [0, 1].map(|preset| after(preset, 99));
    race(&format!("{} turns 100 to 300", dsh.version()), 201, &["Standard", "Pristine"], |at| {
        turn(&sessions[at], "Hello.")
    });
}

/// The frozen catalog shows what the same tools cost the host in any preset.
pub(crate) fn boot(dsh: Dsh) {
    let mut pristine = World::boot(dsh, Scratch::installed());
    let frozen = frozen(&pristine);
    pristine.end("KILL");
    let mut worlds = [World::new(dsh, Scratch::default()), pristine, World::new(dsh, frozen)];
    race(&format!("{} boot to first session", dsh.version()), 21, &["Standard", "Pristine", "frozen catalog"], |at| {
        let time = timed(|| {
            worlds[at].start();
            worlds[at].session(["standard", "pristine", "frozen"][at]);
        });
        worlds[at].end("KILL");
        time
    });
}

/// A home whose preset lists the rows that Pristine mounts, and has no warmup, catalog-swap or registration.
fn frozen(world: &World) -> Scratch {
    world.session("pristine");
    let rows = world.call("catalog", json!({}));
    let scratch = Scratch::default();
    if world.dsh >= Dsh::V021 {
        let config = json!({"id": "frozen", "plugins": rows});
        let row = json!({"id": "frozen", "name": "@deepseek-ai/dsh-agent-preset", "config": config});
        scratch.write("home/cordis.patch.yml", json!([{"insert": [row]}]).to_string());
    } else {
        scratch.write("home/.agent-presets/frozen/agent.cordis.yml", rows.to_string());
    }
    scratch
}

fn turn(session: &Session, text: &str) -> f64 {
    session.call("time", json!({"text": text})).as_f64().unwrap()
}
