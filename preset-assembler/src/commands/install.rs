//! `pristine install`.
//!
//! The new folder is staged and checked under a hidden name. Then our rows are written, which do nothing while the
//! folder is missing. Then one rename makes both live, so a host sees the old state or the new.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};

use crate::disk::{self, Rewrite};
use crate::dsh::bundle::{self, Bundle};
use crate::dsh::home::Home;
use crate::dsh::patch::Patch;
use crate::dsh::profile::Profile;
use crate::installation::{self, Contents, Source};
use crate::preset::settings::{self, Loading};
use crate::preset::{self, VERSION, output, unused};
use crate::terminal::say;
use crate::{advice, logs};

/// The profiles without presets that dsh creates at their first use.
const SHIPPED_PROFILES: [&str; 3] = ["headless", "acp", "sdk"];

#[derive(Debug, clap::Args)]
pub(crate) struct Options {
    /// Build ./preset and link to its files, so that each later build applies without installing again
    #[arg(long)]
    link: bool,
    /// Replace what is there, keeping your settings and a backup. A linked install stays linked
    #[arg(long)]
    upgrade: bool,
    /// Show the changes and make none
    #[arg(long)]
    dry_run: bool,
    /// Also give the warmup to a profile without presets, such as headless, acp or sdk; may be repeated
    #[arg(long = "profile", value_name = "NAME")]
    profiles: Vec<String>,
}

pub(crate) fn run(home: &Home, options: &Options) -> Result<()> {
    say!("dsh home: {}", home.path().display());
    for profile in &options.profiles {
        check_profile(home, profile)?;
    }
    if options.dry_run {
        Plan::new(home, options)?.show(home);
        return Ok(());
    }

    disk::create_folder(home.path())?;
    let _lock = disk::lock(home.path());
    installation::recover(home)?;
    let plan = Plan::new(home, options)?;
    if let Some(folder) = &plan.link_to {
        output::build(folder, &preset::PLUGINS)?;
    }
    let backup = plan.apply(home).inspect_err(|_| plan.clear_up(home)).context("nothing was installed")?;
    plan.report(home, backup.as_deref());
    advise(home, options);
    Ok(())
}

fn check_profile(home: &Home, name: &str) -> Result<()> {
    let folder = home.profiles().find(|folder| folder.file_name().is_some_and(|found| found == name));
    let package = folder.as_deref().map(bundle::package_json).unwrap_or_default();
    let has = |bundle: &str| bundle::has_bundle(&package, bundle);
    let has_presets = has("@deepseek-ai/dsh-web-app") && !has("@deepseek-ai/dsh-headless");
    ensure!(
        !has_presets && !matches!(name, "web" | "desktop"),
        "the {name} profile has presets, and Pristine becomes one of them; leave out --profile {name}"
    );
    ensure!(
        folder.is_some() || SHIPPED_PROFILES.contains(&name),
        "there is no profile {name}; choose {}, or one of your own that dsh has created",
        SHIPPED_PROFILES.join(", ")
    );
    Ok(())
}

/// Everything that an install would change.
struct Plan {
    /// The new folder, unless the present one is up to date.
    contents: Option<Contents>,
    /// The folder to build and link to.
    link_to: Option<PathBuf>,
    /// The patches that hold a row of ours, or will. The home's is the first.
    patches: Vec<Patch>,
    rewrites: Vec<Rewrite>,
}

impl Plan {
    fn new(home: &Home, options: &Options) -> Result<Self> {
        let mut patches = Patch::all(home)?;
        for profile in &options.profiles {
            let patch = Patch::of_profile(home, profile)?;
            if patches.iter().all(|other| other.path != patch.path) {
                patches.push(patch);
            }
        }
        let mut rewrites = Vec::new();
        for patch in &patches {
            rewrites.extend(patch.with_row()?);
        }

        let folder = home.preset();
        let link_to = folder_to_link_to(home, options)?;
        if installation::is_up_to_date(&folder, link_to.as_deref(), options.upgrade) {
            return Ok(Self { contents: None, link_to, patches, rewrites });
        }
        if !options.upgrade && installation::is_occupied(home)? {
            let what = match preset::version(&folder) {
                Some(version) if version != VERSION && preset::is_ours(&folder) => format!("Pristine {version}"),
                _ => "something other than this install".into(),
            };
            let upgrade = advice::command(&upgrade_arguments(options));
            bail!("{} holds {what}; `{upgrade}` replaces it, keeping settings and a backup", folder.display());
        }
        let mut contents = Contents::plan(home, link_to.as_deref())?;
        rewrites.append(&mut contents.rewrites);
        Ok(Self { contents: Some(contents), link_to, patches, rewrites })
    }

