//! The preset on real hosts, judged by what reaches the model and by the reloaded log.

#![cfg(target_os = "linux")]

mod catalog;
mod children;
mod doctor;
mod faults;
mod input;
mod load;
mod purity;
mod reuse;
mod stopping;
mod ui;
mod verify;
mod ways_in;
mod windows;

use e2e::*;
use serde_json::json;
