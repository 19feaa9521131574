//! A running host.

use std::fs::{self, File};
use std::io::{BufRead, BufReader, Write};
use std::net::TcpStream;
use std::ops::Deref;
use std::process::{Child, Command, Stdio};
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use serde_json::{Value, json};

use crate::{Dsh, Model, Scratch, Session, file_url, repository, wait_for};

/// The shared hosts that no test is using.
static IDLE: Mutex<Vec<World>> = Mutex::new(Vec::new());

/// `dsh --profile web` on a [`Scratch`], with `host/remote.mjs` patched in.
pub struct World {
    pub dsh: Dsh,
    pub scratch: Scratch,
    pub model: Model,
    /// Patch rows and environment variables for each boot.
    pub patch: Vec<Value>,
    pub env: Vec<(&'static str, String)>,
    process: Option<Child>,
    port: u16,
}

impl World {
    /// A host that has not been started.
    pub fn new(dsh: Dsh, scratch: Scratch) -> Self {
        Self { dsh, scratch, model: Model::start(), patch: dsh.mends(), env: vec![], process: None, port: 0 }
    }

    pub fn boot(dsh: Dsh, scratch: Scratch) -> Self {
        let mut world = Self::new(dsh, scratch);
        world.start();
        world
    }

    /// A host with Pristine installed, which tests use in turn. Another is started if all are in use.
    pub fn shared(dsh: Dsh) -> Lease {
        let idle = IDLE.lock().unwrap().extract_if(.., |world| world.dsh == dsh).next();
        let world = idle.unwrap_or_else(|| Self::boot(dsh, Scratch::installed()));
        world.model.reset();
        Lease(Some(world))
    }

    /// A host that has not been started, whose Standard and Minimal are what `edit` makes of their id and their YAML.
    pub fn with_edited_presets(dsh: Dsh, edit: impl Fn(&str, String) -> String) -> Self {
        let mut world = Self::new(dsh, Scratch::installed());
        let stock = Self::shared(dsh);
        for preset in ["standard", "minimal"] {
            let text = edit(preset, stock.call("composition", json!({"preset": preset})).as_str().unwrap().into());
            world.scratch.write(format!("future/{preset}/agent.cordis.yml"), &text);
            let rows = text.replace('\n', "\n      ");
            let row = format!("- id: preset-{preset}\n  config:\n    id: {preset}\n    plugins:\n      {rows}\n");
            if dsh >= Dsh::V021 {
                world.scratch.write("home/cordis.patch.yml", world.scratch.read("home/cordis.patch.yml") + &row);
            }
        }
        if dsh < Dsh::V021 {
            let roots = json!([{"path": world.scratch.path("future"), "trust": "system"}]);
            world.patch.push(json!({"id": "agent-presets", "config": {"default": "standard", "includeShippedRoot": false, "roots": roots}}));
        }
        world
    }

    /// A patch row that loads a file of `host/`.
    pub fn plugin(file: &str) -> Value {
        json!({"insert": [{"id": file, "name": Self::module(file)}]})
    }

    /// The URL of a file of `host/`.
    pub fn module(file: &str) -> String {
        file_url(repository().join("tests/host").join(file))
    }

    /// `dsh`, pointed at the scripted model.
    pub fn command(&self) -> Command {
        let mut command = self.scratch.command_with(self.dsh, "dsh");
        command.env("DEEPSEEK_BASE_URL", &self.model.url).env("DEEPSEEK_API_KEY", "scripted").envs(self.env.clone());
        command
    }

    pub fn start(&mut self) {
        let rows = [self.patch.clone(), vec![Self::plugin("remote.mjs")]].concat();
        let patch = self.scratch.write("test.patch.yml", json!(rows).to_string());
        let output = File::create(self.scratch.path("host.log")).unwrap();
        let mut command = self.command();
        command.args(["--profile", "web", "--patch"]).arg(patch).args(["--no-open", "--port", "0"]);
        command.stdin(Stdio::piped()).stdout(output.try_clone().unwrap()).stderr(output);
        #[cfg(unix)]
        std::os::unix::process::CommandExt::process_group(&mut command, 0);
        let process = self.process.insert(command.spawn().unwrap());
        self.port = wait_for("dsh to boot", || {
            let output = self.scratch.read("host.log");
            assert!(process.try_wait().unwrap().is_none(), "dsh did not boot:\n{output}");
            output.split_once("remote port ")?.1.split_once('.')?.0.parse().ok()
        });
    }

