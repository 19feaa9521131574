//! `timeoutMs` covers the whole warmup.

use super::*;

const SHORT: (&str, &str) = ("timeoutMs: 60000", "timeoutMs: 500");

#[track_caller]
fn assert_gave_way(session: &Session, cause: &str) {
    let real = session.idle().pop().unwrap();
    real.assert_asks(&["PROMPT", "AGENTS-RULE"]);
    assert!(!real.wire().contains(WARMUP));
    assert_eq!((session.notes(), session.endings()), (vec!["warmup failed".into()], vec!["completed".into()]));
    assert_has!(session.stored(), cause);
    session.migrated();
}

on_hosts!(
    fn a_stalled_or_endless_reply_is_cancelled(dsh: Dsh) {
        let world = World::shared(dsh);
        let preset = world.variant(&[SHORT]);
        let hung_up = Gate::default();
        for reply in [
            Reply { before: Some(Gate::default()), ..Reply::text("x") },
            Reply { midway: Some(Gate::default()), ..Reply::text("x") },
            Reply { endless: Some(hung_up.clone()), ..Reply::text("x") },
        ] {
            world.model.script(move |request| request.is_warmup().then(|| reply.clone()));
            let session = world.session(&preset);
            session.send("followup", "PROMPT");
            assert_gave_way(&session, "no reply within 500 ms");
        }
        hung_up.reached(1);
    }

    fn endless_retries_are_cut_short_and_a_lasting_error_gets_none(dsh: Dsh) {
        let mut world = World::new(dsh, Scratch::installed());
        let policy = json!({"mode": "always", "backoff": {"initialDelayMs": 600_000, "maxDelayMs": 600_000}});
        world.patch.push(json!({"id": "llm-deepseek", "config": {"retryPolicy": policy}}));
        world.start();
        for (status, preset, cause, retries) in [
            (503, world.variant(&[("timeoutMs: 60000", "timeoutMs: 3000")]), "no reply within", 1),
            (400, "pristine".into(), "scripted failure", 0),
        ] {
            world.model.script(move |request| request.is_warmup().then(|| Reply::status(status)));
            let session = world.session(&preset);
            session.send("followup", "PROMPT");
            assert_gave_way(&session, cause);
            assert_eq!((session.events("llm/retry").len(), session.requests().len()), (retries, 2));
        }
    }
);

#[test]
fn waiting_for_a_recording_counts() {
    let world = World::shared(Dsh::V021);
    let preset = world.variant(&[SHORT, ("reuse: false", "reuse: true")]);
    world.model.hold_warmups();
    let sessions: Vec<Session> = (0..3).map(|_| world.session(&preset)).collect();
    sessions.iter().for_each(|session| session.send("followup", "PROMPT"));
    sessions.iter().for_each(|session| assert_gave_way(session, "no reply within 500 ms"));
}
