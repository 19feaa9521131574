//! The figures for each preset, and the one sentence that they support. This is also the JSON.

use std::collections::BTreeMap;
use std::path::Path;

use serde::Serialize;
use statrs::statistics::{Data, Median};

use super::experiment::{Outcome, Run};
use super::statistics::{self, ALPHA, Score};
use crate::advice;

const EVERY_RUN_PASSED: &str = "Every run passed, so this task or this check cannot tell the presets apart. \
    Choose a harder task or a stricter check.";
const EVERY_RUN_FAILED: &str = "Every run failed, so this task or this check cannot tell the presets apart. \
    Read the check's output in the logs, then mend the check or choose an easier task.";

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Report {
    pub(super) model: String,
    pub(super) presets: Vec<Summary>,
    /// False if the comparison stopped early, or has nothing to say about some preset.
    pub(super) complete: bool,
    winner: Option<String>,
    pub(super) conclusion: String,
    pub(super) logs: String,
    sessions: Vec<Run>,
}

/// One preset's runs. Those lost to the API count in `lost` and nowhere else.
#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Summary {
    pub(super) preset: String,
    pub(super) runs: u64,
    pub(super) passed: u64,
    pub(super) interval: [f64; 2],
    pub(super) lost: u64,
    pub(super) timed_out: u64,
    pub(super) errors: u64,
    pub(super) warmed_up: u64,
    #[serde(skip)]
    pub(super) failed_warmups: u64,
    pub(super) median_seconds: Option<f64>,
    pub(super) median_steps: Option<f64>,
    pub(super) median_tokens: Option<f64>,
    pub(super) opening: Option<Opening>,
}

#[derive(Debug, Serialize)]
pub(super) struct Opening {
    pub(super) words: String,
    pub(super) runs: u64,
}

impl Report {
    pub(super) fn new(
        presets: &[String],
        sessions: Vec<Run>,
        stopped: Option<anyhow::Error>,
        model: String,
        logs: &Path,
    ) -> Self {
        let presets: Vec<Summary> = presets.iter().map(|preset| Summary::of(preset, &sessions)).collect();
        let obstacle = obstacle(&presets, stopped);
        let complete = obstacle.is_none();
        let (winner, conclusion) = match obstacle {
            Some(obstacle) => (None, format!("No conclusion: {obstacle}.")),
            None => conclude(&presets),
        };
        Self { model, presets, complete, winner, conclusion, logs: logs.display().to_string(), sessions }
    }
}

impl Summary {
    fn of(preset: &str, all: &[Run]) -> Self {
        let own = all.iter().filter(|run| run.preset == preset);
        let (lost, runs): (Vec<&Run>, Vec<&Run>) = own.partition(|run| run.outcome == Outcome::Lost);
        let count = |test: fn(&Run) -> bool| runs.iter().filter(|run| test(run)).count() as u64;
        let median = |value: fn(&Run) -> f64| {
            let values: Vec<f64> = runs.iter().map(|run| value(run)).collect();
            if values.is_empty() { None } else { Some(Data::new(values).median()) }
        };
        let passed = count(|run| run.outcome == Outcome::Passed);
        let failed = count(|run| run.outcome == Outcome::Failed);
        Self {
            preset: preset.into(),
            runs: passed + failed,
            passed,
            interval: statistics::interval(Score { passed, failed }),
            lost: lost.len() as u64,
            timed_out: count(|run| run.timed_out),
            errors: count(|run| run.measures.error.is_some()),
            warmed_up: count(|run| run.measures.warmed_up),
            failed_warmups: count(|run| run.measures.warmup_failed),
            median_seconds: median(|run| run.seconds),
            median_steps: median(|run| run.measures.steps as f64),
            median_tokens: median(|run| run.measures.tokens as f64),
            opening: most_common_opening(&runs),
        }
    }

    fn score(&self) -> Score {
        Score { passed: self.passed, failed: self.runs - self.passed }
    }
}

fn most_common_opening(runs: &[&Run]) -> Option<Opening> {
    let mut counts = BTreeMap::new();
    for words in runs.iter().filter_map(|run| run.measures.opening.as_ref()) {
        *counts.entry(words).or_insert(0) += 1;
    }
    let (words, runs) = counts.into_iter().max_by_key(|&(_, runs)| runs)?;
    Some(Opening { words: words.clone(), runs })
}

/// Why these runs cannot be tested. The test is not valid for someone who stops when the figures look good.
fn obstacle(presets: &[Summary], stopped: Option<anyhow::Error>) -> Option<String> {
    if let Some(cause) = stopped {
        return Some(format!("the comparison stopped early: {cause:#}"));
    }
    if let Some(summary) = presets.iter().find(|summary| summary.runs == 0) {
        return Some(format!("every run of {} was lost to the API", summary.preset));
    }
    if presets.iter().all(|summary| summary.errors == summary.runs && summary.passed == 0) {
        return Some("every session ended in an error; check that this model works in dsh".into());
    }
    if let Some(summary) = presets.iter().find(|summary| summary.failed_warmups == summary.runs) {
        let verify = advice::command("verify");
        return Some(format!("every warmup of {} failed; `{verify}` on the logs says why", summary.preset));
    }
    None
}

