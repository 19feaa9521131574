//! The host releases.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::{LazyLock, Mutex};

use serde_json::{Value, json};

/// From oldest to newest.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub enum Dsh {
    V010,
    V012,
    V015,
    V021,
    /// 0.2.1rc2, made to imitate later releases by `host/imitation`.
    Imitation,
}

impl Dsh {
    pub const ALL: [Self; 5] = [Self::V010, Self::V012, Self::V015, Self::V021, Self::Imitation];

    /// Its name for `scripts/fetch`.
    pub fn version(self) -> &'static str {
        match self {
            Self::V010 => "0.1.0-rc.8",
            Self::V012 => "0.1.2rc1",
            Self::V015 => "0.1.5rc1",
            Self::V021 => "0.2.1rc2",
            Self::Imitation => "imitation",
        }
    }

    /// The folder of its `dsh`. A folder named by `PRISTINE_NEWEST_DSH` takes the place of the imitation.
    pub fn bin(self) -> PathBuf {
        if self == Self::Imitation
            && let Some(folder) = std::env::var_os("PRISTINE_NEWEST_DSH")
        {
            return folder.into();
        }
        fetch(self.version())
    }

    /// Patch rows without which a build's web profile serves no presets.
    pub fn mends(self) -> Vec<Value> {
        if !matches!(self, Self::V012 | Self::V015) {
            return vec![];
        }
        let roots = json!([{"path": self.bin().with_file_name("presets"), "trust": "system"}]);
        vec![
            json!({"id": "session-title-llm", "disabled": true}),
            json!({"id": "agent-presets", "config": {"default": "standard", "includeShippedRoot": false, "roots": roots}}),
        ]
    }
}

pub fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()
}

/// Runs `scripts/fetch`, once per name.
pub fn fetch(name: &'static str) -> PathBuf {
    static FETCHED: LazyLock<Mutex<HashMap<&str, PathBuf>>> = LazyLock::new(Mutex::default);
    let install = || {
        let output =
            Command::new(repository().join("scripts/fetch")).arg(name).stderr(Stdio::inherit()).output().unwrap();
        assert!(output.status.success(), "scripts/fetch {name} failed");
        String::from_utf8(output.stdout).unwrap().trim_end().into()
    };
    FETCHED.lock().unwrap().entry(name).or_insert_with(install).clone()
}
