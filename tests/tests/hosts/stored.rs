//! Sessions that release 0.1.1 stored, in which the warmup is a turn of its own. They are made by running that
//! release's plugin, taken from this repository's history.

use std::process::Command;

use super::stopping::{assert_is_history, start};
use super::*;

const RELEASE: &str = "90dab7a";
const SHIM: &str = "./warmup-bootstrap.mjs";

/// Writes that release's plugin to the scratch folder, and returns its URL.
fn released_plugin(scratch: &Scratch) -> String {
    let files = [
        "plugin-abi/pristine-loader.mjs",
        "warmup-bootstrap/warmup-bootstrap.wasm",
        "warmup-bootstrap/warmup-bootstrap.mjs",
    ];
    for file in files {
        let shown = Command::new("git")
            .current_dir(repository())
            .args(["show", &format!("{RELEASE}:{file}")])
            .output()
            .unwrap();
        assert!(shown.status.success(), "this test needs a clone with commit {RELEASE}");
        scratch.write(format!("released/{}", file.split_once('/').unwrap().1), shown.stdout);
    }
    file_url(scratch.path("released/warmup-bootstrap.mjs"))
}

on_hosts!(
    fn they_open_whole_and_are_judged(dsh: Dsh) {
        let scratch = Scratch::installed();
        let released = released_plugin(&scratch);
        scratch.set(SHIM, &released);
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
