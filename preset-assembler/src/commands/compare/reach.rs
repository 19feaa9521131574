//! Refuses a check that would leave its copy for the user's project, and so test code that no run has changed.
//!
//! It reads the command and the shell scripts that the command names. It cannot see a path that a program computes.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};

use super::check::Place;
use super::paths::{self, replace_path};
use crate::disk;

const SCRIPT_EXTENSIONS: [&str; 3] = ["sh", "bash", "ps1"];
/// A larger file is a program or data, and not a script.
const SCRIPT_LIMIT: u64 = 128 << 10;
const FIX: &str = "so it would test your project and not the copy; use relative paths";

pub(super) fn ensure_stays_in_copy(check: &str, place: &Place, project: &Path) -> Result<()> {
    if let Some(word) = way_to_project(check, place, project) {
        bail!("the check reaches {} as {word}, {FIX}", project.display());
    }
    for (word, path) in named_paths(check, place) {
        if let Some(script) = read_script(&path)
            && let Some(inner_word) = way_to_project(&script, place, project)
        {
            bail!("the check runs {word}, which reaches {} as {inner_word}, {FIX}", project.display());
        }
    }
    Ok(())
}

/// The first word of these commands that leads to the project.
fn way_to_project(commands: &str, place: &Place, project: &Path) -> Option<String> {
    if replace_path(commands, project, &place.copy) != commands {
        return Some("its full path".into());
    }
    let mut named = named_paths(commands, place).into_iter();
    named.find(|(_, path)| paths::leads_to(path, project)).map(|(word, _)| word)
}

/// Each word of these commands with each path that it may stand for: a file, or a program on `PATH`.
pub(super) fn named_paths(commands: &str, place: &Place) -> Vec<(String, PathBuf)> {
    let mut variables = place.all_variables();
    variables.insert("PWD".into(), place.cwd.to_string_lossy().into());
    let mut folder = place.cwd.clone();
    let mut named = Vec::new();
    let mut follows_cd = false;
    for word in paths::words(commands) {
        let path = folder.join(paths::expand(&word, &variables));
        if follows_cd && path.is_dir() {
            folder.clone_from(&path);
        }
        follows_cd = word == "cd" || word == "pushd";
        if let Ok(program) = which::which_in(&word, variables.get("PATH"), &folder) {
            named.push((word.clone(), program));
        }
        named.push((word, path));
    }
    named
}

/// The commands of a shell script, without its comment lines.
fn read_script(path: &Path) -> Option<String> {
    if !path.metadata().is_ok_and(|file| file.is_file() && file.len() < SCRIPT_LIMIT) {
        return None;
    }
    let text = disk::read_text(path).ok()??;
    let names_shell =
        text.starts_with("#!") && paths::words(text.lines().next()?).iter().any(|word| word.ends_with("sh"));
    let has_extension = SCRIPT_EXTENSIONS.iter().any(|extension| path.extension() == Some(extension.as_ref()));
    let commands: Vec<&str> = text.lines().filter(|line| !line.trim_start().starts_with('#')).collect();
    (names_shell || has_extension).then(|| commands.join("\n"))
}

#[cfg(all(test, unix))]
mod tests {
    use std::fs;
    use std::os::unix::fs::{PermissionsExt, symlink};

    use super::*;

    #[test]
    fn each_other_name_of_the_project_is_refused_and_a_path_in_the_copy_is_not() {
        let home = tempfile::tempdir().unwrap();
        let [project, copy, bin] = ["project", "copy", "bin"].map(|name| home.path().join(name));
        for folder in [&project, &copy, &bin] {
            fs::create_dir(folder).unwrap();
        }
        symlink(&project, home.path().join("my link")).unwrap();
        symlink(home.path(), copy.join("up")).unwrap();
        fs::write(copy.join("check.sh"), "cd $HOME/project").unwrap();
        fs::write(copy.join("sound.sh"), "# Not in $HOME/project\ncd src").unwrap();
        fs::write(project.join("tool"), "false").unwrap();
        fs::set_permissions(project.join("tool"), fs::Permissions::from_mode(0o755)).unwrap();
        symlink(project.join("tool"), bin.join("linked-tool")).unwrap();
        let env = [("HOME", home.path()), ("PATH", &bin)].map(|(name, path)| (name.into(), path.display().to_string()));
        let place = Place { cwd: copy.clone(), copy, env: env.into() };

        for check in [
            &format!("cd {} && make", project.display()),
            "cd \"$HOME\"/project && test -e solved",
            "test -e \"${HOME}/my link/solved\"",
            "test -e up/project/solved",
            "sh check.sh; false",
            "linked-tool",
        ] {
            let error = ensure_stays_in_copy(check, &place, &project).expect_err(check);
            assert!(error.to_string().ends_with(FIX), "{error}");
        }
        for check in ["test -e solved", "cd $PWD && $HOME/bin/other", "sh sound.sh"] {
            ensure_stays_in_copy(check, &place, &project).expect(check);
        }
    }
}
