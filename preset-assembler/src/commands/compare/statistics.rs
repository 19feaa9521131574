//! Exact intervals and tests for pass rates.

use statrs::distribution::{Beta, ContinuousCDF};
use statrs::stats_tests::{Alternative, fishers_exact};

/// The accepted chance of a wrong claim.
pub(super) const ALPHA: f64 = 0.05;

#[derive(Clone, Copy, Debug)]
pub(super) struct Score {
    pub(super) passed: u64,
    pub(super) failed: u64,
}

/// The Clopper-Pearson 95% interval of the true pass rate.
pub(super) fn interval(score: Score) -> [f64; 2] {
    let quantile = |a: u64, b: u64, probability: f64| {
        Beta::new(a as f64, b as f64).expect("both shapes are positive").inverse_cdf(probability)
    };
    let Score { passed, failed } = score;
    let low = if passed == 0 { 0.0 } else { quantile(passed, failed + 1, ALPHA / 2.0) };
    let high = if failed == 0 { 1.0 } else { quantile(passed + 1, failed, 1.0 - ALPHA / 2.0) };
    [low, high]
}

/// The p-value of Fisher's two-sided exact test, times the number of pairs among the presets (Bonferroni's rule).
pub(super) fn adjusted_p(a: Score, b: Score, presets: usize) -> f64 {
    let pairs = presets * (presets - 1) / 2;
    let table = [a.passed, a.failed, b.passed, b.failed];
    let p = fishers_exact(&table, Alternative::TwoSided).expect("any four counts are a table");
    (p * pairs as f64).min(1.0)
}

/// The fewest runs of each preset with which a difference can be shown at all.
pub(super) fn fewest_useful_runs(presets: usize) -> u64 {
    let is_enough = |&runs: &u64| {
        let always = Score { passed: runs, failed: 0 };
        let never = Score { passed: 0, failed: runs };
        adjusted_p(always, never, presets) < ALPHA
    };
    (1..).find(is_enough).expect("the range is endless")
}

#[cfg(test)]
mod tests {
    use statrs::distribution::{Binomial, Discrete};

    use super::*;

    fn score(passed: u64, runs: u64) -> Score {
        Score { passed, failed: runs - passed }
    }

    /// R. G. Newcombe, "Two-sided confidence intervals for the single proportion", Statistics in Medicine 17 (1998).
    #[test]
    fn intervals_match_published_values() {
        for (passed, runs, published) in [
            (81, 263, "[0.2527, 0.3676]"),
            (15, 148, "[0.0578, 0.1617]"),
            (0, 20, "[0.0000, 0.1684]"),
            (1, 29, "[0.0009, 0.1776]"),
        ] {
            assert_eq!(format!("{:.4?}", interval(score(passed, runs))), published);
        }
    }

    /// Fisher's tea tasting, and two examples from the manual of SciPy's `fisher_exact`.
    #[test]
    fn p_values_match_published_values() {
        for (a, b, published) in [
            (score(3, 4), score(1, 4), "0.4857"),
            (score(8, 10), score(1, 6), "0.0350"),
            (score(6, 8), score(1, 5), "0.1026"),
        ] {
            assert_eq!(format!("{:.4}", adjusted_p(a, b, 2)), published);
        }
    }

    #[test]
    fn every_small_table_matches_the_definition_of_the_test() {
        let choose = |n: u64, k: u64| (0..k).fold(1, |ways, i| ways * (n - i) / (i + 1));
        let scores = || (1..=14).flat_map(|runs| (0..=runs).map(move |passed| (passed, runs)));
        for (a, a_runs) in scores() {
            for (b, b_runs) in scores() {
                let passed = a + b;
                let ways = |a| choose(a_runs, a) * choose(b_runs, passed - a);
                let tables = (passed.saturating_sub(b_runs)..=passed.min(a_runs)).map(ways);
                let no_likelier: u64 = tables.filter(|&table| table <= ways(a)).sum();
                let exact = no_likelier as f64 / choose(a_runs + b_runs, passed) as f64;
                let p = adjusted_p(score(a, a_runs), score(b, b_runs), 2);
                assert!((p - exact).abs() < 1e-9, "{a}/{a_runs} and {b}/{b_runs}: {p}, not {exact}");
            }
        }
    }

    #[test]
    fn three_equal_presets_rarely_seem_to_differ() {
        for runs in [5, 10, 20] {
            let chance = Binomial::new(0.5, runs).unwrap();
            let differ = |a, b| adjusted_p(score(a, runs), score(b, runs), 3) < ALPHA;
            let mut wrong = 0.0;
            for a in 0..=runs {
                for b in 0..=runs {
                    let misleading = (0..=runs).filter(|&c| differ(a, b) || differ(a, c) || differ(b, c));
                    wrong += chance.pmf(a) * chance.pmf(b) * misleading.map(|c| chance.pmf(c)).sum::<f64>();
                }
            }
            assert!(wrong > 0.0 && wrong < ALPHA, "{runs} runs: {wrong}");
        }
    }

    #[test]
    fn more_presets_need_more_runs() {
        assert_eq!([2, 3, 5].map(fewest_useful_runs), [4, 5, 6]);
    }
}
