//! Session logs: `source` finds them, `lines` decodes them, `event` parses them, and `judge` rules on them.

mod event;
pub(crate) mod judge;
pub(crate) mod lines;
mod reader;
mod source;
mod verdict;

pub(crate) use self::source::{find, read};
pub(crate) use self::verdict::{Catalog, Request, Session, Verdict, Warmup};
