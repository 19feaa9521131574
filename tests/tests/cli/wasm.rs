//! The committed `.wasm` files, which are what every host test runs.

use std::process::Command;

use super::*;

#[test]
fn each_was_built_from_todays_source() {
    for core in ["pristine-loader", "warmup-bootstrap", "catalog-swap", "windows-shell"] {
        let sources = format!("{core}/{core}.wasm.sources");
        assert_has!(fs::read_to_string(repository().join(&sources)).unwrap(), format!("{core}/src/lib.rs"));
        let checked = run(Command::new("sha256sum").current_dir(repository()).args(["--check", "--quiet", &sources]));
        assert_eq!(
            checked.status,
            Some(0),
            "{core}.wasm is older than its source: run scripts/build-wasm\n{}",
            checked.stdout
        );
    }
}
