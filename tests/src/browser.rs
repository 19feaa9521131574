//! Chromium on a host's UI, through `host/browser.mjs`.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdout, Stdio};

use serde_json::{Value, json};

use crate::{Dsh, Scratch, World, fetch, repository, run, wait_for};

pub struct Browser {
    process: Child,
    answers: BufReader<ChildStdout>,
}

impl Browser {
    /// A host with Pristine installed, whose UI loads.
    pub fn host(dsh: Dsh) -> World {
        let scratch = Scratch::installed();
        if dsh >= Dsh::V021 {
            let patch = scratch.read("home/cordis.patch.yml") + include_str!("../host/mend-ui.patch.yml");
            scratch.write("home/cordis.patch.yml", patch);
        }
        World::boot(dsh, scratch)
    }

    /// Opens the project with Pristine picked. Each `look` saves a screenshot as `target/tmp/ui-NAME-VERSION.png`.
    pub fn open(world: &World, name: &str) -> Self {
        let url = wait_for("the UI's address", || {
            let output = world.output();
            Some(output.split_once("dsh web: ")?.1.split_once('\n')?.0.to_owned())
        });
        let chromium = run(world.scratch.command("bash").args(["-c", "command -v chromium"])).expect(0).stdout;
        let screenshot = repository().join(format!("target/tmp/ui-{name}-{}.png", world.dsh.version()));
        let mut node = world.scratch.command(fetch("node").join("node"));
        node.env("CHROMIUM", chromium.trim()).arg(repository().join("tests/host/browser.mjs")).arg(url).arg(screenshot);
        let mut process = node.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let answers = BufReader::new(process.stdout.take().unwrap());
        let mut browser = Self { process, answers };
        browser.act("open", &[world.scratch.project.to_str().unwrap()]);
        browser
    }

    /// Carries out an action of `browser.mjs`.
    #[track_caller]
    pub fn act(&mut self, action: &str, arguments: &[&str]) -> Value {
        writeln!(self.process.stdin.as_ref().unwrap(), "{}", json!([&[action], arguments].concat())).unwrap();
        let mut line = String::new();
        self.answers.read_line(&mut line).unwrap();
        match serde_json::from_str::<Result<Value, String>>(&line).unwrap() {
            Ok(value) => value,
            Err(error) => panic!("{action} {arguments:?}: {error}"),
        }
    }

    /// The page's text.
    pub fn text(&mut self) -> String {
        self.act("look", &[])["text"].as_str().unwrap().into()
    }
}

impl Drop for Browser {
    /// Waiting closes its input, which ends it.
    fn drop(&mut self) {
        let _ = self.process.wait();
    }
}
