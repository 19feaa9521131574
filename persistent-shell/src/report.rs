//! The reports that the shell prints among its output, and how they are told from it.
//!
//! A report is [`LEAD`], the shell's random marker, and five fields that each end in NUL: its kind, an exit status, `$!`
//! before and after the command, and the directory. It is one small write, so no other output gets inside it.

use serde::{Deserialize, Serialize};

/// A code point that Unicode keeps out of text. The shim asks for [`split`] only when it sees one.
const LEAD: char = '\u{fdd0}';
const FIELDS: usize = 5;

/// A program such as `tee` can still be writing when its command has ended.
const AFTER_A_COMMAND: Wait = Wait { quiet_ms: 2, longest_ms: 100 };
/// For a command that started a job or a process substitution, which may not have begun to run.
const AFTER_A_NEW_JOB: Wait = Wait { quiet_ms: 200, longest_ms: 1000 };

/// What has been read from a shell and not yet split.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
#[cfg_attr(feature = "types", derive(ts_rs::TS))]
pub struct Stream {
    pub(crate) text: String,
    pub(crate) marker: String,
}

/// A [`Stream`] in its parts.
#[derive(Debug, Default, Serialize)]
#[cfg_attr(feature = "types", derive(ts_rs::TS))]
pub struct Split {
    pub(crate) pieces: Vec<Piece>,
    /// What may be the start of a report. It goes before the next text that is read.
    pub(crate) rest: String,
}

#[derive(Debug, PartialEq, Serialize)]
#[serde(tag = "kind", rename_all = "camelCase")]
#[cfg_attr(feature = "types", derive(ts_rs::TS))]
pub(crate) enum Piece {
    Output {
        text: String,
    },
    /// A command has been parsed. What came before is from background jobs.
    Began,
    /// A script has ended, and the shell waits for the next.
    Finished {
        status: i32,
        directory: String,
        wait: Wait,
    },
    Exited {
        status: i32,
        wait: Wait,
    },
}

/// How long to go on reading a command's output after its end.
#[derive(Debug, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
#[cfg_attr(feature = "types", derive(ts_rs::TS))]
pub(crate) struct Wait {
    /// Until nothing has come for this long.
    quiet_ms: u32,
    /// But no longer than this.
    longest_ms: u32,
}

/// The format with which `printf` writes a report. It spells [`LEAD`] in octal, so that the script's text is no report.
pub(crate) fn printf_format(marker: &str) -> String {
    let lead: String = LEAD.to_string().bytes().map(|byte| format!(r"\{byte:o}")).collect();
    format!("{lead}{marker}{}", r"%s\0".repeat(FIELDS))
}

pub(crate) fn split(stream: &Stream) -> Split {
    let opening = format!("{LEAD}{}", stream.marker);
    let mut split = Split::default();
    let mut text = stream.text.as_str();
    while let Some((output, report)) = text.split_once(&opening) {
        split.add_output(output);
        let parts: Vec<&str> = report.splitn(FIELDS + 1, '\0').collect();
        let [kind, status, earlier_job, latest_job, directory, after] = parts[..] else {
            split.rest = text[output.len()..].into();
            return split;
        };
        let status = status.parse().unwrap_or(1);
        let wait = if earlier_job == latest_job { AFTER_A_COMMAND } else { AFTER_A_NEW_JOB };
        split.pieces.push(match kind {
            "began" => Piece::Began,
            "finished" => Piece::Finished { status, directory: directory.into(), wait },
            _ => Piece::Exited { status, wait: AFTER_A_NEW_JOB },
        });
        text = after;
    }
    let unfinished = text.rfind(LEAD).filter(|&at| opening.starts_with(&text[at..]));
    let (output, rest) = text.split_at(unfinished.unwrap_or(text.len()));
    split.add_output(output);
    split.rest = rest.into();
    split
}

impl Split {
    fn add_output(&mut self, text: &str) {
        if !text.is_empty() {
            self.pieces.push(Piece::Output { text: text.into() });
        }
    }
}
