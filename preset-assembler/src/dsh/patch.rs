//! Our rows in the user's patch files.
//!
//! The home's patch gets the row that registers the preset on hosts that no longer read `.agent-presets`. A profile's
//! patch can get the row that gives it the warmup. Neither holds the home's path, so a home can be moved or copied.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde_json::Value;

use super::home::{Home, PATCH, PRESETS};
use crate::disk::{self, Rewrite};
use crate::names;
use crate::yaml::{self, List, flow};

/// The id of the home's row. `register-preset.mjs` knows it too.
pub(crate) const ID: &str = "pristine-home";
/// The id of a profile's row.
pub(crate) const WARMUP_ID: &str = "pristine-warmup";

/// Heads a patch file that we created, so that uninstall knows to delete it.
const CREATED: &str = "# Created by `pristine install`. Rows of your own can follow.\n";
const IS_MISSING: &str = "!process.getBuiltinModule('node:fs').existsSync";

/// A patch file as it is now.
#[derive(Debug)]
pub(crate) struct Patch {
    pub(crate) path: PathBuf,
    list: Option<List>,
    wanted: Row,
}

/// The row that a patch should have.
#[derive(Debug)]
struct Row {
    id: &'static str,
    purpose: &'static str,
    /// The path from the patch to the module that it loads.
    name: String,
    /// When it is disabled. Older hosts do not boot with a row whose module they cannot find.
    condition: String,
}

impl Patch {
    /// The home's patch.
    pub(crate) fn read(home: &Home) -> Result<Self> {
        let module = in_home(names::REGISTER);
        let name = format!("./{module}");
        // Hosts before 0.1.2 leave the name as it is and would look for it in the profile. They need no registration.
        let is_unresolved = format!("ctx[Symbol.for('cordis.entry')]?.options?.name === '{name}'");
        let condition = format!("{IS_MISSING}(dshHomePath('{module}')) || {is_unresolved}");
        let wanted = Row { id: ID, purpose: "The Pristine preset", name, condition };
        Ok(Self { list: List::read(&home.patch())?, path: home.patch(), wanted })
    }

    /// The patch of one profile.
    pub(crate) fn of_profile(home: &Home, profile: impl AsRef<Path>) -> Result<Self> {
        let module = in_home(names::PROFILE_WARMUP);
        let wanted = Row {
            id: WARMUP_ID,
            purpose: "Pristine's warmup",
            name: format!("../../{module}"),
            condition: format!("{IS_MISSING}(dshHomePath('{module}'))"),
        };
        let path = home.profile(profile).join(PATCH);
        Ok(Self { list: List::read(&path)?, path, wanted })
    }

    /// The home's patch, and that of each profile that has the warmup. Other profiles' patches may be broken.
    pub(crate) fn all(home: &Home) -> Result<Vec<Self>> {
        let mut patches = vec![Self::read(home)?];
        for profile in home.profiles() {
            let text = disk::read_text(&profile.join(PATCH)).unwrap_or_default();
            if text.is_some_and(|text| text.contains(WARMUP_ID)) {
                let patch = Self::of_profile(home, profile.file_name().unwrap_or_default())?;
                if patch.has_row() {
                    patches.push(patch);
                }
            }
        }
        Ok(patches)
    }

    pub(crate) fn has_row(&self) -> bool {
        !self.rows().is_empty()
    }

    /// Whether the user has set `disabled: true` on our row.
    pub(crate) fn is_switched_off(&self) -> bool {
        self.rows().iter().any(|row| row["disabled"] == true)
    }

    /// Whether the user has added keys, such as `config`, to our row.
    pub(crate) fn has_settings(&self) -> bool {
        self.rows().iter().any(has_settings)
    }

    /// The change that leaves our row in the file once and up to date, if one is needed.
    pub(crate) fn with_row(&self) -> Result<Option<Rewrite>> {
        let old = self.list.as_ref().map_or(CREATED, List::text);
        let context = || format!("cannot write row {} in {}", self.wanted.id, self.path.display());
        let new = self.wanted.put_in(List::parse(old)?).with_context(context)?;
        if new.text() == old && disk::is_utf8(&self.path) {
            return Ok(None);
        }
        Ok(Some(Rewrite { path: self.path.clone(), text: Some(new.text().into()) }))
    }

