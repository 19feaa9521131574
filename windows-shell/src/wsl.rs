//! Finds a WSL distribution.

use persistent_shell::{Launch, System};

use crate::choice::{Bash, Choice};
use crate::facts::{Facts, Need, join};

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
        if let Some(wanted) = wanted
            && !usable.is_empty()
        {
            return unavailable(format!("`wslDistro` {wanted} is not available; choose one of {}", usable.join(", ")));
        }
        return unavailable("WSL has no distribution to work in; run `wsl --install`".into());
    };
    // wsl.exe starts in the translation of its own directory, which the host sets to the session's.
    // WSL 2 gives each program a terminal, and WSL 1 a session that others share. `setsid` leaves both.
    let argv = [&path, "-d", distro, "-e", "setsid", "--wait", "bash"].map(String::from).into();
    let launch = Launch { argv, system: System::Wsl };
    Ok(Choice::Bash(Bash { path, why: format!("WSL distribution {distro} is installed"), launch }))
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
    let text = if list.contains(&0) {
        let (pairs, _) = list.as_chunks();
        let units: Vec<u16> = pairs.iter().copied().map(u16::from_le_bytes).collect();
        String::from_utf16_lossy(&units)
    } else {
        String::from_utf8_lossy(list).into()
    };
    text.replace('\u{feff}', "")
}
