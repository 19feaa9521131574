//! The preset as an npm package.

use serde_json::json;

use super::{PACKAGE, VERSION};

/// With no `engines` and no peers, no host version is gated out.
pub(super) fn manifest() -> String {
    let manifest = json!({
        "name": PACKAGE,
        "version": VERSION,
        "description": "A DeepSeek Harness preset: one pure Minimal warmup request, then the full Standard catalog",
        "keywords": ["dsh", "dsh-plugin", "deepseek-harness"],
        "license": "MIT",
        "type": "module",
        "dsh": {"bundle": {"patch": "./cordis.patch.yml"}},
    });
    format!("{manifest:#}\n")
}
