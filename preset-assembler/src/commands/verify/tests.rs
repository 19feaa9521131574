//! Damaged logs, from their bytes to the terminal.

use super::report;
use crate::logs::tests::{LOG, judged};

#[test]
fn no_mutation_panics_or_reaches_the_terminal_raw() {
    let rounds = std::env::var("FUZZ_ROUNDS").map_or(5000, |rounds| rounds.parse().unwrap());
    let pieces: [&[u8]; 9] =
        [b"\\u001b[2J", b"\\u009b", b"\\r", b"18446744073709551615", b"null", b"\"", b"\n", b"\xff\xfe", b"[[[["];
    let mut random = fastrand::Rng::with_seed(3);
    for _ in 0..rounds {
        let mut bytes = LOG.as_bytes().to_vec();
        for _ in 0..random.usize(1..4) {
            let at = random.usize(..bytes.len());
            let end = bytes.len().min(at + random.usize(..3));
            let piece = if random.bool() { random.choice(pieces).unwrap().to_vec() } else { vec![random.u8(..)] };
            bytes.splice(at..end, piece);
        }
        if random.bool() {
            bytes = zstd::encode_all(&bytes[..], 1).unwrap();
            let at = random.usize(..bytes.len() * 4);
            bytes.get_mut(at).into_iter().for_each(|byte| *byte ^= 1 << random.u8(..8));
        }
        let tree = report::arrange(vec![judged(&bytes)]);
        assert_eq!(tree.len(), 1);
        let table = anstream::adapter::strip_str(&report::table(&tree, 0).replace("\x1b[2J", "\u{9b}")).to_string();
        for shown in [table, report::json(&tree, crate::Answer::Yes).unwrap()] {
            assert!(!shown.contains(|c: char| c.is_control() && c != '\n'), "{shown:?}");
        }
    }
}
