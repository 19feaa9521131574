//! Turns a log's bytes into lines, within limits.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;

use anyhow::{Context, Result, ensure};
use encoding_rs_io::DecodeReaderBytesBuilder;

/// Real lines stay far below this, because attachments are stored apart.
const LINE_LIMIT: u64 = 16 << 20;
/// The most that is read of a log that is needed whole.
const WHOLE_LIMIT: u64 = 1 << 30;
/// A frame may ask for at most 2^24 bytes of window. Hosts use 2^21.
const WINDOW_LOG_LIMIT: u32 = 24;

pub(super) const ZSTD_MAGIC: [u8; 4] = [0x28, 0xb5, 0x2f, 0xfd];

pub(super) struct Lines<'a> {
    reader: BufReader<Box<dyn Read + 'a>>,
    line: Vec<u8>,
    number: u64,
    consumed: u64,
    limit: u64,
}

/// A line that is not blank.
pub(super) struct Line<'a> {
    pub(super) number: u64,
    pub(super) bytes: &'a [u8],
    /// False if the log ends in it, as one that is torn or still being written does.
    pub(super) whole: bool,
}

impl<'a> Lines<'a> {
    /// For reading a whole log.
    pub(super) fn of_file(path: &Path) -> Result<Self> {
        Self::new(BufReader::new(File::open(path)?), WHOLE_LIMIT)
    }

    /// `limit` is how many bytes may be read, after unpacking.
    pub(super) fn new(mut input: impl BufRead + 'a, limit: u64) -> Result<Self> {
        let plain: Box<dyn Read> = if input.fill_buf()?.starts_with(&ZSTD_MAGIC) {
            let mut decoder = zstd::Decoder::with_buffer(input)?;
            decoder.window_log_max(WINDOW_LOG_LIMIT)?;
            Box::new(decoder)
        } else {
            Box::new(input)
        };
        let text = DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(plain);
        Ok(Self { reader: BufReader::new(Box::new(text)), line: Vec::new(), number: 0, consumed: 0, limit })
    }

    pub(super) fn next(&mut self) -> Result<Option<Line<'_>>> {
        loop {
            self.line.clear();
            self.number += 1;
            match self.reader.by_ref().take(LINE_LIMIT).read_until(b'\n', &mut self.line) {
                // The last frame is torn. What came before it stands.
                Err(error) if error.kind() == io::ErrorKind::UnexpectedEof => {
                    self.reader = BufReader::new(Box::new(io::empty()));
                }
                result => drop(result.with_context(|| format!("line {} cannot be read", self.number))?),
            }
            // A line costs time however short it is.
            self.consumed += self.line.len().max(16) as u64;
            ensure!((self.line.len() as u64) < LINE_LIMIT, "line {} is over the limit of 16 MiB", self.number);
            ensure!(self.consumed <= self.limit, "it is over the limit of {} MiB", self.limit >> 20);
            if self.line.is_empty() {
                return Ok(None);
            }
            if !self.line.trim_ascii().is_empty() {
                return Ok(Some(Line { number: self.number, bytes: &self.line, whole: self.line.ends_with(b"\n") }));
            }
        }
    }

    pub(super) fn consumed(&self) -> u64 {
        self.consumed
    }
}
