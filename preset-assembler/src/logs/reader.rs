//! Reads one log: its header, then one event at a time.

use anyhow::{Context, Result, ensure};

use super::event::{Data, Event, Header};
use super::lines::Lines;

const FORMATS: [u64; 3] = [0, 3, 4];

pub(super) struct Log<'a, 'input> {
    pub(super) header: Header,
    lines: &'a mut Lines<'input>,
    /// The `seq` at which a fork's own events begin. After format 0, the log only says so on getting there.
    own_from: u64,
}

impl<'a, 'input> Log<'a, 'input> {
    pub(super) fn open(lines: &'a mut Lines<'input>) -> Result<Self> {
        let first = lines.next()?.context("the log is empty")?;
        let header = serde_json::from_slice::<Header>(first.bytes).ok().filter(|header| header.kind == "session");
        let header = header.context("it is not a dsh session log: line 1 is no session header")?;
        let own_from = header.seed_length.unwrap_or(if header.is_seeded { u64::MAX } else { 0 });
        Ok(Self { header, lines, own_from })
    }

    /// The next event. A last line that was cut short is not one.
    pub(super) fn next(&mut self) -> Result<Option<Event>> {
        let format = self.header.version;
        ensure!(FORMATS.contains(&format), "log format {format} is unknown to this pristine; update it");
        let Some(line) = self.lines.next()? else { return Ok(None) };
        let event: Event = match serde_json::from_slice(line.bytes) {
            Err(error) if error.is_eof() && !line.whole => return Ok(None),
            parsed => parsed.with_context(|| format!("line {} is not a session event", line.number))?,
        };
        if matches!(&event.data, Data::SeedEnd(end) if end.inherited) {
            self.own_from = 0;
        }
        Ok(Some(event))
    }

    /// Whether a fork got the event that was just read from its parent.
    pub(super) fn is_inherited(&self, event: &Event) -> bool {
        event.seq.is_some_and(|seq| seq < self.own_from)
    }
}
