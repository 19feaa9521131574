//! What can be told from the files alone.

use std::fs;
use std::path::{Path, PathBuf};

use plugin_abi::rows;
use serde_json::Value;

use super::{Outcome, Report, shell};
use crate::disk;
use crate::dsh::home::{Home, PATCH};
use crate::dsh::patch::{self as registration, Patch};
use crate::preset::{self, COMPOSITION, ID, PACKAGE, PLUGINS, VERSION};
use crate::yaml::{self, List};

const INSTALL: &str = "run `pristine install`";
const UPGRADE: &str = "run `pristine install --upgrade`, which keeps your settings";

pub(super) fn check(home: &Home, report: &mut Report) {
    let bundle = bundle(home, report);
    let installed = home.preset().symlink_metadata().is_ok();
    let folder = bundle.clone().filter(|_| !installed).unwrap_or_else(|| home.preset());
    let usable = folder_check(&folder, installed, report);
    registration(home, installed, bundle.is_some(), report);
    if usable {
        settings(&folder.join(COMPOSITION), report);
    }
}

/// A folder that was copied by hand is a whole install on a host that has just run it.
pub(super) fn excuse_missing_registration(report: &mut Report) {
    if let Some(at) = report.unregistered.filter(|_| !report.requests.is_empty()) {
        let check = &mut report.checks[at];
        (check.result, check.fix) = (Outcome::Ok, None);
        check.detail += &format!("\nThis dsh does not; before upgrading it, {INSTALL}");
    }
}

/// The folder of the bundle, if the web profile has it.
fn bundle(home: &Home, report: &mut Report) -> Option<PathBuf> {
    let profile = home.path().join("profiles/web");
    let path = profile.join("package.json");
    let manifest: Value = serde_json::from_slice(&fs::read(&path).ok()?)
        .inspect_err(|error| {
            report.fail("profile", format!("{}: {error}", path.display()), "save it as JSON in UTF-8 without a BOM");
        })
        .ok()?;
    let bundles = manifest["dsh"]["profile"]["bundles"].as_array()?;
    bundles.contains(&PACKAGE.into()).then(|| profile.join("node_modules").join(PACKAGE))
}

/// Returns whether there is a composition to check.
fn folder_check(folder: &Path, installed: bool, report: &mut Report) -> bool {
    let shown = folder.display();
    let names = disk::names(folder).unwrap_or_default();
    let entries = || names.iter().map(|name| folder.join(name));
    if installed && folder.is_symlink() {
        report.fail(
            "files",
            format!("{shown} is a link, and dsh skips linked folders"),
            "run `pristine install --upgrade --link`",
        );
    } else if !folder.join(COMPOSITION).exists() {
        match entries().find(|inner| inner.join(COMPOSITION).exists()) {
            Some(nested) => report.fail(
                "files",
                format!("the preset is nested one level too deep, in {}", nested.display()),
                format!("move its files up into {shown}"),
            ),
            None if names.is_empty() => report.fail("files", format!("Pristine is not installed in {shown}"), INSTALL),
            None => report.fail("files", format!("{COMPOSITION} is missing from {shown}"), UPGRADE),
        }
    } else if let Some(link) = entries().find(|entry| entry.is_symlink() && !entry.exists()) {
        let target = fs::read_link(&link).unwrap_or_default();
        report.fail(
            "files",
            format!("{} is a dangling link to {}", link.display(), target.display()),
            format!("run `pristine build` in the checkout, or {UPGRADE}"),
        );
    } else if !preset::is_ours(folder) {
        report.fail("files", format!("{shown} holds another preset, such as the JavaScript dsh-pristine"), UPGRADE);
    } else {
        let files = preset::all();
        let stale: Vec<&str> =
            files.iter().filter(|file| !file.editable && !file.is_in(folder)).map(|file| file.name).collect();
        let fix =
            if installed { UPGRADE } else { "add the bundle of this version with `dsh plugin --profile web add`" };
        match preset::version(folder) {
            _ if stale.is_empty() => report.ok("files", format!("Pristine {VERSION} in {shown}")),
            Some(version) if version != VERSION => {
                report.fail("files", format!("version {version} is installed, and this is {VERSION}"), fix);
            }
            _ => report.fail("files", format!("missing or changed: {}", stale.join(", ")), fix),
        }
    }
    folder.join(COMPOSITION).exists()
}

