//! How contestants are timed and compared.

use std::time::Instant;

/// Runs the contestants in rotating order. Prints each one's median time, and the median of its ratios to the first
/// contestant of the same round, with a 95% interval.
pub(crate) fn race(title: &str, rounds: usize, names: &[&str], mut milliseconds: impl FnMut(usize) -> f64) {
    let mut times = vec![Vec::new(); names.len()];
    for round in 0..rounds {
        for contestant in (0..names.len()).map(|place| (place + round) % names.len()) {
            times[contestant].push(milliseconds(contestant));
        }
    }
    println!("{title}");
    for (name, own) in names.iter().zip(&times) {
        let time = sorted(own.iter().copied())[rounds / 2];
        let ratios = sorted(own.iter().zip(&times[0]).map(|(own, first)| own / first));
        print!("    {name:20}{time:10.2} ms {:7.3}x", ratios[rounds / 2]);
        // The rank of the true median among n samples has a standard deviation of half the root of n.
        match (rounds / 2).checked_sub(rounds.isqrt() + 1) {
            Some(low) => println!("  ({:.3} to {:.3})", ratios[low], ratios[rounds - 1 - low]),
            None => println!(),
        }
    }
}

pub(crate) fn timed(work: impl FnOnce()) -> f64 {
    let start = Instant::now();
    work();
    start.elapsed().as_secs_f64() * 1000.0
}

pub(crate) fn sorted(values: impl Iterator<Item = f64>) -> Vec<f64> {
    let mut values: Vec<f64> = values.collect();
    values.sort_by(f64::total_cmp);
    values
}
