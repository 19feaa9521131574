//! What the logs of one run say: its cost, how its reasoning opens, and whether the API failed.

use serde::Serialize;
use unicode_width::UnicodeWidthChar;
use warmup_bootstrap::Note;

use crate::logs::{Failure, Transcript};

/// dsh's codes for a key that is missing or refused. Every later run would meet the same.
const KEY_ERRORS: [&str; 5] =
    ["AUTH", "MISSING_CREDENTIAL", "INVALID_CREDENTIAL", "ACCOUNT_SIGN_IN_REQUIRED", "ACCOUNT_TOKEN_INVALID"];
/// Its codes for other failures that a preset cannot cause. A request that is too long or invalid is not among them.
const API_ERRORS: [&str; 8] = [
    "QUOTA",
    "ACCOUNT_QUOTA",
    "RATE_LIMIT",
    "SERVER",
    "TIMEOUT",
    "TRANSPORT",
    "STREAM_CLOSED",
    "LLM_STREAM_IDLE_TIMEOUT",
];

#[derive(Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Measures {
    /// Steps and tokens include the warmup and subagents, since those are paid for too.
    pub(super) steps: u64,
    pub(super) tokens: u64,
    /// The model answered a warmup.
    pub(super) warmed_up: bool,
    /// A warmup was begun, and the session went on or ended without its answer.
    #[serde(skip)]
    pub(super) warmup_failed: bool,
    pub(super) opening: Option<String>,
    pub(super) error: Option<Error>,
}

#[derive(Debug, Serialize)]
pub(super) struct Error {
    pub(super) code: String,
    pub(super) message: String,
}

impl Measures {
    pub(super) fn of(session: &Transcript, children: &[Transcript], timed_out: bool) -> Self {
        let mut measures = Self::default();
        for step in [session].into_iter().chain(children).flat_map(Transcript::steps) {
            measures.steps += 1;
            measures.tokens += step.tokens.input + step.tokens.output;
        }

        let warmup = session.steps().find(|step| step.is_warmup);
        measures.warmup_failed = session.has_note(Note::Failed) || warmup.is_some_and(|step| !step.has_reply);
        measures.warmed_up = warmup.is_some() && !measures.warmup_failed;
        measures.opening = session.steps().filter(|step| !step.is_warmup).find_map(|step| opening(&step.reasoning));

        // A subagent that the API cut short has spoilt the run as well.
        let mut failures = [session].into_iter().chain(children).filter_map(|log| last_failure(log, timed_out));
        let failure = failures.find(|failure| is_api_error(&failure.code)).or(last_failure(session, timed_out));
        measures.error = failure.map(|failure| Error { code: failure.code.clone(), message: failure.message.clone() });
        measures
    }

    pub(super) fn is_lost(&self) -> bool {
        self.error.as_ref().is_some_and(|error| is_api_error(&error.code))
    }

    pub(super) fn key_error(&self) -> Option<&str> {
        let error = self.error.as_ref()?;
        KEY_ERRORS.contains(&error.code.as_str()).then_some(&error.message)
    }
}

/// What ended a session, or what dsh was still retrying when the time ran out.
fn last_failure(transcript: &Transcript, timed_out: bool) -> Option<&Failure> {
    let turn = transcript.turns.last()?;
    let error = turn.ending.as_ref().and_then(|ending| ending.error.as_ref());
    if error.is_none() && timed_out {
        return turn.retrying.as_ref();
    }
    error
}

/// dsh calls a status that it has no name for `HTTP_402` or the like.
fn is_api_error(code: &str) -> bool {
    KEY_ERRORS.contains(&code) || API_ERRORS.contains(&code) || (code.starts_with("HTTP_") && code != "HTTP_422")
}

/// The first two words. In Chinese, which has no spaces, the first two characters.
fn opening(reasoning: &str) -> Option<String> {
    let words = reasoning.split_whitespace().map(|word| word.trim_matches(|c: char| !c.is_alphanumeric()));
    let words: Vec<&str> = words.filter(|word| !word.is_empty()).take(2).collect();
    let is_chinese = words.first()?.starts_with(|c: char| c.width() == Some(2));
    let length = if is_chinese { 2 } else { 30 };
    Some(words.join(" ").chars().take(length).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_opening_is_two_words_without_their_punctuation() {
        for (reasoning, expected) in [
            ("We need to fix it.", Some("We need")),
            ("\n- **Let's**  look, first", Some("Let's look")),
            ("我们需要先看代码。", Some("我们")),
            ("Hmm.", Some("Hmm")),
            (" ... ", None),
        ] {
            assert_eq!(opening(reasoning).as_deref(), expected);
        }
    }
}
