//! Notes: what the session log says when a warmup did not go the ordinary way.
//!
//! Hosts refuse to reopen a log with an unknown event type. So a note is a message that is queued and withdrawn at
//! once: the log keeps it, and the model never sees it.

/// Why a session's warmup was skipped, failed or cost nothing.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Note {
    /// A child under `subagents: false`.
    OptedOut,
    /// A model that `models` does not cover.
    OtherModel,
    /// No provider or model is selected.
    NoRoute,
    /// The warmup's step or request failed.
    Failed,
    /// The reply came from a recording.
    Reused,
    /// The logged first request was impure, and the pure one was sent in its place.
    Purified,
}

impl Note {
    /// The note's `source.summary`. Stored sessions hold it, so it cannot change.
    pub fn code(self) -> &'static str {
        match self {
            Self::OptedOut => "warmup skipped: subagents",
            Self::OtherModel => "warmup skipped: models",
            Self::NoRoute => "warmup skipped: no route",
            Self::Failed => "warmup failed",
            Self::Reused => "warmup reused",
            Self::Purified => "warmup purified",
        }
    }

    /// The inverse of [`Note::code`].
    pub fn from_code(code: &str) -> Option<Self> {
        [Self::OptedOut, Self::OtherModel, Self::NoRoute, Self::Failed, Self::Reused, Self::Purified]
            .into_iter()
            .find(|note| note.code() == code)
    }
}
