//! What a new folder holds: this version's programs, and the settings and other files of the old folder.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use plugin_abi::rows;

use super::{from_bundle, linked};
use crate::disk::{self, Rewrite};
use crate::dsh::home::Home;
use crate::preset::manifest::{Manifest, State};
use crate::preset::{self, COMPOSITION, Emitted, takeover, warmup_patch};
use crate::yaml::List;

#[derive(Debug, Default)]
pub(crate) struct Contents {
    pub(crate) entries: Vec<(OsString, Source)>,
    /// Changes to settings that are kept elsewhere and linked to.
    pub(crate) rewrites: Vec<Rewrite>,
    /// What the user should know about their settings and files.
    pub(crate) remarks: Vec<String>,
}

#[derive(Debug)]
pub(crate) enum Source {
    Bytes(Vec<u8>),
    LinkTo(PathBuf),
    /// A copy of the old folder's entry. A link stays a link.
    Old,
    /// A copy of a file or folder that is elsewhere.
    CopyOf(PathBuf),
}

/// Whether the folder needs no change. With `link_to`, the programs must be links to that folder's.
pub(crate) fn is_up_to_date(folder: &Path, link_to: Option<&Path>, upgrade: bool) -> bool {
    let old = Old::read(folder);
    let is_current = |file: &Emitted| {
        let path = folder.join(file.name);
        match link_to {
            _ if file.editable && upgrade => matches!(old.upgraded_settings(file), Ok(None)),
            _ if file.editable => path.is_file(),
            Some(built) => fs::read_link(&path).is_ok_and(|target| target == built.join(file.name)),
            // An upgrade that has no build to link to turns linked programs into files.
            None => file.is_in(folder) && !(upgrade && path.is_symlink()),
        }
    };
    let names = disk::names(folder).unwrap_or_default();
    let needs_clearing = upgrade && names.iter().any(|name| linked::is_left_over(&folder.join(name), &old.manifest));
    !folder.is_symlink() && !needs_clearing && preset::all().iter().all(is_current)
}

impl Contents {
    /// Plans the folder that takes the place of the home's, which may not exist.
    pub(crate) fn plan(home: &Home, link_to: Option<&Path>) -> Result<Self> {
        let folder = &home.preset();
        let old = Old::read(folder);
        let old_rows = List::read(&folder.join(COMPOSITION))?;
        let mut contents = Self::default();
        let mut converted = None;
        match old_rows {
            Some(rows) if old.needs_conversion(&rows) => {
                let (text, remarks) = takeover::convert(&rows)?;
                converted = Some(text);
                contents.remarks = remarks;
                if let Ok(target) = fs::read_link(folder.join(COMPOSITION)) {
                    contents.remarks.push(format!("{} is unchanged, and no longer read.", target.display()));
                }
            }
            Some(_) => contents.remarks.push("Your settings are unchanged.".into()),
            None if disk::names(folder)?.is_empty() => converted = contents.carry_from_bundle(home)?,
            None => {}
        }

        let files = preset::all();
        for file in &files {
            let source = match (&converted, link_to) {
                (Some(text), _) if file.name == COMPOSITION => Source::Bytes(text.clone().into()),
                (None, _) if file.editable => contents.carry_settings(&old, file)?,
                (_, Some(built)) if !file.editable => Source::LinkTo(built.join(file.name)),
                _ => Source::Bytes(file.bytes.to_vec()),
            };
            contents.entries.push((file.name.into(), source));
        }
        contents.note_edited_programs(&old, &files);
        if let (None, Some(gone)) = (link_to, linked::linked_build(folder)) {
            contents.remarks.push(format!("The build in {} is gone, so this install is a copy.", gone.display()));
        }

        // Rows that the user added may load files that the user added.
        for name in disk::names(folder)? {
            let is_replaced = files.iter().any(|file| file.name == name);
            let path = folder.join(&name);
            let is_ours = old.manifest.state(&path) == State::Unchanged || linked::is_left_over(&path, &old.manifest);
            if !is_replaced && !is_ours {
                let source = old.kept(Path::new(&name))?;
                contents.entries.push((name, source));
            }
        }
        Ok(contents)
    }

