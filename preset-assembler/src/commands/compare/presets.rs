//! Makes the presets ready: adds `pristine-no-warmup` to the host, and tries how each preset opens.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, anyhow, ensure};
use serde_json::Value;
use warmup_bootstrap::Note;

use super::model::Model;
use super::sessions::Sessions;
use super::{interrupt, progress};
use crate::logs::Transcript;
use crate::{advice, disk, preset, yaml};

/// The user's Pristine without the warmup. It exists only in the host that `compare` starts.
const NO_WARMUP: &str = "pristine-no-warmup";

pub(super) fn prepare(sessions: &mut Sessions, presets: &[String], model: &Model, cwd: &Path) -> Result<()> {
    let mut trials = Vec::new();
    for id in presets {
        let added = if id == NO_WARMUP { add_no_warmup(sessions) } else { Ok(()) };
        let trial = added.and_then(|()| sessions.probe(id, model, cwd));
        interrupt::ensure_none()?;
        trials.push((id, trial.map_err(|error| cannot_open(id, &error))?));
    }
    // A Pristine with a fault still opens, but is not what the user means to pay for.
    for warning in sessions.warnings()? {
        progress(&format!("Warning from Pristine: {warning}"));
    }
    trials.iter().try_for_each(|(id, trial)| ensure_opens_as_meant(id, trial, model))
}

fn cannot_open(id: &str, error: &anyhow::Error) -> anyhow::Error {
    let fix = if id == preset::ID || id == NO_WARMUP {
        format!("run `{}`", advice::command("install"))
    } else {
        "check --preset and --profile".into()
    };
    anyhow!("dsh cannot open the preset {id} ({error:#}); {fix}")
}

fn ensure_opens_as_meant(id: &str, trial: &Transcript, model: &Model) -> Result<()> {
    ensure!(
        !trial.has_note(Note::OtherModel),
        "the `models` setting of {id} leaves out {}, so no run would have a warmup; add the model to that setting, \
         or choose another with --model",
        model.id
    );
    let warms_up = trial.steps().any(|step| step.is_warmup);
    let doctor = advice::command("doctor");
    if id == preset::ID {
        ensure!(warms_up, "{id} opens without a warmup; run `{doctor}`");
    }
    if id == NO_WARMUP {
        ensure!(!warms_up, "{id} still gets a warmup, from its `base` or from the profile; remove that one");
    }
    Ok(())
}

/// The rows come from the host, so they hold the user's settings however Pristine was installed.
fn add_no_warmup(sessions: &mut Sessions) -> Result<()> {
    let (text, file) = sessions.read_preset(preset::ID)?;
    let mut rows = yaml::List::parse(&text)?.rows();
    remove_warmup(&mut rows);
    let Some(file) = file else { return sessions.register_preset(NO_WARMUP, rows) };

    let folder = sessions.home().presets().join(NO_WARMUP);
    disk::remove(&folder)?;
    disk::copy(file.parent().unwrap_or(&file), &folder)?;
    // The file may be a link to the user's own, so it is replaced and not written through.
    let composition = folder.join(preset::COMPOSITION);
    disk::remove(&composition)?;
    fs::write(&composition, yaml::flow(&rows.into())).with_context(|| format!("cannot write {}", composition.display()))
}

fn remove_warmup(rows: &mut Vec<Value>) {
    rows.retain(|row| row["id"] != warmup_bootstrap::PLUGIN.id);
    for group in rows.iter_mut().filter(|row| row["group"] == true) {
        if let Some(members) = group["config"].as_array_mut() {
            remove_warmup(members);
        }
    }
}
