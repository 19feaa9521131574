//! Boots the user's dsh on a scratch home, and judges one session's log.

use std::fs::{self, File};
use std::net::TcpListener;
use std::path::Path;
use std::process::Command;
use std::time::Duration;

use anyhow::Result;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::Report;
use super::scratch::{Running, copy_configuration};
use crate::dsh::home::Home;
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
}

/// A mounted plugin row.
#[derive(Debug, Deserialize, Serialize)]
pub(super) struct Row {
    pub(super) id: String,
    pub(super) name: String,
    pub(super) disabled: bool,
    pub(super) depth: usize,
}

pub(super) fn run(home: &Home, report: &mut Report) {
    let Ok(dsh) = which::which("dsh") else {
        return report.doubt(
            "dsh",
            "there is no dsh on PATH, so no session was tried",
            "install DeepSeek Harness, or add it to PATH",
        );
    };
    if let Err(error) = attempt(&dsh, home, report) {
        report.doubt(NAME, format!("could not be tried: {error:#}"), "remove that cause and run this again");
    }
}

fn attempt(dsh: &Path, home: &Home, report: &mut Report) -> Result<()> {
    let scratch = disk::private_folder("pristine-doctor-")?;
    let path = |name: &str| scratch.path().join(name);
    copy_configuration(home, &path("home"))?;
    disk::create_folder(&path("project/.git"))?;
    fs::write(path("project/AGENTS.md"), "These project rules must wait for request 2.\n")?;
    fs::write(path("trial.mjs"), include_str!("../../../assets/trial.mjs"))?;
    let module = disk::url(&path("trial.mjs"))?;
    // The user's patches may have moved these two stores to folders of their own.
    let patch = json!([
        {"id": "session-persistence-jsonl", "config": {"root": path("sessions")}},
        {"id": "storage-json", "config": {"root": path("storages")}},
        {"insert": [{"id": "pristine-trial", "name": module, "config": {"preset": preset::ID}}]},
    ]);
    fs::write(path("trial.patch.yml"), patch.to_string())?;

    // The trial answers for the model inside the host. Should anything call the API all the same, it finds this port.
    let nowhere = TcpListener::bind("127.0.0.1:0")?;
    let start = |arguments: &[&str], output: &str| -> Result<Running> {
        let mut command = Command::new(dsh);
        for (name, _) in
            std::env::vars_os().filter(|(name, _)| name.to_string_lossy().to_uppercase().ends_with("API_KEY"))
        {
            command.env_remove(name);
        }
        command
            .env("DSH_HOME", path("home"))
            .env("DSH_TELEMETRY_DISABLED", "1")
            .env("PRISTINE_SCRATCH", scratch.path());
        command.env("DEEPSEEK_BASE_URL", format!("http://{}", nowhere.local_addr()?)).current_dir(path("project"));
        Ok(Running::start(command.args(arguments), &File::create(path(output))?)?)
    };
    let read = |name: &str| String::from_utf8_lossy(&fs::read(path(name)).unwrap_or_default()).into_owned();

    let mut version = start(&["--version"], "version")?;
    let mut host = start(
        &["--profile", "web", "--patch", &path("trial.patch.yml").to_string_lossy(), "--no-open", "--port", "0"],
        "output",
    )?;
    let exit = host.wait(TIME_LIMIT, || path("result").exists());
    drop(host);
    version.wait(Duration::from_secs(5), || false);
    report
        .ok("dsh", format!("{} at {}", read("version").lines().next().unwrap_or("an unknown version"), dsh.display()));

    // The host's words, about the user's files and not our copies.
    let in_place = |text: &str| text.replace(&*path("home").to_string_lossy(), &home.path().to_string_lossy());
    let output = in_place(&read("output"));
    let Ok(Found { error, rows }) = serde_json::from_str(&read("result")) else {
        let what = if exit.is_some() { "dsh did not boot" } else { "dsh did not finish a session in 60 s" };
        let words =
            output.lines().filter(|line| !line.trim().is_empty() && !line.trim_start().starts_with("at ")).take(12);
        report.fail(NAME, format!("{what}:\n{}", words.collect::<Vec<_>>().join("\n")), OWN_ROWS);
        return Ok(());
    };
    report.rows = Some(rows);
    for warning in output.lines().filter_map(|line| line.strip_prefix("pristine: ")) {
        let cause = warning.split_once(": ").map_or(warning, |(_, cause)| cause).trim_start_matches("using pwsh: ");
        if !report.checks.iter().any(|check| check.detail.ends_with(cause)) {
            report.fail("plugins", warning, "check the settings; if they are right, run `pristine install --upgrade`");
        }
    }
    match error {
        Some(error) => report.fail(NAME, in_place(&error), OWN_ROWS),
        None => judge(&path("sessions"), report),
    }
    Ok(())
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