    /// Returns the text of the settings file, if the user has settings for the bundle.
    fn carry_from_bundle(&mut self, home: &Home) -> Result<Option<String>> {
        let Some(carried) = from_bundle::carry(home)? else { return Ok(None) };
        self.entries.extend(carried.files.into_iter().map(|(name, path)| (name, Source::CopyOf(path))));
        self.remarks.extend(carried.remarks);
        Ok(Some(carried.rows.text().into()))
    }

    fn carry_settings(&mut self, old: &Old, file: &Emitted) -> Result<Source> {
        let path = old.folder.join(file.name);
        let upgraded = old.upgraded_settings(file)?;
        if file.name == warmup_patch::NAME
            && let Err(error) = List::read(&path)
        {
            self.remarks.push(format!("{} keeps its old script: {error:#}", file.name));
        }
        if old.is_kept_elsewhere(&path) {
            if upgraded.is_some() {
                self.rewrites.push(Rewrite { path, text: upgraded });
            }
            return old.kept(Path::new(file.name));
        }
        match upgraded {
            Some(text) => Ok(Source::Bytes(text.into())),
            None => fs::read(&path).map(Source::Bytes).with_context(|| format!("cannot read {}", path.display())),
        }
    }

    fn note_edited_programs(&mut self, old: &Old, files: &[Emitted]) {
        let is_edited = |file: &&Emitted| {
            let path = old.folder.join(file.name);
            let is_program = !file.editable && path.is_file() && !path.is_symlink();
            is_program && old.manifest.state(&path) != State::Unchanged && !file.is_in(old.folder)
        };
        let names: Vec<&str> = files.iter().filter(is_edited).map(|file| file.name).collect();
        if !names.is_empty() && !old.manifest.is_empty() {
            self.remarks.push(format!("Changes to these files stay in the backup only: {}", names.join(", ")));
        }
    }
}

/// The folder that is there now.
struct Old<'a> {
    folder: &'a Path,
    manifest: Manifest,
}

impl<'a> Old<'a> {
    fn read(folder: &'a Path) -> Self {
        Self { folder, manifest: Manifest::read(folder) }
    }

    /// Whether its rows are another preset's. Ours can also be there alone, restored from the user's dotfiles.
    fn needs_conversion(&self, composition: &List) -> bool {
        let has_catalog = rows::find(&composition.rows(), &|row| row["id"] == catalog_swap::PLUGIN.id).is_some();
        takeover::is_needed(composition) || (self.manifest.is_empty() && !has_catalog)
    }

    /// The text that a settings file should have after an upgrade, if it does not have it now.
    fn upgraded_settings(&self, file: &Emitted) -> Result<Option<String>> {
        let path = self.folder.join(file.name);
        let default = String::from_utf8_lossy(&file.bytes).into_owned();
        let Some(text) = disk::read_text(&path)? else {
            if path.is_symlink() {
                bail!("{} is a link to a file that is missing; restore that file or delete the link", path.display());
            }
            return Ok(Some(default));
        };
        // A file that nobody has changed shows the new version's keys. Reading has converted any UTF-16.
        let text = if self.manifest.state(&path) == State::Unchanged && !path.is_symlink() {
            default
        } else if file.name == warmup_patch::NAME {
            warmup_patch::with_new_script(&text).unwrap_or(text)
        } else {
            text
        };
        let is_same = fs::read(&path).is_ok_and(|bytes| bytes == text.as_bytes());
        Ok(if is_same { None } else { Some(text) })
    }

    /// Whether the user edits this file in another place, through a link to it or to the whole folder.
    fn is_kept_elsewhere(&self, path: &Path) -> bool {
        let is_edited = path.exists() && self.manifest.state(path) != State::Unchanged;
        path.is_symlink() || (self.is_our_linked_folder() && is_edited)
    }

    /// Older hosts skip a linked folder, so it becomes a real one that links to the user's files.
    fn kept(&self, name: &Path) -> Result<Source> {
        if !self.is_our_linked_folder() {
            return Ok(Source::Old);
        }
        let target = self.folder.canonicalize().with_context(|| format!("cannot read {}", self.folder.display()))?;
        Ok(Source::LinkTo(target.join(name)))
    }

    fn is_our_linked_folder(&self) -> bool {
        self.folder.is_symlink() && !self.manifest.is_empty()
    }
}
