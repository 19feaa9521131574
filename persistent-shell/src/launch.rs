//! How a bash is started.

use serde::{Deserialize, Serialize};

/// How to start a bash.
#[derive(Clone, Debug, Deserialize, PartialEq, Serialize)]
#[serde(deny_unknown_fields)]
#[cfg_attr(feature = "types", derive(ts_rs::TS))]
pub struct Launch {
    /// The program and its arguments. The last must be a bash, to which more arguments are added.
    pub argv: Vec<String>,
    /// What it runs on.
    pub system: System,
}

/// What a bash runs on.
#[derive(Clone, Copy, Debug, Deserialize, PartialEq, Serialize)]
#[serde(rename_all = "camelCase", rename_all_fields = "camelCase", deny_unknown_fields)]
#[cfg_attr(feature = "types", derive(ts_rs::TS))]
pub enum System {
    /// Linux or macOS, as the host does.
    Unix,
    /// Windows, beside native programs.
    GitBash {
        /// Whether `cat` and the other basic programs are beside that bash, and not yet on `PATH`.
        needs_own_folder_on_path: bool,
    },
    /// WSL, where the host's paths need translating.
    Wsl,
}

impl Default for Launch {
    /// The bash on `PATH`, which is the one that Standard runs.
    fn default() -> Self {
        Self { argv: vec!["bash".into()], system: System::Unix }
    }
}
