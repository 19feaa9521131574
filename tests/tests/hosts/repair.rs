//! `pristine repair`, on logs that the hosts have written with a message that has no id.

use std::fs::{self, File};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use super::*;

/// A running host in which every session logs such a message.
fn damaging(dsh: Dsh, scratch: Scratch) -> World {
    let mut world = World::new(dsh, scratch);
    world.patch.push(World::plugin("warmup-without-id.mjs"));
    world.start();
    world
}

/// The id of a new session that has done one task, and is stored.
fn damaged_session(world: &World) -> String {
    let session = world.session("standard");
    session.ask("FIRST");
    session.run("flush");
    session.id
}

#[track_caller]
fn assert_locked(world: &World, id: &str) {
    assert_has!(world.try_call("resume", json!({"id": id, "preset": "standard"})).unwrap_err(), "identified message");
}

/// Reopens a session, and asserts that the model is sent each text.
#[track_caller]
fn assert_reopens(world: &World, id: &str, history: &[&str]) {
    let body = world.resume(id, "standard").ask("AFTER").pop().unwrap().body.to_string();
    for text in history {
        assert_has!(body, text);
    }
}

fn frames(mut log: &[u8]) -> Vec<&[u8]> {
    let mut frames = Vec::new();
    while !log.is_empty() {
        frames.push(log.split_off(..zstd::zstd_safe::find_frame_compressed_size(log).unwrap()).unwrap());
    }
    frames
}

fn unpacked(log: &[u8]) -> String {
    String::from_utf8(zstd::decode_all(log).unwrap()).unwrap()
}

fn backup_of(log: &Path) -> PathBuf {
    log.with_added_extension("backup-1")
}

