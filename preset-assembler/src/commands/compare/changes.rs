//! What a session changed in its copy, as a unified diff.
//!
//! The copy is the model's work, so it is only read: no link is followed, and Git never runs there, since its hooks
//! and settings can name programs.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, Permissions};
use std::io::{self, Seek, Write};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, SystemTime};

use similar::TextDiff;
use walkdir::WalkDir;

use crate::terminal::printable;

/// A larger file is only named.
const FILE_LIMIT: u64 = 1 << 20;
/// Once the diff is this long, the remaining files are only counted.
const DIFF_LIMIT: usize = 4 << 20;
/// How many of the changed files that Git ignores are named.
const IGNORED_LIMIT: usize = 20;

/// The files of a copy before its session.
pub(super) struct Baseline {
    copy: PathBuf,
    stamps: BTreeMap<PathBuf, Stamp>,
}

/// What writing to a file changes.
#[derive(PartialEq)]
struct Stamp {
    length: u64,
    modified: Option<SystemTime>,
    permissions: Permissions,
}

enum Content {
    Absent,
    Link(PathBuf),
    Text(String),
    /// Binary, large or unreadable.
    Other,
}

impl Baseline {
    pub(super) fn of(copy: &Path) -> Self {
        Self { copy: copy.into(), stamps: stamps(copy) }
    }

    /// `snapshot` is the folder from which the copy was made.
    pub(super) fn diff(&self, snapshot: &Path) -> String {
        let now = stamps(&self.copy);
        let places = self.stamps.keys().chain(now.keys());
        let changed: BTreeSet<&PathBuf> = places.filter(|place| self.stamps.get(*place) != now.get(*place)).collect();
        let ignored = ignored_by_git(snapshot, &changed).unwrap_or_default();

        let mut diff = String::new();
        let mut left_out = ignored.len().saturating_sub(IGNORED_LIMIT);
        for place in changed.into_iter().filter(|place| !ignored.contains(*place)) {
            if diff.len() > DIFF_LIMIT {
                left_out += 1;
                continue;
            }
            let (before, after) = (self.stamps.get(place), now.get(place));
            let name = name_of(place);
            if before.zip(after).is_some_and(|(before, after)| before.permissions != after.permissions) {
                diff += &format!("The permissions of {name} changed\n");
            }
            let old = before.map_or(Content::Absent, |stamp| Content::read(&snapshot.join(place), stamp));
            let new = after.map_or(Content::Absent, |stamp| Content::read(&self.copy.join(place), stamp));
            diff += &describe(&name, &old, &new);
        }
        for place in ignored.iter().take(IGNORED_LIMIT) {
            diff += &format!("The ignored file {} changed\n", name_of(place));
        }
        if left_out > 0 {
            diff += &format!("{left_out} more files changed\n");
        }
        diff
    }
}

/// Every file and link of a copy, outside `.git`.
fn stamps(copy: &Path) -> BTreeMap<PathBuf, Stamp> {
    let entries = WalkDir::new(copy).follow_root_links(false).into_iter();
    let mut stamps = BTreeMap::new();
    for entry in entries.filter_entry(|entry| entry.file_name() != ".git").flatten() {
        if let (Ok(file), Ok(place)) = (entry.metadata(), entry.path().strip_prefix(copy))
            && (file.is_file() || file.is_symlink())
        {
            let stamp = Stamp { length: file.len(), modified: file.modified().ok(), permissions: file.permissions() };
            stamps.insert(place.into(), stamp);
        }
    }
    stamps
}

/// Which of these files are build output and the like. Git is asked in the snapshot, which no run has touched.
fn ignored_by_git(snapshot: &Path, places: &BTreeSet<&PathBuf>) -> io::Result<BTreeSet<PathBuf>> {
    let mut input = tempfile::tempfile()?;
    for place in places {
        input.write_all(&[place.as_os_str().as_encoded_bytes(), b"\0"].concat())?;
    }
    input.rewind()?;
    let mut git = Command::new("git");
    git.args(["--git-dir=.git", "-c", "core.fsmonitor=false", "check-ignore", "--no-index", "--stdin", "-z"]);
    let output = git.current_dir(snapshot).stdin(input).output()?;
    Ok(String::from_utf8_lossy(&output.stdout).split_terminator('\0').map(PathBuf::from).collect())
}

fn name_of(place: &Path) -> String {
    printable(&place.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/"))
}

impl Content {
    fn read(path: &Path, stamp: &Stamp) -> Self {
        if let Ok(target) = fs::read_link(path) {
            return Self::Link(target);
        }
        if stamp.length > FILE_LIMIT {
            return Self::Other;
        }
        match fs::read_to_string(path) {
            Ok(text) if !text.contains('\0') => Self::Text(text),
            _ => Self::Other,
        }
    }
}

fn describe(name: &str, old: &Content, new: &Content) -> String {
    let (old_name, new_name) = (format!("a/{name}"), format!("b/{name}"));
    match (old, new) {
        (Content::Text(old), Content::Text(new)) => unified(&old_name, old, &new_name, new),
        (Content::Absent, Content::Text(new)) if !new.is_empty() => unified("/dev/null", "", &new_name, new),
        (Content::Text(old), Content::Absent) if !old.is_empty() => unified(&old_name, old, "/dev/null", ""),
        (_, Content::Link(target)) => format!("The link {name} now leads to {}\n", name_of(target)),
        (Content::Absent, _) => format!("The file {name} was added\n"),
        (_, Content::Absent) => format!("The file {name} was removed\n"),
        _ => format!("The file {name} changed\n"),
    }
}

fn unified(old_name: &str, old: &str, new_name: &str, new: &str) -> String {
    // Past the time limit the diff is still right, only longer.
    let diff = TextDiff::configure().timeout(Duration::from_secs(1)).diff_lines(old, new);
    diff.unified_diff().header(old_name, new_name).to_string()
}