    /// The change that takes our row out. It deletes a file that we created for that row, unless that is now a link.
    pub(crate) fn without_row(&self) -> Result<Rewrite> {
        let mut list = List::parse(self.list.as_ref().map_or("", List::text))?;
        while let Some(found) = self.wanted.find_in(&list).pop() {
            let context = || format!("cannot remove row {} from {}", self.wanted.id, self.path.display());
            list = list.remove(&found.place_to_remove).with_context(context)?;
        }
        let is_only_ours = list.text().strip_prefix(CREATED).is_some_and(|rest| rest.trim() == "[]");
        let text = if is_only_ours && !self.path.is_symlink() { None } else { Some(list.text().into()) };
        Ok(Rewrite { path: self.path.clone(), text })
    }

    /// Our row as it is first written.
    pub(crate) fn row(&self) -> String {
        self.wanted.text()
    }

    fn rows(&self) -> Vec<Value> {
        self.list.iter().flat_map(|list| self.wanted.find_in(list)).map(|found| found.row).collect()
    }
}

/// A row with our id.
struct Found {
    row: Value,
    place: String,
    /// Its own place, or that of its `insert` if it is alone there.
    place_to_remove: String,
}

impl Row {
    fn text(&self) -> String {
        let Self { id, purpose, name, .. } = self;
        let disabled = flow(&yaml::expression(&self.condition));
        format!(
            "- insert: # {purpose}. `pristine uninstall` removes this row.\n    - id: {id}\n      name: {name}\n      disabled: {disabled}\n"
        )
    }

    /// A row that is there already is changed where it stands, so its other keys and its comments stay.
    fn put_in(&self, mut list: List) -> Result<List> {
        let found = self.find_in(&list);
        if found.len() > 1 {
            let spare = found.iter().find(|found| !has_settings(&found.row));
            let spare = spare.context("it is there twice, each time with settings; delete one")?;
            return self.put_in(list.remove(&spare.place_to_remove)?);
        }
        let Some(Found { row, place, .. }) = found.first() else { return list.append(&self.text()) };
        list = list.set(place, "name", &self.name.as_str().into())?;
        list.set(place, "disabled", &self.disabled(&row["disabled"]))
    }

    /// The row's `disabled` from now on. A switch or a condition of the user's own still applies.
    fn disabled(&self, old: &Value) -> Value {
        let is_from_0_1 = |code: &str| code.starts_with(&format!("{IS_MISSING}(new URL(")) && code.ends_with("\"))");
        match yaml::code(old) {
            None if old == true => old.clone(),
            Some(code) if code.contains(&self.condition) => old.clone(),
            Some(code) if !is_from_0_1(code) => yaml::expression(&format!("{} || ({code})", self.condition)),
            _ => yaml::expression(&self.condition),
        }
    }

    fn find_in(&self, list: &List) -> Vec<Found> {
        let mut found = Vec::new();
        for (index, patch) in list.rows().iter().enumerate() {
            let rows = inserted(patch);
            for (inner, row) in rows.iter().enumerate().filter(|(_, row)| row["id"] == self.id) {
                let place = format!("/{index}/insert/{inner}");
                let place_to_remove = if rows.len() == 1 { format!("/{index}") } else { place.clone() };
                found.push(Found { row: row.clone(), place, place_to_remove });
            }
        }
        found
    }
}

/// The rows that a patch row inserts.
pub(crate) fn inserted(row: &Value) -> &[Value] {
    row["insert"].as_array().map_or(&[], Vec::as_slice)
}

fn has_settings(row: &Value) -> bool {
    let mut keys = row.as_object().into_iter().flat_map(|row| row.keys());
    keys.any(|key| !matches!(key.as_str(), "id" | "name" | "disabled"))
}

/// The path of a file of the installed preset, from the home.
fn in_home(file: &str) -> String {
    format!("{PRESETS}/{}/{file}", names::ID)
}
