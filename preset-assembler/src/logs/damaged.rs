//! A log with a user message that has no id, which no host reopens, and how to replace it safely.

use std::fs::{self, File, Metadata, TryLockError};
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};

use super::event::Data;
use super::ids::add_ids;
use super::lines::Lines;
use super::reader::Log;
use super::source::is_zip;
use crate::disk;

/// On Unix, dsh 0.1.5 and later lock this file, beside the log, while they have the session open.
const HOST_LOCK: &str = "session.lock";
/// Other hosts show no lock, so an unfinished turn counts as running until its log has been still for this long.
const STILL: Duration = Duration::from_secs(60);
const DRAFT: &str = ".pristine-repair";

#[derive(Debug)]
pub(crate) struct DamagedLog {
    /// With links resolved.
    pub(crate) path: PathBuf,
    session: String,
    has_unfinished_turn: bool,
    /// The file as it was before it was read.
    seen: Metadata,
}

impl DamagedLog {
    /// Reads a whole log. `None` means that every user message in it has an id.
    pub(crate) fn examine(path: &Path) -> Result<Option<Self>> {
        let seen = path.metadata()?;
        ensure!(seen.is_file(), "it is not a regular file");
        ensure!(!is_zip(path), "an export is only a copy; name the log in the dsh home, or name no path");
        let mut lines = Lines::of_file(path)?;
        let mut log = Log::open(&mut lines)?;
        let mut lacks_id = false;
        let mut has_unfinished_turn = false;
        while let Some(event) = log.next()? {
            match event.data {
                Data::User(message) => lacks_id |= message.lacks_id(),
                Data::TurnStart => has_unfinished_turn = true,
                Data::TurnEnd(_) => has_unfinished_turn = false,
                _ => {}
            }
        }
        if !lacks_id {
            return Ok(None);
        }
        Ok(Some(Self { path: path.canonicalize()?, session: log.header.id, has_unfinished_turn, seen }))
    }

    /// Fails if a host may be writing the log. Hosts that lock cannot open it until the result is dropped.
    pub(crate) fn claim(&self) -> Result<Option<File>> {
        let lock = File::open(self.path.with_file_name(HOST_LOCK)).ok();
        if let Some(lock) = &lock {
            match lock.try_lock() {
                Err(TryLockError::WouldBlock) => bail!("dsh has this session open; quit dsh and try again"),
                result => result.context("cannot tell whether dsh has this session open")?,
            }
        }
        let is_recent = self.seen.modified()?.elapsed().unwrap_or_default() < STILL;
        ensure!(
            !(self.has_unfinished_turn && is_recent),
            "its last turn may still be running; quit dsh and try again in a minute"
        );
        Ok(lock)
    }

    /// Adds the ids, and returns the path of the backup.
    ///
    /// Hosts without a lock open the log by its name for each write, so one that is idle carries on in the new file.
    pub(crate) fn repair(&self) -> Result<PathBuf> {
        let _other_repairs = self.path.parent().and_then(disk::lock);
        let _hosts = self.claim()?;
        ensure!(!self.seen.permissions().readonly(), "it is read-only; make it writable");
        let old = fs::read(&self.path)?;
        let new = add_ids(&old, &self.session)?;
        ensure!(new != old, "its messages could not be edited; was it changed or packed again outside dsh?");

        let backup = self.next_backup();
        self.write(&backup, &old)?;
        if let Err(error) = self.write(&self.path, &new) {
            disk::remove(&backup)?;
            return Err(error);
        }
        Ok(backup)
    }

    /// Puts a whole file at `path` in one step, unless the log has changed since it was examined.
    fn write(&self, path: &Path, bytes: &[u8]) -> Result<()> {
        let draft = self.path.with_file_name(DRAFT);
        disk::remove(&draft)?;
        let attempt = || {
            disk::create_like(&draft, &self.path, bytes)?;
            // The log keeps its date, since the session has not been used.
            File::options().write(true).open(&draft)?.set_modified(self.seen.modified()?)?;
            let now = self.path.metadata()?;
            let is_unchanged = now.len() == self.seen.len() && now.modified()? == self.seen.modified()?;
            ensure!(is_unchanged, "it changed after it was read; quit dsh and try again");
            disk::rename(&draft, path)
        };
        attempt().inspect_err(|_| drop(disk::remove(&draft)))
    }

    /// A name that neither a host nor `find` takes for a log.
    fn next_backup(&self) -> PathBuf {
        let mut names = (1..).map(|number| self.path.with_added_extension(format!("backup-{number}")));
        names.find(|path| path.symlink_metadata().is_err()).expect("the range is endless")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_log_that_grows_after_it_was_read_is_left_alone() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("session.jsonl");
        let log = r#"{"type":"session","version":0,"id":"a"}
{"type":"user/message","data":{"role":"user","content":[]}}
"#;
        fs::write(&path, log).unwrap();
        let damaged = DamagedLog::examine(&path).unwrap().unwrap();
        let longer = format!("{log}{}\n", r#"{"type":"turn/start","data":{}}"#);
        fs::write(&path, &longer).unwrap();
        assert!(damaged.repair().unwrap_err().to_string().contains("changed after it was read"));
        assert_eq!(fs::read_to_string(&path).unwrap(), longer);
        assert_eq!(disk::names(folder.path()).unwrap(), ["session.jsonl"]);
    }
}