    fn show(&self, home: &Home) {
        if let Some(folder) = &self.link_to {
            say!("Would build {}", folder.display());
        }
        if self.contents.is_none() && self.rewrites.is_empty() {
            say!("Pristine {VERSION} is already installed; nothing would change in the home.");
        }
        if let Some(contents) = &self.contents {
            if installation::is_occupied(home).unwrap_or(true) {
                say!("Would keep the present folder at {}", home.next_backup().display());
            }
            for (name, source) in &contents.entries {
                let path = home.preset().join(name);
                match source {
                    Source::Bytes(_) | Source::CopyOf(_) => say!("Would write {}", path.display()),
                    Source::LinkTo(target) => say!("Would link {} to {}", path.display(), target.display()),
                    Source::Old => say!("Would keep your {}", path.display()),
                }
            }
            for remark in &contents.remarks {
                say!("{remark}");
            }
        }
        for Rewrite { path, .. } in &self.rewrites {
            match self.patches.iter().find(|patch| patch.path == *path) {
                Some(patch) if !patch.has_row() => say!("Would add to {}:\n{}", path.display(), patch.row().trim_end()),
                _ => say!("Would update {}", path.display()),
            }
        }
    }

    /// Returns the backup, if one was made.
    fn apply(&self, home: &Home) -> Result<Option<PathBuf>> {
        let Some(contents) = &self.contents else { return disk::rewrite_then(&self.rewrites, || Ok(None)) };
        installation::stage(home, contents)?;
        disk::rewrite_then(&self.rewrites, || installation::go_live(home))
    }

    fn clear_up(&self, home: &Home) {
        let _ = installation::recover(home);
        disk::remove_empty_folders(&home.presets(), home.path());
        for patch in &self.patches {
            disk::remove_empty_folders(&patch.path.with_file_name(""), home.path());
        }
    }

    fn report(&self, home: &Home, backup: Option<&Path>) {
        let folder = home.preset();
        if let Some(contents) = &self.contents {
            say!("Installed Pristine {VERSION} in {}", folder.display());
            for remark in &contents.remarks {
                say!("{remark}");
            }
        } else {
            say!("Pristine {VERSION} is already installed in {}", folder.display());
        }
        for rewrite in &self.rewrites {
            say!("Updated {}", rewrite.path.display());
        }
        if let Some(backup) = backup {
            say!("The previous folder is kept at {}", backup.display());
        }
        for patch in self.patches.iter().filter(|patch| patch.is_switched_off()) {
            say!("Pristine's row in {} has `disabled: true`; delete that line to use it.", patch.path.display());
        }
    }
}

/// `./preset` for `--link`. An upgrade keeps to the build that the install links to, if that is still there.
fn folder_to_link_to(home: &Home, options: &Options) -> Result<Option<PathBuf>> {
    if options.link {
        return Ok(Some(std::path::absolute(output::DEFAULT_FOLDER)?));
    }
    Ok(installation::linked_build(&home.preset()).filter(|built| options.upgrade && preset::is_ours(built)))
}

/// The same call with `--upgrade`.
fn upgrade_arguments(options: &Options) -> String {
    let mut arguments = String::from("install --upgrade");
    if options.link {
        arguments += " --link";
    }
    for profile in &options.profiles {
        arguments += &format!(" --profile {}", advice::shell_word(profile));
    }
    arguments
}

fn advise(home: &Home, options: &Options) {
    for profile in &options.profiles {
        say!("The {profile} profile now opens each session with the warmup. It keeps its own tools and prompt.");
    }
    for bundle in Bundle::active(home) {
        let remove = bundle.remove_command();
        say!("This folder runs in place of the bundle in the {} profile. `{remove}` removes that.", bundle.profile);
        let profile = Profile::read(home, &bundle.profile);
        if let Some((_, patch)) = settings::of_bundle_row(&profile) {
            say!("The bundle's settings in {} win over this folder's, but only until then.", patch.display());
        }
        for unused in unused::find(home, &profile, Loading::Registration) {
            say!("In that profile, {unused}");
        }
    }
    if logs::needs_repair(&home.sessions()) {
        let repair = advice::command("repair");
        say!("Some sessions of the JavaScript dsh-pristine cannot be reopened. Quit dsh and run `{repair}`.");
    }
    let doctor = advice::command("doctor");
    say!("Next: restart dsh, start a new session, and pick Pristine. `{doctor}` checks the install.");
}
