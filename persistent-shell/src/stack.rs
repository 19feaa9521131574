//! The rows of the persistent bash, and the hosts on which it may run.

use plugin_abi::rows;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

/// The package of Minimal's `bash` tool.
pub const PERSISTENT_BASH: &str = "@deepseek-ai/dsh-tool-bash-persistent";
/// The package that starts Minimal's shell. Our backend takes its place.
pub const TERMINAL: &str = "@deepseek-ai/dsh-terminal-bash";
const PERSISTENT_PWSH: &str = "@deepseek-ai/dsh-tool-pwsh-persistent";

/// The providers of the `shell` service that run commands as our backend does.
const STOCK_PROVIDERS: [&str; 2] = ["@deepseek-ai/dsh-bash-sandbox", "@deepseek-ai/dsh-pwsh-sandbox"];

/// The URLs that the backend's row needs.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
#[cfg_attr(feature = "types", derive(ts_rs::TS))]
pub struct Backend {
    /// `pristine-shell.mjs`.
    pub module: String,
    /// The shim whose core answers that module.
    shim: String,
}

/// How to start a bash.
#[derive(Clone, Debug, Deserialize, PartialEq, Serialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
#[cfg_attr(feature = "types", derive(ts_rs::TS))]
pub struct Launch {
    /// The program and its arguments. The bash that they start must read its commands from standard input.
    pub argv: Vec<String>,
    /// Whether `cat` and the other basic programs are beside that bash, and not yet on `PATH`.
    pub needs_own_folder_on_path: bool,
    /// Whether it runs in WSL, where the host's paths need translating.
    pub in_wsl: bool,
}

impl Default for Launch {
    /// The bash on `PATH`, which is the one that Standard runs.
    fn default() -> Self {
        Self { argv: vec!["bash".into()], needs_own_folder_on_path: false, in_wsl: false }
    }
}

/// Minimal's group of `bash` and the services it needs, with our backend in place of Minimal's terminal.
pub fn stack(minimal: &[Value], backend: &Backend, launch: &Launch) -> Result<Value, String> {
    let lacking = || format!("this host's Minimal has no group with {PERSISTENT_BASH} and {TERMINAL}");
    let holds_bash = |row: &&Value| {
        let members = rows::members(row);
        rows::named(members, PERSISTENT_BASH).is_some() && rows::named(members, TERMINAL).is_some()
    };
    let group = minimal.iter().find(holds_bash).ok_or_else(lacking)?;
    let mut adapt = |row: &mut Value| {
        // Minimal's pwsh would collide with Standard's.
        if row["name"] == PERSISTENT_PWSH || row["config"]["shellDialect"] == "pwsh" {
            return false;
        }
        if row["name"] == TERMINAL {
            let backend_type = row["config"]["backendType"].as_str().unwrap_or("shell");
            row["config"] = json!({"backendType": backend_type, "shim": backend.shim, "launch": launch});
            row["name"] = backend.module.as_str().into();
        }
        true
    };
    rows::edit(group.clone(), &mut adapt).ok_or_else(lacking)
}

/// Refuses a `shell` service that may send commands elsewhere, such as to a container.
///
/// `packages` holds the provider's package. While the host boots and has no provider yet, it holds every package that
/// may become the provider.
pub fn check_provider(packages: &[String]) -> Result<(), String> {
    if packages.iter().any(|package| STOCK_PROVIDERS.contains(&package.as_str())) {
        return Ok(());
    }
    let provider = match packages {
        [package] => package,
        _ => "another plugin",
    };
    Err(format!("commands go to {provider} and not to dsh's own local sandbox, and a persistent bash would bypass it"))
}
