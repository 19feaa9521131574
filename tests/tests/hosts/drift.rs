//! Nobody is locked out: not by a newer host, and not by a fault in our own files.

use std::fs;

use super::*;

const SETTINGS: &str = "agent.cordis.yml";
/// A module whose exports all run `unreachable`.
const TRAPPING_WASM: &[u8] = b"\0asm\x01\0\0\0\x01\x04\x01\x60\0\0\x03\x02\x01\0\x05\x03\x01\0\x01\
    \x07\x1a\x03\x06memory\x02\0\x06buffer\0\0\x04call\0\0\x0a\x05\x01\x03\0\0\x0b";

/// The other tests on the imitation prove nothing unless it differs from 0.2.1rc2.
#[test]
#[ignore = "another host; .ci/run includes it"]
fn the_imitation_logs_the_prompt_section_by_section() {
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

#[test]
#[ignore = "another host; .ci/run includes it"]
fn the_imitation_refuses_what_later_hosts_refuse() {
    const OLD_HABITS: &str = "export function apply(ctx) {
          ctx.fiber.entry.parent.tree.import('js-yaml').catch(() => console.log('NO-YAML'))
          let steps = 0
          ctx.on('system-prompt/assemble', (assembly, { agent }, next) => agent && ++steps === 1 ? assembly.tools.length : next())
          ctx.on('agent/request', async (_request, next) => ({ ...await next(), model: 'another' }))
        }";
    let mut world = World::new(Dsh::Imitation, Scratch::default());
    let module = |name, source| file_url(world.scratch.write(name, source));
    let rows = json!([
        {"id": "old", "name": module("old.mjs", OLD_HABITS)},
        {"id": "invalid", "name": module("invalid.mjs", "console.log('LOADED')"), "disabled": 0},
    ]);
    world.patch.push(json!({"insert": rows}));
    world.start();
    let session = world.session("standard");
    session.ask("FIRST");
    assert_eq!(session.run("queued"), json!(["FIRST"]));
    assert!(session.ask("SECOND").is_empty());
    let endings = session.events("turn/end");
    assert_has!(endings[0].to_string(), "reading 'length'");
    assert_has!(endings[1].to_string(), "may not change model");
    assert!(world.output().contains("NO-YAML") && !world.output().contains("LOADED"), "{}", world.output());
}

/// A stopped host with an install, and the id of a Pristine session that it has stored.
fn with_old_session(dsh: Dsh) -> (World, String) {
    let mut world = World::boot(dsh, Scratch::installed());
    let session = world.session("pristine");
    session.ask("OLD");
    session.run("flush");
    let id = session.id;
    world.end("TERM");
    (world, id)
}

/// Starts the host while some files of the preset are changed, and returns the old session's next request.
fn reopen_with(world: &mut World, id: &str, files: &[(&str, Option<Vec<u8>>)]) -> Request {
    world.end("TERM");
    let mut originals = Vec::new();
    for (name, content) in files {
        let path = world.scratch.preset().join(name);
        originals.push((path.clone(), fs::read(&path).unwrap()));
        match content {
            Some(content) => fs::write(path, content).unwrap(),
            None => fs::remove_file(path).unwrap(),
        }
    }
    world.start();
    // The host reports a row that fails as it starts only after mounting the rest, and then the preset is registered anew.
    wait_for("the preset", || world.presets().contains(&"pristine".into()).then_some(()));
    let request = world.resume(id, "pristine").ask("AGAIN").pop().unwrap();
    assert_has!(request.wire(), "OLD");
    assert!(request.tool("bash").is_some() && request.tool("read").is_some(), "{}", world.output());
    for (path, content) in originals {
        fs::write(path, content).unwrap();
    }
    request
}

#[track_caller]
fn assert_one_warning(world: &World, parts: &[&str]) {
    let [warning] = &world.warnings()[..] else { panic!("not one warning: {:?}", world.warnings()) };
    for part in parts {
        assert_has!(warning, part);
    }
}

