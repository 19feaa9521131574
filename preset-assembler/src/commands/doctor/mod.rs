//! `pristine doctor`: `files` inspects the install, and `trial` runs a session on a copy of it.

mod files;
mod shell;
mod trial;

use anyhow::Result;
use serde::Serialize;

use self::trial::Row;
use crate::Answer;
use crate::dsh::home::Home;
use crate::dsh::process;
use crate::logs::Request;
use crate::terminal::{self, BAD, BOLD, GOOD, PLAIN, UNSURE, excerpt, say};

/// `docs/verify.md` describes the JSON.
#[derive(Debug, Default, Serialize)]
struct Report {
    status: u8,
    checks: Vec<Check>,
    requests: Vec<Request>,
    #[serde(skip_serializing_if = "Option::is_none")]
    rows: Option<Vec<Row>>,
    /// Which check found the registration missing.
    #[serde(skip)]
    unregistered: Option<usize>,
}

#[derive(Debug, Serialize)]
struct Check {
    name: &'static str,
    result: Outcome,
    detail: String,
    fix: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
enum Outcome {
    Ok,
    Failed,
    Unknown,
}

#[derive(Debug, clap::Args)]
pub(crate) struct Options {
    /// Print JSON
    #[arg(long)]
    json: bool,
    /// Also list every plugin row of the mounted preset
    #[arg(long)]
    rows: bool,
    #[command(flatten)]
    host: process::Options,
}

pub(crate) fn run(options: &Options) -> Result<Answer> {
    let home = &Home::resolve()?;
    let mut report = Report::default();
    report.ok("home", home.path().display().to_string());
    files::check(home, &mut report);
    trial::run(home, &options.host, &mut report);
    files::excuse_missing_registration(&mut report);
    report.rows = report.rows.filter(|_| options.rows);

    let answer = match (report.has(Outcome::Failed), report.has(Outcome::Unknown)) {
        (true, _) => Answer::No,
        (false, true) => Answer::CannotTell,
        (false, false) => Answer::Yes,
    };
    report.status = answer as u8;
    if options.json {
        say!("{}", terminal::json(&report)?);
    } else {
        report.print(answer);
    }
    Ok(answer)
}

impl Report {
    fn ok(&mut self, name: &'static str, detail: impl Into<String>) {
        self.checks.push(Check { name, result: Outcome::Ok, detail: detail.into(), fix: None });
    }

    fn fail(&mut self, name: &'static str, detail: impl Into<String>, fix: impl Into<String>) {
        self.checks.push(Check { name, result: Outcome::Failed, detail: detail.into(), fix: Some(fix.into()) });
    }

    fn doubt(&mut self, name: &'static str, detail: impl Into<String>, fix: impl Into<String>) {
        self.checks.push(Check { name, result: Outcome::Unknown, detail: detail.into(), fix: Some(fix.into()) });
    }

    fn has(&self, outcome: Outcome) -> bool {
        self.checks.iter().any(|check| check.result == outcome)
    }

    fn print(&self, answer: Answer) {
        let mut lines = Vec::new();
        for Check { name, result, detail, fix } in &self.checks {
            let mark = match result {
                Outcome::Ok => (GOOD, "ok".into()),
                Outcome::Failed => (BAD, "FAILED".into()),
                Outcome::Unknown => (UNSURE, "unknown".into()),
            };
            let mut lead = Some([mark, (PLAIN, name.to_string())]);
            for line in detail.lines().map(Into::into).chain(fix.iter().map(|fix| format!("Fix: {fix}"))) {
                lines.push(lead.take().unwrap_or_default().into_iter().chain([(PLAIN, line)]).collect());
            }
        }
        say!("{}", terminal::table(lines));
        if !self.requests.is_empty() {
            say!("\n{}", side_by_side(&self.requests));
        }
        if let Some(rows) = &self.rows {
            let line = |row: &Row| {
                let state = if row.disabled { " (disabled)" } else { "" };
                vec![(PLAIN, format!("{}{}", "  ".repeat(row.depth), row.id)), (PLAIN, format!("{}{state}", row.name))]
            };
            let title = vec![(BOLD, "ROW".into()), (BOLD, "PLUGIN".into())];
            say!("\n{}", terminal::table([title].into_iter().chain(rows.iter().map(line))));
        }
        match answer {
            Answer::Yes => say!("\n{GOOD}Pristine is healthy.{GOOD:#}"),
            Answer::No => say!("\n{BAD}Pristine is not healthy.{BAD:#}"),
            Answer::CannotTell => say!("\n{UNSURE}Could not tell whether Pristine works.{UNSURE:#}"),
        }
    }
}

fn side_by_side(requests: &[Request]) -> String {
    const WIDTH: usize = 46;
    let tools = |request: &Request| match request.tools.chunks(3).map(|names| names.join(" ")).collect::<Vec<_>>() {
        lines if lines.is_empty() => vec!["none".into()],
        lines => lines,
    };
    let cut = |texts: &[String]| texts.iter().map(|text| excerpt(text, WIDTH)).collect();
    let parts: [(&str, Vec<Vec<String>>); 3] = [
        ("system", requests.iter().map(|request| cut(std::slice::from_ref(&request.system))).collect()),
        ("messages", requests.iter().map(|request| cut(&request.messages)).collect()),
        ("tools", requests.iter().map(tools).collect()),
    ];
    let titles = (1..=requests.len()).map(|number| (BOLD, format!("REQUEST {number}")));
    let mut rows = vec![[(PLAIN, String::new())].into_iter().chain(titles).collect()];
    for (label, columns) in parts {
        for line in 0..columns.iter().map(Vec::len).max().unwrap_or(0) {
            let cells = columns.iter().map(|column| (PLAIN, column.get(line).cloned().unwrap_or_default()));
            rows.push([(BOLD, if line == 0 { label } else { "" }.into())].into_iter().chain(cells).collect());
        }
    }
    terminal::table(rows)
}
