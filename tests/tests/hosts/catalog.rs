//! catalog-swap.

use std::collections::BTreeMap;

use serde_json::Value;

use super::*;

fn tools(request: &Request) -> BTreeMap<String, Value> {
    request.tools().into_iter().map(|tool| (tool["name"].as_str().unwrap().into(), tool.clone())).collect()
}

fn real(world: &World, preset: &str) -> Request {
    world.session(preset).ask("PROMPT").pop().unwrap()
}

/// Boots a host whose own Standard and Minimal have been edited, as a later release's might be.
pub(crate) fn future_host(dsh: Dsh, edit: impl Fn(&str, String) -> String) -> World {
    let mut world = World::with_edited_presets(dsh, edit);
    world.start();
    world
}

on_hosts!(
    fn the_catalog_is_standards_with_minimals_bash_and_the_editor(dsh: Dsh) {
        let world = World::shared(dsh);
        let [mut expected, minimal, mut ours] =
            ["standard", "minimal", "pristine"].map(|preset| tools(&real(&world, preset)));
        let editor = ours.remove("str_replace_editor").unwrap();
        assert!(minimal.get("str_replace_editor").is_none_or(|own| *own == editor));
        assert_ne!(expected.insert("bash".into(), minimal["bash"].clone()).unwrap(), minimal["bash"]);
        assert_eq!(ours, expected);
    }

    fn the_editor_obeys_the_sandbox_mode(dsh: Dsh) {
        let world = World::shared(dsh);
        for (preset, mode, folder, allowed) in [
            ("pristine", "workspace-write", "project", true),
            ("pristine", "workspace-write", ".", false),
            ("pristine", "read-only", "project", false),
            ("pristine", "danger-full-access", ".", true),
            (&world.variant(&[("base: standard", "base: minimal")]), "read-only", "project", false),
        ] {
            let session = world.session(preset);
            session.call("mode", json!({"mode": mode}));
            let path = world.scratch.path(folder).join(&session.id);
            let result =
                session.use_tool("str_replace_editor", json!({"command": "create", "path": path, "file_text": "x"}));
            assert_eq!(path.exists(), allowed, "{mode} in {folder}: {result}");
        }
    }

    fn the_system_prompt_is_minimals_or_standards(dsh: Dsh) {
        let world = World::shared(dsh);
        assert_eq!(real(&world, "pristine").system(), MINIMAL);
        let requests =
            world.session(&world.variant(&[("systemPrompt: minimal", "systemPrompt: standard")])).ask("PROMPT");
        requests[0].assert_pure();
        // The guidance on Standard's one-shot bash leaves with that tool.
        let ours = requests[1].system();
        let standard = real(&world, "standard").system();
        let missing: Vec<_> = standard.split("\n\n").filter(|paragraph| !ours.contains(paragraph)).collect();
        assert!(matches!(missing[..], [paragraph] if paragraph.contains("bash")), "{missing:?}");
    }

    fn a_plugins_section_stays_though_it_has_the_name_of_one_of_the_hosts(dsh: Dsh) {
        let mut world = World::new(dsh, Scratch::installed());
        let host_wide = world.scratch.write(
            "host-wide.mjs",
            "export const inject = ['systemPrompt']
            export function apply(ctx) {
              ctx.systemPrompt.section({ name: 'tool:ralph', order: 1, text: 'FOR-ALL' })
              ctx.on('agent/created', ({ agent }) => {
                agent.ctx.get('systemPrompt').section({ name: 'tool:edit', order: 2, text: 'FOR-AGENT' })
                agent.ctx.get('systemPrompt').section({ name: 'harness:identity', order: 3, text: 'OWN-IDENTITY' })
              })
              ctx.on('system-prompt/assemble', (assembly, _context, next) => {
                for (const section of assembly.sections) if (section.name === 'tool:read') section.text = 'REWRITTEN'
                return next()
              })
            }",
        );
        world.patch.push(json!({"insert": [{"id": "host-wide", "name": file_url(host_wide)}]}));
        let in_preset = world.scratch.write(
            "in-preset.mjs",
            "export const inject = ['systemPrompt']
            export const apply = ctx => void ctx.systemPrompt.section({ name: 'tool:grep', order: 4, text: 'FOR-PRESET' })",
        );
        world.start();
        let own_row = format!("- {{id: tool-fs-search, name: '{}'}}\n# On Windows", file_url(in_preset));
        let preset = world.variant(&[("# On Windows", &own_row), ("without: []", "without: [tool-ralph]")]);
        let expected = [MINIMAL, "FOR-ALL", "FOR-AGENT", "OWN-IDENTITY", "FOR-PRESET", "REWRITTEN"];
        let system = real(&world, &preset).system();
        assert_eq!(system.lines().filter(|line| !line.is_empty()).collect::<Vec<_>>(), expected);
    }

    fn the_model_is_told_its_directory_once_in_full_access(dsh: Dsh) {
        let world = World::shared(dsh);
        let session = world.session("pristine");
        session.call("mode", json!({"mode": "danger-full-access"}));
        let requests = session.ask("PROMPT");
        requests[0].assert_pure();
        let said = requests[1].said();
        let names_it =
            |line: &&str| line.contains("working directory") && line.contains(world.scratch.project.to_str().unwrap());
        assert_eq!(said.lines().filter(names_it).count(), 1, "{said}");
    }

    fn a_persona_of_the_users_own_base_stays(dsh: Dsh) {
        let world = World::shared(dsh);
        let standard = world.call("composition", json!({"preset": "standard"}));
        let base = world.define(|folder| {
            let rows = standard.as_str().unwrap().replacen("You are", "OWN-PERSONA You are", 1);
            world.scratch.write(format!("{folder}/agent.cordis.yml"), rows);
        });
        let requests = world.session(&world.variant(&[("base: standard", &format!("base: {base}"))])).ask("PROMPT");
        requests[0].assert_pure();
        assert_has!(requests[1].system(), "OWN-PERSONA");
        assert_has!(world.output(), format!("(notice): `base` {base} has a persona of its own"));
    }

    fn without_leaves_rows_out_and_the_users_own_row_wins(dsh: Dsh) {
        let world = World::shared(dsh);
        let own = "- {id: tool-web, name: '@deepseek-ai/dsh-tool-web', config: {fetch: false}}\n# On Windows";
        let preset =
            world.variant(&[("without: []", "without: [tool-todo, tool-subagent-fork]"), ("# On Windows", own)]);
        let request = real(&world, &preset);
        assert_eq!(request.system(), MINIMAL);
        let ours = tools(&request);
        let present =
            ["todo_write", "subagent_fork", "web_fetch", "subagent", "web_search"].map(|name| ours.contains_key(name));
        assert_eq!(present, [false, false, false, true, true]);
    }

    fn bad_settings_warn_and_the_preset_still_works(dsh: Dsh) {
        let scratch = Scratch::installed();
        scratch.set("subagents: true", "subagents: maybe");
        scratch.set("reuse: false", "resue: true");
        scratch.set("base: standard", "base: pristine");
        scratch.set("systemPrompt: minimal", "systemPrompt: [1]");
        // The workflow tool cannot start without its engine.
        scratch.set("without: []", "without: [workflow-ptc, workflow-worker-thread]");
        let world = World::boot(dsh, scratch);
        world.assert_works();
        assert!(real(&world, "pristine").tool("workflow").is_some());
        for part in [
            "`subagents` must be true or false",
            "unknown key `resue`",
            "`base` pristine is unusable",
            "`systemPrompt` must be",
            "`without` names workflow-",
            "row delegation did not mount",
        ] {
            assert_has!(world.warnings().join("\n"), part);
        }
    }

    fn another_base_keeps_its_own_files_and_unknown_rows(dsh: Dsh) {
        let world = World::shared(dsh);
        let standard = world.call("composition", json!({"preset": "standard"}));
        let base = world.define(|folder| {
            let plugin = "export const inject = ['systemPrompt']\nexport const apply = (ctx, { text }) => void ctx.systemPrompt.section({ name: 'new', order: 1, text })";
            world.scratch.write(format!("{folder}/new.mjs"), plugin);
            let row = "- {id: new, name: ./new.mjs, config: {text: !!js \"'NEW-' + 6 * 7\"}}";
            world.scratch.write(format!("{folder}/agent.cordis.yml"), format!("{}\n{row}\n", standard.as_str().unwrap()));
        });
        let preset = world.variant(&[("base: standard", &format!("base: {base}"))]);
        assert_eq!(real(&world, &preset).system(), format!("{MINIMAL}\n\nNEW-42"));
    }
);

