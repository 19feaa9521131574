//! Whatever breaks the warmup, the prompt runs with its tools.

use super::*;

#[track_caller]
fn assert_proceeds(session: &Session) {
    let requests = session.ask("PROMPT");
    let (real, warmups) = requests.split_last().unwrap();
    warmups.iter().for_each(Request::assert_pure);
    assert_has!(real.said(), "PROMPT");
    assert_eq!(real.wire().matches("PROMPT").count(), 1);
    assert!(real.tool("bash").is_some() && !real.said().contains(WARMUP), "{}", real.wire());
    assert_eq!(session.ask("SECOND").len(), requests.len() + 1);
    session.migrated();
}

on_hosts!(
    fn a_refused_warmup_request(dsh: Dsh) {
        let world = World::shared(dsh);
        world.model.script(|request| request.is_warmup().then(|| Reply::status(400)));
        let session = world.session("pristine");
        assert_proceeds(&session);
        session.requests()[1].assert_asks(&["PROMPT", "AGENTS-RULE"]);
        assert_eq!(session.notes(), ["warmup failed"]);
        session.reopen("pristine");
    }

    fn a_rejected_step_or_a_plugin_that_throws(dsh: Dsh) {
        let world = World::shared(dsh);
        for how in ["rejectWarmup", "throwOnce"] {
            let session = world.session("pristine");
            session.call("meddle", json!({"how": how}));
            assert_proceeds(&session);
            assert_eq!(session.notes(), ["warmup failed"], "{how}");
        }
    }

    fn no_route_ends_as_under_standard(dsh: Dsh) {
        let world = World::shared(dsh);
        let session = world.session_on("pristine", json!({"provider": "", "model": ""}));
        assert!(session.ask("LOST-ROUTE").is_empty());
        assert_eq!(session.notes(), ["warmup skipped: no route"]);
        assert_eq!(session.events("turn/end").len(), 1);
        session.call("meddle", json!({"how": "route", "model": "deepseek-v4-pro"}));
        assert_proceeds(&session);

        // A route that only a plugin supplies is a route.
        let routed = world.session_on("pristine", json!({"provider": "", "model": ""}));
        routed.call("meddle", json!({"how": "route", "model": "deepseek-v4-pro"}));
        routed.ask("PROMPT")[0].assert_pure();
    }

    fn a_core_that_starts_trapping_at_any_event(dsh: Dsh) {
        let world = World::shared(dsh);
        for at in ["claimed", "assembled", "stream", "screen", "ending", "step"] {
            let session = world.session("pristine");
            session.call("meddle", json!({"how": "trap", "at": at}));
            assert_proceeds(&session);
            assert!(world.warnings().iter().any(|warning| warning.contains(&session.id)), "{at}");
        }
        world.assert_works();
    }

    fn cores_that_trap_on_every_call_or_are_missing(dsh: Dsh) {
        // A module whose exports all run `unreachable`.
        let trapping = b"\0asm\x01\0\0\0\x01\x04\x01\x60\0\0\x03\x02\x01\0\x05\x03\x01\0\x01\
            \x07\x1a\x03\x06memory\x02\0\x06buffer\0\0\x04call\0\0\x0a\x05\x01\x03\0\0\x0b";
        let scratch = Scratch::installed();
        scratch.write(scratch.preset().join("warmup-bootstrap.wasm"), trapping);
        std::fs::remove_file(scratch.preset().join("catalog-swap.wasm")).unwrap();
        let world = World::boot(dsh, scratch);
        assert_proceeds(&world.session("pristine"));
        assert_has!(world.warnings().concat(), "without a warmup, because the core failed: RuntimeError: unreachable");
        assert_has!(world.warnings().concat(), "mounting Standard as it is");
    }
);
