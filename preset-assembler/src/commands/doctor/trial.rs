//! Runs one session on the user's dsh, and judges its log.

use std::net::TcpListener;
use std::path::Path;
use std::thread;
use std::time::Duration;

use anyhow::Context;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::Report;
use crate::dsh::home::Home;
use crate::dsh::process::{self, Dsh, Failure, Host, Launch};
use crate::logs::{self, Catalog, Verdict};
use crate::{disk, preset};

const NAME: &str = "session";
const TIME_LIMIT: Duration = Duration::from_secs(60);
const OWN_ROWS: &str = "fix what dsh names; if that is one of Pristine's files, run `pristine install --upgrade`";

/// What `trial.mjs` found.
#[derive(Debug, Deserialize)]
struct Found {
    error: Option<String>,
    rows: Vec<Row>,
    findings: Vec<Finding>,
}

#[derive(Debug, Deserialize)]
struct Finding {
    plugin: String,
    text: String,
}

/// A mounted plugin row.
#[derive(Debug, Deserialize, Serialize)]
pub(super) struct Row {
    pub(super) id: String,
    pub(super) name: String,
    pub(super) disabled: bool,
    pub(super) depth: usize,
}

pub(super) fn run(home: &Home, options: &process::Options, report: &mut Report) {
    let dsh = match Dsh::find(options.dsh.as_deref()) {
        Ok(dsh) => dsh,
        Err(error) => return report.doubt("dsh", "no session was tried", error.to_string()),
    };
    let (tried, version) = thread::scope(|scope| {
        let version = scope.spawn(|| dsh.version());
        (attempt(&dsh, home, &options.profile), version.join().ok().flatten())
    });
    report.ok("dsh", format!("{} at {}", version.as_deref().unwrap_or("an unknown version"), dsh.path().display()));
    let (host, found) = match tried {
        Ok(tried) => tried,
        Err(Failure::Setup(error)) => {
            return report.doubt(
                NAME,
                format!("could not be tried: {error:#}"),
                "remove that cause and run this again",
            );
        }
        Err(failure) => return report.fail(NAME, failure.to_string(), OWN_ROWS),
    };
    report.rows = Some(found.rows);
    for Finding { plugin, text } in found.findings {
        if !report.checks.iter().any(|check| check.detail.ends_with(text.trim_start_matches("using pwsh: "))) {
            let fix = "check the settings; if they are right, run `pristine install --upgrade`";
            report.fail("plugins", format!("{plugin}: {text}"), fix);
        }
    }
    match found.error {
        Some(error) => report.fail(NAME, host.with_real_paths(&error), OWN_ROWS),
        None => judge(host.logs(), report),
    }
}

fn attempt(dsh: &Dsh, home: &Home, profile: &str) -> Result<(Host, Found), Failure> {
    // The trial answers for the model inside the host. Should anything call the API all the same, it finds this port.
    let nowhere = TcpListener::bind("127.0.0.1:0").context("cannot open a loopback port")?;
    let address = nowhere.local_addr().context("cannot open a loopback port")?;
    let env = vec![("DEEPSEEK_BASE_URL", format!("http://{address}").into())];
    let mut host =
        Host::start(dsh, home, Launch { profile, plugin: include_str!("trial.mjs"), env, ..Launch::default() })?;

    let project = host.scratch().join("project");
    disk::create_folder(&project.join(".git"))?;
    disk::replace(&project.join("AGENTS.md"), b"These project rules must wait for request 2.\n")?;
    host.send(&json!({"preset": preset::ID, "cwd": project}))?;
    match host.receive(TIME_LIMIT)? {
        Some(found) => Ok((host, found)),
        None => Err(Failure::Threw("dsh did not finish a session in 60 s".into())),
    }
}

fn judge(sessions: &Path, report: &mut Report) {
    let Some(session) = logs::find(sessions).iter().flat_map(|log| logs::read(log)).next() else {
        return report.doubt(
            NAME,
            "dsh wrote no log file",
            "export a session from the UI and run `pristine verify` on it",
        );
    };
    let reasons = session.reasons.join("\n");
    // `without` can narrow the catalog on purpose, but only where catalog-swap runs.
    let swapped = report.rows.iter().flatten().any(|row| row.id == catalog_swap::PLUGIN.id && !row.disabled);
    let has_catalog = swapped || session.catalog == Some(Catalog::Full);
    match (session.verdict, session.tools_after) {
        (Verdict::Unreadable, _) => report.doubt(NAME, reasons, "update pristine"),
        (Verdict::Impure, _) => report.fail(
            NAME,
            format!("request 1 is impure:\n{reasons}"),
            "check that the warmup-bootstrap row is there and enabled",
        ),
        _ if session.damage.is_some() => {
            report.fail(
                NAME,
                format!("dsh could not reopen the log: {}", session.damage.unwrap_or_default()),
                OWN_ROWS,
            );
        }
        (Verdict::Exempt, _) => report.ok(NAME, format!("no warmup, because {reasons}")),
        (Verdict::Pure, Some(tools @ 1..)) if has_catalog => {
            report.ok(NAME, format!("request 1 is pure, and request 2 has {tools} tools"));
        }
        _ => report.fail(
            NAME,
            "the prompt did not reach the model with its tools",
            "check that the catalog-swap row is there and enabled",
        ),
    }
    report.requests = session.requests;
}
