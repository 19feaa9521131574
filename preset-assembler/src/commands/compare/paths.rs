//! Finds the paths that lead to the user's project, however they are spelled, so that a run can be led to its copy.

use std::collections::BTreeMap;
use std::env;
use std::path::{Path, PathBuf};

/// Environment variables, by name.
pub(super) type Variables = BTreeMap<String, String>;

/// Our own environment variables, as far as they are text.
pub(super) fn own_variables() -> Variables {
    env::vars_os().filter_map(|(name, value)| Some((name.into_string().ok()?, value.into_string().ok()?))).collect()
}

/// The variables that lead to the project, as `PATH` does in an active Python environment, changed to lead to a copy.
pub(super) fn redirected_variables(project: &Path, copy: &Path) -> Variables {
    let mut changed = Variables::new();
    for (name, value) in own_variables() {
        let redirected = redirect(&value, project, copy);
        if redirected != value && !name.starts_with("DSH_") {
            changed.insert(name, redirected);
        }
    }
    changed
}

/// Changes each path in a text that leads to the project, so that it leads to the copy.
pub(super) fn redirect(text: &str, project: &Path, copy: &Path) -> String {
    let mut redirected = replace_path(text, project, copy);
    let whole_paths = env::split_paths(text).map(|path| path.to_string_lossy().into_owned());
    for word in words(text).into_iter().chain(whole_paths) {
        // A full stop after a path may just end the sentence.
        let mut starts: Vec<&Path> = Path::new(word.trim_end_matches('.')).ancestors().collect();
        starts.reverse();
        let entrance = starts.into_iter().find_map(|start| {
            let path = expand_home(start);
            Some((start, real_place(&path, project)?))
        });
        if let Some((start, place)) = entrance {
            let in_copy: PathBuf = copy.components().chain(place.components()).collect();
            redirected = replace_path(&redirected, start, &in_copy);
        }
    }
    redirected
}

/// Whether an absolute path is in the project or passes through it, once links are followed.
pub(super) fn leads_to(path: &Path, project: &Path) -> bool {
    path.ancestors().any(|start| real_place(start, project).is_some())
}

/// Where an absolute path really is, relative to the project, if it is in there.
fn real_place(path: &Path, project: &Path) -> Option<PathBuf> {
    if path.is_relative() {
        return None;
    }
    Some(path.canonicalize().ok()?.strip_prefix(project.canonicalize().ok()?).ok()?.into())
}

/// The pieces of a text or a command that could be paths, in order.
pub(super) fn words(text: &str) -> Vec<String> {
    let is_separator = |c: char| c.is_whitespace() || ";&|()<>=,`".contains(c) || (cfg!(unix) && c == ':');
    let without_quotes = text.replace(['"', '\''], "");
    let pieces = without_quotes.split(is_separator).filter(|piece| !piece.is_empty()).map(String::from);
    // A quoted path may hold spaces.
    let quoted = shlex::split(text).unwrap_or_default().into_iter().filter(|word| word.contains(' '));
    pieces.chain(quoted).collect()
}

/// A word as a shell would read it: with `~` and variables replaced.
pub(super) fn expand(word: &str, variables: &Variables) -> PathBuf {
    let word = word.replace("$env:", "$");
    let expanded = shellexpand::env_with_context_no_errors(&word, |name| variables.get(name));
    expand_home(Path::new(&*expanded))
}

fn expand_home(path: &Path) -> PathBuf {
    let own_name = format!("~{}", env::var("USER").unwrap_or_default());
    let in_home = ["~", "$HOME", "${HOME}", &own_name].into_iter().find_map(|home| path.strip_prefix(home).ok());
    match (env::home_dir(), in_home) {
        (Some(home), Some(rest)) => home.join(rest),
        _ => path.into(),
    }
}

/// Replaces a folder's path in a text, except where it is only a part of some other folder's path.
pub(super) fn replace_path(text: &str, from: &Path, to: &Path) -> String {
    let from = from.to_string_lossy();
    let is_in_name = |c: char| c.is_ascii_alphanumeric() || "-_.~".contains(c);
    let mut replaced = String::new();
    let mut done = 0;
    for (start, _) in text.match_indices(&*from) {
        let end = start + from.len();
        // A full stop after the path may just end the sentence.
        if text[..start].ends_with(is_in_name) || text[end..].trim_start_matches('.').starts_with(is_in_name) {
            continue;
        }
        replaced += &text[done..start];
        replaced += &to.to_string_lossy();
        done = end;
    }
    replaced + &text[done..]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_whole_path_is_replaced() {
        for (text, expected) in [
            ("/app", "/copy"),
            ("See /app/a.py:3, in /app.", "See /copy/a.py:3, in /copy."),
            ("/app/bin:/usr/bin:/app/x", "/copy/bin:/usr/bin:/copy/x"),
            ("修改/app里的文件", "修改/copy里的文件"),
            ("/apple src/app ./app /app.old /app-2", "/apple src/app ./app /app.old /app-2"),
        ] {
            assert_eq!(replace_path(text, Path::new("/app"), Path::new("/copy")), expected);
        }
    }
}
