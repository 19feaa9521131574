//! The report as text.

use super::report::{Report, Summary};
use crate::advice;
use crate::terminal::{self, BOLD, PLAIN, printable};

const HEADINGS: [&str; 7] = ["Preset", "Passed", "95% interval", "Time", "Steps", "Tokens", "Reasoning opens with"];

pub(super) fn render(report: &Report) -> String {
    let mut rows = vec![HEADINGS.map(|heading| (BOLD, heading.into())).into()];
    for summary in &report.presets {
        rows.push(cells(summary).map(|cell| (PLAIN, cell)).into());
    }
    let mut lines = vec![terminal::table(rows), String::new()];
    lines.push(printable(&format!("Time, steps and tokens are medians. Model: {}.", report.model)));
    lines.extend(report.presets.iter().flat_map(notes).map(|note| printable(&note)));
    let logs = advice::shell_word(&report.logs);
    lines.push(printable(&format!(
        "To judge the logs (only Pristine's should be pure): {} {logs}",
        advice::command("verify")
    )));
    lines.push(String::new());
    lines.extend(report.conclusion.lines().map(printable));
    lines.join("\n")
}

fn cells(summary: &Summary) -> [String; 7] {
    let [low, high] = summary.interval.map(|rate| rate * 100.0);
    let or_dash = |text: Option<String>| text.unwrap_or_else(|| "-".into());
    [
        summary.preset.clone(),
        format!("{}/{}", summary.passed, summary.runs),
        format!("{low:.0}% to {high:.0}%"),
        or_dash(summary.median_seconds.map(|seconds| format!("{seconds:.1} s"))),
        or_dash(summary.median_steps.map(|steps| steps.to_string())),
        or_dash(summary.median_tokens.map(|tokens| format!("{tokens:.0}"))),
        or_dash(summary.opening.as_ref().map(|opening| format!("\"{}\" ({})", opening.words, opening.runs))),
    ]
}

fn notes(summary: &Summary) -> Vec<String> {
    let counts = [
        (summary.lost, "lost to the API, and left out"),
        (summary.timed_out, "stopped at the time limit"),
        (summary.errors, "ended in an error"),
        (summary.failed_warmups, "without a warmup, because it failed"),
    ];
    let present = counts.into_iter().filter(|&(count, _)| count > 0);
    present.map(|(count, what)| format!("{}: {count} {what}.", summary.preset)).collect()
}
