//! Finds a WSL distribution.

use crate::facts::join;
use crate::select::INTERACTIVE;
use crate::{Bash, Choice, Facts, Need};

/// What the host sets for its shell. Only names in `WSLENV` cross into a distribution, and without the prompt
/// variables the host waits seconds for each command to end.
const FORWARDED: [&str; 8] =
    ["PS1", "PROMPT_COMMAND", "TERM", "PAGER", "GIT_PAGER", "DSH_SHELL", "DSH_SESSION_ID", "DSH_PTY_SESSION_ID"];

const LIST_TIMEOUT_MS: u64 = 5000;

pub(crate) fn find(wanted: Option<&str>, facts: &Facts) -> Result<Choice, Need> {
    let unavailable = |why: String| Ok(Choice::Unavailable(why));
    let Some(path) = launcher(facts)? else {
        return unavailable("wsl.exe was not found; run `wsl --install`".into());
    };
    let argv = vec![path.clone(), "-l".into(), "-q".into()];
    let list = match facts.ask(Need::Run { argv, timeout: LIST_TIMEOUT_MS })? {
        Ok(list) => decode(list),
        Err(why) => return unavailable(format!("`wsl -l -q` failed ({why}); check that a distribution is installed")),
    };
    // The default comes first. Container tools keep distributions of their own, which hold no bash.
    let is_usable = |name: &&str| {
        !name.is_empty() && !["docker-desktop", "rancher-desktop"].iter().any(|tool| name.starts_with(tool))
    };
    let usable: Vec<&str> = list.lines().map(str::trim).filter(is_usable).collect();
    let Some(distro) = usable.iter().find(|name| wanted.is_none_or(|wanted| name.eq_ignore_ascii_case(wanted))) else {
        return unavailable(match wanted.filter(|_| !usable.is_empty()) {
            Some(wanted) => format!("`wslDistro` {wanted} is not available; choose one of {}", usable.join(", ")),
            None => "WSL has no distribution to work in; run `wsl --install`".into(),
        });
    };
    // wsl.exe starts in the translation of its own directory, which the host sets to the session's.
    let args = ["-d", distro, "-e", "bash"].into_iter().chain(INTERACTIVE).map(Into::into).collect();
    let wslenv = Some(wslenv(facts.var("WSLENV").unwrap_or_default()));
    Ok(Choice::Bash(Bash { path, why: format!("WSL distribution {distro} is installed"), args, wslenv }))
}

fn launcher(facts: &Facts) -> Result<Option<String>, Need> {
    let system = facts.var("SystemRoot").map(|root| join(root, "System32/wsl.exe"));
    for path in system.into_iter().chain(facts.path_folders().map(|folder| join(folder, "wsl.exe"))) {
        if facts.is_file(&path)? {
            return Ok(Some(path));
        }
    }
    Ok(None)
}

/// wsl.exe writes UTF-16 with no BOM, or UTF-8 under `WSL_UTF8=1`. Only the first has a zero byte in its line ends.
fn decode(list: &[u8]) -> String {
    let text = match list.contains(&0) {
        true => {
            String::from_utf16_lossy(&list.as_chunks().0.iter().copied().map(u16::from_le_bytes).collect::<Vec<_>>())
        }
        false => String::from_utf8_lossy(list).into(),
    };
    text.replace('\u{feff}', "")
}

fn wslenv(own: &str) -> String {
    let own: Vec<&str> = own.split(':').filter(|entry| !entry.is_empty()).collect();
    let missing = FORWARDED.into_iter().filter(|name| !own.iter().any(|entry| entry.split('/').next() == Some(name)));
    own.iter().copied().chain(missing).collect::<Vec<_>>().join(":")
}
