//! Checks the files of the preset folder.

use std::fs;
use std::path::{Path, PathBuf};

use super::{Check, Install};
use crate::preset::{self, COMPOSITION, PACKAGE, VERSION};
use crate::terminal::excerpt;
use crate::{advice, disk};

const NAME: &str = "files";

pub(super) fn check(install: &Install, session_works: bool) -> Check {
    let folder = install.folder();
    if let Some(fault) = layout_fault(install, &folder) {
        return fault.excused_if(session_works);
    }

    let stale = stale_files(&folder);
    if stale.is_empty() {
        let kind = if install.is_bundle() { ", as a bundle," } else { "" };
        return Check::ok(NAME, format!("Pristine {VERSION}{kind} in {}", folder.display()));
    }
    if let Some(version) = preset::version(&folder).filter(|version| version != VERSION) {
        let detail = format!("version {version} is in {}, and this is {VERSION}", folder.display());
        // Another version is no fault in itself, and on Desktop there is no trial to vouch for it.
        let is_harmless = session_works || install.profile.is_desktop();
        return Check::failed(NAME, detail, install.upgrade_advice()).excused_if(is_harmless);
    }
    // One session does not run all of the code, so it cannot vouch for code that was changed.
    let is_code = |name: &&str| [".mjs", ".wasm", ".bash"].iter().any(|ending| name.ends_with(ending));
    Check::failed(NAME, format!("missing or changed: {}", excerpt(&stale.join(", "), 100)), install.upgrade_advice())
        .excused_if(session_works && !stale.iter().any(is_code))
}

/// The files that are not as this version writes them.
fn stale_files(folder: &Path) -> Vec<&'static str> {
    let mut files = preset::all();
    files.retain(|file| !file.editable && !file.is_in(folder));
    // The npm package adds keys to this one.
    if preset::version(folder).as_deref() == Some(VERSION) {
        files.retain(|file| file.name != "package.json");
    }
    files.iter().map(|file| file.name).collect()
}

/// What keeps dsh from finding a preset of ours in the folder.
fn layout_fault(install: &Install, folder: &Path) -> Option<Check> {
    let shown = folder.display();
    let entries: Vec<PathBuf> = disk::names(folder).unwrap_or_default().iter().map(|name| folder.join(name)).collect();
    let fail = |detail: String, fix: String| Some(Check::failed(NAME, detail, fix));

    // A recent dsh follows the link, and on Desktop there is no trial to show that.
    if folder == install.home.preset() && folder.is_symlink() && !install.profile.is_desktop() {
        let fix = format!("run `{}`", advice::command("install --upgrade --link"));
        return fail(format!("{shown} is a link, and dsh before 0.1.7 skips linked folders"), fix);
    }
    if entries.is_empty() {
        if install.is_bundle() {
            return fail(format!("the profile lists the bundle, but it is not in {shown}"), install.upgrade_advice());
        }
        if install.profile.bundle(PACKAGE).is_some() {
            let detail = "Pristine is here only as a bundle, which needs dsh 0.1.7 or later and a profile with presets";
            return fail(detail.into(), install.install_advice());
        }
        return fail(format!("Pristine is not installed in {shown}"), install.install_advice());
    }
    if !folder.join(COMPOSITION).exists() {
        if let Some(nested) = entries.iter().find(|entry| entry.join(COMPOSITION).exists()) {
            let detail = format!("the preset is nested one level too deep, in {}", nested.display());
            return fail(detail, format!("move its files up into {shown}"));
        }
        return fail(format!("{COMPOSITION} is missing from {shown}"), install.upgrade_advice());
    }
    if let Some(link) = entries.iter().find(|entry| entry.is_symlink() && !entry.exists()) {
        let target = fs::read_link(link).unwrap_or_default();
        let fix = format!("run `{}` in the checkout, or {}", advice::command("build"), install.upgrade_advice());
        return fail(format!("{} is a dangling link to {}", link.display(), target.display()), fix);
    }
    if !preset::is_ours(folder) {
        let detail = format!("{shown} holds another preset, such as the JavaScript dsh-pristine");
        return fail(detail, install.upgrade_advice());
    }
    None
}
