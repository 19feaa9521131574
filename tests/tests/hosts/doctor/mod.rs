//! `pristine doctor` with a real host. What it finds in files alone is in `tests/cli`.

mod agreement;
mod faults;
mod runner;

use std::fs;
use std::os::unix::fs::symlink;
use std::process::Command;

use serde_json::Value;

use super::*;

const HOME_PATCH: &str = "home/cordis.patch.yml";
const WEB_PATCH: &str = "home/profiles/web/cordis.patch.yml";

/// An install whose profile has what this build needs to serve presets.
fn installed(dsh: Dsh) -> Scratch {
    let scratch = Scratch::installed();
    add_rows(&scratch, HOME_PATCH, &dsh.mends());
    scratch
}

fn add_rows(scratch: &Scratch, patch: &str, rows: &[Value]) {
    let old = fs::read_to_string(scratch.path(patch)).unwrap_or_default();
    let new: String = rows.iter().map(|row| format!("- {row}\n")).collect();
    scratch.write(patch, old + &new);
}

/// Adds a plugin of the user's to the installed preset.
fn add_plugin(scratch: &Scratch, code: &str) {
    scratch.write(scratch.preset().join("mine.mjs"), code);
    let settings = scratch.preset().join("agent.cordis.yml");
    scratch.write(&settings, scratch.read(&settings) + "- {id: mine, name: ./mine.mjs}\n");
}

/// Adds a plugin of the user's to the whole web profile.
fn add_host_plugin(scratch: &Scratch, code: &str) {
    scratch.write("home/mine.mjs", code);
    add_rows(scratch, WEB_PATCH, &[json!({"insert": [{"id": "mine", "name": "../../mine.mjs"}]})]);
}

/// A plugin that shows that it has loaded by adding a tool.
fn plugin_with_tool(name: &str) -> String {
    let tool = json!({"name": name, "description": "Mine.", "parameters": {"type": "object", "properties": {}}});
    format!(
        "export const inject = ['tools']
        export function apply(ctx) {{
          ctx.tools.register({{ ...{tool}, output: {{ schema: {{ type: 'null' }}, render: () => [] }}, execute: async () => null }})
        }}"
    )
}

/// `pristine doctor`, with a temporary folder of its own.
fn command(dsh: Dsh, scratch: &Scratch) -> Command {
    fs::create_dir_all(scratch.path("tmp")).unwrap();
    let mut command = scratch.command_with(dsh, pristine());
    command.env("TMPDIR", scratch.path("tmp")).arg("doctor");
    command
}

fn doctor(dsh: Dsh, scratch: &Scratch, flags: &[&str]) -> Ran {
    run(command(dsh, scratch).args(flags))
}

/// The first check of this name in a JSON report.
#[track_caller]
fn check<'a>(report: &'a Value, name: &str) -> &'a Value {
    let found = report["checks"].as_array().unwrap().iter().find(|check| check["name"] == name);
    found.unwrap_or_else(|| panic!("no check {name} in {report:#}"))
}

#[track_caller]
fn detail<'a>(report: &'a Value, name: &str) -> &'a str {
    check(report, name)["detail"].as_str().unwrap()
}
