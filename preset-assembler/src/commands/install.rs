//! `pristine install`.
//!
//! The new folder is staged and checked under a hidden name. Then the registration is written, which does nothing
//! while the folder is missing. Then one rename makes both live, so a host sees the old state or the new.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};

use crate::disk;
use crate::dsh::home::Home;
use crate::dsh::patch::Patch;
use crate::installation::{PARTIAL, READY, recover};
use crate::preset::{self, COMPOSITION, Emitted, VERSION};
use crate::preset::{output, takeover};
use crate::terminal::say;
use crate::yaml::List;

#[derive(Debug, clap::Args)]
pub(crate) struct Options {
    /// Build ./preset and link to its files, so that each later build applies without installing again
    #[arg(long)]
    link: bool,
    /// Replace what is there, keeping your settings and a backup
    #[arg(long)]
    upgrade: bool,
    /// Show the changes and make none
    #[arg(long)]
    dry_run: bool,
}

pub(crate) fn run(home: &Home, options: &Options) -> Result<()> {
    say!("dsh home: {}", home.path().display());
    let mut _lock = None;
    if !options.dry_run {
        disk::create_folder(home.path())?;
        _lock = disk::lock(home.path());
        recover(home)?;
    }
    let plan = Plan::new(home, options)?;
    if options.dry_run {
        plan.show(home);
        return Ok(());
    }
    if let Some(source) = &plan.source {
        output::build(source, &[])?;
    }
    let backup =
        plan.apply(home).inspect_err(|_| drop(fs::remove_dir(home.presets()))).context("nothing was installed")?;

    let folder = home.preset();
    match (&plan.files, &plan.patched) {
        (None, None) => say!("Pristine {VERSION} is already installed in {}", folder.display()),
        (None, Some(_)) => {
            say!("Pristine {VERSION} is already installed in {}, and is now registered", folder.display());
        }
        (Some(_), _) => say!("Installed Pristine {VERSION} in {}", folder.display()),
    }
    plan.remarks.iter().for_each(|remark| say!("{remark}"));
    if let Some(backup) = backup {
        say!("The previous folder is kept at {}", backup.display());
    }
    say!("Next: restart dsh, start a new session, and pick Pristine. `pristine doctor` checks the install.");
    Ok(())
}

/// Everything that an install would change.
struct Plan {
    /// The new folder's files, unless the folder is up to date.
    files: Option<Vec<Emitted>>,
    /// The folder that `--link` links to.
    source: Option<PathBuf>,
    /// Whether there is an old folder to keep as a backup.
    replaces: bool,
    patch: Patch,
    /// The patch's new text, unless it is up to date.
    patched: Option<disk::Rewrite>,
    remarks: Vec<String>,
}

impl Plan {
    fn new(home: &Home, options: &Options) -> Result<Self> {
        let folder = home.preset();
        let patch = Patch::read(home)?;
        let patched = patch.with_row()?;
        let source = options.link.then(|| std::path::absolute(output::DEFAULT_FOLDER)).transpose()?;
        let replaces = folder.is_symlink() || folder.is_file() || !disk::names(&folder)?.is_empty();
        let mut plan = Self { files: None, source, replaces, patch, patched, remarks: vec![] };

        let mut files = preset::all();
        let is_current = |file: &Emitted| match (file.editable, fs::read_link(folder.join(file.name)), &plan.source) {
            // An upgrade also mends settings that are saved in an encoding that hosts cannot read.
            (true, ..) if options.upgrade => disk::is_utf8(&folder.join(file.name)),
            (true, ..) => folder.join(file.name).is_file(),
            (_, target, Some(source)) => target.is_ok_and(|target| target == source.join(file.name)),
            (_, target, None) => file.is_in(&folder) && !(options.upgrade && target.is_ok()),
        };
        if !folder.is_symlink() && files.iter().all(is_current) {
            return Ok(plan);
        }
        if replaces && !options.upgrade {
            let what = match preset::version(&folder).filter(|_| preset::is_ours(&folder)) {
                Some(version) if version != VERSION => format!("Pristine {version}"),
                _ => "something other than this install".into(),
            };
            bail!(
                "{} holds {what}; `pristine install --upgrade` replaces it, keeping settings and a backup",
                folder.display()
            );
        }
        if replaces {
            plan.remarks = carry_settings(&folder, &mut files)?;
        }
        plan.files = Some(files);
        Ok(plan)
    }