// 0.1.0-rc.8 ignores the preset roots of a patch, so its own presets cannot be replaced.
#[test]
#[ignore = "another host; .ci/run includes it"]
fn a_host_that_lacks_a_part_keeps_what_standard_has() {
    for dsh in [Dsh::V012, Dsh::V021] {
        let world = future_host(dsh, |preset, text| match preset {
            "minimal" => text.replace("dsh-terminal'", "dsh-gone'").replace("dsh-persona", "dsh-gone"),
            _ => text,
        });
        let requests = world.session("pristine").ask("PROMPT");
        requests[0].assert_pure();
        let standard = real(&world, "standard");
        assert_eq!((requests[1].tool("bash"), requests[1].system()), (standard.tool("bash"), standard.system()));
        let [persona, bash] = &world.warnings()[..] else { panic!("{:?}", world.warnings()) };
        assert_has!(persona, "Minimal has no persona");
        assert_has!(bash, "the base's tool-bash stays");
        assert_has!(bash, "dsh-gone");
    }
}

/// On 0.2 Pristine mounts while the host boots.
#[test]
fn a_base_or_a_service_that_comes_late_in_the_boot_is_waited_for() {
    const SLOW: &str = "export const inject = ['agentPresets']
        export async function apply(ctx, { base }) {
          await new Promise(resolve => setTimeout(resolve, 1500))
          ctx.provide('late', 'LATE-SECTION')
          if (base) ctx.agentPresets.register(base)
        }";
    const NEEDY: &str = "export const inject = ['late', 'systemPrompt']
        export const apply = ctx => void ctx.systemPrompt.section({ name: 'late', order: 1, text: ctx.late })";
    for base_is_late in [true, false] {
        let mut world = World::new(Dsh::V021, Scratch::installed());
        let url = |name, source| file_url(world.scratch.write(name, source));
        let base = json!({"id": "mine", "plugins": [{"id": "needy", "name": url("needy.mjs", NEEDY)}]});
        let swap = file_url(world.scratch.preset().join("catalog-swap.mjs"));
        let declared = json!({"id": "declared", "plugins": [{"id": "swap", "name": swap, "config": {"base": "mine"}}]});
        world.patch.push(json!({"insert": [
            {"id": "slow", "name": url("slow.mjs", SLOW), "config": {"base": base_is_late.then_some(&base)}},
            {"id": "mine", "name": "@deepseek-ai/dsh-agent-preset", "config": base, "disabled": base_is_late},
            {"id": "declared", "name": "@deepseek-ai/dsh-agent-preset", "config": declared, "disabled": base_is_late},
        ]}));
        world.scratch.set("base: standard", "base: mine");
        world.start();
        let system = real(&world, "pristine").system();
        assert_eq!(world.warnings(), [""; 0]);
        assert_has!(system, "LATE-SECTION");
        // In a preset of the user's own, catalog-swap cannot wait for a base, but keeps the row.
        assert!(base_is_late || real(&world, "declared").system() == system);
    }
}