fn installed_text(world: &World, file: &str) -> String {
    world.scratch.read(world.scratch.preset().join(file))
}

/// Whether a request has the catalog that we derive, and not Standard's own.
fn is_derived(request: &Request) -> bool {
    request.tool("str_replace_editor").is_some()
}

#[test]
#[ignore = "another host; .ci/run includes it"]
fn settings_that_cannot_be_read_give_the_defaults() {
    let (mut world, id) = with_old_session(Dsh::Imitation);
    let settings = installed_text(&world, SETTINGS);
    let typo = |from: &str, to: &str| {
        let line = settings.lines().position(|line| line.contains(from)).unwrap() + 1;
        (Some(settings.replace(from, to).into_bytes()), format!("agent.cordis.yml, line {line}"))
    };
    for (content, cause) in [
        typo(r#"models: ["*"]"#, "models: [*-pro]"),
        typo("gitBashPath: null", r#"gitBashPath: "D:\Git\bin\bash.exe""#),
        (None, "agent.cordis.yml cannot be read".into()),
    ] {
        reopen_with(&mut world, &id, &[(SETTINGS, content)]);
        assert_one_warning(&world, &[&cause, "default settings"]);
        world.assert_works();
    }
}

#[test]
#[ignore = "another host; .ci/run includes it"]
fn settings_saved_as_utf_16_apply() {
    let (mut world, id) = with_old_session(Dsh::Imitation);
    let text = installed_text(&world, SETTINGS).replace("without: []", "without: [tool-todo]").replace('\n', "\r\n");
    let saved = format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let request = reopen_with(&mut world, &id, &[(SETTINGS, Some(saved))]);
    assert!(is_derived(&request) && request.tool("todo_write").is_none());
    assert_eq!(world.warnings(), [""; 0]);
}

#[test]
#[ignore = "another host; .ci/run includes it"]
fn a_broken_loader_leaves_standard_under_our_id() {
    let (mut world, id) = with_old_session(Dsh::Imitation);
    for (file, content, cause) in [
        ("pristine-loader.wasm", None, "pristine-loader.wasm cannot be loaded"),
        ("pristine-loader.wasm", Some(b"\0asm".to_vec()), "pristine-loader.wasm cannot be loaded"),
        ("pristine-loader.wasm", Some(TRAPPING_WASM.to_vec()), "unreachable"),
        ("pristine-loader.mjs", None, "pristine-loader.mjs"),
        ("register-preset.mjs", Some(b"export {".to_vec()), "SyntaxError"),
    ] {
        assert!(!is_derived(&reopen_with(&mut world, &id, &[(file, content)])));
        assert_one_warning(&world, &[cause, "run as Standard", "install --upgrade"]);
    }
}

#[test]
#[ignore = "another host; .ci/run includes it"]
fn a_broken_plugin_is_left_out_and_the_others_run() {
    let (mut world, id) = with_old_session(Dsh::Imitation);
    let throwing = b"export function apply() { throw new Error('BROKEN') }".to_vec();
    let waiting = b"export const inject = ['renamedService']\nexport function apply() {}".to_vec();
    for (file, content, cause) in [
        ("warmup-bootstrap.mjs", None, "Cannot find module"),
        ("warmup-bootstrap.mjs", Some(waiting), "renamedService"),
        ("catalog-swap.mjs", None, "Cannot find module"),
        ("catalog-swap.mjs", Some(throwing), "BROKEN"),
    ] {
        let has_catalog = file != "catalog-swap.mjs";
        assert_eq!(is_derived(&reopen_with(&mut world, &id, &[(file, content)])), has_catalog);
        assert_one_warning(&world, &[file, cause, "install --upgrade"]);
        assert_eq!(world.session("pristine").ask("PROMPT")[0].is_warmup(), !has_catalog);
    }
}

#[test]
#[ignore = "another host; .ci/run includes it"]
fn a_broken_row_of_the_users_is_left_out() {
    let (mut world, id) = with_old_session(Dsh::Imitation);
    let settings = installed_text(&world, SETTINGS) + "- {id: mine, name: ./mine.mjs}\n";
    reopen_with(&mut world, &id, &[(SETTINGS, Some(settings.into()))]);
    assert_one_warning(&world, &["mine.mjs", "left out", "agent.cordis.yml"]);
    world.assert_works();
}

#[test]
#[ignore = "another host; .ci/run includes it"]
fn a_host_that_reads_folders_names_a_broken_loader_and_the_cure() {
    let scratch = Scratch::installed();
    fs::remove_file(scratch.preset().join("pristine-loader.wasm")).unwrap();
    let mut world = World::boot(Dsh::V015, scratch);
    let refusal = world.try_call("create", json!({"preset": "pristine", "cwd": world.scratch.project})).unwrap_err();
    assert!(
        refusal.contains("pristine-loader.wasm cannot be loaded") && refusal.contains("install --upgrade"),
        "{refusal}"
    );
    world.scratch.pristine(&["install", "--upgrade"]).expect(0);
    world.restart("TERM");
    world.assert_works();
}

/// The host itself needs these members, so it cannot lose them. Our installed files ask for each under another
/// name instead, which finds nothing.
#[test]
#[ignore = "another host; .ci/run includes it"]
fn the_prompt_has_its_tools_without_any_one_internal() {
    let (mut world, id) = with_old_session(Dsh::Imitation);
    for (member, stays_whole) in [
        ("fiber.entry", true),
        ("entry?.parent", true),
        (".store", true),
        ("]?.fiber", true),
        ("fiber.inject", true),
        ("tree.import", true),
        (".detached", true),
        ("('loader').entries", true),
        ("('loader').await", true),
        (".logger", true),
        (".readDocument", true),
        ("document?.content", true),
        ("agentPresets.resolve", true),
        (".getSectionOrder", true),
        (".layers", true),
        (".builtins", false),
    ] {
        let mut files = Vec::new();
        for file in
            ["pristine-loader.mjs", "register-preset.mjs", "register.mjs", "catalog-swap.mjs", "pristine-shell.mjs"]
        {
            let text = installed_text(&world, file);
            if text.contains(member) {
                files.push((file, Some(text.replace(member, &format!("{member}Gone")).into_bytes())));
            }
        }
        assert!(!files.is_empty(), "nothing uses {member}");
        let request = reopen_with(&mut world, &id, &files);
        assert_eq!((is_derived(&request), world.warnings().is_empty()), (stays_whole, stays_whole), "{member}");
        world.session("pristine").ask("PROMPT")[0].assert_pure();
    }
}

#[test]
#[ignore = "another host; .ci/run includes it"]
fn a_profile_with_a_registry_and_no_presets_hears_nothing_from_us() {
    let world = World::new(Dsh::Imitation, Scratch::installed());
    let ran = run(world.command().args(["--profile", "headless", "PROMPT"])).expect(0);
    assert!(!ran.stderr.contains("pristine"), "{}", ran.stderr);
    let [request] = &world.model.requests()[..] else { panic!("not one request") };
    request.assert_asks(&["PROMPT"]);
}

#[test]
#[ignore = "another host; .ci/run includes it"]
fn a_profile_without_standard_registers_on_another_base() {
    let mut world = World::new(Dsh::Imitation, Scratch::installed());
    world.scratch.set("base: standard", "base: mine");
    // Nothing declares this base, so it is only found once the host has booted.
    let source = "export const inject = ['agentPresets']
        export const apply = ctx => void ctx.agentPresets.register({ id: 'mine', plugins: [{ name: '@deepseek-ai/dsh-tool-fs' }] })";
    world.patch.push(json!({"id": "preset-standard", "config": {"id": "renamed", "plugins": []}}));
    world.patch.push(json!({"insert": [{"id": "mine", "name": file_url(world.scratch.write("mine.mjs", source))}]}));
    world.start();
    wait_for("the preset", || world.presets().contains(&"pristine".into()).then_some(()));
    assert!(world.session("pristine").ask("PROMPT").last().unwrap().tool("read").is_some());
}
