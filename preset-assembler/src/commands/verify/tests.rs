//! Hostile input. Logs of real hosts are judged in the end-to-end tests.

use super::report;
use crate::logs::judge::judge;
use crate::logs::lines::Lines;
use crate::logs::{Catalog, Session, Verdict};

const LOG: &str = r#"{"type":"session","version":0,"id":"a","parentSession":"a"}
{"type":"turn/start","seq":0,"time":5,"data":{"turn":1}}
{"type":"user/message","seq":1,"data":{"id":"m","content":[{"type":"text","text":"hi \ud83d"}],"source":{"kind":"plugin","plugin":"pristine-warmup"}}}
{"data":{"header":{"system":"You are a helpful software engineer assistant."}},"type":"request/header","seq":2}
{"type":"assistant/message","seq":3,"data":{"usage":{"inputTokens":3,"cacheReadTokens":4,"outputTokens":2}}}
{"type":"step/end","seq":4,"data":{}}
{"type":"turn/end","seq":5,"time":25,"data":{}}
{"type":"request/header","seq":6,"data":{"header":{"tools":[{"name":"bash"}]}}}
"#;

fn judged(bytes: &[u8]) -> Session {
    judge("log".into(), &mut Lines::new(bytes).unwrap())
}

#[test]
fn nothing_after_the_second_request_is_read() {
    let session = judged(format!("{LOG}not an event\n").as_bytes());
    let warmup = session.warmup.unwrap();
    assert_eq!(
        (session.verdict, session.tools_after, session.catalog),
        (Verdict::Pure, Some(1), Some(Catalog::Partial))
    );
    assert_eq!((warmup.input_tokens, warmup.output_tokens, warmup.milliseconds), (7, 2, Some(20)));
}

#[test]
fn a_message_that_joins_a_retry_is_impure() {
    let late = r#"{"type":"user/message","data":{"id":"n","content":[{"type":"image"}],"source":{"kind":"late"}}}"#;
    let session = judged(LOG.replace(r#"{"type":"assistant"#, &format!("{late}\n{{\"type\":\"assistant")).as_bytes());
    assert_eq!((session.verdict, session.reasons), (Verdict::Impure, vec![r#"message from late: "[image]""#.into()]));
}

#[test]
fn a_second_reply_with_no_new_header_means_the_tools_stayed_closed() {
    let lines: Vec<&str> = LOG.lines().collect();
    let session = judged([&lines[..7], &[lines[2], lines[4]]].concat().join("\n").as_bytes());
    assert!(session.tools_after == Some(0) && session.is_faulty());
}

#[test]
fn a_log_cut_anywhere_after_its_header_is_pending_or_pure() {
    let frames: Vec<u8> =
        LOG.split_inclusive('\n').flat_map(|line| zstd::encode_all(line.as_bytes(), 3).unwrap()).collect();
    for bytes in [LOG.as_bytes(), &frames] {
        let verdicts: Vec<Verdict> = (80..=bytes.len()).map(|end| judged(&bytes[..end]).verdict).collect();
        let mut distinct = verdicts.clone();
        distinct.dedup();
        assert_eq!(distinct, [Verdict::Pending, Verdict::Pure]);
    }
}

#[test]
fn bombs_are_refused_at_their_limit() {
    let header = LOG.split_inclusive('\n').next().unwrap();
    for (filler, limit) in [("x".into(), "16 MiB"), (format!("{}\n", " ".repeat(4095)), "128 MiB")] {
        let frame = zstd::encode_all(filler.repeat((1 << 20) / filler.len()).as_bytes(), 1).unwrap();
        let session = judged(&[zstd::encode_all(header.as_bytes(), 1).unwrap(), frame.repeat(4096)].concat());
        assert!(session.verdict == Verdict::Unreadable && session.reasons[0].contains(limit), "{:?}", session.reasons);
    }
}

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
