//! The `pristine` command on a user's files, with no host and nothing on PATH.

#![cfg(target_os = "linux")]

mod build;
mod bundle;
mod doctor;
mod install;
mod interrupted;
mod uninstall;

use std::fs;
use std::path::PathBuf;

use e2e::*;

const PATCH: &str = "home/cordis.patch.yml";
const SETTINGS: &str = "home/.agent-presets/pristine/agent.cordis.yml";

fn utf16(text: &str) -> Vec<u8> {
    format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect()
}

/// An install of an earlier version, with edited settings and a file of the user's.
fn older_install() -> Scratch {
    let scratch = Scratch::installed();
    scratch.set("subagents: true", "subagents: false # too slow");
    scratch
        .write(SETTINGS, scratch.read(SETTINGS) + "# Mine.\n- {id: mine, name: ./mine/x.mjs, disabled: !!js 1 > 2}\n");
    scratch.write(scratch.preset().join("mine/x.mjs"), "mine");
    scratch.write(scratch.preset().join("warmup-bootstrap.mjs"), "older");
    scratch.write(scratch.preset().join("package.json"), r#"{"version": "0.0.9"}"#);
    scratch
}

/// Gives the web profile a build as its bundle, and returns that bundle's folder.
fn with_bundle(scratch: &Scratch) -> PathBuf {
    let folder = scratch.path("home/profiles/web/node_modules/dsh-pristine");
    scratch.pristine(&["build", "--out", folder.to_str().unwrap()]).expect(0);
    let manifest = r#"{"dependencies": {"dsh-pristine": "*"}, "dsh": {"profile": {"bundles": ["dsh-pristine"]}}}"#;
    scratch.write("home/profiles/web/package.json", manifest);
    folder
}

/// Asserts that a command is refused for this cause, and changes nothing in the home.
#[track_caller]
fn assert_refused(scratch: &Scratch, arguments: &[&str], cause: &str) {
    let before = scratch.snapshot();
    assert_has!(scratch.pristine(arguments).expect(1).stderr, cause);
    assert!(scratch.snapshot() == before);
}
