//! A user's folders, and commands run on them.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::LazyLock;

use serde_json::{Value, json};
use tempfile::TempDir;
use walkdir::WalkDir;

use crate::{Dsh, file_url, repository};

/// A dsh home, and a project with an AGENTS.md, a CLAUDE.md and a skill.
pub struct Scratch {
    pub root: TempDir,
    pub home: PathBuf,
    pub project: PathBuf,
}

impl Default for Scratch {
    fn default() -> Self {
        Self::with_home("home")
    }
}

impl Scratch {
    pub fn with_home(name: &str) -> Self {
        let root = tempfile::tempdir_in(&RUNS.0).unwrap();
        let scratch = Self { home: root.path().join(name), project: root.path().join("project"), root };
        fs::create_dir(&scratch.home).unwrap();
        scratch.write("project/.git/HEAD", "");
        scratch.write("project/AGENTS.md", "AGENTS-RULE\n");
        scratch.write("project/CLAUDE.md", "CLAUDE-RULE\n");
        scratch.write(
            "project/.dsh/skills/tidy/SKILL.md",
            "---\nname: tidy\ndescription: SKILL-SUMMARY\n---\nSKILL-BODY\n",
        );
        scratch
    }

    pub fn installed() -> Self {
        let scratch = Self::default();
        scratch.pristine(&["install"]).expect(0);
        scratch
    }

    /// The home as release 0.1.1 installed it.
    pub fn installed_by_0_1_1() -> Self {
        let scratch = Self::default();
        scratch.unpack("0.1.1", scratch.preset());
        let url = json!(file_url(scratch.preset().join("register.mjs")));
        let condition = json!(format!("!process.getBuiltinModule('node:fs').existsSync(new URL({url}))"));
        let lines = [
            "# Created by `pristine install`. Rows of your own can follow.",
            "- insert: # The Pristine preset. `pristine uninstall` removes this row.",
            "    - id: pristine-home",
            &format!("      name: {url}"),
            &format!("      disabled: !!js {condition}\n"),
        ];
        scratch.write("home/cordis.patch.yml", lines.join("\n"));
        scratch
    }

    /// Puts what `pristine build` of a release wrote into a folder. Of 0.2.0, only the warmup is kept.
    pub fn unpack(&self, release: &str, folder: impl AsRef<Path>) {
        let (archive, folder) =
            (repository().join(format!("tests/fixtures/preset-{release}.tar.gz")), self.path(folder));
        fs::create_dir_all(&folder).unwrap();
        run(self.command("tar").args(["--strip-components=1", "-xzf"]).arg(archive).arg("-C").arg(folder)).expect(0);
    }

    pub fn path(&self, relative: impl AsRef<Path>) -> PathBuf {
        self.root.path().join(relative)
    }

    pub fn preset(&self) -> PathBuf {
        self.home.join(".agent-presets/pristine")
    }

