//! A scripted model on loopback. It speaks chat completions and Messages, and keeps every request.
//!
//! It is as strict as a real API about the history that it is sent, and a test that made it refuse one fails.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, OnceLock};
use std::thread;
use std::time::Duration;

use serde_json::{Value, json};

use crate::{Request, wait_for};

type Script = Arc<dyn Fn(&Request) -> Option<Reply> + Send + Sync>;

#[derive(Clone)]
pub struct Model {
    pub url: String,
    state: Arc<Mutex<State>>,
}

#[derive(Default)]
struct State {
    script: Option<Script>,
    requests: Vec<Request>,
    titles: Vec<Request>,
    refused: Option<String>,
}

#[derive(Clone, Default)]
pub struct Reply {
    pub text: String,
    pub reasoning: String,
    pub call: Option<(String, Value)>,
    /// An HTTP error to answer with.
    pub status: Option<u16>,
    pub delay: Duration,
    /// Holds the response back before its headers.
    pub before: Option<Gate>,
    /// Holds it back after its text.
    pub midway: Option<Gate>,
    /// Closes the connection after the text.
    pub dropped: bool,
    /// Goes on streaming until the host hangs up, and then passes this gate.
    pub endless: Option<Gate>,
    /// Ends at the token limit.
    pub truncated: bool,
}

impl Reply {
    pub fn text(text: &str) -> Self {
        Self { text: text.into(), ..Self::default() }
    }

    pub fn call(tool: &str, arguments: Value) -> Self {
        Self { call: Some((tool.into(), arguments)), ..Self::default() }
    }

    /// A call that suits the bash of this request. Standard's also wants a description.
    pub fn bash(request: &Request, command: &str) -> Self {
        let mut arguments = json!({"command": command});
        if request.tool("bash").unwrap().to_string().contains("workdir") {
            arguments["description"] = "A command".into();
        }
        Self::call("bash", arguments)
    }

    pub fn status(status: u16) -> Self {
        Self { status: Some(status), ..Self::default() }
    }
}

/// A point at which replies wait for the test.
#[derive(Clone, Default)]
pub struct Gate(Arc<(AtomicUsize, OnceLock<()>)>);

impl Gate {
    /// Waits until this many replies have come to the gate.
    pub fn reached(&self, replies: usize) {
        wait_for("a reply to reach its gate", || (self.0.0.load(Ordering::SeqCst) >= replies).then_some(()));
    }

    pub fn open(&self) {
        self.0.1.get_or_init(|| ());
    }

    fn pass(&self) {
        self.0.0.fetch_add(1, Ordering::SeqCst);
        self.0.1.wait();
    }
}

impl Model {
    pub fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let model = Self { url: format!("http://{}", listener.local_addr().unwrap()), state: Arc::default() };
        let server = model.clone();
        thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                let server = server.clone();
                // A host that was stopped or killed hangs up, which is no fault.
                thread::spawn(move || server.serve(&stream).ok());
            }
        });
        model
    }

    /// Sets how to reply. Where the script gives nothing, the reply is "ok".
    pub fn script(&self, script: impl Fn(&Request) -> Option<Reply> + Send + Sync + 'static) {
        self.state.lock().unwrap().script = Some(Arc::new(script));
    }

    /// Makes warmups wait before their response begins.
    pub fn hold_warmups(&self) -> Gate {
        let gate = Gate::default();
        let held = Reply { before: Some(gate.clone()), ..Reply::text("ok") };
        self.script(move |request| request.is_warmup().then(|| held.clone()));
        gate
    }

    /// All requests but those for titles.
    pub fn requests(&self) -> Vec<Request> {
        self.matching(|_| true)
    }

    pub fn matching(&self, test: impl Fn(&Request) -> bool) -> Vec<Request> {
        let refused = self.state.lock().unwrap().refused.take();
        assert!(refused.is_none(), "the model refused a history: {}", refused.unwrap_or_default());
        self.state.lock().unwrap().requests.iter().filter(|request| test(request)).cloned().collect()
    }

    pub fn titles(&self) -> Vec<Request> {
        self.state.lock().unwrap().titles.clone()
    }

    /// Drops the requests so far, and returns how many there were.
    pub fn forget(&self) -> usize {
        std::mem::take(&mut self.state.lock().unwrap().requests).len()
    }

    pub fn reset(&self) {
        *self.state.lock().unwrap() = State::default();
    }

    fn serve(&self, mut stream: &TcpStream) -> io::Result<()> {
        stream.set_nodelay(true)?;
        let (path, request) = read(stream)?;
        let reply = self.reply_to(request);
        thread::sleep(reply.delay);
        reply.before.iter().for_each(Gate::pass);
        if let Some(status) = reply.status {
            let body = json!({"error": {"type": "scripted", "message": "scripted failure"}});
            return write!(
                stream,
                "HTTP/1.1 {status} Scripted\r\nconnection: close\r\ncontent-type: application/json\r\n\r\n{body}"
            );
        }
        let [text, rest] = if path.ends_with("/messages") { messages(&reply) } else { chat(&reply) };
        stream.write_all(
            format!("HTTP/1.1 200 OK\r\nconnection: close\r\ncontent-type: text/event-stream\r\n\r\n{text}").as_bytes(),
        )?;
        reply.midway.iter().for_each(Gate::pass);
        if let Some(hung_up) = &reply.endless {
            let more = if path.ends_with("/messages") { "event: ping\ndata: {\"type\": \"ping\"}\n\n" } else { &text };
            while stream.write_all(more.as_bytes()).is_ok() {
                thread::sleep(Duration::from_millis(10));
            }
            hung_up.pass();
        }
        stream.write_all(if reply.dropped { b"" } else { rest.as_bytes() })
    }

    fn reply_to(&self, request: Request) -> Reply {
        let mut state = self.state.lock().unwrap();
        if request.tools().is_empty() && request.system().contains("title") {
            state.titles.push(request);
            return Reply::text("Fix the parser");
        }
        if let Some(fault) = request.fault() {
            state.refused = Some(format!("{fault} in {}", request.wire()));
            return Reply::status(400);
        }
        let reply = state.script.as_ref().and_then(|script| script(&request));
        state.requests.push(request);
        reply.unwrap_or_else(|| Reply::text("ok"))
    }
}

