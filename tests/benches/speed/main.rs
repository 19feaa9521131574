//! Pristine against stock Standard, `cp -R` and `jq`, each pair in the same run.
//!
//! `cargo bench -p e2e` runs everything. Words after `--` keep only the parts, or the releases, that they name.
//! Contestants take turns, and each figure is a median.

#[cfg(target_os = "linux")]
mod parts;

fn main() {
    #[cfg(target_os = "linux")]
    parts::run(&std::env::args().skip(1).filter(|word| !word.starts_with('-')).collect::<Vec<_>>());
}
