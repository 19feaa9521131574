//! The names by which dsh knows Pristine. `preset` writes them into its files, and `dsh` looks for them in a home.

/// The preset's id. Stored sessions hold it, so it cannot change.
pub(crate) const ID: &str = "pristine";
/// The bundle's name and version.
pub(crate) const PACKAGE: &str = "dsh-pristine";
pub(crate) const VERSION: &str = env!("CARGO_PKG_VERSION");
/// The module that registers the preset.
pub(crate) const REGISTER: &str = "register.mjs";
/// The module that gives the warmup to a profile without presets.
pub(crate) const PROFILE_WARMUP: &str = "profile-warmup.mjs";
