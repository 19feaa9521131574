//! One module for each command. Commands stand on the shared parts beside this folder, and not on each other.

pub(crate) mod add;
pub(crate) mod build;
pub(crate) mod compare;
pub(crate) mod doctor;
pub(crate) mod install;
pub(crate) mod repair;
pub(crate) mod uninstall;
pub(crate) mod verify;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use plugin_abi::Plugin;

use crate::preset::PLUGINS;

/// Reads a plugin's name on the command line.
fn plugin() -> impl TypedValueParser<Value = &'static Plugin> {
    PossibleValuesParser::new(PLUGINS.map(|plugin| plugin.name))
        .map(|name| PLUGINS.into_iter().find(|plugin| plugin.name == name).expect("clap has checked the name"))
}
