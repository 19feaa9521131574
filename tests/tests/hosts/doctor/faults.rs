//! What only a session can show is named, with its fix.

use super::*;

const WITHOUT_CATALOG: (&str, &str) = ("./catalog-swap.mjs", "./catalog-swap.mjs\n  disabled: true");
const OTHER_MODELS: (&str, &str) = (r#"["*"]"#, "[other]");

on_hosts!(
    fn a_mount_error_is_shown_in_the_hosts_words(dsh: Dsh) {
        let scratch = installed(dsh);
        add_plugin(&scratch, "export function apply() { throw new Error(`BROKE in ${import.meta.filename}`) }");
        let shown = doctor(dsh, &scratch, &[]).expect(1).stdout;
        assert_has!(shown, format!("BROKE in {}", scratch.preset().join("mine.mjs").display()));
        assert_has!(shown, "Fix: ");
        assert!(!shown.contains("A Standard session fails too"), "{shown}");
    }

    fn a_session_without_tools_is_not_healthy_whatever_its_model(dsh: Dsh) {
        let scratch = installed(dsh);
        add_host_plugin(&scratch, &plugin_with_tool("for_every_preset"));
        for (from, to) in [WITHOUT_CATALOG, OTHER_MODELS] {
            scratch.set(from, to);
        }
        assert_has!(doctor(dsh, &scratch, &[]).expect(1).stdout, "did not reach the model with its tools");
    }
);

#[test]
fn a_host_that_does_not_boot_is_quoted() {
    let scratch = installed(Dsh::V021);
    add_rows(&scratch, WEB_PATCH, &[json!({"id": "agent-loop", "inject": ["absentService"]})]);
    let report = doctor(Dsh::V021, &scratch, &["--json"]).expect(1).json();
    assert_has!(detail(&report, "session"), "dsh exited");
    assert_has!(detail(&report, "session"), "absentService");
}

#[test]
fn each_broken_setting_is_named_once() {
    for ((from, to), finding) in [
        (("./warmup-bootstrap.mjs", "./warmup-bootstrap.mjs\n  disabled: true"), "request 1 is impure"),
        (WITHOUT_CATALOG, "did not reach the model with its tools"),
        (("base: standard", "base: absent"), "`base` absent is unusable"),
        (("reuse: false", "reuse: [false"), "line "),
        (("reuse: false", "reuse: 42"), "`reuse` must be true or false, not 42"),
        (("reuse: false", "reuse: !!js 6 * 7"), "`reuse` must be true or false, not 42"),
    ] {
        let scratch = installed(Dsh::V021);
        scratch.set(from, to);
        let shown = doctor(Dsh::V021, &scratch, &[]).expect(1).stdout;
        assert_eq!(shown.matches(finding).count(), 1, "{shown}");
    }
}

#[test]
fn the_model_that_models_did_not_match_is_named() {
    let scratch = installed(Dsh::V021);
    scratch.set(OTHER_MODELS.0, OTHER_MODELS.1);
    let report = doctor(Dsh::V021, &scratch, &["--json"]).expect(0).json();
    assert_has!(detail(&report, "session"), "no warmup, because its model `deepseek-flash` matches none");
    assert_eq!(check(&report, "session")["notice"], true);
}

#[test]
#[ignore = "another host; .ci/run includes it"]
fn a_build_that_serves_no_presets_is_not_blamed_on_pristine() {
    let scratch = Scratch::installed();
    add_rows(&scratch, HOME_PATCH, &[json!({"id": "session-title-llm", "disabled": true})]);
    assert_has!(doctor(Dsh::V015, &scratch, &[]).expect(1).stdout, "A Standard session fails too");
}

#[test]
fn a_replaced_shell_provider_is_a_notice() {
    let scratch = installed(Dsh::V021);
    add_rows(&scratch, WEB_PATCH, &[json!({"id": "bash-sandbox", "disabled": true})]);
    add_host_plugin(
        &scratch,
        "export const apply = ctx => void ctx.provide('shell', { sandboxMode: 'workspace-write' })",
    );
    let report = doctor(Dsh::V021, &scratch, &["--json"]).expect(0).json();
    assert_has!(detail(&report, "plugins"), "keeping the base's bash");
    assert_eq!(check(&report, "plugins")["notice"], true);
}

#[test]
#[ignore = "another host; .ci/run includes it"]
fn a_host_on_which_request_1_had_to_be_made_pure_is_called_newer() {
    let scratch = installed(Dsh::Imitation);
    let meddlers = World::module("meddlers.mjs");
    let plugin = format!(
        "import {{ meddlers }} from '{meddlers}'
        export function apply(ctx) {{ ctx.on('agent/created', ({{ agent }}) => meddlers.withoutOurAssemble(ctx, agent)) }}"
    );
    add_host_plugin(&scratch, &plugin);
    let report = doctor(Dsh::Imitation, &scratch, &["--json"]).expect(0).json();
    assert_has!(detail(&report, "host"), "this dsh is newer than Pristine");
    assert_eq!(report["requests"][0], json!({"system": MINIMAL, "messages": [WARMUP], "tools": []}));
}

#[test]
fn a_session_without_tools_is_found_on_a_host_that_cannot_list_its_tools() {
    let scratch = installed(Dsh::V021);
    let without_schemas = "export function apply(ctx) { ctx.tools.constructor.prototype.schemas = undefined;";
    let plugin = plugin_with_tool("for_every_preset").replace("export function apply(ctx) {", without_schemas);
    add_host_plugin(&scratch, &plugin);
    scratch.set(WITHOUT_CATALOG.0, WITHOUT_CATALOG.1);
    let report = doctor(Dsh::V021, &scratch, &["--json"]).expect(1).json();
    assert_has!(report["requests"][1]["tools"].to_string(), "for_every_preset");
    assert_has!(detail(&report, "session"), "did not reach the model with its tools");
}

#[test]
fn a_working_session_does_not_excuse_a_changed_script_that_it_never_ran() {
    let scratch = installed(Dsh::V021);
    scratch.write(scratch.preset().join("pristine-shell.bash"), "exit\n");
    assert_has!(doctor(Dsh::V021, &scratch, &[]).expect(1).stdout, "missing or changed: pristine-shell.bash");
}
