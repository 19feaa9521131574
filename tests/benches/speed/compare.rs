//! The `compare` part.

pub(crate) fn run(_dsh: e2e::Dsh) {}
