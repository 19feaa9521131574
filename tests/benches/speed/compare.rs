//! What `pristine compare` adds to each run, on a project of 5,000 files.

use std::time::Instant;

use e2e::{Dsh, Model, Scratch, pristine};

use crate::race::{race, timed};

const RUNS: u32 = 8;

/// A run's own time is all of it but the session: the copy, opening and closing, the logs, the check, the removal.
/// Two comparisons that differ only in their number of runs give it without the time to start.
pub(crate) fn run(dsh: Dsh) {
    let scratch = Scratch::installed();
    let mends: String = dsh.mends().iter().map(|row| format!("- {row}\n")).collect();
    scratch.write("home/cordis.patch.yml", scratch.read("home/cordis.patch.yml") + &mends);
    for file in 0..5_000 {
        scratch.write(format!("project/src/{}/{file}.txt", file / 20), "A line of source code.\n".repeat(200));
    }
    let model = Model::start();

    let milliseconds_outside_sessions = |runs: u32| {
        let mut command = scratch.command_with(dsh, pristine());
        command.env("DEEPSEEK_BASE_URL", &model.url).env("DEEPSEEK_API_KEY", "scripted");
        command.env("XDG_CACHE_HOME", scratch.path("cache"));
        command.args(["compare", "Hello.", "--check", "false", "--preset", "pristine", "--yes", "--json"]);
        let start = Instant::now();
        let report = e2e::run(command.args(["--runs", &runs.to_string()])).expect(0).json();
        let all = start.elapsed().as_secs_f64();
        let sessions = report["sessions"].as_array().unwrap().iter().map(|run| run["seconds"].as_f64().unwrap());
        (all - sessions.sum::<f64>()) * 1000.0
    };
    let title = format!("{}: one run of compare on 5,000 files, without its session", dsh.version());
    race(&title, 1, &["cp -a, rm -r", "compare"], |contestant| {
        if contestant == 0 {
            let line = "for _ in 1 2 3; do cp -a . ../copy; rm -r ../copy; done";
            return timed(|| drop(e2e::run(scratch.command("sh").args(["-ec", line])).expect(0))) / 3.0;
        }
        (milliseconds_outside_sessions(1 + RUNS) - milliseconds_outside_sessions(1)) / f64::from(RUNS)
    });
}
