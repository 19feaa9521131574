//! Every way to get the preset, or one plugin, into a host.

use std::fs;

use super::*;

/// A copy of the host's Standard with one plugin added.
pub(crate) fn grafted(world: &World, plugin: &str) -> String {
    let standard = world.call("composition", json!({"preset": "standard"}));
    world.define(|folder| {
        world.scratch.write(format!("{folder}/agent.cordis.yml"), standard.as_str().unwrap());
        world.scratch.pristine(&["add", plugin, "--to", folder]).expect(0);
    })
}

fn headless(world: &World, patch: Option<&str>) -> Ran {
    let patch = patch.into_iter().flat_map(|patch| ["--patch", patch]);
    run(world.command().args(["--profile", "headless"]).args(patch).arg("PROMPT")).expect(0)
}

on_hosts!(
    fn an_awkward_home_and_a_link_install_whose_rebuild_applies(dsh: Dsh) {
        let scratch = Scratch::with_home("我的 \"dsh\" #1 100%25 it's");
        scratch.pristine(&["install", "--link"]).expect(0);
        scratch.set("reuse: false", "reuse: true");
        // Stands for an older build in the checkout.
        scratch.write("project/preset/warmup-bootstrap.wasm", "stale");
        scratch.pristine(&["build"]).expect(0);
        let world = World::boot(dsh, scratch);
        world.assert_works();
        assert_eq!(world.session("pristine").ask("PROMPT").len(), 1, "the home's settings must apply");
    }

    fn a_moved_home_keeps_its_sessions_and_a_copy_runs_its_own_files(dsh: Dsh) {
        let mut world = World::boot(dsh, Scratch::installed());
        let session = world.session("pristine");
        session.ask("PROMPT");
        let id = session.id;
        world.end("TERM");

        let moved = world.scratch.path("moved #1");
        fs::rename(&world.scratch.home, &moved).unwrap();
        world.scratch.home = moved.clone();
        world.start();
        world.resume(&id, "pristine").ask("AGAIN").last().unwrap().assert_asks(&["AGAIN"]);
        world.end("TERM");

        world.scratch.home = world.scratch.path("copy");
        run(world.scratch.command("cp").arg("-a").arg(&moved).arg(&world.scratch.home)).expect(0);
        world.scratch.set("without: []", "without: [tool-todo]");
        world.start();
        assert!(world.session("pristine").ask("PROMPT")[1].tool("todo_write").is_none());
        assert_eq!(world.warnings(), [""; 0]);
    }

    fn dsh_boots_after_the_folder_is_deleted_or_uninstalled(dsh: Dsh) {
        let mut world = World::new(dsh, Scratch::installed());
        fs::remove_dir_all(world.scratch.preset()).unwrap();
        world.start();
        assert!(!world.presets().contains(&"pristine".into()) && !world.output().contains("pristine-home"));
        world.end("KILL");
        world.scratch.write("home/cordis.patch.yml", "# mine\n");
        world.scratch.pristine(&["install"]).expect(0);
        world.scratch.pristine(&["uninstall", "--yes"]).expect(0);
        world.start();
        assert_eq!(world.session("standard").ask("PROMPT").len(), 1);
    }

    fn headless_is_silent_about_the_registration_and_warms_up_through_one_patch(dsh: Dsh) {
        let world = World::new(dsh, Scratch::installed());
        let mends = dsh.mends().into_iter().take(1).map(|row| format!("- {row}\n")).collect::<String>();
        world.scratch.write("home/cordis.patch.yml", world.scratch.read("home/cordis.patch.yml") + &mends);
        let plain = headless(&world, None);
        assert!(!plain.stderr.contains("pristine") && !plain.stderr.contains("agentPresets"), "{}", plain.stderr);
        assert_eq!(world.model.forget(), 1);

        world.scratch.pristine(&["build", "--only", "warmup-bootstrap", "--out", "built"]).expect(0);
        fs::rename(world.scratch.path("project/built"), world.scratch.path("moved #1")).unwrap();
        world.model.script(|request| Some(Reply::text(if request.is_warmup() { "WARMUP-REPLY" } else { "ANSWER" })));
        assert_eq!(headless(&world, Some("../moved #1/warmup.patch.yml")).stdout.trim(), "ANSWER");
        let [warmup, real] = &world.model.requests()[..] else { panic!("not two requests") };
        warmup.assert_pure();
        real.assert_asks(&["PROMPT", "AGENTS-RULE"]);
        assert_has!(world.scratch.pristine(&["verify"]).expect(0).stdout, "1 pure, 1 of other presets");
    }

    fn each_plugin_works_alone(dsh: Dsh) {
        let world = World::shared(dsh);
        let standard = world.session("standard").ask("PROMPT").remove(0);
        let requests = world.session(&grafted(&world, "warmup-bootstrap")).ask("PROMPT");
        requests[0].assert_pure();
        assert_eq!((requests[1].system(), requests[1].tools()), (standard.system(), standard.tools()));

        let built = world.define(|folder| {
            world.scratch.pristine(&["build", "--only", "catalog-swap", "--out", folder]).expect(0);
        });
        let [real] = &world.session(&built).ask("PROMPT")[..] else { panic!("not one request") };
        assert_eq!((real.system().as_str(), real.tools().len()), (MINIMAL, standard.tools().len() + 1));
    }

    fn an_upgrade_from_the_javascript_preset_runs(dsh: Dsh) {
        let standard = World::shared(dsh).call("composition", json!({"preset": "standard"}));
        let scratch = Scratch::default();
        let ours = "- {id: warmup-bootstrap, name: ./warmup-bootstrap.mjs, config: {subagents: false}}";
        scratch.write(scratch.preset().join("agent.cordis.yml"), format!("{}\n{ours}\n", standard.as_str().unwrap()));
        scratch.write(scratch.preset().join("warmup-bootstrap.mjs"), "throw new Error('the old plugin')");
        scratch.pristine(&["install", "--upgrade"]).expect(0);
        let world = World::boot(dsh, scratch);
        world.assert_works();
        assert_eq!(world.presets().iter().filter(|id| id.contains("pristine")).count(), 1);
    }
);

