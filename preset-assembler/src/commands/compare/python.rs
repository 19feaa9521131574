//! Makes Python import a run's copy, although an editable install names the user's project.
//!
//! An environment inside the project is copied, with its paths changed. One outside it, as Poetry and conda make,
//! stays as it is. For that, `sitecustomize.py` goes on `PYTHONPATH`, where every Python finds it as it starts.

use std::path::{Path, PathBuf};
use std::{env, fs};

use anyhow::{Context, Result, bail};
use serde_json::json;

use super::check::{Check, Place};
use super::paths::{self, Variables};
use super::{folders, reach};
use crate::disk;

const PYTHONPATH: &str = "PYTHONPATH";

/// A Python environment names its own folder in its scripts, and the source of an editable install in its path files.
pub(super) fn holds_paths(file: &Path) -> bool {
    let folder = file.parent().unwrap_or(file);
    let name = file.file_name().unwrap_or_default().to_string_lossy();
    if folder.ends_with("site-packages") {
        return name.ends_with(".pth") || name.ends_with(".egg-link") || name.starts_with("__editable__");
    }
    (folder.ends_with("bin") || folder.ends_with("Scripts")) && folder.with_file_name("pyvenv.cfg").is_file()
}

/// Writes `sitecustomize.py` beside the copy, and puts its folder first on `PYTHONPATH`.
pub(super) fn redirect_imports(project: &Path, copy: &Path, changed: &mut Variables) -> Result<()> {
    let folder = copy.with_file_name(".pristine-python");
    disk::create_folder(&folder)?;
    let context = || format!("cannot write in {}", folder.display());
    fs::write(folder.join("sitecustomize.py"), include_str!("sitecustomize.py")).with_context(context)?;
    fs::write(folder.join("folders.json"), json!({"project": project, "copy": copy}).to_string())
        .with_context(context)?;

    let mut search_path = vec![folder];
    let users = changed.remove(PYTHONPATH).or_else(|| env::var(PYTHONPATH).ok());
    if let Some(users) = users.filter(|users| !users.is_empty()) {
        search_path.extend(env::split_paths(&users));
    }
    changed.insert(PYTHONPATH.into(), env::join_paths(search_path)?.to_string_lossy().into());
    Ok(())
}

/// Refuses a check whose Python has an editable install of the project, and would not find `sitecustomize.py`.
pub(super) fn ensure_imports_copy(check: &Check, place: &Place, project: &Path) -> Result<()> {
    let fix = if drops_python_path(check.line) {
        "leave out -I and -E, and keep $PYTHONPATH in any PYTHONPATH that the check sets"
    } else if check.is_sandboxed && folders::is_temporary(&place.copy) {
        "set XDG_CACHE_HOME to a folder outside the temporary folder"
    } else {
        return Ok(());
    };
    let programs = reach::named_paths(&format!("python python3 {}", check.line), place);
    for (_, program) in programs.iter().filter(|(_, path)| path.is_file()) {
        if let Some(file) = path_files(program).into_iter().find(|file| names_project(file, place, project)) {
            bail!("{} would make the check import your project and not the copy; {fix}", file.display());
        }
    }
    Ok(())
}

fn drops_python_path(check: &str) -> bool {
    let words = paths::words(check);
    let sets_it = words.iter().any(|word| word == PYTHONPATH);
    let keeps_it = check.contains("$PYTHONPATH") || check.contains("${PYTHONPATH");
    let isolates = |flag: &str| flag.starts_with('-') && !flag.starts_with("--") && flag.contains(['I', 'E']);
    let is_isolated = words.windows(2).any(|pair| pair[0].contains("python") && isolates(&pair[1]));
    (sets_it && !keeps_it) || is_isolated
}

/// The path files of the environment that a program belongs to.
fn path_files(program: &Path) -> Vec<PathBuf> {
    let entries =
        |folder: PathBuf| disk::names(&folder).unwrap_or_default().into_iter().map(move |name| folder.join(name));
    let mut libraries = Vec::new();
    for prefix in program.ancestors().skip(1).take(2) {
        libraries.push(prefix.join("Lib"));
        libraries.extend(entries(prefix.join("lib")));
    }
    let files = libraries.into_iter().flat_map(|library| entries(library.join("site-packages")));
    files.filter(|file| holds_paths(file)).collect()
}

fn names_project(file: &Path, place: &Place, project: &Path) -> bool {
    fs::read_to_string(file).is_ok_and(|text| paths::redirect(&text, project, &place.copy) != text)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_check_drops_the_path_if_it_replaces_it_or_isolates_python() {
        for check in
            ["PYTHONPATH=. pytest", "export PYTHONPATH=src; pytest", "python -I a.py", "env/bin/python3 -BE a.py"]
        {
            assert!(drops_python_path(check), "{check}");
        }
        for check in ["pytest", "PYTHONPATH=src:$PYTHONPATH pytest", "python -B a.py -I", "gcc -I include a.c"] {
            assert!(!drops_python_path(check), "{check}");
        }
    }
}
