//! A dsh profile, and the plugin rows that the user's patches put in it.
//!
//! dsh applies the patches of the profile's bundles, then the profile's own, then the home's. The bundles that come
//! with dsh are inside its installation and are not read here.

use std::path::{Path, PathBuf};

use serde_json::Value;
use url::Url;

use super::bundle::package_json;
use super::home::{Home, PATCH};
use crate::names::PACKAGE;
use crate::yaml::List;

/// The profile that serves the browser UI, and that dsh starts unless told otherwise.
pub(crate) const WEB: &str = "web";

#[derive(Debug)]
pub(crate) struct Profile {
    pub(crate) name: String,
    pub(crate) folder: PathBuf,
    /// Empty until dsh has started the profile once.
    bundles: Vec<String>,
    /// The patch files, in the order in which dsh applies them.
    pub(crate) patches: Vec<PathBuf>,
    rows: Vec<Row>,
}

/// What a profile is for, which decides the arguments that dsh takes for it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum App {
    Web,
    Headless,
    Other,
}

/// A plugin row, after every patch.
#[derive(Debug)]
pub(crate) struct Row {
    pub(crate) value: Value,
    /// The patch that inserted it. `None` for a row of dsh's own, of which `value` holds only the user's changes.
    pub(crate) inserted_by: Option<PathBuf>,
    /// Each key that a later patch set, with that patch, oldest first.
    changes: Vec<(String, PathBuf)>,
}

impl Profile {
    /// A file that cannot be read counts as empty. dsh reports it when it starts.
    pub(crate) fn read(home: &Home, name: &str) -> Self {
        let folder = home.profile(name);
        let bundles =
            plugin_abi::settings::texts(&package_json(&folder)["dsh"]["profile"]["bundles"]).unwrap_or_default();
        let mut profile = Self { name: name.into(), folder, bundles, patches: vec![], rows: vec![] };

        let mut patches = Vec::new();
        for bundle in &profile.bundles {
            patches.extend(profile.bundle(bundle).iter().flat_map(|folder| patches_of_bundle(folder)));
        }
        patches.push(profile.folder.join(PATCH));
        patches.push(home.patch());
        for file in &patches {
            for patch in List::rows_in(file) {
                profile.apply(&patch, file);
            }
        }
        profile.patches = patches;
        profile
    }

    pub(crate) fn app(&self) -> App {
        // Early releases listed the web bundle in the headless profile too, so this comes first.
        if self.name == "headless" || self.lists("@deepseek-ai/dsh-headless") {
            App::Headless
        } else if self.name == WEB || self.is_desktop() || self.lists("@deepseek-ai/dsh-web-app") {
            App::Web
        } else {
            App::Other
        }
    }

    /// Whether it is the Desktop app's profile, which the `dsh` command refuses to start.
    pub(crate) fn is_desktop(&self) -> bool {
        self.name.eq_ignore_ascii_case("desktop")
    }

    /// The folder of a bundle that this profile lists. If the bundle is missing, it is where `dsh plugin` would put it.
    pub(crate) fn bundle(&self, package: &str) -> Option<PathBuf> {
        if !self.lists(package) {
            return None;
        }
        let place = |folder: &Path| folder.join("node_modules").join(package);
        let found = self.folder.ancestors().map(place).find(|folder| folder.join("package.json").exists());
        Some(found.unwrap_or_else(|| place(&self.folder)))
    }

    /// The preset's folder in Pristine's bundle: the package itself, or its `preset` if it came from a git URL.
    pub(crate) fn bundled_preset(&self) -> Option<PathBuf> {
        let package = self.bundle(PACKAGE)?;
        let patches = patches_of_bundle(&package);
        let beside_patch = patches.first().and_then(|patch| patch.parent());
        Some(beside_patch.map_or(package, Path::to_owned))
    }

    pub(crate) fn rows(&self) -> &[Row] {
        &self.rows
    }

    /// The row with this id, if one of the user's patches inserted it and none switched it off.
    pub(crate) fn active_row(&self, id: &str) -> Option<&Row> {
        self.row(id).filter(|row| row.inserted_by.is_some() && !row.is_disabled())
    }

    pub(crate) fn row(&self, id: &str) -> Option<&Row> {
        self.rows.iter().rfind(|row| row.value["id"] == id)
    }

    fn lists(&self, package: &str) -> bool {
        self.bundles.iter().any(|bundle| bundle == package)
    }

    fn apply(&mut self, patch: &Value, file: &Path) {
        if let Some(rows) = patch["insert"].as_array() {
            self.insert(rows, file);
            return;
        }
        let (Some(id), Some(keys)) = (patch["id"].as_str(), patch.as_object()) else { return };
        let index = self.rows.iter().rposition(|row| row.value["id"] == id).unwrap_or(self.rows.len());
        if index == self.rows.len() {
            self.rows.push(Row { value: patch.clone(), inserted_by: None, changes: vec![] });
        }
        let row = &mut self.rows[index];
        // A patch cannot rename a row. One that gives another name is skipped.
        if row.inserted_by.is_some() && patch["name"].is_string() && patch["name"] != row.value["name"] {
            return;
        }
        for (key, value) in keys {
            row.value[key] = value.clone();
            row.changes.push((key.clone(), file.into()));
        }
    }

    fn insert(&mut self, rows: &[Value], file: &Path) {
        for value in rows.iter().filter(|value| value.is_object()) {
            // An earlier patch for this id found no row to change.
            self.rows.retain(|row| row.inserted_by.is_some() || row.value["id"] != value["id"]);
            self.rows.push(Row { value: value.clone(), inserted_by: Some(file.into()), changes: vec![] });
            if value["group"] == true
                && let Some(members) = value["config"].as_array()
            {
                self.insert(members, file);
            }
        }
    }
}

impl Row {
    pub(crate) fn name(&self) -> &str {
        self.value["name"].as_str().unwrap_or_default()
    }

    /// The file that it loads, unless it names a package.
    pub(crate) fn module(&self) -> Option<PathBuf> {
        let name = self.name();
        if !name.starts_with(['.', '/']) && !name.starts_with("file:") {
            return None;
        }
        let patch = Url::from_file_path(self.inserted_by.as_ref()?).ok()?;
        patch.join(name).ok()?.to_file_path().ok()
    }

    /// False for a `!!js` condition, which only dsh can evaluate.
    pub(crate) fn is_disabled(&self) -> bool {
        self.value["disabled"] == true
    }

    /// The patch in which the value of `key` is written.
    pub(crate) fn source_of(&self, key: &str) -> Option<&Path> {
        let changed = self.changes.iter().rfind(|(changed, _)| changed == key);
        changed.map(|(_, file)| file.as_path()).or(self.inserted_by.as_deref())
    }
}

fn patches_of_bundle(folder: &Path) -> Vec<PathBuf> {
    let files = plugin_abi::settings::texts(&package_json(folder)["dsh"]["bundle"]["patch"]).unwrap_or_default();
    files.iter().map(|file| folder.join(file.trim_start_matches("./"))).collect()
}
