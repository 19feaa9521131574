//! What `pristine compare` adds to each run, on a project of 5,000 files.

use e2e::{Dsh, Model, Scratch, pristine};

use crate::race::{race, timed};

const RUNS: usize = 6;

pub(crate) fn run(dsh: Dsh) {
    let scratch = Scratch::installed();
    let mends: String = dsh.mends().iter().map(|row| format!("- {row}\n")).collect();
    scratch.write("home/cordis.patch.yml", scratch.read("home/cordis.patch.yml") + &mends);
    for file in 0..5_000 {
        scratch.write(format!("project/src/{}/{file}.txt", file / 20), "A line of source code.\n".repeat(200));
    }
    let title = format!("{}: one run of compare on 5,000 files, without its session", dsh.version());
    race(&title, 1, &["cp -a, rm -r", "compare"], |contestant| match contestant {
        0 => copy_and_remove(&scratch),
        _ => own_time(dsh, &scratch),
    });
}

fn copy_and_remove(scratch: &Scratch) -> f64 {
    let line = "for _ in 1 2; do cp -a . ../copy; rm -r ../copy; done";
    timed(|| drop(e2e::run(scratch.command("sh").args(["-ec", line])).expect(0))) / 2.0
}

/// The mean time from one check to the next, less the session between them. Each check prints the time.
fn own_time(dsh: Dsh, scratch: &Scratch) -> f64 {
    let model = Model::start();
    let mut command = scratch.command_with(dsh, pristine());
    command.env("DEEPSEEK_BASE_URL", &model.url).env("DEEPSEEK_API_KEY", "scripted");
    command.env("XDG_CACHE_HOME", scratch.path("cache"));
    command.args(["compare", "Hello.", "--check", "date +%s.%N; false", "--preset", "pristine", "--yes", "--json"]);
    let report = e2e::run(command.args(["--runs", &RUNS.to_string()])).expect(0).json();

    let checked_at = |run: usize| -> f64 {
        scratch.read(format!("{}/{run}-pristine.check.txt", report["logs"].as_str().unwrap())).trim().parse().unwrap()
    };
    let sessions: f64 = (1..RUNS).map(|run| report["sessions"][run]["seconds"].as_f64().unwrap()).sum();
    (checked_at(RUNS) - checked_at(1) - sessions) * 1000.0 / (RUNS - 1) as f64
}
