//! One session of a running host.

use std::fs::File;

use serde_json::{Value, json};

use crate::{Dsh, Reply, Request, World};

pub struct Session<'a> {
    pub world: &'a World,
    pub id: String,
}

impl Session<'_> {
    /// Calls an operation of `remote.mjs` on this session.
    #[track_caller]
    pub fn call(&self, operation: &str, mut input: Value) -> Value {
        input["id"] = self.id.as_str().into();
        self.world.call(operation, input)
    }

    #[track_caller]
    pub fn run(&self, operation: &str) -> Value {
        self.call(operation, json!({}))
    }

    /// `how` is `followup` for a prompt, `steer`, or `inject` for context that wakes nobody.
    pub fn send(&self, how: &str, text: &str) {
        self.call("send", json!({"how": how, "text": text}));
    }

    /// Sends a prompt, and returns all of the session's requests once it is idle.
    pub fn ask(&self, text: &str) -> Vec<Request> {
        self.send("followup", text);
        self.idle()
    }

    pub fn idle(&self) -> Vec<Request> {
        self.run("idle");
        self.requests()
    }

    pub fn requests(&self) -> Vec<Request> {
        self.world.model.matching(|request| request.session == self.id)
    }

    /// Has the model call a tool, and returns the result as the model reads it.
    pub fn use_tool(&self, tool: &str, arguments: Value) -> String {
        let call = Reply::call(tool, arguments);
        self.world.model.script(move |request| request.said().contains("USE-TOOL").then(|| call.clone()));
        self.ask("USE-TOOL").last().unwrap().said()
    }

    /// The data of each logged event of a type.
    pub fn events(&self, kind: &str) -> Vec<Value> {
        let events = self.run("events");
        events
            .as_array()
            .unwrap()
            .iter()
            .filter(|event| event["type"] == kind)
            .map(|event| event["data"].clone())
            .collect()
    }

    /// The text of each tool result.
    pub fn tool_results(&self) -> Vec<String> {
        self.events("tool/result").iter().map(|result| crate::request::text(&result["message"]["content"])).collect()
    }

    /// The codes of our notes.
    pub fn notes(&self) -> Vec<String> {
        let splices = self.events("agent/inbox/spliced");
        let summaries = splices.iter().filter_map(|splice| splice["inserted"][0]["source"]["summary"].as_str());
        summaries.filter(|summary| summary.starts_with("warmup")).map(Into::into).collect()
    }

    /// The kind of each turn's ending.
    pub fn endings(&self) -> Vec<String> {
        self.events("turn/end").iter().map(|end| end["reason"]["kind"].as_str().unwrap().into()).collect()
    }

    /// The last reply with text, which is what clients take for the answer.
    pub fn last_text(&self) -> String {
        let replies = self.events("assistant/message");
        let blocks = replies.iter().flat_map(|reply| reply["message"]["content"].as_array().unwrap());
        let mut texts = blocks.filter(|block| block["type"] == "text").map(|block| block["text"].as_str().unwrap());
        texts.rfind(|text| !text.is_empty()).unwrap_or_default().into()
    }

    /// Adds one of the stand-ins of `meddlers.mjs` to this session.
    pub fn meddle(&self, how: &str) {
        self.call("meddle", json!({"how": how}));
    }

    /// The stored log, decompressed.
    pub fn stored(&self) -> String {
        let _ = self.world.try_call("flush", json!({"id": self.id}));
        String::from_utf8(zstd::decode_all(File::open(self.world.scratch.log(&self.id)).unwrap()).unwrap()).unwrap()
    }

    /// Asserts that the newest host migrates and accepts the stored log, and returns its user messages.
    #[track_caller]
    pub fn migrated(&self) -> Vec<String> {
        let lines: Vec<Value> = self.stored().lines().map(|line| serde_json::from_str(line).unwrap()).collect();
        let texts = match self.world.dsh {
            Dsh::V021 => self.world.call("migrate", json!({"lines": lines})),
            _ => World::shared(Dsh::V021).call("migrate", json!({"lines": lines})),
        };
        serde_json::from_value(texts).unwrap()
    }

    /// Closes the session and opens it again from its log, which the newest host must accept too.
    #[track_caller]
    pub fn reopen(&self, preset: &str) {
        self.migrated();
        self.run("close");
        self.world.resume(&self.id, preset);
    }
}
