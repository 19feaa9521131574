//! One pass through the browser UI, on the two releases whose UI loads. Screenshots go to `target/tmp`.

use std::fs::File;

use super::*;

fn pass(dsh: Dsh) -> String {
    let scratch = Scratch::installed();
    if dsh == Dsh::V021 {
        scratch.write(
            "home/cordis.patch.yml",
            scratch.read("home/cordis.patch.yml") + include_str!("../../host/mend-ui.patch.yml"),
        );
    }
    let world = World::boot(dsh, scratch);
    world.model.script(|request| {
        Some(match request.is_warmup() {
            true => Reply { reasoning: "We need only acknowledge.".into(), ..Reply::text("Understood.") },
            false => Reply::text("It reads the first line before it checks for the end of the file."),
        })
    });
    let url =
        wait_for("the UI's address", || Some(world.output().split_once("dsh web: ")?.1.split_once('\n')?.0.to_owned()));
    let chromium = run(world.scratch.command("bash").args(["-c", "command -v chromium"])).expect(0).stdout;
    let screenshot = format!("{}/ui-{}.png", env!("CARGO_TARGET_TMPDIR"), dsh.version());
    let mut node = world.scratch.command(fetch("node").join("node"));
    node.env("CHROMIUM", chromium.trim())
        .arg(repository().join("tests/host/ui.mjs"))
        .arg(url)
        .arg(&world.scratch.project);
    let shown = run(node.args([&screenshot, "export.zip"])).expect(0).stdout;

    let [warmup, real] = &world.model.requests()[..] else { panic!("not two requests") };
    warmup.assert_pure();
    real.assert_asks(&["reject empty files", "AGENTS-RULE"]);
    assert_has!(world.scratch.pristine(&["verify"]).expect(0).stdout, "1 pure.");
    assert_has!(world.scratch.pristine(&["verify", "export.zip"]).expect(0).stdout, "1 pure.");
    let zip = File::open(world.scratch.project.join("export.zip")).unwrap();
    run(world.scratch.command(pristine()).args(["verify", "-"]).stdin(zip)).expect(0);
    shown
}

#[test]
#[ignore = "needs the npm host and Chromium; .ci/run includes it"]
fn on_0_1_0_both_turns_show_and_the_warmup_is_labelled() {
    assert_has!(pass(Dsh::V010), "Pristine warmup");
}

#[test]
#[ignore = "needs Chromium; .ci/run includes it"]
fn on_0_2_1_both_turns_show() {
    let shown = pass(Dsh::V021);
    assert!(shown.find("Understood.") < shown.rfind("reject empty files"), "{shown}");
}
