//! The least that a client of the viewer, or of the MCP server, can do.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::{Child, ChildStdin, ChildStdout, Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use serde_json::{Value, json};

/// How long a page takes. It must be there.
pub(super) fn get(url: &str) -> Result<Duration> {
    let (host, path) = url
        .trim_start_matches("http://")
        .split_once('/')
        .context("not a link")?;
    let started = Instant::now();
    let mut stream = TcpStream::connect(host)?;
    stream.write_all(
        format!("GET /{path} HTTP/1.1\r\nHost: {host}\r\nConnection: close\r\n\r\n").as_bytes(),
    )?;
    let mut answer = Vec::new();
    stream.read_to_end(&mut answer)?;
    ensure!(
        answer.starts_with(b"HTTP/1.1 200"),
        "{url} did not answer with a page"
    );
    Ok(started.elapsed())
}

/// A running `ibni mcp`.
pub(super) struct Mcp {
    server: Child,
    requests: ChildStdin,
    replies: BufReader<ChildStdout>,
    sent: u64,
}

impl Mcp {
    pub(super) fn start(command: &mut Command) -> Result<Self> {
        let mut server = command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()?;
        let mut client = Self {
            requests: server.stdin.take().context("no input")?,
            replies: BufReader::new(server.stdout.take().context("no output")?),
            server,
            sent: 0,
        };
        let about = json!({"name": "bench", "version": "1"});
        client.ask(
            "initialize",
            &json!({"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": about}),
        )?;
        writeln!(
            client.requests,
            r#"{{"jsonrpc": "2.0", "method": "notifications/initialized"}}"#
        )?;
        Ok(client)
    }

    /// How long a tool takes. It must do its job.
    pub(super) fn call(&mut self, tool: &str, arguments: &Value) -> Result<Duration> {
        let started = Instant::now();
        let reply = self.ask("tools/call", &json!({"name": tool, "arguments": arguments}))?;
        ensure!(
            reply["result"].is_object() && reply["result"]["isError"] != true,
            "{tool}: {reply}"
        );
        Ok(started.elapsed())
    }

    fn ask(&mut self, method: &str, params: &Value) -> Result<Value> {
        self.sent += 1;
        let request =
            json!({"jsonrpc": "2.0", "id": self.sent, "method": method, "params": params});
        self.requests.write_all(format!("{request}\n").as_bytes())?;
        for line in (&mut self.replies).lines() {
            let reply: Value = serde_json::from_str(&line?)?;
            if reply["id"] == self.sent {
                return Ok(reply);
            }
        }
        bail!("the server ended")
    }
}

impl Drop for Mcp {
    fn drop(&mut self) {
        let _ = self.server.kill().and_then(|()| self.server.wait());
    }
}