fn registration(home: &Home, installed: bool, bundled: bool, report: &mut Report) {
    let name = "registration";
    let patch = match Patch::read(home) {
        Ok(patch) => patch,
        Err(error) => return report.fail(name, error.root_cause().to_string(), error.to_string()),
    };
    let shown = patch.path.display();
    let is_another = |row: &Value| row["name"] == "@deepseek-ai/dsh-agent-preset" && row["config"]["id"] == ID;
    let is_copy = |row: &Value| row["id"] == registration::ID;
    for path in [home.path().join("profiles/web").join(PATCH), home.patch()] {
        let patches = List::rows_in(&path);
        let mut inserted = patches.iter().flat_map(registration::inserted);
        if let Some(row) = inserted
            .find(|row| is_another(row) || (is_copy(row) && path != patch.path))
            .filter(|_| installed || bundled)
        {
            let detail = format!("the preset is registered twice: also by row {} of {}", row["id"], path.display());
            return report.fail(name, detail, "delete that row");
        }
    }
    match &patch.registered()[..] {
        [_] if patch.is_current() => report.ok(name, format!("one row in {shown}")),
        [] if bundled && !installed => report.ok(name, "the bundle in the web profile"),
        [] => {
            report.unregistered = Some(report.checks.len());
            report.fail(name, format!("{shown} has no row for Pristine, which dsh 0.1.7 and later need"), INSTALL);
        }
        [_] if !disk::is_utf8(&patch.path) => {
            report.fail(name, format!("{shown} is UTF-16, which dsh cannot read"), INSTALL);
        }
        [other] => report.fail(name, format!("the row in {shown} points elsewhere: {other}"), INSTALL),
        _ => report.fail(name, format!("the preset is registered twice in {shown}"), INSTALL),
    }
}

fn settings(path: &Path, report: &mut Report) {
    let name = "settings";
    let rows = match List::read(path) {
        Ok(_) if !disk::is_utf8(path) => {
            return report.fail(name, format!("{} is UTF-16, which dsh cannot read", path.display()), UPGRADE);
        }
        Ok(list) => list.map(|list| list.rows()).unwrap_or_default(),
        Err(error) => return report.fail(name, error.root_cause().to_string(), error.to_string()),
    };
    let checks = report.checks.len();
    let mut summary = Vec::new();
    for plugin in PLUGINS {
        let Some(row) = rows::find(&rows, &|row| row["id"] == plugin.id) else { continue };
        let mut config = row["config"].clone();
        if let Some(keys) = config.as_object_mut() {
            let defaults = defaults(plugin.row);
            summary.extend(
                keys.iter()
                    .filter(|(key, value)| defaults[key.as_str()] != **value)
                    .map(|(key, value)| format!("{key}: {}", yaml::flow(value))),
            );
            // Only the host can evaluate `!!js`. The trial session reports on those values.
            keys.retain(|_, value| !yaml::is_computed(value));
        }
        for warning in (plugin.check)(config.clone()) {
            report.fail(name, format!("{}: {warning}", plugin.id), format!("edit {}", path.display()));
        }
        if cfg!(windows) && plugin.id == windows_shell::PLUGIN.id {
            shell::check(config, report);
        }
    }
    if report.checks[checks..].iter().all(|check| check.name != name) {
        report.ok(name, if summary.is_empty() { "the defaults".into() } else { summary.join(", ") });
    }
}

fn defaults(row: &str) -> Value {
    List::parse(row).map(|list| list.rows()[0]["config"].clone()).unwrap_or_default()
}
