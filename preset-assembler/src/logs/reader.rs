//! Reads one log: its header, then one event at a time.

use anyhow::{Context, Result, ensure};

use super::event::{Event, Header};
use super::lines::Lines;

const FORMATS: [u64; 3] = [0, 3, 4];

pub(super) struct Log<'a, 'input> {
    pub(super) header: Header,
    lines: &'a mut Lines<'input>,
}

impl<'a, 'input> Log<'a, 'input> {
    pub(super) fn open(lines: &'a mut Lines<'input>) -> Result<Self> {
        let first = lines.next()?.context("the log is empty")?;
        let header = serde_json::from_slice::<Header>(first.bytes).ok().filter(|header| header.kind == "session");
        let header = header.context("it is not a dsh session log: line 1 is no session header")?;
        Ok(Self { header, lines })
    }

    /// The next event. A last line that was cut short is not one.
    pub(super) fn next(&mut self) -> Result<Option<Event>> {
        let format = self.header.version;
        ensure!(FORMATS.contains(&format), "log format {format} is unknown to this pristine; update it");
        let Some(line) = self.lines.next()? else { return Ok(None) };
        match serde_json::from_slice(line.bytes) {
            Ok(event) => Ok(Some(event)),
            Err(error) if error.is_eof() && !line.whole => Ok(None),
            Err(error) => Err(error).with_context(|| format!("line {} is not a session event", line.number)),
        }
    }
}
