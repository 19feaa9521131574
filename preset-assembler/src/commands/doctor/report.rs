//! What doctor found, as text and as the JSON that `docs/doctor.md` describes.

use serde::Serialize;

use super::trial::Row;
use crate::Answer;
use crate::logs::Request;
use crate::terminal::{self, BAD, BOLD, GOOD, PLAIN, UNSURE, excerpt, say};

#[derive(Debug, Serialize)]
pub(super) struct Report {
    pub(super) status: u8,
    pub(super) checks: Vec<Check>,
    pub(super) requests: Vec<Request>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) rows: Option<Vec<Row>>,
}

#[derive(Debug, Serialize)]
pub(super) struct Check {
    name: &'static str,
    result: Outcome,
    /// Whether it is worth the user's attention although it is ok.
    notice: bool,
    detail: String,
    fix: Option<String>,
    /// The words in which a plugin warns of the same fault, so that it is reported once.
    #[serde(skip)]
    warning: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
enum Outcome {
    Ok,
    Failed,
    Unknown,
}

impl Check {
    pub(super) fn ok(name: &'static str, detail: impl Into<String>) -> Self {
        Self { name, result: Outcome::Ok, notice: false, detail: detail.into(), fix: None, warning: None }
    }

    pub(super) fn notice(name: &'static str, detail: impl Into<String>) -> Self {
        Self { notice: true, ..Self::ok(name, detail) }
    }

    pub(super) fn failed(name: &'static str, detail: impl Into<String>, fix: impl Into<String>) -> Self {
        Self { result: Outcome::Failed, fix: Some(fix.into()), ..Self::ok(name, detail) }
    }

    pub(super) fn unknown(name: &'static str, detail: impl Into<String>, fix: impl Into<String>) -> Self {
        Self { result: Outcome::Unknown, fix: Some(fix.into()), ..Self::ok(name, detail) }
    }

    pub(super) fn with_fix(self, fix: String) -> Self {
        Self { fix: Some(fix), ..self }
    }

    /// Turns a failure into a notice, with the same fix, if the fault does no harm on this host.
    pub(super) fn excused_if(self, is_harmless: bool) -> Self {
        if is_harmless && self.result == Outcome::Failed {
            return Self { result: Outcome::Ok, notice: true, ..self };
        }
        self
    }

    pub(super) fn covering(self, warning: String) -> Self {
        Self { warning: Some(warning), ..self }
    }

    pub(super) fn covers(&self, warning: &str) -> bool {
        self.warning.as_ref().is_some_and(|covered| warning.contains(covered))
    }
}

/// One failure outweighs any doubt.
pub(super) fn answer(checks: &[Check]) -> Answer {
    let has = |outcome| checks.iter().any(|check| check.result == outcome);
    if has(Outcome::Failed) {
        Answer::No
    } else if has(Outcome::Unknown) {
        Answer::CannotTell
    } else {
        Answer::Yes
    }
}

impl Report {
    pub(super) fn print(&self) {
        say!("{}", checks_table(&self.checks));
        if !self.requests.is_empty() {
            say!("\n{}", requests_table(&self.requests));
        }
        if let Some(rows) = &self.rows {
            say!("\n{}", rows_table(rows));
        }
        match answer(&self.checks) {
            Answer::Yes => say!("\n{GOOD}Pristine is healthy.{GOOD:#}"),
            Answer::No => say!("\n{BAD}Pristine is not healthy.{BAD:#}"),
            Answer::CannotTell => say!("\n{UNSURE}Could not tell whether Pristine works.{UNSURE:#}"),
        }
    }
}

fn checks_table(checks: &[Check]) -> String {
    let mut table = Vec::new();
    for check in checks {
        let (style, mark) = match check.result {
            Outcome::Ok if check.notice => (UNSURE, "note"),
            Outcome::Ok => (GOOD, "ok"),
            Outcome::Failed => (BAD, "FAILED"),
            Outcome::Unknown => (UNSURE, "unknown"),
        };
        let mut lines: Vec<String> = check.detail.lines().map(Into::into).collect();
        if let Some(fix) = &check.fix {
            lines.push(format!("Fix: {fix}"));
        }
        for (number, line) in lines.into_iter().enumerate() {
            table.push(vec![(style, label(mark, number)), (PLAIN, label(check.name, number)), (PLAIN, line)]);
        }
    }
    terminal::table(table)
}

/// The requests side by side.
fn requests_table(requests: &[Request]) -> String {
    const WIDTH: usize = 46;
    type Lines = fn(&Request) -> Vec<String>;
    let parts: [(&str, Lines); 3] = [
        ("system", |request| vec![excerpt(&request.system, WIDTH)]),
        ("messages", |request| request.messages.iter().map(|message| excerpt(message, WIDTH)).collect()),
        ("tools", tool_lines),
    ];

    let mut titles = vec![(PLAIN, String::new())];
    titles.extend((1..=requests.len()).map(|number| (BOLD, format!("REQUEST {number}"))));
    let mut table = vec![titles];
    for (part, lines_of) in parts {
        let columns: Vec<Vec<String>> = requests.iter().map(lines_of).collect();
        let height = columns.iter().map(Vec::len).max().unwrap_or(0);
        for number in 0..height {
            let mut row = vec![(BOLD, label(part, number))];
            row.extend(columns.iter().map(|column| (PLAIN, column.get(number).cloned().unwrap_or_default())));
            table.push(row);
        }
    }
    terminal::table(table)
}

fn tool_lines(request: &Request) -> Vec<String> {
    if request.tools.is_empty() {
        return vec!["none".into()];
    }
    request.tools.chunks(3).map(|names| names.join(" ")).collect()
}

fn rows_table(rows: &[Row]) -> String {
    let mut table = vec![vec![(BOLD, "ROW".into()), (BOLD, "PLUGIN".into())]];
    for row in rows {
        let indent = "  ".repeat(row.depth);
        let state = if row.disabled { " (disabled)" } else { "" };
        table.push(vec![(PLAIN, format!("{indent}{}", row.id)), (PLAIN, format!("{}{state}", row.name))]);
    }
    terminal::table(table)
}

/// Of several lines that belong together, only the first is labelled.
fn label(text: &str, line_number: usize) -> String {
    if line_number == 0 { text.into() } else { String::new() }
}
