//! Every way to get the preset, or one plugin, into a host.

mod profiles;

use std::fs;

use serde_json::Value;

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

/// A host whose headless profile starts. Some builds need a row for that.
fn headless_world(dsh: Dsh, scratch: Scratch) -> World {
    let world = World::new(dsh, scratch);
    let mends = dsh.mends().into_iter().take(1).map(|row| format!("- {row}\n")).collect::<String>();
    world.scratch.write("home/cordis.patch.yml", world.scratch.read("home/cordis.patch.yml") + &mends);
    world
}

/// Asserts that a request after the warmup has the tools and the prompt of one that had no warmup.
#[track_caller]
fn assert_like_control(real: &Request, control: &Request) {
    assert_eq!(real.tools(), control.tools());
    assert_eq!(real.system(), control.system());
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

    fn pristine_can_be_made_the_default_as_the_manual_says(dsh: Dsh) {
        let scratch = Scratch::installed();
        if dsh >= Dsh::V021 {
            let row = "- id: agent-preset-registry\n  config:\n    default: pristine\n";
            scratch.write("home/profiles/web/cordis.patch.yml", row);
        } else {
            scratch.write("home/settings.yaml", "agent-presets:\n  default: pristine\n");
        }
        let world = World::boot(dsh, scratch);
        let id = world.call("create", json!({"cwd": world.scratch.project}));
        world.attach(id.as_str().unwrap()).ask("PROMPT")[0].assert_pure();
    }

    fn each_plugin_works_alone(dsh: Dsh) {
        let world = World::shared(dsh);
        let standard = world.session("standard").ask("PROMPT").remove(0);
        let requests = world.session(&grafted(&world, "warmup-bootstrap")).ask("PROMPT");
        requests[0].assert_pure();
        assert_like_control(&requests[1], &standard);

        let built = world.define(|folder| {
            world.scratch.pristine(&["build", "--only", "catalog-swap", "--out", folder]).expect(0);
        });
        let [real] = &world.session(&built).ask("PROMPT")[..] else { panic!("not one request") };
        assert_eq!((real.system().as_str(), real.tools().len()), (MINIMAL, standard.tools().len() + 1));
    }
);

#[test]
fn an_upgrade_from_0_1_1_runs_with_its_settings() {
    let scratch = Scratch::installed_by_0_1_1();
    scratch.set("without: []", "without: [tool-todo]");
    let patch = scratch.preset().join("warmup.patch.yml");
    scratch.write(&patch, scratch.read(&patch).replace(WARMUP, "MY-WARMUP"));
    scratch.pristine(&["install", "--upgrade"]).expect(0);
    let mut world = headless_world(Dsh::V021, scratch);
    headless(&world, patch.to_str());
    assert_has!(world.model.requests()[0].said(), "MY-WARMUP");
    world.start();
    let [warmup, real] = &world.session("pristine").ask("PROMPT")[..] else { panic!("not two requests") };
    warmup.assert_pure();
    assert_eq!((real.tool("todo_write").is_none(), world.warnings()), (true, vec![]));
}

#[test]
fn an_upgrade_from_the_javascript_preset_runs() {
    let standard = World::shared(Dsh::V021).call("composition", json!({"preset": "standard"}));
    let scratch = Scratch::default();
    let ours = "- {id: warmup-bootstrap, name: ./warmup-bootstrap.mjs, config: {subagents: false}}";
    scratch.write(scratch.preset().join("agent.cordis.yml"), format!("{}\n{ours}\n", standard.as_str().unwrap()));
    scratch.write(scratch.preset().join("warmup-bootstrap.mjs"), "throw new Error('the old plugin')");
    scratch.pristine(&["install", "--upgrade"]).expect(0);
    let world = World::boot(Dsh::V021, scratch);
    world.assert_works();
    assert_eq!(world.presets().iter().filter(|id| id.contains("pristine")).count(), 1);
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

#[test]
fn add_reaches_a_preset_in_every_kind_of_patch_file() {
    let mut world = World::new(Dsh::V021, Scratch::default());
    let bundles = ["@deepseek-ai/dsh-base", "@deepseek-ai/dsh-web-app", "my-bundle"];
    world
        .scratch
        .write("home/profiles/web/package.json", json!({"dsh": {"profile": {"bundles": bundles}}}).to_string());
    let package = json!({"name": "my-bundle", "version": "1.0.0", "dsh": {"bundle": {"patch": "./cordis.patch.yml"}}});
    world.scratch.write("home/profiles/web/node_modules/my-bundle/package.json", package.to_string());
    let files = [
        ("of-home", "home/cordis.patch.yml"),
        ("of-profile", "home/profiles/web/cordis.patch.yml"),
        ("of-bundle", "home/profiles/web/node_modules/my-bundle/cordis.patch.yml"),
        ("of-overlay", "my #1/overlay.json"),
    ];
    for (id, file) in files {
        let config = json!({"id": id, "plugins": []});
        let row = json!({"id": id, "name": "@deepseek-ai/dsh-agent-preset", "config": config});
        let path = world.scratch.write(file, json!([{"insert": [row]}]).to_string());
        for plugin in ["warmup-bootstrap", "catalog-swap"] {
            world.scratch.pristine(&["add", plugin, "--to", path.to_str().unwrap()]).expect(0);
        }
    }
    let overlay: Vec<Value> = serde_json::from_str(&world.scratch.read(files[3].1)).unwrap();
    world.patch.extend(overlay);
    let moved = world.scratch.path("moved");
    fs::rename(&world.scratch.home, &moved).unwrap();
    world.scratch.home = moved;

    world.start();
    for (id, _) in files {
        let [warmup, real] = &world.session(id).ask("PROMPT")[..] else { panic!("{id}: not two requests") };
        warmup.assert_pure();
        assert!(real.tool("str_replace_editor").is_some(), "{id}");
    }
    assert_eq!(world.warnings(), [""; 0]);
}
