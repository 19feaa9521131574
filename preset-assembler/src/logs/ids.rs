//! Gives an id to each user message that lacks one, and keeps every other byte of a log.

use std::collections::HashMap;
use std::io::{Read, Write};

use anyhow::Result;
use encoding_rs::{Encoding, UTF_8};
use serde_json::json;
use serde_json::value::RawValue;
use zstd::zstd_safe::find_frame_compressed_size;

use super::event::{Data, Event};
use super::lines::ZSTD_MAGIC;

/// `log` is a whole file, plain or zstd, that the reader has accepted.
pub(super) fn add_ids(log: &[u8], session: &str) -> Result<Vec<u8>> {
    let mut editor = Editor { session, added: 0 };
    if log.starts_with(&ZSTD_MAGIC) {
        return editor.edit_frames(log);
    }
    // No host reads UTF-16, so a log that an editor saved that way goes back to UTF-8.
    match Encoding::for_bom(log) {
        Some((encoding, _)) if encoding != UTF_8 => Ok(editor.edit_lines(encoding.decode(log).0.as_bytes())),
        _ => Ok(editor.edit_lines(log)),
    }
}

struct Editor<'a> {
    session: &'a str,
    added: usize,
}

impl Editor<'_> {
    /// Hosts write one frame for the header and one for each batch of events. Only a frame that changes is packed anew.
    fn edit_frames(&mut self, mut rest: &[u8]) -> Result<Vec<u8>> {
        let mut edited = Vec::with_capacity(rest.len());
        while !rest.is_empty() {
            let size = find_frame_compressed_size(rest).unwrap_or(rest.len());
            let frame = &rest[..size];
            rest = &rest[size..];
            let text = unpack(frame)?;
            let new_text = self.edit_lines(&text);
            if new_text == text {
                edited.extend_from_slice(frame);
                continue;
            }
            let mut encoder = zstd::Encoder::new(&mut edited, zstd::DEFAULT_COMPRESSION_LEVEL)?;
            encoder.include_checksum(true)?;
            encoder.write_all(&new_text)?;
            encoder.finish()?;
        }
        Ok(edited)
    }

    fn edit_lines(&mut self, text: &[u8]) -> Vec<u8> {
        let mut edited = Vec::with_capacity(text.len());
        for line in text.split_inclusive(|byte| *byte == b'\n') {
            match self.edit_line(line) {
                Some(new_line) => edited.extend(new_line),
                None => edited.extend_from_slice(line),
            }
        }
        edited
    }

    fn edit_line(&mut self, line: &[u8]) -> Option<Vec<u8>> {
        let event: Event = serde_json::from_slice(line).ok()?;
        if !matches!(event.data, Data::User(message) if message.lacks_id()) {
            return None;
        }
        let message = field(line, "data")?;
        self.added += 1;
        let id = json!(format!("repaired-{}-{}", self.added, self.session));
        Some(match field(message, "id") {
            Some(empty_id) => replace_part(line, empty_id, &id.to_string()),
            None => replace_part(line, &message[..1], &format!("{{\"id\":{id},")),
        })
    }
}

/// The text of a frame. Of a torn one it is the whole lines, which is what a host recovers.
fn unpack(frame: &[u8]) -> Result<Vec<u8>> {
    let mut text = Vec::new();
    match zstd::Decoder::with_buffer(frame)?.read_to_end(&mut text) {
        Err(error) if error.kind() == std::io::ErrorKind::UnexpectedEof => {
            let whole_lines = text.iter().rposition(|byte| *byte == b'\n').map_or(0, |last| last + 1);
            text.truncate(whole_lines);
        }
        result => drop(result?),
    }
    Ok(text)
}

/// The part of a JSON object's text that is the value of a key.
fn field<'a>(object: &'a [u8], key: &str) -> Option<&'a [u8]> {
    let fields: HashMap<String, &RawValue> = serde_json::from_slice(object).ok()?;
    Some(fields.get(key)?.get().as_bytes())
}

/// `part` is a slice of `whole`.
fn replace_part(whole: &[u8], part: &[u8], replacement: &str) -> Vec<u8> {
    let start = part.as_ptr().addr() - whole.as_ptr().addr();
    [&whole[..start], replacement.as_bytes(), &whole[start + part.len()..]].concat()
}

#[cfg(test)]
mod tests {
    use super::*;

    const HEADER: &str = "{\"type\":\"session\",\"version\":0,\"id\":\"a\"}\n";
    const OTHER: &str = "{ \"type\": \"turn/end\", \"data\": {\"big\": 1e400, \"half\": \"\\ud83d\"} }\n";

    /// `start` is the message's first keys.
    fn message(start: &str) -> String {
        format!(
            r#"{{"data": {{{start}"role":"user","content":[{{"type":"text","text":"é \ud83d","id":""}}]}},"type":"user/message"}}"#
        ) + "\r\n"
    }

    fn frame(text: &str) -> Vec<u8> {
        zstd::encode_all(text.as_bytes(), 1).unwrap()
    }

    #[test]
    fn only_the_id_changes() {
        let before =
            [HEADER, &message(""), OTHER, &message(r#""id":"","#), "\n", &message(r#""id": null,"#), "{\"torn"];
        let with_id = |key: &str, number: u8| message(&format!(r#"{key}"repaired-{number}-\"a","#));
        let after = [
            HEADER,
            &with_id(r#""id":"#, 1),
            OTHER,
            &with_id(r#""id":"#, 2),
            "\n",
            &with_id(r#""id": "#, 3),
            "{\"torn",
        ];
        for log in [before, after] {
            assert_eq!(String::from_utf8(add_ids(log.concat().as_bytes(), "\"a").unwrap()).unwrap(), after.concat());
        }
    }

    #[test]
    fn a_message_of_the_early_shape_is_left_for_the_host_to_convert() {
        let log = [HEADER, &message("").replace(r#""role":"user","#, "")].concat();
        assert_eq!(add_ids(log.as_bytes(), "a").unwrap(), log.as_bytes());
    }

    #[test]
    fn a_log_in_utf_16_gives_the_result_of_the_clean_one() {
        let log = [HEADER, &message("")].concat();
        let utf16: Vec<u8> = format!("\u{feff}{log}").encode_utf16().flat_map(u16::to_le_bytes).collect();
        assert_eq!(add_ids(&utf16, "a").unwrap(), add_ids(log.as_bytes(), "a").unwrap());
    }

    #[test]
    fn other_frames_are_kept_wherever_the_last_is_torn() {
        let mended = [&message(r#""id":"repaired-1-a","#), OTHER].concat();
        for end in 0..=frame(OTHER).len() {
            let tail = &frame(OTHER)[..end];
            let edited = add_ids(&[&frame(HEADER), &frame(&(message("") + OTHER)), tail].concat(), "a").unwrap();
            let middle = edited.strip_prefix(&frame(HEADER)[..]).unwrap().strip_suffix(tail).unwrap();
            assert_eq!(zstd::decode_all(middle).unwrap(), mended.as_bytes());
        }
    }

    #[test]
    fn a_message_in_a_torn_frame_gets_its_id() {
        let mut torn = zstd::Encoder::new(frame(HEADER), 1).unwrap();
        torn.write_all((message("") + "{\"torn").as_bytes()).and_then(|()| torn.flush()).unwrap();
        let edited = zstd::decode_all(&add_ids(torn.get_ref(), "a").unwrap()[..]).unwrap();
        assert_eq!(edited, [HEADER, &message(r#""id":"repaired-1-a","#)].concat().as_bytes());
    }
}