fn read(stream: &TcpStream) -> io::Result<(String, Request)> {
    let mut reader = BufReader::new(stream);
    let mut head = Vec::new();
    while reader.read_until(b'\n', &mut head)? > 2 {}
    let mut headers = [httparse::EMPTY_HEADER; 64];
    let mut parsed = httparse::Request::new(&mut headers);
    parsed.parse(&head).map_err(io::Error::other)?;
    let header = |name: &str| {
        let found = parsed.headers.iter().find(|header| header.name.eq_ignore_ascii_case(name));
        found.map(|header| String::from_utf8_lossy(header.value).into_owned()).unwrap_or_default()
    };
    let mut body = vec![0; header("content-length").parse().map_err(io::Error::other)?];
    reader.read_exact(&mut body)?;
    let request = Request { session: header("x-deepseek-harness-session-id"), body: serde_json::from_slice(&body)? };
    Ok((parsed.path.unwrap_or_default().into(), request))
}

/// The stream up to the end of the text, and the rest.
fn chat(reply: &Reply) -> [String; 2] {
    let event = |delta: Value| format!("data: {}\n\n", json!({"choices": [{"index": 0, "delta": delta}]}));
    let text = event(json!({"reasoning_content": reply.reasoning})) + &event(json!({"content": reply.text}));
    let call = reply.call.as_ref().map(|(name, arguments)| {
        let function = json!({"name": name, "arguments": arguments.to_string()});
        event(json!({"tool_calls": [{"index": 0, "id": call_id(), "type": "function", "function": function}]}))
    });
    let reason = if reply.truncated {
        "length"
    } else if call.is_some() {
        "tool_calls"
    } else {
        "stop"
    };
    let usage = json!({"prompt_tokens": 31, "completion_tokens": 7, "total_tokens": 38});
    let end = json!({"choices": [{"index": 0, "delta": {}, "finish_reason": reason}], "usage": usage});
    [text, format!("{}data: {end}\n\ndata: [DONE]\n\n", call.unwrap_or_default())]
}

fn messages(reply: &Reply) -> [String; 2] {
    let event = |data: Value| format!("event: {}\ndata: {data}\n\n", data["type"].as_str().unwrap());
    let mut index = -1;
    let mut block = |start: Value, deltas: &[Value]| {
        index += 1;
        let deltas =
            deltas.iter().map(|delta| event(json!({"type": "content_block_delta", "index": index, "delta": delta})));
        event(json!({"type": "content_block_start", "index": index, "content_block": start}))
            + &deltas.collect::<String>()
            + &event(json!({"type": "content_block_stop", "index": index}))
    };
    let message = json!({"id": "scripted", "role": "assistant", "content": [], "usage": {"input_tokens": 31, "output_tokens": 0}});
    let mut text = event(json!({"type": "message_start", "message": message}));
    if !reply.reasoning.is_empty() {
        let deltas = [
            json!({"type": "thinking_delta", "thinking": reply.reasoning}),
            json!({"type": "signature_delta", "signature": "signed"}),
        ];
        text += &block(json!({"type": "thinking", "thinking": ""}), &deltas);
    }
    if !reply.text.is_empty() {
        text += &block(json!({"type": "text", "text": ""}), &[json!({"type": "text_delta", "text": reply.text})]);
    }
    let call = reply.call.as_ref().map(|(name, arguments)| {
        let start = json!({"type": "tool_use", "id": call_id(), "name": name, "input": {}});
        block(start, &[json!({"type": "input_json_delta", "partial_json": arguments.to_string()})])
    });
    let reason = if reply.truncated {
        "max_tokens"
    } else if call.is_some() {
        "tool_use"
    } else {
        "end_turn"
    };
    let end = event(json!({"type": "message_delta", "delta": {"stop_reason": reason}, "usage": {"output_tokens": 7}}));
    [text, call.unwrap_or_default() + &end + &event(json!({"type": "message_stop"}))]
}

fn call_id() -> String {
    static CALLS: AtomicUsize = AtomicUsize::new(0);
    format!("call_{}", CALLS.fetch_add(1, Ordering::Relaxed))
}
