//! Session logs: `source` finds them, `lines` decodes them, `event` parses them, and `judge` rules on them.

mod event;
pub(crate) mod judge;
pub(crate) mod lines;
mod source;

pub(crate) use self::judge::{Catalog, Request, Session, Verdict};
pub(crate) use self::source::{find, read};
