//! Finds Git Bash.

use persistent_shell::{Launch, System};

use crate::choice::{Bash, Choice};
use crate::facts::{Facts, Need, join};

/// Where installers put Git, by the variable that names the parent folder.
const USUAL_FOLDERS: [(&str, &str); 8] = [
    ("ProgramW6432", "Git"),
    ("ProgramFiles", "Git"),
    ("ProgramFiles(x86)", "Git"),
    ("LOCALAPPDATA", "Programs/Git"),
    ("SCOOP", "apps/git/current"),
    ("USERPROFILE", "scoop/apps/git/current"),
    ("SCOOP_GLOBAL", "apps/git/current"),
    ("ProgramData", "scoop/apps/git/current"),
];

pub(crate) fn explicit(path: &str, facts: &Facts) -> Result<Choice, Need> {
    let fault = if is_wsl_launcher(path) {
        "starts WSL; set `windowsShell: wsl` for that"
    } else if !facts.is_file(path)? {
        "is not a file; correct it, or set it to null"
    } else if ["git-bash.exe", "git.exe"].iter().any(|name| path.to_ascii_lowercase().ends_with(name)) {
        r"is not the shell itself; name Git's bin\bash.exe"
    } else {
        return bash(path.into(), "`gitBashPath` names it".into(), facts);
    };
    Ok(Choice::Unavailable(format!("`gitBashPath` {path} {fault}")))
}

pub(crate) fn find(facts: &Facts) -> Result<Choice, Need> {
    for folder in facts.path_folders() {
        let git = join(folder, "git.exe");
        if !facts.is_file(&git)? {
            continue;
        }
        let real = scoop_target(folder, facts)?.unwrap_or_else(|| git.clone());
        // git.exe is in `cmd` or `bin`, or one level deeper in `mingw64\bin` and its like.
        for root in ["../..", "../../.."] {
            if let Some(path) = under(&join(&real, root), facts)? {
                return bash(path, format!("it belongs to {git} on PATH"), facts);
            }
        }
    }
    for (variable, relative) in USUAL_FOLDERS {
        if let Some(folder) = facts.var(variable)
            && let Some(path) = under(&join(folder, relative), facts)?
        {
            return bash(path, format!("it is in %{variable}%"), facts);
        }
    }
    Ok(Choice::Unavailable(
        "Git Bash is neither beside git.exe on PATH nor in a usual folder; install Git for Windows, or set `gitBashPath`"
            .into(),
    ))
}

/// Scoop's `git.exe` is a stub, and the `git.shim` beside it says `path = "..."`.
fn scoop_target(folder: &str, facts: &Facts) -> Result<Option<String>, Need> {
    let Ok(shim) = facts.ask(Need::Read(join(folder, "git.shim")))? else { return Ok(None) };
    let shim = String::from_utf8_lossy(shim);
    let setting = shim.lines().filter_map(|line| line.split_once('=')).find(|(key, _)| key.trim().ends_with("path"));
    Ok(setting.map(|(_, path)| path.trim().trim_matches('"').into()))
}

fn under(root: &str, facts: &Facts) -> Result<Option<String>, Need> {
    for relative in ["bin/bash.exe", "usr/bin/bash.exe"] {
        let path = join(root, relative);
        if !is_wsl_launcher(&path) && facts.is_file(&path)? && !facts.is_file(&join(&path, "../cygwin1.dll"))? {
            return Ok(Some(path));
        }
    }
    Ok(None)
}

/// Git's `bin\bash.exe` is a launcher that puts coreutils on PATH. A bash started directly must do so itself.
fn bash(path: String, why: String, facts: &Facts) -> Result<Choice, Need> {
    let is_launcher = facts.is_file(&join(&path, "../../usr/bin/bash.exe"))?;
    let launch =
        Launch { argv: vec![path.clone()], system: System::GitBash { needs_own_folder_on_path: !is_launcher } };
    Ok(Choice::Bash(Bash { path, why, launch }))
}

fn is_wsl_launcher(path: &str) -> bool {
    let path = join(path, ".");
    let folder = path.rsplit(['\\', '/']).nth(1).unwrap_or_default();
    ["System32", "Sysnative", "SysWOW64", "WindowsApps"].iter().any(|name| folder.eq_ignore_ascii_case(name))
}