/// The winner, if one preset is shown to beat each of the others, and the sentence.
fn conclude(presets: &[Summary]) -> (Option<String>, String) {
    if presets.len() == 1 {
        return (None, "Only one preset ran, so there is nothing to compare.".into());
    }
    if presets.iter().all(|summary| summary.passed == summary.runs) {
        return (None, EVERY_RUN_PASSED.into());
    }
    if presets.iter().all(|summary| summary.passed == 0) {
        return (None, EVERY_RUN_FAILED.into());
    }
    let mut winner = None;
    let mut findings = Vec::new();
    let mut largest_p: f64 = 0.0;
    let mut largest_gap: f64 = 0.0;
    for better in presets {
        let mut beaten = Vec::new();
        for worse in presets.iter().filter(|other| other.preset != better.preset) {
            let p = statistics::adjusted_p(better.score(), worse.score(), presets.len());
            if p >= ALPHA {
                largest_gap = largest_gap.max(better.interval[1] - worse.interval[0]);
            } else if better.passed * worse.runs > worse.passed * better.runs {
                beaten.push(worse.preset.as_str());
                largest_p = largest_p.max(p);
            }
        }
        if beaten.len() == presets.len() - 1 {
            winner = Some(better.preset.clone());
        }
        if !beaten.is_empty() {
            findings.push(format!("{} passed more often than {}", better.preset, beaten.join(" and ")));
        }
    }

    let missed = format!("these runs could have missed one of up to {:.0} percentage points", largest_gap * 100.0);
    if findings.is_empty() {
        return (None, format!("No difference in pass rate is shown, but {missed}."));
    }
    // Rounded up, so that it stays true as an upper limit.
    let p = (largest_p * 1000.0).ceil().max(1.0) / 1000.0;
    let shown = format!("On this task {} (exact test, adjusted p <= {p})", findings.join(", and "));
    match winner {
        Some(_) => (winner, format!("{shown}.")),
        None => (None, format!("{shown}; no other difference is shown, but {missed}.")),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::commands::compare::measures::Measures;

    /// Each text is a preset's runs: `+` passed, `-` failed, `?` was lost. The presets are named a, b and c.
    fn report(results: &[&str]) -> Report {
        let presets: Vec<String> = ('a'..).take(results.len()).map(String::from).collect();
        let mut runs = Vec::new();
        for (preset, results) in presets.iter().zip(results) {
            for (seconds, result) in (1..).zip(results.chars()) {
                let outcome = match result {
                    '+' => Outcome::Passed,
                    '-' => Outcome::Failed,
                    _ => Outcome::Lost,
                };
                runs.push(Run {
                    preset: preset.clone(),
                    outcome,
                    seconds: f64::from(seconds),
                    timed_out: false,
                    measures: Measures::default(),
                    log: String::new(),
                });
            }
        }
        Report::new(&presets, runs, None, String::new(), Path::new(""))
    }

    #[test]
    fn a_winner_beats_every_other_preset() {
        let report = report(&["-----", "+++++", "-----"]);
        assert_eq!(report.winner.as_deref(), Some("b"));
        assert_eq!(
            report.conclusion,
            "On this task b passed more often than a and c (exact test, adjusted p <= 0.024)."
        );
    }

    #[test]
    fn beating_only_some_is_said_but_names_no_winner() {
        let report = report(&["+++++", "+++--", "-----"]);
        assert_eq!(report.winner, None);
        assert_eq!(
            report.conclusion,
            "On this task a passed more often than c (exact test, adjusted p <= 0.024); no other difference is shown, \
             but these runs could have missed one of up to 95 percentage points."
        );
    }

    #[test]
    fn what_is_enough_for_two_presets_is_not_for_three() {
        assert_eq!(report(&["++++", "----"]).winner.as_deref(), Some("a"));
        assert!(report(&["++++", "----", "----"]).conclusion.starts_with("No difference"));
    }

    #[test]
    fn equal_results_say_what_they_could_have_missed() {
        assert_eq!(
            report(&["++++-", "++++-"]).conclusion,
            "No difference in pass rate is shown, but these runs could have missed one of up to 71 percentage points."
        );
    }

    #[test]
    fn runs_that_all_end_alike_cannot_tell_presets_apart() {
        assert_eq!(report(&["+++", "++?"]).conclusion, EVERY_RUN_PASSED);
        assert_eq!(report(&["---", "--?"]).conclusion, EVERY_RUN_FAILED);
    }

    #[test]
    fn lost_runs_are_in_no_figure() {
        let partly = report(&["++++++", "++????"]);
        let lossy = &partly.presets[1];
        assert_eq!((lossy.runs, lossy.passed, lossy.lost, lossy.median_seconds), (2, 2, 4, Some(1.5)));
        assert!(partly.complete && partly.winner.is_none());
        assert!(!report(&["+++++", "?????"]).complete);
    }
}
