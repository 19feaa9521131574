//! The warmup in the browser, on the two releases whose UI loads.

use std::fs::File;

use super::*;

const PROMPT: &str = "Why does the parser reject empty files?";
const ANSWER: &str = "It reads the first line before it checks for the end of the file.";
const LABEL: &str = "Pristine warmup (预热): one request without tools";

macro_rules! in_both_uis {
    ($($test:ident),*) => {$(
        mod $test {
            #[test]
            #[ignore = "needs the npm host and Chromium; .ci/run includes it"]
            fn v0_1_0() { super::$test(e2e::Dsh::V010) }
            #[test]
            #[ignore = "needs Chromium; .ci/run includes it"]
            fn v0_2_1() { super::$test(e2e::Dsh::V021) }
        }
    )*};
}

in_both_uis!(
    the_prompt_shows_throughout_and_the_answer_follows_the_warmup,
    stop_keeps_the_prompt_and_its_image_once,
    a_goal_shows_no_internal_text,
    a_failed_turn_says_that_it_has_no_answer
);

/// Holds the warmup back, and gives the real request this reply.
fn script(world: &World, real: Reply) -> Gate {
    let gate = Gate::default();
    let reasoning = "We need only acknowledge.".into();
    let warmup = Reply { reasoning, midway: Some(gate.clone()), ..Reply::text("Understood.") };
    world.model.script(move |request| Some(if request.is_warmup() { warmup.clone() } else { real.clone() }));
    gate
}

fn the_prompt_shows_throughout_and_the_answer_follows_the_warmup(dsh: Dsh) {
    let world = Browser::host(dsh);
    let gate = script(&world, Reply::text(ANSWER));
    let mut browser = Browser::open(&world, "session");
    browser.act("send", &[PROMPT]);
    gate.reached(1);
    let during = browser.act("look", &[]);
    assert_eq!((during["text"].as_str().unwrap().matches(PROMPT).count(), &during["draft"]), (1, &json!("")));

    gate.open();
    browser.act("waitFor", &[ANSWER]);
    browser.act("waitFor", &["Fix the parser"]);
    let shown = browser.text();
    let places =
        ["Understood.", PROMPT, ANSWER].map(|text| shown.find(text).unwrap_or_else(|| panic!("no {text} in {shown}")));
    assert!(places.is_sorted() && shown.matches(PROMPT).count() == 1, "{shown}");
    assert_eq!(shown.contains(LABEL), dsh == Dsh::V010);
    let kinds = browser.act("look", &[])["rowKinds"].to_string();
    assert_eq!([r#""user""#, "steering"].map(|kind| kinds.matches(kind).count()), [1, 0], "{kinds}");

    let [warmup, real] = &world.model.requests()[..] else { panic!("not two requests") };
    warmup.assert_pure();
    real.assert_asks(&[PROMPT, "AGENTS-RULE"]);
    browser.act("export", &[&real.session, "export.zip"]);
    assert_has!(world.scratch.pristine(&["verify"]).expect(0).stdout, "1 pure.");
    assert_has!(world.scratch.pristine(&["verify", "export.zip"]).expect(0).stdout, "1 pure.");
    let zip = File::open(world.scratch.project.join("export.zip")).unwrap();
    run(world.scratch.command(pristine()).args(["verify", "-"]).stdin(zip)).expect(0);
}

#[test]
#[ignore = "needs Chromium; .ci/run includes it"]
fn on_0_2_1_the_trajectory_is_in_the_order_of_sending() {
    let world = Browser::host(Dsh::V021);
    script(&world, Reply::text(ANSWER)).open();
    let mut browser = Browser::open(&world, "trajectory");
    browser.act("send", &[PROMPT]);
    browser.act("waitFor", &[ANSWER]);
    let rows = browser.act("trajectory", &[]).to_string();
    let sent = ["This round is a test", "Understood.", PROMPT, "workspace instructions", "runtime context", ANSWER];
    let places = sent.map(|text| rows.find(text).unwrap_or_else(|| panic!("no {text} in {rows}")));
    assert!(places.is_sorted() && rows.matches(PROMPT).count() == 1, "{rows}");
    assert!(rows.ends_with(&format!("{ANSWER}\"]")), "{rows}");
}

fn stop_keeps_the_prompt_and_its_image_once(dsh: Dsh) {
    let world = Browser::host(dsh);
    let gate = script(&world, Reply::text(ANSWER));
    let mut browser = Browser::open(&world, "stop");
    // No model of 0.1.0 takes images.
    if dsh == Dsh::V021 {
        browser.act("pasteImage", &[input::PNG]);
    }
    browser.act("send", &[PROMPT]);
    gate.reached(1);
    browser.act("click", &["Stop generating"]);
    browser.act("waitForIdle", &[]);
    let after = browser.act("look", &[]);
    assert_eq!((&after["draft"], &after["draftImages"]), (&json!(""), &json!(0)));
    let shown = after["text"].as_str().unwrap();
    assert_eq!((shown.matches(PROMPT).count(), shown.contains(LABEL)), (1, dsh == Dsh::V010), "{shown}");

    let session = world.attach(&world.model.requests()[0].session);
    let fork = world.attach(session.call("branch", json!({"preset": "pristine"})).as_str().unwrap());
    fork.ask("NEXT").pop().unwrap().assert_asks(&[PROMPT, "NEXT"]);
}

fn a_goal_shows_no_internal_text(dsh: Dsh) {
    let world = Browser::host(dsh);
    let gate = script(&world, Reply { midway: Some(Gate::default()), ..Reply::text(ANSWER) });
    let mut browser = Browser::open(&world, "goal");
    browser.act("send", &["/goal Mend the parser"]);
    gate.reached(1);
    let during = browser.text();
    gate.open();
    browser.act("waitFor", &[ANSWER]);
    for shown in [during, browser.text()] {
        assert_has!(shown, "Mend the parser");
        assert!(!shown.contains("Round: 1") && !shown.contains("All tools are open"), "{shown}");
    }
}

fn a_failed_turn_says_that_it_has_no_answer(dsh: Dsh) {
    let world = Browser::host(dsh);
    script(&world, Reply::status(400)).open();
    let mut browser = Browser::open(&world, "failure");
    browser.act("send", &[PROMPT]);
    browser.act("waitFor", &["This turn ended without an answer"]);
    assert_has!(browser.text(), "scripted failure");
}