    /// Ends the host with a signal: `TERM` is quitting it.
    pub fn end(&mut self, signal: &str) {
        let Some(mut process) = self.process.take() else { return };
        let _stdin = process.stdin.take();
        let pid = process.id().to_string();
        if cfg!(windows) {
            Command::new("taskkill").args(["/T", "/F", "/PID", &pid]).output().unwrap();
        } else {
            Command::new("bash").args(["-c", &format!("kill -{signal} -- -{pid}")]).status().unwrap();
        }
        process.wait().unwrap();
    }

    pub fn restart(&mut self, signal: &str) {
        self.end(signal);
        self.start();
    }

    /// What the host has printed since it started.
    pub fn output(&self) -> String {
        self.scratch.read("host.log")
    }

    /// Our own warnings in that output.
    pub fn warnings(&self) -> Vec<String> {
        self.output().lines().filter_map(|line| line.strip_prefix("pristine: ")).map(Into::into).collect()
    }

    /// Calls an operation of `remote.mjs`.
    pub fn try_call(&self, operation: &str, input: Value) -> Result<Value, String> {
        let exchange = || {
            let mut stream = TcpStream::connect(("127.0.0.1", self.port))?;
            stream.set_read_timeout(Some(Duration::from_secs(300)))?;
            stream.write_all(format!("{}\n", json!([operation, input])).as_bytes())?;
            let mut line = String::new();
            BufReader::new(stream).read_line(&mut line)?;
            Ok(serde_json::from_str(&line)?)
        };
        exchange().unwrap_or_else(|error: std::io::Error| Err(error.to_string()))
    }

    #[track_caller]
    pub fn call(&self, operation: &str, input: Value) -> Value {
        match self.try_call(operation, input) {
            Ok(value) => value,
            Err(error) => panic!("{operation}: {error}\n{}", self.output()),
        }
    }

    /// The ids of the presets that the host lists as usable.
    pub fn presets(&self) -> Vec<String> {
        let listed = self.call("presets", json!({}));
        let usable = listed.as_array().unwrap().iter().filter(|preset| preset["broken"].is_null());
        usable.map(|preset| preset["id"].as_str().unwrap().into()).collect()
    }

    pub fn session(&self, preset: &str) -> Session<'_> {
        self.session_on(preset, json!({}))
    }

    /// A session with other agent options than the default ones.
    pub fn session_on(&self, preset: &str, route: Value) -> Session<'_> {
        let id = self.call("create", json!({"preset": preset, "cwd": self.scratch.project, "route": route}));
        self.attach(id.as_str().unwrap())
    }

    pub fn attach(&self, id: &str) -> Session<'_> {
        Session { world: self, id: id.into() }
    }

    pub fn resume(&self, id: &str, preset: &str) -> Session<'_> {
        self.call("resume", json!({"id": id, "preset": preset}));
        self.attach(id)
    }

    /// Adds a copy of the installed preset with its settings edited, and returns its id.
    pub fn variant(&self, edits: &[(&str, &str)]) -> String {
        let mut text = self.scratch.read(self.scratch.preset().join("agent.cordis.yml"));
        for (from, to) in edits {
            crate::assert_has!(text, from);
            text = text.replacen(from, to, 1);
        }
        self.define(|folder| {
            self.scratch.pristine(&["build", "--out", folder]).expect(0);
            fs::write(format!("{folder}/agent.cordis.yml"), text).unwrap();
        })
    }

    /// Adds the preset that `fill` writes to a folder, and returns its id.
    pub fn define(&self, fill: impl FnOnce(&str)) -> String {
        static PRESETS: AtomicUsize = AtomicUsize::new(0);
        let preset = format!("own-{}", PRESETS.fetch_add(1, Ordering::Relaxed));
        let folder = self.scratch.preset().with_file_name(&preset);
        fs::create_dir_all(&folder).unwrap();
        fill(folder.to_str().unwrap());
        self.call("define", json!({"preset": preset, "folder": folder}));
        preset
    }

    /// The main job: a pure first request, then the prompt with its tools.
    #[track_caller]
    pub fn assert_works(&self) {
        let requests = self.session("pristine").ask("PROMPT");
        assert_eq!(requests.len(), 2);
        requests[0].assert_pure();
        requests[1].assert_asks(&["PROMPT", "AGENTS-RULE"]);
        assert!(requests[1].tool("str_replace_editor").is_some());
    }
}

impl Drop for World {
    fn drop(&mut self) {
        self.end("KILL");
    }
}

/// One test's turn with a shared [`World`].
pub struct Lease(Option<World>);

impl Deref for Lease {
    type Target = World;

    fn deref(&self) -> &World {
        self.0.as_ref().unwrap()
    }
}

impl Drop for Lease {
    /// A failed test may leave the host in any state, so that one is not used again.
    fn drop(&mut self) {
        if !std::thread::panicking() {
            IDLE.lock().unwrap().extend(self.0.take());
        }
    }
}
