//! The user's dsh: its home, the patch file in that home, and its process.

pub(crate) mod bundle;
pub(crate) mod home;
pub(crate) mod patch;
pub(crate) mod process;
pub(crate) mod profile;
