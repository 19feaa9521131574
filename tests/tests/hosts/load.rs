//! Many sessions, and many faults. `PRISTINE_LOAD=full` runs these at full size.

use std::sync::{Arc, Mutex};
use std::thread;
use std::time::Duration;

use super::*;

fn size(quick: usize, full: usize) -> usize {
    if std::env::var("PRISTINE_LOAD").is_ok_and(|load| load == "full") { full } else { quick }
}

/// A root session's first request with tools holds its prompt, and so does every later one, once.
#[track_caller]
fn assert_sound(requests: &[Request], prompt: &str) {
    let (warmups, real) = requests.split_at(requests.iter().take_while(|request| request.tools().is_empty()).count());
    warmups.iter().for_each(Request::assert_pure);
    assert!(!real.is_empty());
    for request in real {
        assert!(!request.tools().is_empty() && !request.said().contains(WARMUP), "{}", request.wire());
        assert_eq!(request.wire().matches(prompt).count(), 1, "{prompt} in {}", request.wire());
    }
}

on_hosts!(
    fn sessions_at_once(dsh: Dsh) {
        let world = World::boot(dsh, Scratch::installed());
        let gate = world.model.hold_warmups();
        let sessions: Vec<Session> = (0..size(40, 500)).map(|_| world.session("pristine")).collect();
        sessions.iter().for_each(|session| session.send("followup", &format!("PROMPT-{}", session.id)));
        gate.reached(sessions.len());
        gate.open();
        for session in &sessions {
            let requests = session.idle();
            assert_eq!((requests.len(), requests[0].is_warmup()), (2, true));
            assert_sound(&requests, &format!("PROMPT-{}", session.id));
        }
        sessions.iter().for_each(|session| session.reopen("pristine"));
    }

    fn sessions_in_a_row_leave_nothing_behind(dsh: Dsh) {
        let world = World::boot(dsh, Scratch::installed());
        let run = |preset: &str, count: usize| {
            for _ in 0..count {
                let session = world.session(preset);
                let requests = session.ask("PROMPT");
                assert_eq!(requests[0].is_warmup(), preset == "pristine");
                assert_sound(&requests, "PROMPT");
                session.run("close");
                world.model.forget();
            }
            world.call("listeners", json!({}))
        };
        let before = run("pristine", 5);
        let after = run("pristine", size(30, 5000));
        assert_eq!((after, world.call("runs", json!({}))), (before, json!(0)));

        // A session that stays open keeps no listener of ours either.
        let listeners = |preset: &str| {
            world.session(preset).ask("PROMPT");
            let before = world.call("listeners", json!({})).as_i64().unwrap();
            world.session(preset).ask("PROMPT");
            world.call("listeners", json!({})).as_i64().unwrap() - before
        };
        assert_eq!(listeners("pristine"), listeners("standard"));
    }

    fn a_seeded_mix_of_faults(dsh: Dsh) {
        let seed = std::env::var("PRISTINE_SEED").map_or(6, |seed| seed.parse().unwrap());
        let mut random = fastrand::Rng::with_seed(seed);
        let mut world = World::boot(dsh, Scratch::installed());
        for round in 0..size(2, 30) {
            let faults = Mutex::new(random.fork());
            // A kill loses steering that a step has just claimed, as stopping.rs shows for Standard. So these get no step
            // after the prompt's.
            let unanswered = Arc::new(Mutex::new(Vec::<String>::new()));
            let stalled = unanswered.clone();
            world.model.script(move |request| {
                if !request.is_warmup() && stalled.lock().unwrap().contains(&request.session) {
                    return Some(Reply { before: Some(Gate::default()), ..Reply::default() });
                }
                let mut random = faults.lock().unwrap();
                let replies = [
                    Reply::status(429),
                    Reply::status(500),
                    Reply::status(400),
                    Reply { dropped: true, ..Reply::text("ha") },
                ];
                let reply = replies.get(random.usize(..8)).cloned().unwrap_or(Reply::text("ok"));
                request.is_warmup().then(|| Reply { delay: Duration::from_millis(random.u64(..150)), ..reply })
            });
            let sessions: Vec<Session> = (0..12).map(|_| world.session("pristine")).collect();
            let mut steered = Vec::new();
            for session in &sessions {
                session.send("followup", "PROMPT");
                thread::sleep(Duration::from_millis(random.u64(..40)));
                match random.u8(..4) {
                    // Newer hosts queue a prompt again if it is stopped this early, and quitting empties their queue.
                    // stopping.rs shows that Standard loses it too.
                    0 if dsh == Dsh::Imitation && session.events("step/start").is_empty() => {}
                    0 => drop(session.run("stop")),
                    1 => {
                        unanswered.lock().unwrap().push(session.id.clone());
                        if session.call("steerWarmup", json!({"text": "STEERED"})) == true {
                            steered.push(session.id.clone());
                        }
                    }
                    _ => {}
                }
            }
            // What a killed host had not yet written is lost under any preset.
            sessions.iter().for_each(|session| drop(session.run("flush")));
            thread::sleep(Duration::from_millis(random.u64(..100)));
            let signal = ["KILL", "TERM"][round % 2];
            let ids: Vec<String> = sessions.into_iter().map(|session| session.id).collect();
            world.restart(signal);

            world.model.script(|_| None);
            for id in &ids {
                let session = world.resume(id, "pristine");
                let requests = session.ask("NEXT");
                assert_sound(&requests, "PROMPT");
                let last = requests.last().unwrap().wire();
                // Quitting empties the inbox under any preset, so steering that no turn had claimed may be gone.
                let allowed = usize::from(signal == "KILL" && steered.contains(id))..=usize::from(steered.contains(id));
                assert!(allowed.contains(&last.matches("STEERED").count()), "seed {seed}: {last}");
                session.run("close");
                world.resume(id, "pristine").run("close");
            }
            world.model.forget();
        }
    }
);
