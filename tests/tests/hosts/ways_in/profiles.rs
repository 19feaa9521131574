//! The warmup in profiles without presets.

use std::io::{BufRead, BufReader, Lines, Write};
use std::process::{Child, ChildStdout, Command, Stdio};

use super::*;

on_hosts!(
    fn headless_is_silent_about_the_registration_and_warms_up_through_one_patch(dsh: Dsh) {
        let world = headless_world(dsh, Scratch::installed());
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

    fn headless_warms_up_with_the_one_settings_file_until_uninstall(dsh: Dsh) {
        let scratch = Scratch::default();
        scratch.pristine(&["install", "--link", "--profile", "headless"]).expect(0);
        scratch.set(&format!("\"{WARMUP}\""), "!!js \"'MY-' + 'WARMUP'\"");
        let world = headless_world(dsh, scratch);
        let requests = |patch| {
            world.model.forget();
            let stderr = headless(&world, patch).stderr;
            assert!(!stderr.contains("pristine"), "{stderr}");
            world.model.requests()
        };
        let [warmup, real] = &requests(None)[..] else { panic!("not two requests") };
        assert_eq!((warmup.system().as_str(), warmup.tools().len()), (MINIMAL, 0));
        assert_has!(warmup.said(), "MY-WARMUP");
        real.assert_asks(&["PROMPT", "AGENTS-RULE"]);

        let [patched, _] = &requests(Some("preset/warmup.patch.yml"))[..] else { panic!("not two requests") };
        patched.assert_pure();

        world.scratch.pristine(&["uninstall", "--yes"]).expect(0);
        let [plain] = &requests(None)[..] else { panic!("not one request") };
        assert_like_control(real, plain);
    }

    fn headless_runs_whatever_happens_to_the_folder(dsh: Dsh) {
        let scratch = Scratch::default();
        scratch.pristine(&["install", "--profile", "headless"]).expect(0);
        let world = headless_world(dsh, scratch);
        world.scratch.set(r#"["*"]"#, "[*-pro]");
        assert_has!(headless(&world, None).stderr, "agent.cordis.yml");
        world.model.requests()[0].assert_pure();
        world.model.forget();

        for file in ["warmup-bootstrap.mjs", "pristine-loader.mjs"] {
            fs::remove_file(world.scratch.preset().join(file)).unwrap();
            assert_has!(headless(&world, None).stderr, "without the warmup");
            assert_eq!(world.model.forget(), 1);
        }
        fs::remove_dir_all(world.scratch.preset()).unwrap();
        assert!(!headless(&world, None).stderr.contains("pristine"));
    }
);

#[test]
fn the_sdk_warms_up_through_the_patch_and_through_its_profile() {
    for by_profile in [false, true] {
        let world = World::new(Dsh::V021, Scratch::installed());
        let mut command = world.command();
        command.args(["--profile", "sdk"]);
        if by_profile {
            world.scratch.pristine(&["install", "--profile", "sdk"]).expect(0);
        } else {
            command.arg("--patch").arg(world.scratch.preset().join("warmup.patch.yml"));
        }
        let mut client = RpcClient::start(command);
        let cwd = &world.scratch.project;
        client.call("initialize", json!({"cwd": cwd, "provider": "deepseek-official", "model": "deepseek-v4-pro"}));
        client
            .call("session/prompt", json!({"sessionId": "one", "contentBlocks": [{"type": "text", "text": "PROMPT"}]}));
        client
            .lines
            .find(|line| line.as_ref().is_ok_and(|line| line.contains("session.status") && line.contains("idle")));
        let [warmup, real] = &world.model.requests()[..] else { panic!("not two requests") };
        warmup.assert_pure();
        real.assert_asks(&["PROMPT"]);
    }
}

#[test]
fn acp_warms_up_through_its_profile() {
    let world = World::new(Dsh::V021, Scratch::default());
    world.scratch.pristine(&["install", "--profile", "acp"]).expect(0);
    let mut command = world.command();
    command.args(["--profile", "acp"]);
    let mut client = RpcClient::start(command);
    client.call("initialize", json!({"protocolVersion": 1, "clientCapabilities": {}}));
    let session = client.call("session/new", json!({"cwd": world.scratch.project, "mcpServers": []}));
    let prompt = json!({"sessionId": session["sessionId"], "prompt": [{"type": "text", "text": "PROMPT"}]});
    assert_eq!(client.call("session/prompt", prompt)["stopReason"], "end_turn");
    let [warmup, real] = &world.model.requests()[..] else { panic!("not two requests") };
    warmup.assert_pure();
    real.assert_asks(&["PROMPT"]);
}

/// Speaks JSON-RPC to a host over its standard streams, and ends it when dropped.
struct RpcClient {
    host: Child,
    lines: Lines<BufReader<ChildStdout>>,
}

impl RpcClient {
    fn start(mut command: Command) -> Self {
        let mut host = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        Self { lines: BufReader::new(host.stdout.take().unwrap()).lines(), host }
    }

    fn call(&mut self, method: &str, params: Value) -> Value {
        let request = json!({"jsonrpc": "2.0", "id": method, "method": method, "params": params});
        writeln!(self.host.stdin.as_ref().unwrap(), "{request}").unwrap();
        let mut messages = self.lines.by_ref().map(|line| serde_json::from_str::<Value>(&line.unwrap()).unwrap());
        let answer = messages.find(|message| message["id"] == method).unwrap();
        answer.get("result").unwrap_or_else(|| panic!("{answer}")).clone()
    }
}

impl Drop for RpcClient {
    fn drop(&mut self) {
        let _ = self.host.kill();
        let _ = self.host.wait();
    }
}
