//! Shows the settings in force that are not the defaults, and checks each one.

use serde_json::{Map, Value, json};

use super::{Check, Install, shell};
use crate::dsh::home::PATCH;
use crate::preset::settings::{BUNDLE_ROW, Loading, Settings, in_force};
use crate::preset::unused::{self, Unused};
use crate::preset::{self, COMPOSITION};
use crate::{advice, disk, yaml};

const NAME: &str = "settings";

pub(super) fn check(install: &Install, session_works: bool) -> Vec<Check> {
    let file = install.folder().join(COMPOSITION);
    let all = match in_force(install.home, install.profile, install.loading) {
        Ok(all) if all.is_empty() => return vec![],
        Ok(all) => all,
        Err(error) => {
            let cause = error.root_cause().to_string();
            return vec![Check::failed(NAME, &cause, error.to_string()).covering(cause)];
        }
    };
    if file.exists() && !disk::is_utf8(&file) {
        let detail = format!("{} is UTF-16, which dsh cannot read", file.display());
        return vec![Check::failed(NAME, detail, format!("save it as UTF-8, or {}", install.upgrade_advice()))];
    }

    let changed: Vec<String> = all.iter().flat_map(describe_changes).collect();
    let summary = if changed.is_empty() { "the defaults".into() } else { changed.join("\n") };
    let mut checks = vec![Check::ok(NAME, summary)];
    checks.extend(ignored_overrides(install));
    for unused in unused::find(install.home, install.profile, install.loading) {
        checks.push(Check::notice(NAME, unused.to_string()).with_fix(how_to_use(install, &unused)));
    }
    for settings in &all {
        let is_windows_row = settings.plugin.id == windows_shell::PLUGIN.id;
        // Other systems do not load that row.
        let is_harmless = session_works && is_windows_row && !cfg!(windows);
        checks.extend(faults(settings).into_iter().map(|fault| fault.excused_if(is_harmless)));
        if is_windows_row && cfg!(windows) {
            checks.push(shell::check(known_values(settings)));
        }
    }
    checks
}

/// One line for each key that is not at its default. It names the patch, if the value is from one.
fn describe_changes(settings: &Settings) -> Vec<String> {
    let defaults = preset::default_config(settings.plugin);
    let mut lines = Vec::new();
    for (key, value) in settings.config.as_object().unwrap_or(&Map::new()) {
        let source = settings.source_of(Some(key));
        if source != settings.source_of(None) {
            lines.push(format!("{key}: {} (set in {})", yaml::flow(value), source.display()));
        } else if *value != defaults[key] {
            lines.push(format!("{key}: {}", yaml::flow(value)));
        }
    }
    lines
}

fn ignored_overrides(install: &Install) -> Option<Check> {
    if install.loading != Loading::Folder {
        return None;
    }
    let on_newer_hosts = in_force(install.home, install.profile, Loading::Registration).ok()?;
    let (key, patch) = on_newer_hosts.iter().find_map(|settings| settings.overridden.first())?;
    Some(Check::notice(NAME, format!("`{key}` in {} has no effect before dsh 0.1.7", patch.display())))
}

fn how_to_use(install: &Install, unused: &Unused) -> String {
    if !install.is_bundle() {
        let in_force = install.folder().join(COMPOSITION);
        return format!("move those that you want to {}, and delete the rest", in_force.display());
    }
    format!(
        "write them in the `config` of row `{BUNDLE_ROW}` in {}, or run `{}` to use {} in place of the bundle's",
        install.profile.folder.join(PATCH).display(),
        advice::command("install --upgrade"),
        unused.file.display()
    )
}

fn faults(settings: &Settings) -> Vec<Check> {
    let config = known_values(settings);
    let mut faults = Vec::new();
    for warning in (settings.plugin.check)(config.clone()) {
        let mut keys = config.as_object().into_iter().flatten();
        let culprit = keys.find(|(key, value)| (settings.plugin.check)(json!({*key: value})).contains(&warning));
        let source = settings.source_of(culprit.map(|(key, _)| key.as_str()));
        let fault =
            Check::failed(NAME, format!("{}: {warning}", settings.plugin.id), format!("edit {}", source.display()));
        faults.push(fault.covering(warning));
    }
    faults
}

/// The config without its `!!js` values. Only dsh can evaluate those, and the plugins warn of them in the trial.
fn known_values(settings: &Settings) -> Value {
    let mut config = settings.config.clone();
    if let Some(keys) = config.as_object_mut() {
        keys.retain(|_, value| !yaml::is_computed(value));
    }
    config
}
