//! `pristine compare` on real hosts. The model is scripted, so no figure here says anything about a real one.

mod check;
mod copies;
mod files;
mod limits;
mod original;
mod results;
mod sandbox;
mod warmup;

use std::collections::{BTreeMap, HashMap};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Mutex;

use serde_json::Value;

use super::*;

const SOLVED: &str = "test -e solved";

/// A user with Pristine installed, a project and a scripted model. The host is `compare`'s to start.
struct User {
    dsh: Dsh,
    scratch: Scratch,
    model: Model,
}

impl User {
    fn new(dsh: Dsh) -> Self {
        let user = Self { dsh, scratch: Scratch::installed(), model: Model::start() };
        for row in dsh.mends() {
            user.patch(&row);
        }
        user
    }

    fn patch(&self, row: &Value) {
        let path = "home/cordis.patch.yml";
        self.scratch.write(path, format!("{}- {row}\n", self.scratch.read(path)));
    }

    fn command(&self, program: impl AsRef<Path>) -> Command {
        let mut command = self.scratch.command_with(self.dsh, program.as_ref());
        command.env("DEEPSEEK_BASE_URL", &self.model.url).env("DEEPSEEK_API_KEY", "scripted");
        command.env("XDG_CACHE_HOME", self.scratch.path("cache"));
        command
    }

    /// `flags` are split at spaces.
    fn compare(&self, task: &str, check: &str, flags: &str) -> Command {
        let mut command = self.command(pristine());
        command.args(["compare", task, "--check", check]).args(flags.split_whitespace());
        command
    }

    /// One run of Standard, with JSON.
    fn once(&self, check: &str) -> Command {
        self.compare("TASK", check, "--preset standard --runs 1 --yes --json")
    }

    /// The script is also given how many requests the session has made before, the warmup aside.
    fn script(&self, script: impl Fn(&Request, usize) -> Option<Reply> + Send + Sync + 'static) {
        let counts = Mutex::new(HashMap::new());
        self.model.script(move |request| {
            if request.is_warmup() {
                return Some(Reply { reasoning: "Warmup thoughts".into(), ..Reply::text("ok") });
            }
            let mut counts = counts.lock().unwrap();
            let count = counts.entry(request.session.clone()).or_insert(0);
            *count += 1;
            script(request, *count - 1)
        });
    }

    /// Each session runs this command, and ends.
    fn script_command(&self, command: &str) {
        let reply = bash(command);
        self.script(move |_, step| (step == 0).then(|| reply.clone()));
    }

    /// Asserts that a comparison is refused before any request, and returns what it says.
    #[track_caller]
    fn refusal(&self, command: &mut Command) -> String {
        let ran = run(command).expect(2);
        assert_eq!((ran.stdout.as_str(), self.model.requests().len()), ("", 0), "{}", ran.stderr);
        ran.stderr
    }

    fn shell(&self, lines: &str) -> String {
        run(self.command("sh").args(["-ec", lines])).expect(0).stdout
    }

    /// Waits until no process has this user's environment, and asserts that no copy is left.
    fn assert_cleared_up(&self) {
        let mark = format!("XDG_CACHE_HOME={}", self.scratch.path("cache").display());
        wait_for("every process to end", || {
            let processes = fs::read_dir("/proc").unwrap().flatten();
            let mut environments = processes.filter_map(|entry| fs::read(entry.path().join("environ")).ok());
            (!environments.any(|environment| String::from_utf8_lossy(&environment).contains(&mark))).then_some(())
        });
        assert_eq!(fs::read_dir(self.scratch.path("cache/pristine/work")).unwrap().count(), 0);
    }
}

fn bash(command: &str) -> Reply {
    Reply::call("bash", json!({"command": command, "description": "Work"}))
}

/// Which of the three default presets sent a request.
fn preset_of(request: &Request) -> &'static str {
    if request.wire().contains(WARMUP) {
        "pristine"
    } else if request.system().starts_with(MINIMAL) {
        "minimal"
    } else {
        "standard"
    }
}

/// How many runs of the first preset pass.
#[track_caller]
fn passes(command: &mut Command) -> Value {
    run(command).expect(0).json()["presets"][0]["passed"].clone()
}

/// One field of each entry of a list in the report.
fn column(list: &Value, field: &str) -> Value {
    list.as_array().unwrap().iter().map(|entry| entry[field].clone()).collect()
}

/// Every file under a folder, with its content.
fn contents(folder: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    let entries = walkdir::WalkDir::new(folder).into_iter().map(Result::unwrap);
    let files = entries.filter(|entry| entry.file_type().is_file());
    files.map(|entry| (entry.path().into(), fs::read(entry.path()).unwrap())).collect()
}
