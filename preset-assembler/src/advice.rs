//! Commands as this user has to type them, for the messages that say what to do next.

use std::env;
use std::path::Path;
use std::sync::LazyLock;

/// Set by a launcher, such as the npm package's, to the words that run it.
const LAUNCHER: &str = "PRISTINE_COMMAND";

/// The command line that runs this program with these arguments, such as `npx dsh-pristine doctor`.
pub(crate) fn command(arguments: &str) -> String {
    format!("{} {arguments}", program())
}

/// The words that run this program: its launcher's, its name if it is on PATH, or else its path.
pub(crate) fn program() -> &'static str {
    static PROGRAM: LazyLock<String> = LazyLock::new(|| match env::var(LAUNCHER) {
        Ok(words) if !words.trim().is_empty() => words,
        _ => match env::current_exe() {
            Ok(path) if !is_on_path(&path) => shell_word(&path.to_string_lossy()),
            _ => "pristine".into(),
        },
    });
    &PROGRAM
}

/// Quotes a path or a name if a shell would not take it as it is.
pub(crate) fn shell_word(text: &str) -> String {
    let is_plain = |c: char| c.is_alphanumeric() || "/._-:".contains(c) || (cfg!(windows) && c == '\\');
    if text.chars().all(is_plain) {
        return text.into();
    }
    if cfg!(windows) {
        return format!("\"{text}\"");
    }
    format!("'{}'", text.replace('\'', r"'\''"))
}

fn is_on_path(program: &Path) -> bool {
    let Ok(found) = which::which("pristine") else { return false };
    found.canonicalize().ok() == program.canonicalize().ok()
}
