//! Checks the files that tell dsh to load Pristine: the profile's manifest and the patches.

use std::fs;
use std::path::Path;

use serde::de::IgnoredAny;

use super::{Check, Install};
use crate::disk;
use crate::dsh::patch;
use crate::dsh::profile::{Profile, Row};
use crate::preset::settings::{BUNDLE_ROW, Loading};
use crate::preset::{self, PACKAGE};
use crate::yaml::List;

const NAME: &str = "registration";

/// The failure, if dsh cannot read the profile's `package.json`.
pub(super) fn check_profile(profile: &Profile) -> Option<Check> {
    let path = profile.folder.join("package.json");
    let error = serde_json::from_slice::<IgnoredAny>(&fs::read(&path).ok()?).err()?;
    Some(Check::failed("profile", format!("{}: {error}", path.display()), "save it as JSON in UTF-8 without a BOM"))
}

pub(super) fn check(install: &Install) -> Check {
    if let Some(fault) = install.profile.patches.iter().find_map(|patch| unreadable(install, patch)) {
        return fault;
    }
    let id = if install.loading == Loading::WarmupOnly { patch::WARMUP_ID } else { patch::ID };
    let rows = install.profile.rows().iter().filter(|row| row.inserted_by.is_some());
    let ours: Vec<&Row> = rows.clone().filter(|row| row.value["id"] == id).collect();
    let by_hand = rows.clone().find(|row| install.loading != Loading::WarmupOnly && defines_the_preset(row));

    match (&ours[..], by_hand) {
        ([], None) => without_our_row(install),
        ([], Some(row)) if !install.is_bundle() => Check::ok(NAME, format!("your own {}", describe(row))),
        (_, Some(spare)) => twice(spare),
        ([row], None) => one_row(install, row),
        ([first, second, ..], None) if first.inserted_by == second.inserted_by => Check::failed(
            NAME,
            format!("Pristine is registered twice, by {}", describe(first)),
            install.install_advice(),
        ),
        // The home's patch is applied last, and `install` keeps its row.
        ([spare, ..], None) => twice(spare),
    }
}

fn unreadable(install: &Install, patch: &Path) -> Option<Check> {
    match List::read(patch) {
        Err(error) => Some(Check::failed(NAME, error.root_cause().to_string(), error.to_string())),
        Ok(Some(_)) if !disk::is_utf8(patch) => {
            let mut fix = String::from("save it as UTF-8");
            if patch == install.home.patch() {
                fix += &format!(", or {}", install.install_advice());
            }
            Some(Check::failed(NAME, format!("{} is UTF-16, which dsh cannot read", patch.display()), fix))
        }
        Ok(_) => None,
    }
}

fn without_our_row(install: &Install) -> Check {
    let profile = install.profile;
    if install.loading == Loading::WarmupOnly {
        if let Some(row) = profile.active_row(warmup_bootstrap::PLUGIN.id) {
            return Check::ok(NAME, format!("your own {}", describe(row)));
        }
        let detail = format!("the {} profile has no presets, and no row for Pristine's warmup", profile.name);
        return Check::failed(NAME, detail, install.install_advice());
    }
    if profile.bundle(PACKAGE).is_some() && install.loading == Loading::Registration {
        return match profile.row(BUNDLE_ROW) {
            Some(row) if row.is_disabled() => switched_off(row),
            _ => Check::ok(NAME, format!("the bundle in the {} profile", profile.name)),
        };
    }
    let detail = format!("{} has no row for Pristine, which dsh 0.1.7 and later need", install.home.patch().display());
    Check::failed(NAME, detail, install.install_advice())
}

fn one_row(install: &Install, row: &Row) -> Check {
    if row.is_disabled() {
        return switched_off(row);
    }
    let is_same =
        |a: &Path, b: &Path| a == b || fs::canonicalize(a).is_ok_and(|a| fs::canonicalize(b).is_ok_and(|b| a == b));
    let module = row.module().unwrap_or_default();
    if !module.parent().is_some_and(|folder| is_same(folder, &install.home.preset())) {
        let detail = format!("{} points outside this home's preset, to {}", describe(row), row.name());
        return Check::failed(NAME, detail, install.install_advice());
    }
    Check::ok(NAME, describe(row))
}

fn twice(spare: &Row) -> Check {
    Check::failed(NAME, format!("Pristine is registered twice: also by {}", describe(spare)), "delete that row")
}

fn switched_off(row: &Row) -> Check {
    let patch = row.source_of("disabled").unwrap_or(Path::new("its patch"));
    let fix = format!("remove its `disabled: true` from {}", patch.display());
    Check::failed(NAME, format!("row {} is switched off", row.value["id"]), fix)
}

fn defines_the_preset(row: &Row) -> bool {
    row.name() == "@deepseek-ai/dsh-agent-preset" && row.value["config"]["id"] == preset::ID && !row.is_disabled()
}

fn describe(row: &Row) -> String {
    format!("row {} of {}", row.value["id"], row.inserted_by.clone().unwrap_or_default().display())
}
