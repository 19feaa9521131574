//! The connection to `bridge.mjs`: one JSON value a line, over loopback. Some profiles need stdin and stdout for
//! themselves, and any plugin may print.

use std::hash::{BuildHasher, RandomState};
use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::thread;
use std::time::Duration;

use serde::Serialize;
use serde_json::{Value, json};

/// A port that waits for the bridge.
pub(super) struct Listener {
    socket: TcpListener,
    /// The first bytes that the bridge sends. Any local process can reach the port, but only ours is told this.
    token: String,
}

impl Listener {
    pub(super) fn open() -> io::Result<Self> {
        let socket = TcpListener::bind("127.0.0.1:0")?;
        socket.set_nonblocking(true)?;
        // The system's random source seeds a `RandomState`.
        Ok(Self { socket, token: format!("{:016x}", RandomState::new().hash_one(())) })
    }

    /// What the bridge needs in order to connect.
    pub(super) fn address(&self) -> io::Result<Value> {
        Ok(json!({"port": self.socket.local_addr()?.port(), "token": self.token}))
    }

    /// The bridge's connection, if it has come.
    pub(super) fn accept(&self) -> Option<Channel> {
        let (mut stream, _) = self.socket.accept().ok()?;
        stream.set_nonblocking(false).ok()?;
        // The bridge writes as soon as the booting host lets it.
        stream.set_read_timeout(Some(super::BOOT_LIMIT)).ok()?;
        let mut token = vec![0; self.token.len()];
        stream.read_exact(&mut token).ok()?;
        if token != self.token.as_bytes() {
            return None;
        }
        Channel::new(stream).ok()
    }
}

#[derive(Debug)]
pub(super) struct Channel {
    stream: TcpStream,
    lines: Receiver<String>,
}

impl Channel {
    fn new(stream: TcpStream) -> io::Result<Self> {
        stream.set_read_timeout(None)?;
        stream.set_nodelay(true)?;
        let reader = BufReader::new(stream.try_clone()?);
        let (sender, lines) = mpsc::channel();
        thread::spawn(move || reader.lines().map_while(Result::ok).try_for_each(|line| sender.send(line)));
        Ok(Self { stream, lines })
    }

    pub(super) fn send(&mut self, message: &impl Serialize) -> io::Result<()> {
        let mut line = serde_json::to_vec(message)?;
        line.push(b'\n');
        self.stream.write_all(&line)
    }

    pub(super) fn receive(&self, limit: Duration) -> Result<String, RecvTimeoutError> {
        self.lines.recv_timeout(limit)
    }

    /// The bridge answers this by ending the host.
    pub(super) fn close(&self) {
        let _ = self.stream.shutdown(Shutdown::Both);
    }
}
