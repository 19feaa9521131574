//! The preset on real hosts, judged by what reaches the model and by the reloaded log.

#![cfg(target_os = "linux")]

mod catalog;
mod children;
mod faults;
mod input;
mod purity;
mod reuse;
mod stopping;

use e2e::*;
use serde_json::json;
