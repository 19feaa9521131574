//! Logs that no host here writes on demand. Those of real hosts are judged in the end-to-end tests.

use serde_json::{Value, json};
use warmup_bootstrap::{Note, SYSTEM_PROMPT};

use super::event::Tokens;
use super::judge::{READ_LIMIT, judge};
use super::lines::Lines;
use super::transcript::Turn;
use super::{Catalog, Session, Transcript, Verdict};

pub(crate) const LOG: &str = r#"{"type":"session","version":0,"id":"a","parentSession":"a"}
{"type":"step/start","seq":0,"time":5,"data":{"turn":1}}
{"type":"user/message","seq":1,"data":{"id":"m","content":[{"type":"text","text":"hi \ud83d"}],"source":{"kind":"plugin","plugin":"pristine-warmup"}}}
{"data":{"header":{"system":"You are a helpful software engineer assistant."}},"type":"request/header","seq":2}
{"type":"assistant/message","seq":3,"data":{"message":{"content":[{"type":"text"}]},"usage":{"inputTokens":3,"cacheReadTokens":4,"outputTokens":2}}}
{"type":"step/end","seq":4,"time":25,"data":{}}
{"type":"turn/end","seq":5,"time":90,"data":{}}
{"type":"request/header","seq":6,"data":{"header":{"tools":[{"name":"bash"}]}}}
"#;

