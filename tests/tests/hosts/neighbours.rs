//! Other plugins see what they see under Standard.

use super::*;

/// What the `watch` meddler printed.
fn seen(session: &Session) -> Vec<String> {
    let prefix = format!("{} sees ", session.id);
    session.world.output().lines().filter_map(|line| line.strip_prefix(&prefix)).map(Into::into).collect()
}

on_hosts!(
    fn hooks_see_each_input_once_and_one_true_ending(dsh: Dsh) {
        let world = World::shared(dsh);
        for (real, ending) in [(Reply::text("ANSWER"), "completed ANSWER."), (Reply::status(400), "error.")] {
            for warmup in [Reply::text("WARMUP-REPLY"), Reply::status(400)] {
                let real = real.clone();
                world.model.script(move |request| Some(if request.is_warmup() { &warmup } else { &real }.clone()));
                let [standard, ours] = ["standard", "pristine"].map(|preset| {
                    let session = world.session(preset);
                    session.meddle("watch");
                    session.send("inject", "CONTEXT");
                    session.ask("PROMPT");
                    seen(&session)
                });
                assert_eq!(ours, standard);
                assert_eq!(ours.last().unwrap(), ending);
            }
        }
    }

    fn what_a_plugin_adds_to_the_opening_step_goes_with_the_prompt(dsh: Dsh) {
        let world = World::shared(dsh);
        let session = world.session("pristine");
        session.meddle("remember");
        let [warmup, real] = &session.ask("PROMPT")[..] else { panic!("not two requests") };
        warmup.assert_pure();
        real.assert_asks(&["PROMPT", "MEMORY"]);
    }

    fn a_stop_hook_runs_after_the_work(dsh: Dsh) {
        let world = World::shared(dsh);
        let session = world.session("pristine");
        session.meddle("stopHook");
        let [_, real, check] = &session.ask("PROMPT")[..] else { panic!("not three requests") };
        assert!(!real.wire().contains("CHECK"));
        check.assert_asks(&["CHECK"]);
    }

    fn a_rejected_prompt_sends_nothing_and_a_changed_one_runs_as_changed(dsh: Dsh) {
        let world = World::shared(dsh);
        let session = world.session("pristine");
        session.meddle("filter");
        assert!(session.ask("PRIVATE").is_empty());
        let [warmup, real] = &session.ask("My SECRET")[..] else { panic!("not two requests") };
        warmup.assert_pure();
        real.assert_asks(&["My REDACTED"]);
        assert!(!real.wire().contains("SECRET") && !real.wire().contains("PRIVATE"));
        assert_eq!(session.endings(), ["blocked", "completed"]);
        session.reopen("pristine");
    }
);
