//! The persistent bash.