    pub fn write(&self, relative: impl AsRef<Path>, content: impl AsRef<[u8]>) -> PathBuf {
        let path = self.path(relative);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, content).unwrap();
        path
    }

    pub fn read(&self, relative: impl AsRef<Path>) -> String {
        fs::read_to_string(self.path(relative)).unwrap()
    }

    /// Changes the installed settings as a user would.
    #[track_caller]
    pub fn set(&self, from: &str, to: &str) {
        let path = self.preset().join("agent.cordis.yml");
        let text = self.read(&path);
        assert!(text.contains(from), "no {from} in {text}");
        self.write(path, text.replacen(from, to, 1));
    }

    /// Everything under the home. A link stands for its target's name, and a folder for nothing.
    pub fn snapshot(&self) -> BTreeMap<PathBuf, Vec<u8>> {
        let content = |path: &Path| match fs::read_link(path) {
            Ok(target) => target.into_os_string().into_encoded_bytes(),
            Err(_) => fs::read(path).unwrap_or_default(),
        };
        let entries = WalkDir::new(&self.home).min_depth(1).into_iter().map(Result::unwrap);
        entries.map(|entry| (entry.path().strip_prefix(&self.home).unwrap().into(), content(entry.path()))).collect()
    }

    /// The stored log of a session.
    pub fn log(&self, session: &str) -> PathBuf {
        let files = WalkDir::new(self.home.join("sessions")).into_iter().flatten().map(walkdir::DirEntry::into_path);
        let mut logs =
            files.filter(|path| path.parent().unwrap().ends_with(session) && path.extension() == Some("zstd".as_ref()));
        logs.next().unwrap_or_else(|| panic!("{session} has no log"))
    }

    /// A program as this user would run it.
    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command.current_dir(&self.project).env("DSH_HOME", &self.home).env("DSH_TELEMETRY_DISABLED", "1");
        command
            .env("DSH_AGENTS_HOME", self.path("agents"))
            .env("POWERSHELL_TELEMETRY_OPTOUT", "1")
            .env("POWERSHELL_UPDATECHECK", "Off");
        // Advice then reads as it does for a user who has `pristine` on PATH.
        command.env("PRISTINE_COMMAND", "pristine");
        command.stdin(Stdio::null());
        command
    }

    /// The same, with this release on PATH.
    pub fn command_with(&self, dsh: Dsh, program: impl AsRef<OsStr>) -> Command {
        let mut command = self.command(program);
        let path = std::env::var_os("PATH").unwrap();
        command.env("PATH", std::env::join_paths([dsh.bin()].into_iter().chain(std::env::split_paths(&path))).unwrap());
        // The PyPI builds unpack 100 MB as they start. In one folder, each release would replace the others' files.
        command.env("PKG_NATIVE_CACHE_PATH", RUNS.0.join(dsh.version()));
        command
    }

    /// Runs `pristine` with nothing on PATH.
    pub fn pristine(&self, arguments: &[&str]) -> Ran {
        run(self.command(pristine()).env("PATH", "").args(arguments))
    }
}

#[derive(Debug)]
pub struct Ran {
    pub status: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Ran {
    #[track_caller]
    pub fn expect(self, status: i32) -> Self {
        assert_eq!(self.status, Some(status), "\n{}{}", self.stdout, self.stderr);
        self
    }

    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap()
    }
}

pub fn run(command: &mut Command) -> Ran {
    let output = command.output().unwrap_or_else(|error| panic!("{command:?}: {error}"));
    let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
    Ran { status: output.status.code(), stdout: text(&output.stdout), stderr: text(&output.stderr) }
}

/// The binary under test: `PRISTINE_BIN`, or a build of this checkout in the running profile.
pub fn pristine() -> &'static Path {
    static BINARY: LazyLock<PathBuf> = LazyLock::new(|| {
        std::env::var_os("PRISTINE_BIN").map(PathBuf::from).unwrap_or_else(|| {
            if cfg!(target_os = "linux") {
                crate::wasm::assert_current();
            }
            let mut cargo = Command::new(env!("CARGO"));
            cargo.current_dir(repository()).args(["build", "--workspace", "--bins", "--message-format=json"]);
            let built = run(cargo.args((!cfg!(debug_assertions)).then_some("--release"))).expect(0);
            let mut messages = built.stdout.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
            messages.find_map(|message| message["executable"].as_str().map(PathBuf::from)).unwrap()
        })
    });
    &BINARY
}

/// Where scratch folders go: in the tools' cache, since every sandbox may write to the system's temporary folder.
/// Shared hosts are never dropped, so a process that finds no other one using it clears it.
static RUNS: LazyLock<(PathBuf, File)> = LazyLock::new(|| {
    let mut ask = Command::new("bash");
    ask.current_dir(repository()).args(["-c", r#"source scripts/tools.sh && printf %s "$cache""#]);
    let cache = if cfg!(windows) { repository().join("target") } else { run(&mut ask).expect(0).stdout.into() };
    fs::create_dir_all(&cache).unwrap();
    let runs = cache.join("runs");
    let lock = File::create(runs.with_extension("lock")).unwrap();
    if lock.try_lock().is_ok() {
        let _ = fs::remove_dir_all(&runs);
    }
    lock.lock_shared().unwrap();
    fs::create_dir_all(&runs).unwrap();
    (runs, lock)
});
