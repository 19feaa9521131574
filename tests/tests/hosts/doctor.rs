//! `pristine doctor` with a real host. What it finds in files alone is in `tests/cli`.

use std::fs;
use std::os::unix::fs::{MetadataExt, symlink};
use std::path::PathBuf;

use super::*;

/// An install whose profile has what this build needs to serve presets.
fn installed(dsh: Dsh) -> Scratch {
    let scratch = Scratch::installed();
    let mends: String = dsh.mends().iter().map(|row| format!("- {row}\n")).collect();
    scratch.write("home/cordis.patch.yml", scratch.read("home/cordis.patch.yml") + &mends);
    fs::create_dir(scratch.path("tmp")).unwrap();
    scratch
}

fn doctor(dsh: Dsh, scratch: &Scratch, flags: &[&str]) -> Ran {
    run(scratch.command_with(dsh, pristine()).env("TMPDIR", scratch.path("tmp")).arg("doctor").args(flags))
}

/// What is in doctor's temporary folder.
fn temporary(scratch: &Scratch) -> impl Iterator<Item = PathBuf> {
    fs::read_dir(scratch.path("tmp")).unwrap().map(|entry| entry.unwrap().path())
}

/// Whether any process has this scratch in its environment.
fn has_processes(scratch: &Scratch) -> bool {
    let mark = format!("TMPDIR={}", scratch.path("tmp").display());
    let environments =
        fs::read_dir("/proc").unwrap().filter_map(|entry| fs::read(entry.ok()?.path().join("environ")).ok());
    environments.into_iter().any(|environment| String::from_utf8_lossy(&environment).contains(&mark))
}

on_hosts!(
    fn a_healthy_install_is_tried_without_a_trace(dsh: Dsh) {
        let scratch = installed(dsh);
        // Neither a store that was moved, nor a key, nor the configured model may be touched.
        let model = Model::start();
        let moved = json!({"id": "session-persistence-jsonl", "config": {"root": scratch.path("home/moved")}});
        let route = json!({"id": "llm-deepseek", "config": {"baseURL": model.url}});
        scratch
            .write("home/cordis.patch.yml", format!("{}- {moved}\n- {route}\n", scratch.read("home/cordis.patch.yml")));
        scratch.write("home/.env", "DEEPSEEK_API_KEY=secret\n");
        let before = scratch.snapshot();
        let report = doctor(dsh, &scratch, &["--json", "--rows"]).expect(0).json();
        assert_eq!(report["requests"][0], json!({"system": MINIMAL, "messages": [WARMUP], "tools": []}));
        assert_has!(report["requests"][1]["tools"].to_string(), "str_replace_editor");
        assert_has!(report["rows"].to_string(), "dsh-tool-bash-persistent");
        assert!(scratch.snapshot() == before && model.requests().is_empty() && model.titles().is_empty());
        wait_for("the host to be gone", || (!has_processes(&scratch)).then_some(()));
        assert!(temporary(&scratch).all(|path| !path.file_name().unwrap().to_string_lossy().contains("pristine")));
    }

    fn a_missing_registration_is_a_fault_where_the_host_needs_it(dsh: Dsh) {
        let scratch = installed(dsh);
        scratch.write("home/cordis.patch.yml", json!(dsh.mends()).to_string());
        assert_has!(doctor(dsh, &scratch, &[]).expect(i32::from(dsh == Dsh::V021)).stdout, "has no row for Pristine");
    }

    fn a_mount_error_is_shown_in_the_hosts_words(dsh: Dsh) {
        let scratch = installed(dsh);
        scratch
            .write(scratch.preset().join("mine.mjs"), "export function apply() { throw new Error('MY-PLUGIN-BROKE') }");
        scratch.set("# On Windows", "- {id: mine, name: ./mine.mjs}\n# On Windows");
        let shown = doctor(dsh, &scratch, &[]).expect(1).stdout;
        assert_has!(shown, "MY-PLUGIN-BROKE");
        assert_has!(shown, "Fix: ");
    }
);

#[test]
fn what_only_a_session_can_show_is_named() {
    for (from, to, status, finding) in [
        ("./warmup-bootstrap.mjs", "./warmup-bootstrap.mjs\n  disabled: true", 1, "request 1 is impure"),
        ("./catalog-swap.mjs", "./catalog-swap.mjs\n  disabled: true", 1, "did not reach the model with its tools"),
        ("base: standard", "base: absent", 1, "`base` absent is unusable"),
        ("reuse: false", "reuse: !!js 6 * 7", 1, "`reuse` must be true or false, not 42"),
        (r#"["*"]"#, "[other]", 0, "no warmup, because its model matches none"),
    ] {
        let scratch = installed(Dsh::V021);
        scratch.set(from, to);
        assert_has!(doctor(Dsh::V021, &scratch, &[]).expect(status).stdout, finding);
    }
}

#[test]
fn a_host_that_does_not_boot_is_quoted() {
    let scratch = installed(Dsh::V021);
    scratch.write("home/profiles/web/cordis.patch.yml", "not: a list\n");
    assert_has!(doctor(Dsh::V021, &scratch, &[]).expect(1).stdout, "must be a top-level YAML array");
}

#[test]
fn the_copy_of_the_home_is_private_and_goes_with_the_host_if_doctor_is_killed() {
    let scratch = installed(Dsh::V021);
    scratch.write(scratch.preset().join("slow.mjs"), "export const apply = () => new Promise(() => {})");
    scratch.set("# On Windows", "- {id: slow, name: ./slow.mjs}\n# On Windows");
    // The copy links to this folder, and removing the copy must not follow the link.
    scratch.write("packages/mine/index.js", "linked");
    symlink(scratch.path("packages"), scratch.preset().join("packages")).unwrap();
    let mut doctor =
        scratch.command_with(Dsh::V021, pristine()).env("TMPDIR", scratch.path("tmp")).arg("doctor").spawn().unwrap();
    let copy = wait_for("the host to start", || temporary(&scratch).find(|path| path.join("output").exists()));
    let mode = copy.metadata().unwrap().mode();
    doctor.kill().and_then(|()| doctor.wait()).unwrap();
    wait_for("the host to be gone", || (!has_processes(&scratch)).then_some(()));
    assert_eq!((mode & 0o777, copy.exists()), (0o700, false));
    assert_eq!(scratch.read("packages/mine/index.js"), "linked");
}
