//! Judges the trial: its session, and what our plugins said during it.

use super::trial::{Level, Session, Trial};
use super::{Check, Install};
use crate::advice;
use crate::dsh::process::{Failure, too_large_to_copy};
use crate::logs::{self, Catalog, Verdict};
use crate::preset::VERSION;
use crate::preset::settings::Loading;

const NAME: &str = "session";

pub(super) fn check(install: &Install, trial: &Trial) -> Vec<Check> {
    let session = match &trial.session {
        Ok(session) => session,
        Err(Failure::Setup(error)) => {
            let detail = format!("could not be tried: {error:#}");
            return vec![Check::unknown(NAME, detail, "remove that cause and run this again")];
        }
        Err(failure) => return vec![host_error(install, trial, failure.to_string())],
    };
    if let Some(error) = &session.error {
        return vec![host_error(install, trial, error.clone())];
    }
    let Some(log) = &trial.log else {
        let fix = format!("export a session from the UI and run `{}` on it", advice::command("verify"));
        return vec![Check::unknown(NAME, "dsh wrote no log file", fix)];
    };

    let mut checks = vec![judge(install, session, log)];
    if let Some(removed) = &log.purified {
        let detail = format!(
            "this dsh is newer than Pristine {VERSION} knows, or another plugin adds to requests.\n\
             Request 1 had to be made pure as it left dsh: {removed}\n\
             Sessions work. Update Pristine when there is a newer version"
        );
        checks.push(Check::notice("host", detail));
    }
    checks
}

/// The plugins' warnings and notices, but for those that one of `earlier` has explained.
pub(super) fn findings(install: &Install, trial: &Trial, earlier: &[Check]) -> Vec<Check> {
    let Ok(session) = &trial.session else { return vec![] };
    let was_purified = trial.log.as_ref().is_some_and(|log| log.purified.is_some());
    let mut checks = Vec::new();
    for finding in &session.findings {
        if earlier.iter().any(|check| check.covers(&finding.text)) {
            continue;
        }
        let detail = format!("{}: {}", finding.plugin, finding.text);
        // The warmup warns when it has had to make the request pure, but the session then works.
        let is_harmless = was_purified && finding.plugin == warmup_bootstrap::PLUGIN.id;
        if finding.level == Level::Notice || is_harmless {
            checks.push(Check::notice("plugins", detail));
        } else if let Some(doubt) = doubt_if_incomplete(install, "plugins", &detail) {
            checks.push(doubt);
        } else {
            let fix = format!("check the settings; if they are right, {}", install.upgrade_advice());
            checks.push(Check::failed("plugins", detail, fix));
        }
    }
    checks
}

/// A fault proves nothing if the trial's copy of the home lacked something.
fn doubt_if_incomplete(install: &Install, name: &'static str, fault: &str) -> Option<Check> {
    let left_out = too_large_to_copy(install.home);
    if left_out.is_empty() {
        return None;
    }
    let paths: Vec<String> = left_out.iter().map(|path| path.display().to_string()).collect();
    let detail = format!("{fault}\nThe trial ran without {}, for being too large to copy", paths.join(", "));
    Some(Check::unknown(name, detail, "move that out of the dsh home, and leave a link in its place"))
}

fn host_error(install: &Install, trial: &Trial, error: String) -> Check {
    if let Some(doubt) = doubt_if_incomplete(install, NAME, &error) {
        return doubt;
    }
    if trial.standard_fails_too {
        let detail = format!("{error}\nA Standard session fails too, so the fault is in this dsh or its profile");
        return Check::failed(NAME, detail, "fix what dsh names, or use another build of dsh");
    }
    if !install.folder().exists() {
        return Check::failed(
            NAME,
            error,
            format!("fix what dsh names; if that is Pristine, {}", install.install_advice()),
        );
    }
    let fix = format!("fix what dsh names; if that is one of Pristine's files, {}", install.upgrade_advice());
    Check::failed(NAME, error, fix)
}

fn judge(install: &Install, session: &Session, log: &logs::Session) -> Check {
    let reasons = log.reasons.join("\n");
    if log.verdict == Verdict::Unreadable {
        return Check::unknown(NAME, reasons, "update Pristine");
    }
    if let Some(damage) = &log.damage {
        return Check::failed(NAME, format!("dsh could not reopen the log: {damage}"), install.upgrade_advice());
    }
    if log.verdict == Verdict::Impure {
        let fix = "check that the warmup-bootstrap row is there and enabled";
        return Check::failed(NAME, format!("request 1 is impure:\n{reasons}"), fix);
    }

    let Some(tools) = log.tools_after.filter(|_| has_its_tools(install, session, log)) else {
        let mut detail = String::from("the prompt did not reach the model with its tools");
        if log.verdict == Verdict::Exempt {
            detail += &format!("\nThere was no warmup, because {reasons}");
        }
        let fix = match install.loading {
            Loading::WarmupOnly => "check that the profile's own tool rows are enabled",
            _ => "check that the catalog-swap row is there and enabled, and that `without` leaves it some tools",
        };
        return Check::failed(NAME, detail, fix);
    };
    if log.verdict == Verdict::Exempt {
        return Check::notice(NAME, format!("no warmup, because {reasons}\nThe prompt has {tools} tools"));
    }
    if log.warmup.as_ref().is_some_and(|warmup| warmup.failed) {
        return Check::failed(
            NAME,
            "the warmup failed, though the stand-in for the model answers at once",
            install.upgrade_advice(),
        );
    }
    Check::ok(NAME, format!("request 1 is pure, and request 2 has {tools} tools"))
}

/// A user may narrow the catalog on purpose. But the few tools that dsh gives every session do not make one.
fn has_its_tools(install: &Install, session: &Session, log: &logs::Session) -> bool {
    match (log.catalog, log.requests.last()) {
        (Some(Catalog::Full), _) => true,
        (Some(Catalog::Partial), _) if install.loading == Loading::WarmupOnly => true,
        (Some(Catalog::Partial), Some(prompt)) => prompt.tools.iter().any(|tool| !session.host_tools.contains(tool)),
        _ => false,
    }
}
