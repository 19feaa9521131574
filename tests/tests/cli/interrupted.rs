//! All or nothing. strace stops the real binary at each system call that changes the disk.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::process::Stdio;

use super::*;

const CHANGES: [&str; 9] =
    ["mkdir", "write", "fsync", "chmod", "rename", "renameat2", "unlink", "unlinkat", "copy_file_range"];

/// What a host sees of the preset. The registration does nothing without the folder, and must be there with it.
fn live(scratch: &Scratch) -> BTreeMap<PathBuf, Vec<u8>> {
    let mut files = scratch.snapshot();
    let patch = scratch.read(PATCH);
    assert!(patch.starts_with("- id: mine\n") && patch.ends_with('\n'), "{patch}");
    assert!(!scratch.preset().join("register.mjs").exists() || patch.contains("pristine-home"));
    files.retain(|path, _| {
        path.starts_with(".agent-presets") && !path.to_string_lossy().contains("/.pristine-") && path.iter().count() > 1
    });
    files
}

/// What each backup holds as the warmup's shim.
fn shims_in_backups(scratch: &Scratch) -> Vec<String> {
    let is_shim = |path: &PathBuf| path.to_string_lossy().contains("backup") && path.ends_with("warmup-bootstrap.mjs");
    scratch.snapshot().into_keys().filter(is_shim).map(|path| scratch.read(scratch.home.join(path))).collect()
}

/// Runs the command once per call, with `fault` injected there, and checks each outcome and the run after it.
fn at_every_call(set_up: fn() -> Scratch, arguments: &[&str], fault: &str) {
    let prepare = || {
        let scratch = set_up();
        let rest = fs::read_to_string(scratch.path(PATCH)).unwrap_or_default();
        scratch.write(PATCH, format!("- id: mine\n{rest}"));
        scratch
    };
    let finished = prepare();
    let old = live(&finished);
    finished.pristine(arguments).expect(0);
    let new = live(&finished);
    let mut interrupted = 0;
    for call in CHANGES {
        for nth in 1.. {
            let scratch = prepare();
            let patch = scratch.read(PATCH);
            let mut strace = scratch.command(fetch("strace").join("strace"));
            strace.args(["-o", "trace", "-e", &format!("inject=?{call}:{fault}:when={nth}")]);
            let ran = run(strace.arg(pristine()).args(arguments));
            let trace = scratch.read("project/trace");
            if !trace.contains("INJECTED") && !trace.contains("killed by SIGKILL") {
                ran.expect(0);
                break;
            }
            interrupted += 1;
            let now = live(&scratch);
            // Uninstall takes the whole folder away, and then brings the user's own files back.
            let is_offline = arguments[0] == "uninstall" && now.keys().all(|path| new.contains_key(path));
            assert!(now == old || now == new || is_offline, "{call} {nth} left {:?}", now.keys());
            assert!(shims_in_backups(&scratch).iter().all(|shim| shim == "older"), "{call} {nth}: a backup is new");
            if ran.status == Some(1) && arguments[0] == "install" {
                assert!(
                    now == old && scratch.read(PATCH) == patch,
                    "{call} {nth} failed and changed something: {}",
                    ran.stderr
                );
            }
            scratch.pristine(arguments).expect(0);
            assert!(live(&scratch) == new, "{call} {nth}");
            assert!(shims_in_backups(&scratch) == shims_in_backups(&finished), "{call} {nth}: the backup is lost");
            assert_eq!(scratch.read(PATCH).lines().count(), finished.read(PATCH).lines().count());
            let litter = scratch.snapshot().into_keys().find(|path| {
                let path = path.to_string_lossy();
                path.contains(".pristine-") && !path.contains("backup")
            });
            assert_eq!(litter, None, "{call} {nth}");
        }
    }
    assert!(interrupted > 15, "only {interrupted} calls were interrupted");
}

#[test]
#[ignore = "needs strace; .ci/run includes it"]
fn a_kill_at_any_point() {
    at_every_call(Scratch::default, &["install", "--profile", "sdk"], "signal=KILL");
    at_every_call(older_install, &["install", "--upgrade"], "signal=KILL");
    at_every_call(older_install, &["uninstall", "--yes"], "signal=KILL");
    at_every_call(Scratch::installed_by_0_1_1, &["uninstall", "--yes"], "signal=KILL");
}

#[test]
#[ignore = "needs strace; .ci/run includes it"]
fn a_full_disk_or_a_read_only_home_at_any_point() {
    at_every_call(Scratch::default, &["install"], "error=ENOSPC");
    at_every_call(older_install, &["install", "--upgrade"], "error=ENOSPC");
    at_every_call(Scratch::installed, &["uninstall", "--yes"], "error=EROFS");
}

#[test]
#[ignore = "needs strace; .ci/run includes it"]
fn a_kill_between_any_renames_where_folders_cannot_be_exchanged() {
    for nth in 1..=4 {
        let scratch = older_install();
        let settings = scratch.read(SETTINGS);
        let mut strace = scratch.command(fetch("strace").join("strace"));
        strace.args(["-o", "trace", "-e", "inject=renameat2:error=EINVAL"]);
        strace.args(["-e", &format!("inject=rename:signal=KILL:when={nth}")]);
        let ran = run(strace.arg(pristine()).args(["install", "--upgrade"]));
        assert_eq!(ran.status == Some(0), nth == 4, "an upgrade takes three renames there");
        assert!(shims_in_backups(&scratch).iter().all(|shim| shim == "older"), "{nth}: a backup is new");
        scratch.pristine(&["install", "--upgrade"]).expect(0);
        assert_eq!((shims_in_backups(&scratch), scratch.read(SETTINGS)), (vec!["older".into()], settings));
    }
}

#[test]
fn an_upgrade_killed_between_two_renames_is_finished_by_the_next_run() {
    // Where folders cannot be exchanged, this is the state between the renames.
    let scratch = Scratch::installed();
    scratch.set("reuse: false", "reuse: true");
    let before = scratch.snapshot();
    fs::rename(scratch.preset(), scratch.path("home/.agent-presets/.pristine-ready")).unwrap();
    scratch.pristine(&["install"]).expect(0);
    assert!(scratch.snapshot() == before);
}

#[test]
fn installs_at_once_make_one_install() {
    for _ in 0..5 {
        let scratch = Scratch::default();
        let start = |_| scratch.command(pristine()).arg("install").stdout(Stdio::piped()).spawn().unwrap();
        let outputs = [(); 8].map(start).map(|child| child.wait_with_output().unwrap());
        assert!(outputs.iter().all(|output| output.status.success()));
        assert_eq!(
            outputs.iter().filter(|output| String::from_utf8_lossy(&output.stdout).contains("Installed")).count(),
            1
        );
        assert_eq!(scratch.read(PATCH).matches("pristine-home").count(), 1);
    }
}
