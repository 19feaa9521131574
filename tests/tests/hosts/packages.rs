//! Pristine without Rust.
