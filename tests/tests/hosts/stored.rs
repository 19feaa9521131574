//! Sessions that earlier releases stored. They are made by running those releases' plugins, from `tests/fixtures`.

use super::stopping::{assert_is_history, start};
use super::*;

const SHIM: &str = "./warmup-bootstrap.mjs";

/// Makes the installed preset run a release's warmup, and returns that plugin's URL.
fn use_warmup_of(release: &str, scratch: &Scratch) -> String {
    scratch.unpack(release, "released");
    let url = file_url(scratch.path("released/warmup-bootstrap.mjs"));
    scratch.set(SHIM, &url);
    url
}

on_hosts!(
    fn those_that_0_2_0_left_in_a_warmup_keep_their_prompt(dsh: Dsh) {
        let scratch = Scratch::installed();
        let released = use_warmup_of("0.2.0", &scratch);
        let mut world = World::new(dsh, scratch);
        for signal in ["TERM", "KILL"] {
            world.start();
            let gate = world.model.hold_warmups();
            let [typed, redacted] = [(); 2].map(|()| world.session("pristine"));
            // That release queued these two kinds of prompt themselves, and no other.
            typed.send("inject", "CONTEXT");
            typed.call("meddle", json!({"how": "sendFromBrowser", "text": "PROMPT"}));
            redacted.meddle("filter");
            redacted.send("followup", "My SECRET");
            let [plain, typed, redacted] = [start(&world), typed.id, redacted.id];
            gate.reached(3);
            world.end(signal);

            world.scratch.set(&released, SHIM);
            world.start();
            assert_is_history(&world.resume(&plain, "pristine"));
            assert_is_history(&world.resume(&typed, "pristine"));
            let real = world.resume(&redacted, "pristine").ask("NEXT").remove(1);
            real.assert_asks(&["My REDACTED", "NEXT"]);
            assert!(!real.wire().contains("SECRET"), "{signal}");
            world.end("KILL");
            world.scratch.set(SHIM, &released);
        }
    }

    fn those_of_0_1_1_in_which_the_warmup_is_a_turn_open_whole_and_are_judged(dsh: Dsh) {
        let scratch = Scratch::installed();
        let released = use_warmup_of("0.1.1", &scratch);
        // That release does not run on the newest hosts, whose users made their sessions on an earlier one.
        let mut world = World::boot(if dsh == Dsh::Imitation { Dsh::V021 } else { dsh }, scratch);

        let whole = world.attach(&start(&world));
        whole.idle();
        assert_eq!(whole.endings(), ["completed", "completed"]);
        let fork = world.attach(whole.run("branch").as_str().unwrap());
        let gate = world.model.hold_warmups();
        let stopped = world.attach(&start(&world));
        let killed = world.attach(&start(&world));
        gate.reached(2);
        stopped.run("stop");
        stopped.idle();
        let [whole, fork, stopped, killed] = [whole, fork, stopped, killed].map(|session| {
            session.run("flush");
            session.id
        });
        world.end("KILL");

        world.scratch.set(&released, SHIM);
        world.dsh = dsh;
        world.start();
        assert_is_history(&world.resume(&stopped, "pristine"));
        assert_is_history(&world.resume(&killed, "pristine"));
        let [real] = &world.resume(&fork, "pristine").ask("OWN-TASK")[..] else { panic!("not one request") };
        real.assert_asks(&["OWN-TASK"]);
        assert!(!real.wire().contains("PROMPT"));
        let [_, _, next] = &world.resume(&whole, "pristine").ask("NEXT")[..] else { panic!("not three requests") };
        assert_eq!([WARMUP, "PROMPT", "NEXT"].map(|text| next.wire().matches(text).count()), [1, 1, 1]);
        assert_has!(world.scratch.pristine(&["verify"]).expect(0).stdout, "3 pure, 1 exempt");
    }
);
