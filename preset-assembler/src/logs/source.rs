//! Finds logs in folders, zips and standard input.

use std::collections::{BTreeSet, HashMap};
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, ensure};
use rayon::prelude::*;
use walkdir::WalkDir;
use zip::ZipArchive;

use super::judge::{READ_LIMIT, judge};
use super::lines::Lines;
use super::verdict::Session;

/// How much may be read of all the logs in one zip, and how large a zip on standard input may be.
const ZIP_LIMIT: u64 = 1 << 30;

/// The files to read for a path. One that cannot be listed is returned too, so that reading it reports why.
pub(crate) fn find(path: &Path) -> Vec<PathBuf> {
    if !path.is_dir() {
        return vec![path.into()];
    }
    let mut files = BTreeSet::new();
    for entry in WalkDir::new(path) {
        match entry {
            Ok(entry) if is_candidate(&entry) => files.insert(entry.into_path()),
            Ok(_) => continue,
            Err(error) => files.insert(error.path().unwrap_or(path).into()),
        };
    }
    // A host that migrates a session leaves the log of the older format beside the newer.
    let mut newest: HashMap<Option<&Path>, Option<u32>> = HashMap::new();
    for file in &files {
        let format = newest.entry(file.parent()).or_default();
        *format = format_in_name(file).max(*format);
    }
    let is_current = |file: &&PathBuf| format_in_name(file).is_none_or(|format| Some(format) == newest[&file.parent()]);
    files.iter().filter(is_current).cloned().collect()
}

/// Whether dsh keeps sessions in an SQLite database in this folder, as newer hosts can. We cannot read those.
pub(crate) fn has_database(folder: &Path) -> bool {
    folder.join(".segments/sessions.sqlite").exists()
}

/// Judges every log in a file. A file that cannot be read is one unreadable session.
pub(crate) fn judge_file(path: &Path) -> Vec<Session> {
    let name = path.display().to_string();
    try_read(path, &name).unwrap_or_else(|error| vec![Session::unreadable(name, &error)])
}

/// Whether a folder holds a log that `repair` would mend. For speed, only the opening of each is read.
pub(crate) fn needs_repair(folder: &Path) -> bool {
    let is_repairable = |file: &PathBuf| !is_zip(file) && judge_file(file).iter().any(|session| session.repairable);
    find(folder).par_iter().any(is_repairable)
}

fn try_read(path: &Path, name: &str) -> Result<Vec<Session>> {
    let stdin = path == Path::new("-");
    let input: Box<dyn Read> =
        if stdin { Box::new(io::stdin()) } else { Box::new(File::open(path).context("cannot open it")?) };
    let mut input = BufReader::new(input);
    if !input.fill_buf().context("cannot read it")?.starts_with(b"PK") {
        return Ok(vec![judge(name.into(), &mut Lines::new(input, READ_LIMIT)?)]);
    }
    if !stdin && path.is_file() {
        return read_zip(File::open(path)?, name);
    }
    // A zip is read from its end, which a pipe cannot do.
    let mut spool = tempfile::tempfile()?;
    let size = io::copy(&mut input.take(ZIP_LIMIT), &mut spool)?;
    ensure!(size < ZIP_LIMIT, "a piped zip is limited to 1 GiB; name the file");
    read_zip(spool, name)
}

fn read_zip(file: impl Read + Seek, name: &str) -> Result<Vec<Session>> {
    let mut zip = ZipArchive::new(BufReader::new(file)).context("the zip is incomplete or damaged; export it again")?;
    let mut sessions = Vec::new();
    let mut total = 0;
    for index in 0..zip.len() {
        let inner = zip.by_index_raw(index)?.name()?.into_owned();
        // macOS adds a `._` twin of each file when it makes a zip.
        if !is_log(&inner) || inner.starts_with("__MACOSX/") {
            continue;
        }
        let source = format!("{name}:{inner}");
        if total > ZIP_LIMIT {
            let error = anyhow!("the zip has unpacked to over 1 GiB; this log and the rest are unread");
            sessions.push(Session::unreadable(source, &error));
            break;
        }
        let lines =
            zip.by_index(index).map_err(Into::into).and_then(|entry| Lines::new(BufReader::new(entry), READ_LIMIT));
        sessions.push(match lines {
            Ok(mut lines) => {
                let session = judge(source, &mut lines);
                total += lines.consumed();
                session
            }
            Err(error) => Session::unreadable(source, &error),
        });
    }
    ensure!(!sessions.is_empty(), "the zip holds no session log; export the session from dsh");
    Ok(sessions)
}

fn is_candidate(entry: &walkdir::DirEntry) -> bool {
    let has_known_name = is_log(&entry.file_name().to_string_lossy()) || is_zip(entry.path());
    has_known_name && (entry.file_type().is_file() || entry.path().is_file())
}

/// Whether a file is named like an export.
pub(crate) fn is_zip(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == "zip")
}

fn is_log(name: &str) -> bool {
    [".jsonl", ".zstd", ".zst"].iter().any(|extension| name.ends_with(extension))
}

/// The format version in a name that the host gave.
fn format_in_name(file: &Path) -> Option<u32> {
    match file.file_name()?.to_str()?.strip_prefix("session")?.strip_suffix(".jsonl.zstd")? {
        "" => Some(0),
        version => version.strip_prefix(".v")?.parse().ok(),
    }
}
