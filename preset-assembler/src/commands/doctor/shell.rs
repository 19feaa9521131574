//! Asks windows-shell which shell it would choose on this machine.

use std::path::Path;
use std::process::Command;
use std::time::Duration;
use std::{env, fs};

use anyhow::{Result, ensure};
use serde_json::Value;
use windows_shell::{Choice, Facts, Need, Settings, select};

use super::Check;
use crate::dsh::process::output_of;

const NAME: &str = "shell";

pub(super) fn check(config: Value) -> Check {
    let text = |text: &std::ffi::OsStr| text.to_string_lossy().into_owned();
    let mut facts = Facts {
        env: env::vars_os().map(|(name, value)| (text(&name), text(&value))).collect(),
        path: env::split_paths(&env::var_os("PATH").unwrap_or_default())
            .map(|folder| text(folder.as_os_str()))
            .collect(),
        answers: vec![],
    };
    let settings = Settings::resolve(config).settings;
    loop {
        match select(&settings, &facts) {
            Ok(Choice::Bash(bash)) => {
                let in_full_access = format!("{} in Full access, because {}", bash.path, bash.why);
                return Check::ok(NAME, in_full_access + "\npwsh in the sandboxed modes, where bash cannot start");
            }
            Ok(Choice::Pwsh {}) => return Check::ok(NAME, "pwsh, as the settings say"),
            Ok(Choice::Unavailable(why)) => {
                let fix = "do that, or set `windowsShell: pwsh`";
                return Check::failed(NAME, format!("pwsh, because {why}"), fix).covering(why);
            }
            Err(need) => {
                let answer = gather(&need).map_err(|error| error.to_string());
                facts.answers.push((need, answer));
            }
        }
    }
}

fn gather(need: &Need) -> Result<Vec<u8>> {
    match need {
        Need::File(path) => {
            ensure!(Path::new(path).is_file(), "not a file");
            Ok(Vec::new())
        }
        Need::Read(path) => Ok(fs::read(path)?),
        Need::Run { argv, timeout } => {
            output_of(Command::new(&argv[0]).args(&argv[1..]), Duration::from_millis(*timeout))
        }
    }
}
