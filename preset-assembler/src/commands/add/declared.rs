//! A preset that is a row in a patch file, as users' presets are from dsh 0.1.7 on.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Context, Result, bail};
use serde_json::Value;

use super::Target;
use crate::disk;
use crate::dsh::bundle;
use crate::dsh::home::{Home, PATCH};
use crate::yaml::List;

const PRESET_PACKAGE: &str = "@deepseek-ai/dsh-agent-preset";
/// The folder beside the patch file that holds the plugins' files.
const FOLDER: &str = "pristine-plugins";

/// The preset with this id in a patch file, or its only one.
pub(super) fn target(home: &Home, file: &Path, list: &List, id: Option<&str>) -> Result<Target> {
    let mut presets = BTreeMap::new();
    find_presets(&list.rows(), "", &mut presets);
    let ids = presets.keys().cloned().collect::<Vec<_>>().join(", ");
    let shown = file.display();
    if presets.is_empty() {
        bail!("{shown} declares no preset; name the file that has your {PRESET_PACKAGE} row and its `plugins`");
    }
    let place = match id {
        Some(id) => presets.remove(id).with_context(|| format!("{shown} has no preset {id}; it has {ids}"))?,
        None if presets.len() > 1 => bail!("{shown} has several presets; choose one of {ids} with --preset"),
        None => presets.into_values().collect(),
    };
    Ok(Target { place, folder: file.with_file_name(FOLDER), prefix: prefix(home, file)? })
}

/// Notes where each preset's `plugins` are. A later row overrides an earlier one, and needs no `name` to do so.
fn find_presets(rows: &[Value], place: &str, presets: &mut BTreeMap<String, String>) {
    for (index, row) in rows.iter().enumerate() {
        let is_preset = row["name"] == PRESET_PACKAGE || row["name"].is_null();
        if let Some(id) = row["config"]["id"].as_str()
            && row["config"]["plugins"].is_array()
            && is_preset
        {
            presets.insert(id.into(), format!("{place}/{index}/config/plugins"));
        }
        for key in ["insert", "config"] {
            if let Some(inner) = row[key].as_array() {
                find_presets(inner, &format!("{place}/{index}/{key}"), presets);
            }
        }
    }
}

/// How a preset's row reaches [`FOLDER`]. The host resolves that row's name from the profile, whichever file holds it.
/// Where it can be, the answer is one that stays right when the home or the bundle moves.
fn prefix(home: &Home, file: &Path) -> Result<String> {
    let beside = file.with_file_name("").canonicalize().with_context(|| format!("cannot read {}", file.display()))?;
    let is_patch_of = |folder: &Path| file.ends_with(PATCH) && folder.canonicalize().is_ok_and(|real| real == beside);
    if is_patch_of(home.path()) {
        return Ok(format!("../../{FOLDER}/"));
    }
    if home.profiles().any(|profile| is_patch_of(&profile)) {
        return Ok(format!("./{FOLDER}/"));
    }
    // `exports` would hide our files, and `files` would leave them out of the installed copy.
    let package = bundle::package_json(&beside);
    let is_open_bundle =
        package["dsh"]["bundle"].is_object() && package["exports"].is_null() && package["files"].is_null();
    match package["name"].as_str() {
        Some(name) if is_open_bundle => Ok(format!("{name}/{FOLDER}/")),
        _ => Ok(format!("{}/", disk::url(&beside.join(FOLDER))?)),
    }
}
