//! dsh's session logs. No other module knows their formats.
//!
//! Reading: `source` finds logs, `lines` decodes their bytes, and `reader` yields the types of `event` and `message`.
//!
//! On top of that, `opening` collects a session's first two requests, on which `judge` gives a `verdict`, and
//! `transcript` collects a whole session. Only `damaged` writes: it replaces a log with what `ids` makes of it.

mod damaged;
mod event;
mod ids;
mod judge;
mod lines;
mod message;
mod opening;
mod prompt;
mod reader;
mod request;
mod source;
#[cfg(test)]
pub(crate) mod tests;
mod transcript;
mod verdict;

pub(crate) use self::damaged::DamagedLog;
pub(crate) use self::event::Failure;
pub(crate) use self::source::{find, has_database, is_zip, judge_file, needs_repair};
pub(crate) use self::transcript::Transcript;
pub(crate) use self::verdict::{Catalog, Request, Session, Verdict, Warmup};
