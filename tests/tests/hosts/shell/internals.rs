//! What happens on a host that lacks something which catalog-swap or the shell uses.

use super::*;

/// Makes a preset's files, the loader's apart, look for `name` under a name that the host does not have.
fn take_away(folder: &Path, name: &str) {
    let mut uses = 0;
    for file in [
        "catalog-swap.mjs",
        "windows-shell.mjs",
        "pristine-shell.mjs",
        "pristine-shell-agent.mjs",
        "pristine-shell-output.mjs",
    ] {
        let source = fs::read_to_string(folder.join(file)).unwrap();
        uses += source.matches(name).count();
        fs::write(folder.join(file), source.replace(name, &format!("{name}Gone"))).unwrap();
    }
    assert!(uses > 0, "nothing uses {name}");
}

/// Adds a copy of the preset that does not find `name`, and returns its id.
pub(crate) fn preset_without(world: &World, name: &str) -> String {
    world.define(|folder| {
        world.scratch.pristine(&["build", "--out", folder]).expect(0);
        take_away(Path::new(folder), name);
    })
}

on_hosts!(
    fn without_what_the_shell_needs_the_bases_bash_stays(dsh: Dsh) {
        let scratch = Scratch::installed();
        take_away(&scratch.preset(), "'terminals");
        let world = World::boot(dsh, scratch);
        let standard = world.session("standard").ask("PROMPT").remove(0);
        let assert_falls_back = |preset: &str, reported: &str| {
            let request = world.session(preset).ask("PROMPT").pop().unwrap();
            request.assert_asks(&["PROMPT"]);
            assert_eq!(request.tool("bash"), standard.tool("bash"), "{reported}");
            assert_has!(world.output(), reported);
        };
        assert_falls_back("pristine", "terminalsGone");
        for (name, reported) in [
            ("confine", "no sandbox.confine"),
            ("'resolve", "no sandboxPolicy.resolve"),
            ("'spawn", "no subprocess.spawn"),
            ("    register", "register is not a function"),
            ("systemPrompt.context", "contextGone"),
            ("cordis.original", "commands go to another plugin"),
        ] {
            assert_falls_back(&preset_without(&world, name), reported);
        }
    }

    fn without_the_rest_bash_still_runs_in_the_current_mode(dsh: Dsh) {
        let world = World::boot(dsh, Scratch::installed());
        for name in [
            "sandbox/mode",
            "'dshHomePath",
            "'shellEnv",
            "?.ensure",
            ".chainLayers",
            "registered.sections",
            "getSectionOrder",
            "?.store",
            "').entries",
        ] {
            let session = world.session(&preset_without(&world, name));
            bash(&session, "kept=42");
            assert_has!(bash(&session, "seq 9000; echo kept=$kept"), "kept=42");
            session.call("mode", json!({"mode": "read-only"}));
            assert_has!(bash(&session, "touch written || echo refused"), "refused");
            assert_has!(session.requests().last().unwrap().system(), MINIMAL);
        }
    }

    fn a_core_that_fails_leaves_standards_catalog(dsh: Dsh) {
        let scratch = Scratch::installed();
        scratch.write(scratch.preset().join("catalog-swap.wasm"), "damaged");
        let world = World::boot(dsh, scratch);
        let request = world.session("pristine").ask("PROMPT").pop().unwrap();
        assert_eq!(request.tools(), world.session("standard").ask("PROMPT")[0].tools());
        assert_has!(world.warnings().join("\n"), "mounting Standard as it is");
    }
);
