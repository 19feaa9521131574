//! Other plugins may mend a failed warmup request, and no failure is retried for ever.

use super::*;

const OTHER_MODEL: &str = "deepseek-v4-pro";

/// Later hosts fix the model before a step, so there no plugin can change it for a retry.
#[test]
fn the_model_that_a_plugin_falls_back_to_warms_up_if_models_covers_it() {
    let world = World::shared(Dsh::V021);
    world.model.script(|request| (request.body["model"] != OTHER_MODEL).then(|| Reply::status(401)));
    for (preset, is_covered) in [("pristine".into(), true), (world.variant(&[(r#"["*"]"#, r#"["*flash*"]"#)]), false)] {
        let session = world.session(&preset);
        session.call("meddle", json!({"how": "fallBack", "model": OTHER_MODEL}));
        let requests = session.ask("PROMPT");
        assert_eq!(requests.len(), 2 + usize::from(is_covered));
        requests[..requests.len() - 1].iter().for_each(Request::assert_pure);
        assert_eq!(requests[1].body["model"], OTHER_MODEL);
        requests.last().unwrap().assert_asks(&["PROMPT"]);
        assert_eq!(session.notes().is_empty(), is_covered);
    }
}

on_hosts!(
    fn a_failure_that_never_passes_us_ends_the_turn_and_keeps_the_prompt(dsh: Dsh) {
        let mut world = World::new(dsh, Scratch::installed());
        let policy = json!({"mode": "always", "backoff": {"initialDelayMs": 600_000, "maxDelayMs": 600_000}});
        world.patch.push(json!({"id": "llm-deepseek", "config": {"retryPolicy": policy}}));
        world.start();
        let impatient = world.variant(&[("timeoutMs: 60000", "timeoutMs: 2000")]);
        for (status, preset, cause) in [(401, "pristine", "refused outside"), (503, &impatient, "no reply within")] {
            let session = world.session(preset);
            session.call("meddle", json!({"how": "refuseFromOutside", "status": status}));
            assert!(session.ask("PROMPT").is_empty());
            assert_eq!(world.output().matches(&format!("{} was refused", session.id)).count(), 2);
            assert_eq!(session.endings(), ["error"]);
            assert_has!(session.stored(), format!("warmup failed ({cause}"));
            assert_eq!(session.migrated().iter().filter(|text| *text == "PROMPT").count(), 1);
        }
    }

    fn a_routers_headers_leave_a_session_pure(dsh: Dsh) {
        let world = World::shared(dsh);
        let session = world.session("pristine");
        session.meddle("logChoice");
        let [warmup, real] = &session.ask("PROMPT")[..] else { panic!("not two requests") };
        warmup.assert_pure();
        real.assert_asks(&["PROMPT"]);
        session.run("flush");
        let log = world.scratch.log(&session.id);
        assert_has!(world.scratch.pristine(&["verify", log.to_str().unwrap()]).expect(0).stdout, "1 pure.");
    }
);
