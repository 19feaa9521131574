//! The rows of the persistent bash, and the hosts on which it may run.

use plugin_abi::rows;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::launch::Launch;
use crate::output::Limits;

/// The package of Minimal's `bash` tool.
pub const PERSISTENT_BASH: &str = "@deepseek-ai/dsh-tool-bash-persistent";
/// The package that starts Minimal's shell.
const TERMINAL: &str = "@deepseek-ai/dsh-terminal-bash";
const PERSISTENT_PWSH: &str = "@deepseek-ai/dsh-tool-pwsh-persistent";

/// The providers of the `shell` service that run commands as our shell does.
const STOCK_PROVIDERS: [&str; 2] = ["@deepseek-ai/dsh-bash-sandbox", "@deepseek-ai/dsh-pwsh-sandbox"];

/// The URLs that our row needs.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
#[cfg_attr(feature = "types", derive(ts_rs::TS))]
pub struct Backend {
    /// `pristine-shell.mjs`.
    pub module: String,
    /// The shim whose core answers that module.
    shim: String,
}

/// Minimal's group of `bash` and the services it needs, with our row in the tool's place and without Minimal's terminal.
///
/// Our row mounts the tool's row itself, to take its name, description and schema.
pub fn stack(minimal: &[Value], backend: &Backend, launch: &Launch) -> Result<Value, String> {
    let lacking = || format!("this host's Minimal has no group with {PERSISTENT_BASH}");
    let holds_bash = |row: &&Value| rows::named(rows::members(row), PERSISTENT_BASH).is_some();
    let group = minimal.iter().find(holds_bash).ok_or_else(lacking)?;
    let mut adapt = |row: &mut Value| {
        if row["name"] == PERSISTENT_BASH {
            row["config"] = json!({
                "tool": {"id": "minimal-bash-tool", "name": PERSISTENT_BASH, "config": row["config"]},
                "shim": backend.shim,
                "launch": launch,
                "limits": Limits::of_tool(&row["config"]),
            });
            row["name"] = backend.module.as_str().into();
        }
        // Minimal's pwsh would collide with Standard's.
        row["name"] != TERMINAL && row["name"] != PERSISTENT_PWSH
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