    fn show(&self, home: &Home) {
        if self.files.is_none() && self.patched.is_none() {
            return say!("Pristine {VERSION} is already installed; nothing would change.");
        }
        if self.files.is_some() && self.replaces {
            say!("Would keep the present folder at {}", home.next_backup().display());
        }
        for file in self.files.iter().flatten() {
            match self.link_target(file) {
                Some(target) => say!("Would link {} to {}", home.preset().join(file.name).display(), target.display()),
                None => say!("Would write {}", home.preset().join(file.name).display()),
            }
        }
        self.remarks.iter().for_each(|remark| say!("{remark}"));
        if self.patched.is_some() {
            say!("Would add to {}:\n{}", self.patch.path.display(), self.patch.row().trim_end());
        }
    }

    /// Returns the backup, if one was made.
    fn apply(&self, home: &Home) -> Result<Option<PathBuf>> {
        let rewrites = self.patched.as_slice();
        let Some(files) = &self.files else { return disk::rewrite_then(rewrites, || Ok(None)) };
        let staged = home.presets().join(PARTIAL);
        let result = self
            .stage(files, &staged, &home.preset())
            .and_then(|()| disk::rewrite_then(rewrites, || self.go_live(home, &staged)));
        result.inspect_err(|_| drop(recover(home)))
    }

    fn stage(&self, files: &[Emitted], staged: &Path, old: &Path) -> Result<()> {
        disk::create_folder_like(staged, old)?;
        for file in files {
            let path = staged.join(file.name);
            match self.link_target(file) {
                Some(target) => disk::link(&target, &path)?,
                None => disk::create_like(&path, &old.join(file.name), &file.bytes)?,
            }
            ensure!(file.is_in(staged), "{} does not read back as it was written; check the disk", path.display());
        }
        // Rows that the user added may load files that the user added.
        let others = disk::names(old)?.into_iter().filter(|name| files.iter().all(|file| file.name != name));
        others.into_iter().try_for_each(|name| disk::copy(&old.join(&name), &staged.join(&name)))
    }

    fn go_live(&self, home: &Home, staged: &Path) -> Result<Option<PathBuf>> {
        let folder = home.preset();
        if !self.replaces {
            let _ = fs::remove_dir(&folder);
            return disk::rename(staged, &folder).map(|()| None);
        }
        // The exchange happens under the backup's name, so the old folder never has a name that `recover` deletes.
        let backup = home.next_backup();
        disk::rename(staged, &backup)?;
        if disk::exchange(&backup, &folder).is_err() {
            let ready = home.presets().join(READY);
            disk::rename(&backup, &ready)?;
            disk::rename(&folder, &backup).context("quit dsh and try again")?;
            disk::rename(&ready, &folder)?;
        }
        Ok(Some(backup))
    }

    fn link_target(&self, file: &Emitted) -> Option<PathBuf> {
        self.source.as_ref().filter(|_| !file.editable).map(|source| source.join(file.name))
    }
}

/// Puts the old folder's settings into the new files, and says what was carried.
fn carry_settings(old: &Path, files: &mut [Emitted]) -> Result<Vec<String>> {
    let Some(composition) = List::read(&old.join(COMPOSITION))? else { return Ok(vec![]) };
    if preset::is_ours(old) && !takeover::is_needed(&composition) {
        for file in files.iter_mut().filter(|file| file.editable) {
            if let Some(text) = disk::read_text(&old.join(file.name))? {
                file.bytes = text.into_bytes().into();
            }
        }
        return Ok(vec!["Your settings are unchanged.".into()]);
    }
    let (text, remarks) = takeover::convert(&composition)?;
    files
        .iter_mut()
        .filter(|file| file.name == COMPOSITION)
        .for_each(|file| file.bytes = text.clone().into_bytes().into());
    Ok(remarks)
}