pub(crate) fn judged(bytes: &[u8]) -> Session {
    judge("log".into(), &mut Lines::new(bytes, READ_LIMIT).unwrap())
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
fn a_routers_header_is_no_request_wherever_it_stands() {
    let choice = r#"{"type":"request/header","data":{"header":{"config":{"model":"chosen"}}}}"#;
    for position in 1..LOG.lines().count() {
        let mut lines: Vec<&str> = LOG.lines().collect();
        lines.insert(position, choice);
        let session = judged(lines.join("\n").as_bytes());
        assert_eq!((session.verdict, session.tools_after), (Verdict::Pure, Some(1)), "before line {position}");
    }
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

fn event(kind: &str, data: Value) -> Value {
    json!({"type": kind, "seq": 1, "data": data})
}

fn log_of(events: &[Value]) -> String {
    let lines: String = events.iter().map(|event| format!("{event}\n")).collect();
    format!("{}\n{lines}", json!({"type": "session", "version": 4, "id": "a"}))
}

fn message(text: &str, source: Value) -> Value {
    json!({"id": "m", "role": "user", "content": [{"type": "text", "text": text}], "source": source})
}

fn warmup() -> Value {
    event("user/message", message("Hello.", json!({"kind": "plugin:pristine-warmup"})))
}

fn prompt() -> Value {
    event("user/message", message("PROMPT", json!({"kind": "user"})))
}

fn note(note: Note, text: &str) -> Value {
    let source = json!({"kind": "plugin:pristine-warmup", "summary": note.code()});
    event("agent/inbox/spliced", json!({"inserted": [message(text, source)]}))
}

fn system(blocks: &[&str], source: Value) -> Value {
    let content: Vec<Value> = blocks.iter().map(|text| json!({"type": "text", "text": text})).collect();
    event("system/message", json!({"message": {"content": content, "source": source}}))
}

fn header(tools: &[&str]) -> Value {
    let tools: Vec<Value> = tools.iter().map(|name| json!({"name": name})).collect();
    event("request/header", json!({"header": {"config": {"model": "small"}, "tools": tools}}))
}

fn reply(provider: &str, reasoning: &str) -> Value {
    let content = json!([{"type": "reasoning", "text": reasoning}, {"type": "text", "text": "ok"}]);
    let message = json!({"content": content, "source": {"kind": "model", "provider": provider}});
    event("assistant/message", json!({"message": message, "usage": {"inputTokens": 3, "outputTokens": 2}}))
}

fn turns(log: &str) -> Vec<Turn> {
    Transcript::of(&mut Lines::new(log.as_bytes(), READ_LIMIT).unwrap()).unwrap().turns
}

fn replacing(mut event: Value) -> Value {
    event["surfaceOp"] = json!({"op": "replace"});
    event
}

fn mark(kind: &str) -> Value {
    event(kind, json!({}))
}

#[test]
fn a_purified_request_is_pure_and_only_with_its_note() {
    let mut events = vec![
        system(&["ANOTHER PROMPT"], json!({"kind": "system-prompt"})),
        warmup(),
        prompt(),
        header(&["bash"]),
        note(Note::Purified, "Removed: 1 tool."),
        reply("deepseek", ""),
        mark("step/end"),
        prompt(),
        reply("deepseek", ""),
    ];
    let session = judged(log_of(&events).as_bytes());
    assert_eq!((session.verdict, session.purified.as_deref()), (Verdict::Pure, Some("Removed: 1 tool.")));
    assert_eq!(json!(session.requests[0]), json!({"system": SYSTEM_PROMPT, "messages": ["Hello."], "tools": []}));
    assert_eq!(session.tools_after, Some(1));

    events.remove(4);
    let session = judged(log_of(&events).as_bytes());
    assert_eq!((session.verdict, session.reasons.len()), (Verdict::Impure, 3));
}

#[test]
fn a_later_warmup_takes_the_place_of_an_unanswered_one_unless_that_was_impure() {
    let minimal = system(&[SYSTEM_PROMPT], json!({"kind": "system-prompt"}));
    let again = [prompt(), warmup(), note(Note::Purified, "Removed."), reply("deepseek", ""), mark("step/end")];
    let verdict = |first_tools: &[&str], again: &[Value]| {
        let stopped = [minimal.clone(), warmup(), header(first_tools), mark("step/end")];
        let session = judged(log_of(&[&stopped, again, &[header(&["bash"])]].concat()).as_bytes());
        (session.verdict, session.tools_after)
    };
    assert_eq!(verdict(&[], &again), (Verdict::Pure, Some(1)));
    assert_eq!(verdict(&["bash"], &again).0, Verdict::Impure);
    assert_eq!(verdict(&[], &[&again[..2], &again[3..]].concat()).0, Verdict::Impure);
}

#[test]
fn an_impure_attempt_counts_though_its_retry_is_pure() {
    let minimal = system(&[SYSTEM_PROMPT], json!({"kind": "system-prompt"}));
    let session =
        judged(log_of(&[minimal, warmup(), header(&["bash"]), header(&[]), reply("deepseek", "")]).as_bytes());
    assert_eq!(session.reasons, ["tools: bash"]);
}

#[test]
fn a_later_system_message_that_holds_sections_changes_only_those() {
    let active = |name: &str, order: i32, index: usize| json!({"name": name, "order": order, "contentIndex": index});
    let changes = |sections: Value, reset: bool| json!({"kind": "system-prompt", "sections": sections, "reset": reset});
    let second_prompt = |later: &[Value]| {
        let first = system(&[SYSTEM_PROMPT, ""], changes(json!([active("persona", 0, 0), active("none", 1, 1)]), true));
        let events = [&[first, warmup(), header(&[]), mark("step/end")], later, &[header(&["bash"])]].concat();
        let mut session = judged(log_of(&events).as_bytes());
        assert_eq!(session.verdict, Verdict::Pure);
        session.requests.remove(1).system
    };
    let added = || system(&["AFTER", "BEFORE"], changes(json!([active("a", 5, 0), active("z", -5, 1)]), false));
    assert_eq!(second_prompt(&[added()]), format!("BEFORE\n\n{SYSTEM_PROMPT}\n\nAFTER"));

    let edits = json!([active("persona", 0, 1), {"name": "z", "state": "retired", "noticeIndex": [2]}]);
    assert_eq!(
        second_prompt(&[added(), system(&["A NOTICE", "NEW", "A NOTICE"], changes(edits, false))]),
        "NEW\n\nAFTER"
    );
    assert_eq!(second_prompt(&[system(&["A NOTICE", "ALL"], changes(json!([active("b", 0, 1)]), true))]), "ALL");
}

#[test]
fn a_session_that_skips_the_warmup_still_needs_its_tools() {
    for skipped in [Note::OtherModel, Note::OptedOut] {
        for tools in [&[][..], &["bash"]] {
            let session = judged(log_of(&[note(skipped, "Skipped."), prompt(), header(tools)]).as_bytes());
            assert_eq!((session.verdict, session.is_faulty()), (Verdict::Exempt, tools.is_empty()));
        }
    }
}

#[test]
fn a_reply_of_ours_is_neither_a_request_nor_a_step() {
    let failure = json!({"reason": {"kind": "error", "error": {"message": "no", "code": "AUTH", "status": 401}}});
    let log = log_of(&[
        mark("turn/start"),
        mark("step/start"),
        system(&[SYSTEM_PROMPT], json!({"kind": "system-prompt"})),
        warmup(),
        header(&[]),
        reply("deepseek", "We need"),
        mark("step/end"),
        mark("step/start"),
        prompt(),
        reply("pristine-warmup", ""),
        mark("step/end"),
        mark("step/start"),
        reply("pristine-warmup", ""),
        replacing(warmup()),
        replacing(system(&[], json!({"kind": "system-prompt"}))),
        event("turn/end", failure),
    ]);
    assert_eq!(judged(log.as_bytes()).tools_after, None);
    let next = judged(format!("{log}{}\n", header(&["bash"])).as_bytes()).requests.remove(1);
    assert_eq!(json!(next), json!({"system": SYSTEM_PROMPT, "messages": ["PROMPT"], "tools": ["bash"]}));

    let turn = turns(&log).remove(0);
    let steps: Vec<_> = turn.steps.iter().map(|step| (step.is_warmup, step.tokens, step.reasoning.as_str())).collect();
    assert_eq!(steps, [(true, Tokens { input: 3, output: 2 }, "We need"), (false, Tokens::default(), "")]);
    assert_eq!(turn.ending.unwrap().error.unwrap().code, "AUTH");
}

#[test]
fn a_turn_is_retrying_until_its_reply_comes() {
    let retry = event("llm/retry", json!({"failure": {"message": "slow down", "code": "RATE_LIMIT"}}));
    let events = [mark("turn/start"), mark("step/start"), retry, reply("deepseek", "")];
    assert_eq!(turns(&log_of(&events[..3])).remove(0).retrying.unwrap().code, "RATE_LIMIT");
    assert!(turns(&log_of(&events))[0].retrying.is_none());
}

#[test]
fn a_transcript_leaves_out_what_a_fork_inherited() {
    let turn = |seq: u64| json!({"type": "turn/start", "seq": seq, "data": {}});
    let seed_end = || event("session/end-seed", json!({"inherited": true}));
    let old = log_of(&[turn(0), turn(1), turn(2)]).replacen(r#""version":4"#, r#""version":0,"seedLength":2"#, 1);
    let new = log_of(&[turn(0), seed_end(), turn(2), seed_end(), turn(4)]).replacen('{', r#"{"isSeeded":true,"#, 1);
    for log in [old, new] {
        assert_eq!(turns(&log).len(), 1);
    }
}

#[test]
fn a_folder_yields_only_the_newest_format_of_each_session() {
    let root = tempfile::tempdir().unwrap();
    let current =
        ["a/copy.jsonl", "a/session.v10.jsonl.zstd", "b/session.jsonl.zstd"].map(|name| root.path().join(name));
    let others = ["a/session.jsonl.zstd", "a/session.v3.jsonl.zstd", "b/session.jsonl.zstd.backup-1"];
    for file in others.map(|name| root.path().join(name)).iter().chain(&current) {
        std::fs::create_dir_all(file.parent().unwrap()).unwrap();
        std::fs::write(file, LOG).unwrap();
    }
    assert_eq!(super::find(root.path()), current);

    assert!(!super::needs_repair(root.path()) && !super::needs_repair(&root.path().join("missing")));
    std::fs::write(&current[2], LOG.replace(r#""id":"m""#, r#""role":"user""#)).unwrap();
    assert!(super::needs_repair(root.path()));
}
