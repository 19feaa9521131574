//! One module for each command. Commands stand on the shared parts beside this folder, and not on each other.

pub(crate) mod add;
pub(crate) mod build;
pub(crate) mod compare;
pub(crate) mod doctor;
pub(crate) mod install;
pub(crate) mod repair;
pub(crate) mod uninstall;
pub(crate) mod verify;
