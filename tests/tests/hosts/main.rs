//! The preset on real hosts, judged by what reaches the model and by the reloaded log.

#![cfg(target_os = "linux")]

mod answers;
mod catalog;
mod children;
mod compare;
mod doctor;
mod drift;
mod faults;
mod input;
mod load;
mod neighbours;
mod packages;
mod purity;
mod repair;
mod retries;
mod reuse;
mod shell;
mod stopping;
mod stored;
mod timeout;
mod ui;
mod verify;
mod waiting;
mod ways_in;
mod windows;

use e2e::*;
use serde_json::json;
