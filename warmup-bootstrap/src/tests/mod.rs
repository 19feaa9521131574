//! Tests of the core as a whole. `search.rs` explores it against the model of a host in `host.rs`.

mod host;
mod search;
mod shim;
mod turn;

use serde::Deserialize;
use serde_json::{Value, json};

use crate::event::{Event, Route};
use crate::machine::{Input, Output, Session, State, handle};
use crate::plan::{Effect, Hook, Version};
use crate::{Request, Settings};

fn route(model: &str) -> Route {
    Route { provider: Some("provider".into()), model: Some(model.into()), ..Route::default() }
}

fn report(config: Value, state: State, event: Value) -> Output {
    let session = Session { format: 4, is_child: false, run_id: "run".into() };
    handle(Input {
        settings: Settings::resolve(config).settings,
        session,
        state,
        event: Event::deserialize(event).unwrap(),
    })
}

fn warming() -> State {
    let approved = json!({"is": "approved", "claimed": [], "answer": [], "route": route("model")});
    report(Value::Null, State::Deciding { turn: 1, has_history: false }, approved).state
}

#[test]
fn types_are_current() {
    let file = concat!(env!("CARGO_MANIFEST_DIR"), "/warmup-bootstrap.types.d.ts");
    plugin_abi::types::assert_current::<Request, crate::Answer>(file);
}

#[test]
fn a_misspelt_field_is_refused() {
    let replied =
        |chunk: Value| Event::deserialize(json!({"is": "replied", "chunks": [chunk], "fromRecording": false}));
    assert!(replied(json!({"kind": "block-start", "blockType": "tool-call"})).is_ok());
    assert!(replied(json!({"kind": "block-start", "blokType": "tool-call"})).is_err());
}

#[test]
fn a_session_records_or_waits_and_after_two_waits_in_vain_asks_for_itself() {
    let hook = |reuse: bool, model: &str, recordings: &[&str], waits: u8| {
        let request = json!({"messages": [], "tools": []});
        let event = json!({"is": "request", "request": request, "route": route(model), "recordings": recordings, "waits": waits});
        report(json!({"reuse": reuse}), warming(), event).plan.hook.unwrap()
    };
    let Hook::Send { record: Some(key), .. } = hook(true, "model", &[], 0) else { panic!("nothing is recorded") };
    assert_eq!(hook(true, "model", &[&key], 1), Hook::Replay { key: key.clone() });
    assert!(matches!(hook(true, "model", &[&key], 2), Hook::Send { record: None, .. }));
    assert!(matches!(hook(false, "model", &[&key], 0), Hook::Send { record: None, .. }));
    assert!(matches!(hook(true, "other", &[&key], 0), Hook::Send { record: Some(other), .. } if other != key));
}

#[test]
fn retries_end_whatever_the_plugins_answer() {
    let count_tries = |code: &str, passes_us: bool| {
        let mut state = warming();
        let mut step = |event: Value| {
            let output = report(Value::Null, state.clone(), event);
            state = output.state;
            output.plan.hook
        };
        let request = json!({"messages": [], "tools": []});
        let request =
            json!({"is": "request", "request": request, "route": route("model"), "recordings": [], "waits": 0});
        for tries in 1..1000 {
            if passes_us && step(request.clone()).is_none() {
                return tries - 1;
            }
            let mut hook = step(json!({"is": "requestFailed", "failure": {"message": "", "code": code}}));
            if let Some(Hook::AskForRetry { .. }) = hook {
                hook = step(json!({"is": "retryAnswered", "retry": true, "timedOut": false, "cause": ""}));
            }
            if hook.is_none() {
                return tries;
            }
        }
        panic!("{code} is retried without end");
    };
    assert_eq!([count_tries("AUTH", true), count_tries("SERVER", true), count_tries("AUTH", false)], [2, 20, 21]);
}

#[test]
fn a_forwarded_request_may_hold_the_warmup_only_if_it_is_pure() {
    let is_sent = |texts: &[&str]| {
        let system = json!({"role": "system", "from": "host", "blocks": [crate::SYSTEM_PROMPT]});
        let request = json!({"messages": [system, {"role": "user", "from": "plugin", "blocks": texts}], "tools": []});
        report(Value::Null, warming(), json!({"is": "forwarded", "request": request})).plan.hook.is_some()
    };
    assert!(is_sent(&[crate::MESSAGE]));
    assert!(is_sent(&["A question of the plugin's own."]));
    assert!(!is_sent(&[crate::MESSAGE, "More."]));
}

#[test]
fn a_prompt_that_was_removed_from_the_queue_under_0_1_1_stays_removed() {
    let prompt = json!({"id": "prompt", "kind": "user"});
    let splice = |removed: u8, canceled: bool, inserted: Value| json!({"is": "splice", "queue": "next-turn", "start": 0, "removed": removed, "canceled": canceled, "inserted": inserted});
    let mut log = vec![
        splice(0, false, json!([prompt])),
        json!({"is": "turnStart", "turn": 1}),
        splice(1, false, json!([])),
        splice(0, false, json!([prompt])),
        json!({"is": "message", "message": {"id": "warmup", "kind": "plugin:pristine-warmup"}, "replaces": false}),
    ];
    let commits = |log: &[Value]| {
        let effects = report(Value::Null, State::Resting, json!({"is": "opened", "log": log})).plan.effects;
        effects
            .contains(&Effect::Commit { messages: vec![Version::unchanged(&"prompt".into())], after: "warmup".into() })
    };
    assert!(commits(&log));
    log.push(splice(1, true, json!([])));
    assert!(!commits(&log));
}
