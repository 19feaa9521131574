//! What the host's error codes say about a failed request.

use serde::Deserialize;

/// Codes with which a request fails before it leaves the machine.
const NEVER_SENT: [&str; 8] = [
    "ACCOUNT_SIGN_IN_REQUIRED",
    "INVALID_CONFIG",
    "INVALID_CREDENTIAL",
    "MISSING_CREDENTIAL",
    "NO_ADAPTER",
    "UNKNOWN_MODEL",
    "UNSUPPORTED_OPTION",
    "UNSUPPORTED_REASONING_EFFORT",
];

/// Codes with which a provider refuses a request, and would refuse it again.
const REFUSED: [&str; 6] =
    ["ACCOUNT_QUOTA", "ACCOUNT_TOKEN_INVALID", "AUTH", "CONTEXT_WINDOW_EXCEEDED", "INVALID_REQUEST", "QUOTA"];

/// The statuses from 400 to 499 that can pass: request timeout, conflict, too early, and too many requests.
const PASSING_STATUSES: [u16; 4] = [408, 409, 425, 429];

#[derive(Clone, Debug, Default, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
#[serde(deny_unknown_fields)]
pub(crate) struct Failure {
    pub(crate) message: String,
    pub(crate) code: Option<String>,
    pub(crate) status: Option<u16>,
}

impl Failure {
    /// Whether the same request could succeed later. An unknown failure might, so the host's retry policy decides.
    pub(crate) fn may_pass(&self) -> bool {
        if self.code.as_deref().is_some_and(|code| was_never_sent(code) || REFUSED.contains(&code)) {
            return false;
        }
        match self.status {
            Some(status @ 400..500) => PASSING_STATUSES.contains(&status),
            _ => true,
        }
    }
}

pub(crate) fn was_never_sent(code: &str) -> bool {
    NEVER_SENT.contains(&code)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_failure_that_can_pass_is_worth_a_retry() {
        for (code, status, may_pass) in [
            ("RATE_LIMIT", Some(429), true),
            ("SERVER", Some(503), true),
            ("TRANSPORT", None, true),
            ("NEVER_SEEN", None, true),
            ("QUOTA", Some(429), false),
            ("HTTP_404", Some(404), false),
            ("AUTH", None, false),
            ("MISSING_CREDENTIAL", None, false),
        ] {
            let failure = Failure { message: String::new(), code: Some(code.into()), status };
            assert_eq!(failure.may_pass(), may_pass, "{code}");
        }
    }
}
