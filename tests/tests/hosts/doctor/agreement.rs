//! An install that works on the real host is called healthy, however unusual it is.

use super::*;

/// An MCP server with one tool, which is named after the two keys that it is given.
const MCP_SERVER: &str = r#"
import json, os, sys
tool = {"name": os.environ["FIRST"] + "_" + os.environ["SECOND"], "inputSchema": {"type": "object"}}
for line in sys.stdin:
    call = json.loads(line)
    if call["method"] == "initialize":
        info = {"name": "mine", "version": "1"}
        result = {"protocolVersion": call["params"]["protocolVersion"], "capabilities": {"tools": {}}, "serverInfo": info}
        answer = {"result": result}
    elif call["method"] == "tools/list":
        answer = {"result": {"tools": [tool]}}
    else:
        answer = {"error": {"code": -32601, "message": "unknown method"}}
    if "id" in call:
        print(json.dumps({"jsonrpc": "2.0", "id": call["id"], **answer}), flush=True)
"#;

const MCP_ROW: &str = "
- insert:
    - id: mcp-mine
      name: '@deepseek-ai/dsh-mcp-client'
      config:
        transport: stdio
        serverName: mine
        command: python3
        args: [!!js \"dshHomePath('servers/mine.py')\"]
        env: {FIRST: !!js process.env.FIRST_API_KEY, SECOND: !!js process.env.SECOND_API_KEY}
        failOnStartupError: true
";

/// Puts a build in the web profile, as `dsh plugin add` does.
fn add_bundle(scratch: &Scratch) {
    let folder = scratch.path("home/profiles/web/node_modules/dsh-pristine");
    scratch.pristine(&["build", "--out", folder.to_str().unwrap()]).expect(0);
    let bundles = ["@deepseek-ai/dsh-base", "@deepseek-ai/dsh-web-app", "dsh-pristine"];
    let manifest = json!({"dependencies": {"dsh-pristine": "*"}, "dsh": {"profile": {"bundles": bundles}}});
    scratch.write("home/profiles/web/package.json", manifest.to_string());
}

on_hosts!(
    fn the_trial_has_every_plugin_that_a_real_session_has(dsh: Dsh) {
        let mut scratch = installed(dsh);
        let places = [
            ("in_subfolder", "home/mine/deep/x.mjs", "../../mine/deep/x.mjs"),
            ("outside_home", "elsewhere/x.mjs", "../../../elsewhere/x.mjs"),
            ("behind_link", "checkout/lib.mjs", "../../linked.mjs"),
            ("in_package", "home/profiles/web/node_modules/mine/x.mjs", "mine/x.mjs"),
        ];
        for (tool, file, name) in places {
            scratch.write(file, plugin_with_tool(tool));
            add_rows(&scratch, WEB_PATCH, &[json!({"insert": [{"id": tool, "name": name}]})]);
        }
        scratch.write("home/profiles/web/node_modules/mine/package.json", r#"{"name": "mine", "version": "1.0.0"}"#);
        let linked = scratch.write("checkout/index.mjs", "export * from './lib.mjs'");
        symlink(linked, scratch.path("home/linked.mjs")).unwrap();
        scratch.write("home/servers/mine.py", MCP_SERVER);
        scratch.write("home/.env", "SECOND_API_KEY=filed\n");
        scratch.write(WEB_PATCH, scratch.read(WEB_PATCH) + MCP_ROW);
        symlink(&scratch.home, scratch.path("link-to-home")).unwrap();
        scratch.home = scratch.path("link-to-home");

        let report = run(command(dsh, &scratch).env("FIRST_API_KEY", "exported").arg("--json")).expect(0).json();
        assert_eq!(check(&report, "registration")["notice"], false);
        let mut world = World::new(dsh, scratch);
        world.env.push(("FIRST_API_KEY", "exported".into()));
        world.start();
        let real = world.session("pristine").ask("PROMPT").pop().unwrap();
        for tool in ["in_subfolder", "outside_home", "behind_link", "in_package", "mcp__mine__exported_filed"] {
            assert!(real.tool(tool).is_some(), "the real host has no {tool}:\n{}", world.output());
            assert_has!(report["requests"][1]["tools"].to_string(), tool);
        }
    }

    fn a_missing_registration_is_a_fault_where_the_host_needs_it(dsh: Dsh) {
        let scratch = installed(dsh);
        scratch.write(HOME_PATCH, json!(dsh.mends()).to_string());
        assert_has!(doctor(dsh, &scratch, &[]).expect(i32::from(dsh >= Dsh::V021)).stdout, "has no row for Pristine");
    }

    fn the_settings_shown_are_those_that_the_session_ran_with(dsh: Dsh) {
        let scratch = installed(dsh);
        scratch.set("subagents: true", "subagents: false");
        let config = json!({"warmup-bootstrap": {"message": "FROM-PATCH"}});
        add_rows(&scratch, HOME_PATCH, &[json!({"id": "pristine-home", "config": config})]);
        let report = doctor(dsh, &scratch, &["--json"]).expect(0).json();
        assert_has!(detail(&report, "settings"), "subagents: false");
        let is_in_force = report["requests"][0]["messages"] == json!(["FROM-PATCH"]);
        assert_eq!(is_in_force, dsh >= Dsh::V021);
        assert_eq!(detail(&report, "settings").contains("FROM-PATCH"), is_in_force);
        assert_eq!(report.to_string().contains("has no effect before dsh 0.1.7"), !is_in_force);
    }

    fn a_bundle_is_an_install_where_the_host_takes_it(dsh: Dsh) {
        let scratch = Scratch::default();
        add_bundle(&scratch);
        let config = json!({"warmup-bootstrap": {"message": "FROM-PROFILE"}});
        add_rows(&scratch, WEB_PATCH, &[json!({"id": "pristine", "config": config})]);
        add_rows(&scratch, WEB_PATCH, &dsh.mends());
        if dsh < Dsh::V021 {
            assert_has!(doctor(dsh, &scratch, &[]).expect(1).stdout, "only as a bundle, which needs dsh 0.1.7");
            return;
        }
        let report = doctor(dsh, &scratch, &["--json"]).expect(0).json();
        assert_has!(detail(&report, "files"), "as a bundle");
        assert_eq!(report["requests"][0]["messages"], json!(["FROM-PROFILE"]));
        let shown = format!("message: \"FROM-PROFILE\" (set in {})", scratch.path(WEB_PATCH).display());
        assert_eq!(detail(&report, "settings"), shown);
    }

    fn a_profile_without_presets_is_healthy_once_it_has_the_warmup(dsh: Dsh) {
        let scratch = installed(dsh);
        let shown = doctor(dsh, &scratch, &["--profile", "headless"]).expect(1).stdout;
        assert_has!(shown, "run `pristine install --profile headless`");
        scratch.pristine(&["install", "--profile", "headless"]).expect(0);
        assert_has!(doctor(dsh, &scratch, &["--profile", "headless"]).expect(0).stdout, "request 1 is pure");
    }
);

#[test]
fn with_a_bundle_and_an_install_the_last_patch_to_set_a_key_is_named() {
    let scratch = installed(Dsh::V021);
    add_bundle(&scratch);
    let from_profile = json!({"warmup-bootstrap": {"message": "FROM-PROFILE"}, "catalog-swap": {"without": []}});
    add_rows(&scratch, WEB_PATCH, &[json!({"id": "pristine", "config": from_profile})]);
    let from_home = json!({"warmup-bootstrap": {"reuse": true}, "catalog-swap": {"without": ["str-replace-editor"]}});
    add_rows(&scratch, HOME_PATCH, &[json!({"id": "pristine-home", "config": from_home})]);

    let report = doctor(Dsh::V021, &scratch, &["--json"]).expect(0).json();
    assert_eq!(report["requests"][0]["messages"], json!(["FROM-PROFILE"]));
    assert!(!report["requests"][1]["tools"].to_string().contains("str_replace_editor"));
    for (setting, patch) in [(r#"message: "FROM-PROFILE""#, WEB_PATCH), (r#"["str-replace-editor"]"#, HOME_PATCH)] {
        assert_has!(detail(&report, "settings"), format!("{setting} (set in {})", scratch.path(patch).display()));
    }
}

#[test]
fn profiles_that_serve_a_client_are_tried_on_their_own_model() {
    let scratch = Scratch::installed();
    let manifest = json!({"dsh": {"profile": {"bundles": ["@deepseek-ai/dsh-sdk-minimal"]}}});
    scratch.write("home/profiles/sdk-minimal/package.json", manifest.to_string());
    scratch.pristine(&["install", "--profile", "sdk", "--profile", "sdk-minimal", "--profile", "acp"]).expect(0);
    for profile in ["sdk", "sdk-minimal"] {
        assert_has!(doctor(Dsh::V021, &scratch, &["--profile", profile]).expect(0).stdout, "request 1 is pure");
    }
    let route = json!({"provider": "deepseek-official", "model": "deepseek-v4-pro"});
    add_rows(&scratch, "home/profiles/acp/cordis.patch.yml", &[json!({"id": "acp", "config": route})]);
    scratch.set(r#"["*"]"#, "[other]");
    assert_has!(doctor(Dsh::V021, &scratch, &["--profile", "acp"]).expect(0).stdout, "its model `deepseek-v4-pro`");
}

#[test]
fn a_warmup_row_written_by_hand_needs_no_install() {
    let scratch = Scratch::default();
    scratch.pristine(&["build", "--only", "warmup-bootstrap", "--out", "warmup"]).expect(0);
    let module = file_url(scratch.project.join("warmup/warmup-bootstrap.mjs"));
    let row = json!({"id": "warmup-bootstrap", "name": module, "config": {"message": "BY-HAND"}});
    add_rows(&scratch, "home/profiles/headless/cordis.patch.yml", &[json!({"insert": [row]})]);
    let report = doctor(Dsh::V021, &scratch, &["--json", "--profile", "headless"]).expect(0).json();
    assert_eq!(report["requests"][0]["messages"], json!(["BY-HAND"]));
    assert_eq!(detail(&report, "settings"), r#"message: "BY-HAND""#);
}

#[test]
fn a_web_profile_of_another_name_runs_on_a_dsh_that_is_not_on_path() {
    let scratch = Scratch::default();
    add_bundle(&scratch);
    fs::rename(scratch.path("home/profiles/web"), scratch.path("home/profiles/work")).unwrap();
    let dsh = Dsh::V021.bin().join("dsh");
    let flags = ["doctor", "--profile", "work", "--dsh", dsh.to_str().unwrap()];
    let shown = run(scratch.command(pristine()).args(flags)).expect(0).stdout;
    assert_has!(shown, "the bundle in the work profile");
    assert_has!(shown, format!(" at {}", dsh.display()));
}

#[test]
fn faults_that_do_no_harm_on_this_host_are_notices_with_their_fix() {
    let scratch = installed(Dsh::V021);
    // An older version, in a linked folder, registered by URL, with a setting that only Windows reads.
    fs::rename(scratch.preset(), scratch.path("moved")).unwrap();
    symlink(scratch.path("moved"), scratch.preset()).unwrap();
    let row = json!({"id": "pristine-home", "name": file_url(scratch.path("moved/register.mjs"))});
    scratch.write(HOME_PATCH, json!([{"insert": [row]}]).to_string());
    scratch.set("windowsShell: git-bash", "windowsShell: cmd");
    let version = env!("CARGO_PKG_VERSION");
    for file in fs::read_dir(scratch.preset()).unwrap().map(|entry| entry.unwrap().path()) {
        if file.extension() == Some("json".as_ref()) {
            scratch.write(&file, scratch.read(&file).replace(version, "0.0.9"));
        }
    }

    let report = doctor(Dsh::V021, &scratch, &["--json"]).expect(0).json();
    assert_has!(detail(&report, "files"), "version 0.0.9");
    assert_eq!(check(&report, "files")["notice"], true);
    assert_has!(check(&report, "files")["fix"].to_string(), "pristine install --upgrade");
    assert_has!(report.to_string(), "must be git-bash, wsl or pwsh");
    World::boot(Dsh::V021, scratch).assert_works();
}

#[test]
fn the_desktop_profile_is_judged_by_its_files_because_dsh_will_not_start_it() {
    let scratch = Scratch::default();
    let doctor = || doctor(Dsh::V021, &scratch, &["--profile", "desktop"]);
    assert_has!(doctor().expect(1).stdout, "run `pristine install`");

    add_bundle(&scratch);
    fs::rename(scratch.path("home/profiles/web"), scratch.path("home/profiles/desktop")).unwrap();
    let shown = doctor().expect(2).stdout;
    assert_has!(shown, "the bundle in the desktop profile");
    assert_has!(shown, "only the Desktop app can start this profile");
    assert_has!(shown, "`pristine verify`");

    scratch.pristine(&["install"]).expect(0);
    assert_has!(doctor().expect(2).stdout, "pristine-home");
    fs::rename(scratch.preset(), scratch.path("moved")).unwrap();
    symlink(scratch.path("moved"), scratch.preset()).unwrap();
    doctor().expect(2);
    scratch.write(scratch.preset().join("package.json"), r#"{"version": "0.0.9"}"#);
    assert_has!(doctor().expect(2).stdout, "version 0.0.9");
    scratch.set("reuse: false", "reuse: 42");
    assert_has!(doctor().expect(1).stdout, "`reuse` must be true or false");
}
