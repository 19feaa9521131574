//! Hosts that are newer than this build: the imitation, and hosts without an internal that we use.

use super::*;

/// The other tests on the imitation prove nothing unless it differs from 0.2.1rc2.
#[test]
fn the_imitation_logs_sections_and_fixes_the_model() {
    let world = World::boot(Dsh::Imitation, Scratch::default());
    let session = world.session("standard");
    let first = session.ask("PROMPT").remove(0);
    first.assert_asks(&["PROMPT", "AGENTS-RULE"]);
    assert!(first.tool("apply_patch").is_some());
    assert_has!(first.system(), "apply_patch");

    session.call("command", json!({"line": "/plan"}));
    session.ask("MORE");
    let logged = session.events("system/message");
    let sections = |at: usize| logged[at]["message"]["source"]["sections"].as_array().unwrap();
    assert!(sections(0).iter().any(|section| section["name"] == "deployment:persona-prefix" && section["order"] == 0));
    assert_eq!(sections(1).iter().map(|section| &section["name"]).collect::<Vec<_>>(), ["plan:policy"]);

    session.run("compact");
    session.reopen("standard");
    assert_eq!(session.ask("LAST").last().unwrap().system().matches("apply_patch").count(), 1);
}
