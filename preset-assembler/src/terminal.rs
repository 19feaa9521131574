//! Output. Results go to stdout and diagnostics to stderr.

use std::io::{self, IsTerminal};

use anstyle::{AnsiColor, Style};
use anyhow::{Result, ensure};
use tracing::Level;
use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

pub(crate) const PLAIN: Style = Style::new();
pub(crate) const BOLD: Style = Style::new().bold();
pub(crate) const GOOD: Style = AnsiColor::Green.on_default();
pub(crate) const BAD: Style = AnsiColor::Red.on_default().bold();
pub(crate) const UNSURE: Style = AnsiColor::Yellow.on_default();

/// `println!` that drops colour where it is not wanted, and carries on if the reader has closed the pipe.
macro_rules! say {
    ($($argument:tt)*) => {{
        use std::io::Write;
        let _ = writeln!(anstream::stdout(), "{}", format!($($argument)*));
    }};
}
pub(crate) use say;

pub(crate) fn log_to_stderr(verbose: bool) {
    let level = if verbose { Level::DEBUG } else { Level::WARN };
    tracing_subscriber::fmt().with_writer(io::stderr).with_max_level(level).without_time().with_target(false).init();
}

/// Asks a question whose default answer is no. Without a terminal it fails, and points to `--yes`.
pub(crate) fn confirm(question: &str) -> Result<bool> {
    ensure!(io::stdin().is_terminal(), "there is no terminal to ask on; add --yes to go ahead");
    eprint!("{question} [y/N] ");
    let mut answer = String::new();
    io::stdin().read_line(&mut answer)?;
    Ok(matches!(answer.trim().to_lowercase().as_str(), "y" | "yes"))
}

/// Escapes the characters with which a log could drive a terminal or reorder a line.
pub(crate) fn printable(text: &str) -> String {
    escape(text, |c| is_unsafe(c).then(|| c.escape_default().to_string()))
}

/// Pretty JSON in which no control character is raw. serde_json escapes only those below the space.
pub(crate) fn json(value: &impl serde::Serialize) -> serde_json::Result<String> {
    let text = serde_json::to_string_pretty(value)?;
    Ok(escape(&text, |c| (c >= ' ' && is_unsafe(c)).then(|| format!("\\u{:04x}", c as u32))))
}

fn escape(text: &str, escaped: impl Fn(char) -> Option<String>) -> String {
    let mut safe = String::with_capacity(text.len());
    for c in text.chars() {
        match escaped(c) {
            Some(escaped) => safe += &escaped,
            None => safe.push(c),
        }
    }
    safe
}

fn is_unsafe(c: char) -> bool {
    c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// The start of a text, on one line of about `width` columns.
pub(crate) fn excerpt(text: &str, width: usize) -> String {
    let mut line = String::new();
    let mut used = 0;
    for c in text.split_whitespace().flat_map(|word| " ".chars().chain(word.chars())).skip(1) {
        used += c.width().unwrap_or(1);
        if used > width {
            return line + "...";
        }
        line.push(c);
    }
    line
}

/// Lays cells out in columns. Every cell is made [`printable`].
pub(crate) fn table(rows: impl IntoIterator<Item = Vec<(Style, String)>>) -> String {
    let escape = |row: Vec<(Style, String)>| row.into_iter().map(|(style, text)| (style, printable(&text))).collect();
    let rows: Vec<Vec<(Style, String)>> = rows.into_iter().map(escape).collect();
    // A row's last cell may run on, so it sets no width.
    let mut widths = vec![0; rows.iter().map(Vec::len).max().unwrap_or(0)];
    for row in &rows {
        for (width, (_, text)) in widths.iter_mut().zip(&row[..row.len().saturating_sub(1)]) {
            *width = text.width().max(*width);
        }
    }
    let line = |row: &Vec<(Style, String)>| {
        let pad = |text: &str, width: usize| " ".repeat(width.saturating_sub(text.width()));
        let cells = row
            .iter()
            .zip(&widths)
            .map(|((style, text), width)| format!("{style}{text}{style:#}{}", pad(text, *width)));
        cells.collect::<Vec<_>>().join("  ").trim_end().to_owned()
    };
    rows.iter().map(line).collect::<Vec<_>>().join("\n")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn columns_line_up_under_wide_characters_and_escapes() {
        let row = |a: &str, b: &str| vec![(PLAIN, a.into()), (PLAIN, b.into())];
        assert_eq!(table([row("会话", "a"), row("\x1b[2J", "b\u{202e}")]), "会话       a\n\\u{1b}[2J  b\\u{202e}");
    }

    #[test]
    fn an_excerpt_is_one_short_line() {
        assert_eq!(excerpt(" one\n\ntwo  three", 7), "one two...");
        assert_eq!(excerpt("one two", 7), "one two");
    }
}
