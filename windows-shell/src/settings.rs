//! The row's settings.

use plugin_abi::settings::{Config, Resolved, text};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use typed_path::Utf8TypedPath;

/// The settings of the `windows-shell-bootstrap` row.
#[derive(Debug, Deserialize, PartialEq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub enum Settings {
    /// Git Bash, at this path or wherever it is found.
    GitBash(Option<String>),
    /// This WSL distribution, or the default one.
    Wsl(Option<String>),
    /// Standard's pwsh.
    Pwsh,
}

impl Settings {
    /// Reads a row's `config`. A bad value gives a warning and pwsh, never a shell that the user did not ask for.
    pub fn resolve(config: Value) -> Resolved<Self> {
        let mut config = Config::new(config);
        let known = |value: &Value| text(value).filter(|name| ["git-bash", "wsl", "pwsh"].contains(&name.as_str()));
        let absolute = |value: &Value| text(value).filter(|path| Utf8TypedPath::derive(path).is_absolute());
        let shell = config.try_take("windowsShell", "git-bash, wsl or pwsh", "using pwsh", known);
        let path = config.try_take("gitBashPath", "an absolute path to bash.exe", "using pwsh", absolute);
        let distro = config.try_take("wslDistro", "the name of a WSL distribution", "using pwsh", text);
        let (Ok(shell), Ok(path), Ok(distro)) = (shell, path, distro) else { return config.finish(Self::Pwsh) };
        config.finish(match shell.as_deref() {
            None | Some("git-bash") => Self::GitBash(path),
            Some("wsl") => Self::Wsl(distro),
            Some(_) => Self::Pwsh,
        })
    }
}