#[test]
fn the_sdk_warms_up_through_the_same_patch() {
    use std::io::{BufRead, BufReader, Write};
    use std::process::Stdio;

    let world = World::new(Dsh::V021, Scratch::installed());
    let mut command = world.command();
    command.args(["--profile", "sdk", "--patch"]).arg(world.scratch.preset().join("warmup.patch.yml"));
    let mut host = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let mut answers = BufReader::new(host.stdout.take().unwrap()).lines().map(Result::unwrap);
    let start = json!({"cwd": world.scratch.project, "provider": "deepseek-official", "model": "deepseek-v4-pro"});
    let prompt = json!({"sessionId": "one", "contentBlocks": [{"type": "text", "text": "PROMPT"}]});
    for (method, params) in [("initialize", start), ("session/prompt", prompt)] {
        writeln!(
            host.stdin.as_ref().unwrap(),
            "{}",
            json!({"jsonrpc": "2.0", "id": method, "method": method, "params": params})
        )
        .unwrap();
        assert_has!(answers.find(|line| line.contains(&format!(r#""id":"{method}""#))).unwrap(), "result");
    }
    answers.find(|line| line.contains("session.status") && line.contains("idle")).unwrap();
    host.kill().and_then(|()| host.wait()).unwrap();
    let [warmup, real] = &world.model.requests()[..] else { panic!("not two requests") };
    warmup.assert_pure();
    real.assert_asks(&["PROMPT"]);
}

#[test]
#[ignore = "needs the npm host; .ci/run includes it"]
fn one_install_outlives_every_host_upgrade() {
    let mut world = World::new(Dsh::V010, Scratch::installed());
    let installed = world.scratch.snapshot();
    for dsh in Dsh::ALL {
        (world.dsh, world.patch) = (dsh, dsh.mends());
        world.start();
        world.assert_works();
        world.end("TERM");
    }
    let now = world.scratch.snapshot();
    assert!(installed.iter().all(|(path, content)| now[path] == *content));
}

#[test]
fn a_running_host_follows_an_install_and_an_uninstall() {
    let scratch = Scratch::default();
    scratch.write("home/cordis.patch.yml", "[]\n");
    let world = World::boot(Dsh::V021, scratch);
    let is_listed = |listed: bool| (world.presets().contains(&"pristine".into()) == listed).then_some(());
    for _ in 0..2 {
        world.scratch.pristine(&["install"]).expect(0);
        wait_for("the preset", || is_listed(true));
        world.assert_works();
        world.scratch.pristine(&["uninstall", "--yes"]).expect(0);
        wait_for("the preset to go", || is_listed(false));
    }
}

#[test]
fn the_plugins_work_in_a_preset_that_the_user_declares() {
    let mut world = World::new(Dsh::V021, Scratch::default());
    world.scratch.pristine(&["build"]).expect(0);
    let row =
        |name: &str| json!({"id": name, "name": file_url(world.scratch.path(format!("project/preset/{name}.mjs")))});
    let config = json!({"id": "pristine", "plugins": [row("warmup-bootstrap"), row("catalog-swap")]});
    world.patch.push(json!({"insert": [{"id": "mine", "name": "@deepseek-ai/dsh-agent-preset", "config": config}]}));
    world.start();
    world.assert_works();
    assert_eq!(world.warnings(), [""; 0]);
}
