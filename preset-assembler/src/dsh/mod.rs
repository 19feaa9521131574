//! The user's dsh: its home, the patch file in that home, and its process.

pub(crate) mod bundle;
pub(crate) mod home;
pub(crate) mod patch;
pub(crate) mod process;
pub(crate) mod profile;

#[cfg(test)]
mod tests {
    use std::fs;

    use walkdir::WalkDir;

    #[test]
    fn nothing_here_imports_the_preset_module() {
        let entries = WalkDir::new(concat!(env!("CARGO_MANIFEST_DIR"), "/src/dsh")).into_iter().map(Result::unwrap);
        for entry in entries.filter(|entry| entry.file_type().is_file()) {
            let text = fs::read_to_string(entry.path()).unwrap();
            let import = text.lines().find(|line| line.starts_with("use crate::") && line.contains("preset"));
            assert_eq!(import, None, "in {}; `names` holds what both modules need", entry.path().display());
        }
    }
}