on_hosts!(
    fn a_locked_session_comes_back_whole(dsh: Dsh) {
        let mut world = damaging(dsh, Scratch::default());
        let id = damaged_session(&world);
        world.restart("TERM");
        assert_locked(&world, &id);
        let scratch = &world.scratch;
        let log = scratch.log(&id);
        let old = fs::read(&log).unwrap();
        let date = log.metadata().unwrap().modified().unwrap();
        let advice = scratch.pristine(&["verify", log.to_str().unwrap()]).expect(1).stdout;
        assert!(advice.contains("`pristine repair`") && !advice.contains("doctor"), "{advice}");

        assert_has!(scratch.pristine(&["repair", "--dry-run"]).expect(0).stdout, "Would repair");
        assert_has!(scratch.pristine(&["repair"]).expect(1).stderr, "--yes");
        assert!(fs::read(&log).unwrap() == old && !backup_of(&log).exists());

        assert_has!(scratch.pristine(&["repair", "--yes"]).expect(0).stdout, "Repaired 1 log.");
        let new = fs::read(&log).unwrap();
        assert_eq!(unpacked(&new).replacen(&format!(r#""id":"repaired-1-{id}","#), "", 1), unpacked(&old));
        let changed: Vec<usize> = (0..frames(&old).len()).filter(|at| frames(&old)[*at] != frames(&new)[*at]).collect();
        assert!(changed.len() == 1 && changed[0] > 0, "these frames changed: {changed:?}");
        assert_eq!(fs::read(backup_of(&log)).unwrap(), old);
        for file in [&log, &backup_of(&log)] {
            let file = file.metadata().unwrap();
            assert_eq!((file.permissions().mode() & 0o777, file.modified().unwrap()), (0o600, date));
        }

        assert_has!(scratch.pristine(&["repair", "--yes"]).expect(0).stdout, "Nothing to repair in 1 log.");
        assert!(fs::read(&log).unwrap() == new && !log.with_added_extension("backup-2").exists());
        assert_reopens(&world, &id, &["NO-ID", "FIRST"]);
        world.attach(&id).migrated();
    }

    fn a_log_that_a_host_may_be_writing_is_left_alone(dsh: Dsh) {
        let mut world = damaging(dsh, Scratch::default());
        let id = damaged_session(&world);
        let gate = Gate::default();
        let held = Reply { midway: Some(gate.clone()), ..Reply::text("LATE-REPLY") };
        world.model.script(move |_| Some(held.clone()));
        let session = world.attach(&id);
        session.send("followup", "SECOND");
        gate.reached(1);
        session.run("flush");
        let log = world.scratch.log(&id);
        for flag in ["--dry-run", "--yes"] {
            assert_has!(world.scratch.pristine(&["repair", flag]).expect(1).stderr, "quit dsh");
        }
        assert!(!backup_of(&log).exists());
        gate.open();
        session.idle();
        session.run("flush");

        // A host with a lock keeps even an idle session. One without carries on in the repaired file.
        let has_lock = log.with_file_name("session.lock").exists();
        world.scratch.pristine(&["repair", "--yes"]).expect(i32::from(has_lock));
        session.ask("THIRD");
        session.run("flush");
        world.end("TERM");
        world.scratch.pristine(&["repair", "--yes"]).expect(0);
        world.start();
        assert_reopens(&world, &id, &["FIRST", "SECOND", "LATE-REPLY", "THIRD"]);
    }
);

#[test]
#[ignore = "another host; .ci/run includes it"]
fn a_plain_log_that_was_killed_in_a_turn_is_repaired_once_it_is_still() {
    let mut world = World::new(Dsh::V012, Scratch::default());
    let config = json!({"root": world.scratch.path("plain"), "compression": "none"});
    world.patch.push(json!({"id": "session-persistence-jsonl", "config": config}));
    world.patch.push(World::plugin("warmup-without-id.mjs"));
    world.start();
    let id = damaged_session(&world);
    let gate = Gate::default();
    let held = Reply { before: Some(gate.clone()), ..Reply::default() };
    world.model.script(move |_| Some(held.clone()));
    world.attach(&id).send("followup", "SECOND");
    gate.reached(1);
    world.attach(&id).run("flush");
    world.restart("KILL");
    world.model.reset();
    assert_locked(&world, &id);

    assert_has!(world.scratch.pristine(&["repair", "--yes", "../plain"]).expect(1).stderr, "in a minute");
    let project = world.scratch.path("plain").read_dir().unwrap().next().unwrap().unwrap().path();
    let log = project.join(&id).join("session.jsonl");
    File::open(&log).unwrap().set_modified(SystemTime::now() - Duration::from_secs(61)).unwrap();
    world.scratch.pristine(&["repair", "--yes", "../plain"]).expect(0);
    let id_field = format!(r#""id":"repaired-1-{id}","#);
    assert_eq!(world.scratch.read(&log).replacen(&id_field, "", 1), world.scratch.read(backup_of(&log)));
    assert_reopens(&world, &id, &["FIRST", "SECOND"]);
}

#[test]
#[ignore = "another host; .ci/run includes it"]
fn links_stay_links_and_what_cannot_be_repaired_is_named() {
    let mut world = damaging(Dsh::V012, Scratch::default());
    let id = damaged_session(&world);
    world.end("TERM");
    let scratch = &world.scratch;
    let log = scratch.log(&id);
    let old = fs::read(&log).unwrap();

    scratch.write("project/export.zip", "PK");
    scratch.write("project/cut/session.jsonl", unpacked(&old) + "not an event\n");
    for (path, cause) in [("export.zip", "only a copy"), ("missing", "No such file"), ("cut", "not a session event")] {
        assert_has!(scratch.pristine(&["repair", "--yes", path]).expect(2).stderr, cause);
    }
    fs::set_permissions(&log, fs::Permissions::from_mode(0o400)).unwrap();
    assert_has!(scratch.pristine(&["repair", "--yes"]).expect(1).stderr, "read-only");
    fs::set_permissions(&log, fs::Permissions::from_mode(0o600)).unwrap();

    let link = scratch.path("project/link.zstd");
    symlink(&log, &link).unwrap();
    scratch.write(backup_of(&log), "an earlier backup");
    assert_has!(scratch.pristine(&["repair", "--yes", "link.zstd", "../home"]).expect(0).stdout, "Repaired 1 log.");
    assert!(link.is_symlink());
    assert_has!(unpacked(&fs::read(&log).unwrap()), "repaired-1-");
    assert_eq!(scratch.read(backup_of(&log)), "an earlier backup");
    assert_eq!(fs::read(log.with_added_extension("backup-2")).unwrap(), old);
}
