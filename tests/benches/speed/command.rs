//! The `pristine` command against `cp -R` and `jq`.

use std::fs::{self, File};
use std::io::Write;

use e2e::{Dsh, Reply, Scratch, World, pristine, run};

use crate::race::{race, timed};

/// In memory, which leaves syncing to disk aside.
pub(crate) fn install() {
    let scratch = Scratch::default();
    let memory = tempfile::tempdir_in("/dev/shm").unwrap();
    let [built, out] = ["built", "out"].map(|name| memory.path().join(name).display().to_string());
    scratch.pristine(&["build", "--out", &built]).expect(0);
    race("the folder", 301, &["cp -R", "build", "install"], |at| {
        let _ = fs::remove_dir_all(&out);
        let mut program = scratch.command(if at == 0 { "/bin/cp".as_ref() } else { pristine() });
        program.env("DSH_HOME", &out).args([&["-R", &built, &out][..], &["build", "--out", &out], &["install"]][at]);
        timed(|| drop(run(&mut program).expect(0)))
    });
    let files = || fs::read_dir(&built).unwrap().map(|entry| entry.unwrap().path());
    for file in
        files().filter(|file| file.extension().is_some_and(|extension| extension == "wasm" || extension == "mjs"))
    {
        println!("    {}: {} bytes", file.file_name().unwrap().display(), file.metadata().unwrap().len());
    }
}

/// Needs `zstd`, `jq` and GNU `time`.
pub(crate) fn verify() {
    let world = World::boot(Dsh::V021, Scratch::installed());
    let scratch = &world.scratch;
    world.model.script(|_| Some(Reply::text(&"A line of a reply.\n".repeat(60))));
    let session = world.session("pristine");
    for turns in [1, 10] {
        while session.requests().len() <= turns {
            session.ask("Hello.");
        }
        session.stored();
        let log = fs::read(scratch.log(&session.id)).unwrap();
        (0..10_000).for_each(|copy| drop(scratch.write(format!("project/logs/{copy}/session.v4.jsonl.zstd"), &log)));
        let lines = [
            r#"zstd -dc logs/*/* | jq -c 'select(.type == "request/header") | .data.header.tools | length'"#.into(),
            format!("{} verify logs", pristine().display()),
        ];
        race(&format!("10,000 logs of {turns} turns"), 3, &["zstd -dc | jq", "verify"], |at| {
            timed(|| drop(run(scratch.command("bash").args(["-c", &lines[at]])).expect(0)))
        });
    }

    let text = session.stored();
    let mut huge = File::create(scratch.path("project/huge.jsonl")).unwrap();
    let events = text.split_once('\n').unwrap().1;
    huge.write_all(text.as_bytes()).unwrap();
    (0..(1 << 30) / events.len()).for_each(|_| huge.write_all(events.as_bytes()).unwrap());
    let measured =
        run(scratch.command("time").args(["-f", "%M kB, %e s"]).arg(pristine()).args(["verify", "huge.jsonl"]))
            .expect(0);
    println!("a 1 GB log: {}", measured.stderr.trim());
}

/// Needs `zstd` and `sed`. The control is the least that a script would do: unpack, edit, pack and sync each log.
pub(crate) fn repair() {
    let mut world = World::new(Dsh::V012, Scratch::default());
    world.patch.push(World::plugin("warmup-without-id.mjs"));
    world.start();
    let scratch = &world.scratch;
    world.model.script(|_| Some(Reply::text(&"A line of a reply.\n".repeat(60))));
    let session = world.session("standard");
    let edit = r#"s/"data":{"role"/"data":{"id":"a","role"/"#;
    let lines = [
        format!("for log in logs/*/*; do zstd -dc $log | sed '{edit}' | zstd >$log.new && sync $log.new; done"),
        format!("{} repair --yes logs", pristine().display()),
    ];
    for (logs, turns) in [(500, 1), (1, 300)] {
        while session.requests().len() <= turns {
            session.ask("Hello.");
        }
        session.stored();
        let log = fs::read(scratch.log(&session.id)).unwrap();
        race(&format!("{logs} logs of {turns} turns"), 3, &["zstd | sed | zstd", "repair"], |at| {
            let _ = fs::remove_dir_all(scratch.path("project/logs"));
            for copy in 0..logs {
                scratch.write(format!("project/logs/{copy}/session.jsonl.zstd"), &log);
            }
            timed(|| drop(run(scratch.command("bash").args(["-c", &lines[at]])).expect(0)))
        });
    }
}
