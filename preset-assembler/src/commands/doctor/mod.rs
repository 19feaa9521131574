//! `pristine doctor`.
//!
//! `trial` runs one session on the user's dsh, and `session` judges it. That session decides: `files`, `registration`
//! and `settings` explain it, and a fault of theirs that it shows to be harmless is only a notice.

mod files;
mod registration;
mod report;
mod session;
mod settings;
mod shell;
mod trial;

use std::path::PathBuf;
use std::thread;

use anyhow::Result;

use self::report::{Check, Report};
use self::trial::Trial;
use crate::dsh::bundle::Bundle;
use crate::dsh::home::Home;
use crate::dsh::process::{self, Dsh};
use crate::dsh::profile::Profile;
use crate::preset::settings::Loading;
use crate::terminal::{self, say};
use crate::{Answer, advice, preset};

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

/// The Pristine that one profile runs.
struct Install<'a> {
    home: &'a Home,
    profile: &'a Profile,
    loading: Loading,
}

pub(crate) fn run(options: &Options) -> Result<Answer> {
    let home = Home::resolve()?;
    let profile = Profile::read(&home, &options.host.profile);
    let (dsh_check, trial) = match Dsh::find(options.host.dsh.as_deref()) {
        _ if profile.is_desktop() => (no_trial_on_desktop(), None),
        Ok(dsh) => run_trial(&dsh, &home, &profile),
        Err(missing) => (Check::unknown("dsh", missing.cause + ", so no session was tried", missing.fix), None),
    };
    let loading = trial::loading(&profile, trial.as_ref().and_then(|trial| trial.presets));
    let install = Install { home: &home, profile: &profile, loading };

    let session_checks = trial.as_ref().map(|trial| session::check(&install, trial)).unwrap_or_default();
    let session_works = trial.is_some() && report::answer(&session_checks) == Answer::Yes;

    let mut checks = vec![Check::ok("home", format!("{}, profile {}", home.path().display(), profile.name))];
    checks.extend(registration::check_profile(&profile));
    checks.push(files::check(&install, session_works));
    checks.push(registration::check(&install).excused_if(session_works));
    checks.extend(settings::check(&install, session_works));
    checks.push(dsh_check);
    if let Some(trial) = &trial {
        checks.extend(session::findings(&install, trial, &checks));
    }
    checks.extend(session_checks);

    let answer = report::answer(&checks);
    let mut report = Report { status: answer as u8, checks, requests: vec![], rows: None };
    if let Some(trial) = trial {
        report.requests = trial.log.map(|log| log.requests).unwrap_or_default();
        report.rows = trial.session.ok().filter(|_| options.rows).map(|session| session.rows);
    }
    if options.json {
        say!("{}", terminal::json(&report)?);
    } else {
        report.print();
    }
    Ok(answer)
}

fn no_trial_on_desktop() -> Check {
    let fix = format!("send a prompt in a new Pristine session in the app, then run `{}`", advice::command("verify"));
    Check::unknown("session", "only the Desktop app can start this profile, so no session was tried", fix)
}

/// Asking for the version starts dsh a second time, so the two run side by side.
fn run_trial(dsh: &Dsh, home: &Home, profile: &Profile) -> (Check, Option<Trial>) {
    thread::scope(|scope| {
        let version = scope.spawn(|| dsh.version());
        let trial = trial::run(dsh, home, profile);
        let version = version.join().ok().flatten().unwrap_or_else(|| "an unknown version".into());
        (Check::ok("dsh", format!("{version} at {}", dsh.path().display())), Some(trial))
    })
}

impl Install<'_> {
    fn folder(&self) -> PathBuf {
        preset::settings::folder(self.home, self.profile, self.loading)
    }

    fn is_bundle(&self) -> bool {
        self.profile.bundled_preset() == Some(self.folder())
    }

    /// How to install Pristine for this profile.
    fn install_advice(&self) -> String {
        if self.loading == Loading::WarmupOnly {
            let arguments = format!("install --profile {}", advice::shell_word(&self.profile.name));
            return format!("run `{}`", advice::command(&arguments));
        }
        format!("run `{}`", advice::command("install"))
    }

    /// How to replace the files with those of this version.
    fn upgrade_advice(&self) -> String {
        let mut bundles = Bundle::active(self.home).into_iter();
        match bundles.find(|bundle| bundle.profile == self.profile.name) {
            Some(bundle) if self.is_bundle() => bundle.upgrade_advice(),
            _ => format!("run `{}`, which keeps your settings", advice::command("install --upgrade")),
        }
    }
}
