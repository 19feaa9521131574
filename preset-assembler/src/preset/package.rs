//! The preset as a package, which is what dsh calls a bundle. `scripts/pack` adds the command to the copy for npm.
//!
//! The `package.json` at the root of the repository makes the same bundle of the tracked `preset/`, for a git URL.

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

#[cfg(test)]
mod tests {
    use unicode_width::UnicodeWidthStr;

    /// dsh 0.2 cuts a description after about 120 Latin letters, and a Chinese character is as wide as two.
    #[test]
    fn the_description_explains_the_first_reply_in_both_languages_and_fits_the_picker() {
        let mut lines = include_str!("../../assets/preset.yml").lines();
        let description = lines.find_map(|line| line.strip_prefix("description: ")).unwrap().trim_matches('"');
        assert!(description.contains("first reply is a warmup") && description.contains("首条回复为预热"));
        assert!(description.width() <= 120);
    }
}
