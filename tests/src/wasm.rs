//! Refuses to test a committed `.wasm` that is older than its source.

use std::fs;
use std::process::Command;

use crate::{repository, run};

/// Reads what `scripts/build-wasm` noted: a checksum of each source file, and the version of each dependency.
pub(crate) fn assert_current() {
    let lock = fs::read_to_string(repository().join("Cargo.lock")).unwrap();
    for core in ["pristine-loader", "warmup-bootstrap", "catalog-swap", "windows-shell"] {
        let stale = format!("{core}.wasm is older than its source: run scripts/build-wasm");
        let notes = format!("{core}/{core}.wasm.sources");
        let checked = run(Command::new("sha256sum").current_dir(repository()).args(["--check", "--quiet", &notes]));
        assert_eq!(checked.status, Some(0), "{stale}\n{}", checked.stdout);

        let notes = fs::read_to_string(repository().join(notes)).unwrap();
        assert!(notes.contains(&format!("{core}/src/lib.rs")) && notes.contains("# serde v"), "{stale}");
        for (name, version) in notes.lines().filter_map(|line| line.strip_prefix("# ")?.split_once(" v")) {
            assert!(
                lock.contains(&format!("name = \"{name}\"\nversion = \"{version}\"")),
                "{stale}\n{name} has changed"
            );
        }
    }
}
