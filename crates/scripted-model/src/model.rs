//! The server.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Mutex};
use std::thread;

use serde_json::{Value, json};
use tiny_http::{Header, Request, Response, Server};

use crate::{Step, Turn, protocol};

/// Ends a session that would otherwise go round for ever.
const MAX_TURNS: usize = 150;

type Script = dyn Fn(&Turn) -> Step + Send + Sync;

/// A scripted model on loopback. It stops listening when dropped.
pub struct Model {
    server: Arc<Server>,
    turns: Arc<Mutex<Vec<Turn>>>,
}

impl Model {
    /// A model that asks `script` what to do with each request.
    pub fn new(script: impl Fn(&Turn) -> Step + Send + Sync + 'static) -> Self {
        let model = Self {
            server: Arc::new(Server::http("127.0.0.1:0").unwrap()),
            turns: Arc::default(),
        };
        let (server, turns) = (Arc::clone(&model.server), Arc::clone(&model.turns));
        let script: Arc<Script> = Arc::new(script);
        thread::spawn(move || {
            for request in server.incoming_requests() {
                let (script, turns) = (Arc::clone(&script), Arc::clone(&turns));
                thread::spawn(move || serve(request, &*script, &turns));
            }
        });
        model
    }

    /// A model that takes these steps in each conversation, and then says that it is done.
    pub fn following(steps: impl Into<Vec<Step>>) -> Self {
        let steps = steps.into();
        Self::new(move |turn| {
            let next = steps.get(turn.results.len()).cloned();
            next.unwrap_or_else(|| Step::say("Done."))
        })
    }

    /// Its address, with no path.
    pub fn url(&self) -> String {
        format!("http://{}", self.server.server_addr())
    }

    /// Every request that the script has seen.
    pub fn turns(&self) -> Vec<Turn> {
        self.turns.lock().unwrap().clone()
    }

    /// What the tool calls of the latest conversation gave back.
    pub fn results(&self) -> Vec<String> {
        let last = self.turns().pop();
        last.map(|turn| turn.results).unwrap_or_default()
    }
}

impl Drop for Model {
    fn drop(&mut self) {
        self.server.unblock();
    }
}

fn serve(mut request: Request, script: &Script, turns: &Mutex<Vec<Turn>>) {
    let body: Value = serde_json::from_reader(request.as_reader()).unwrap_or_default();
    let reply = protocol::at(request.url()).ok_or(404).and_then(|protocol| {
        let turn = protocol.read(body);
        // A host asks for titles and the like on the side, with no tools.
        if turn.tools.is_empty() {
            return protocol::stream(protocol, Step::say("Untitled"), &turn);
        }
        let mut seen = turns.lock().unwrap();
        seen.push(turn.clone());
        let is_looping = seen.len() > MAX_TURNS;
        drop(seen);
        // A host retries a server error for minutes, and gives up at once on this.
        let step = catch_unwind(AssertUnwindSafe(|| script(&turn)));
        let step = step.ok().filter(|_| !is_looping);
        protocol::stream(protocol, step.unwrap_or(Step::Refuse(400)), &turn)
    });
    let refusal =
        json!({ "error": { "type": "invalid_request_error", "message": "scripted refusal" } });
    let (status, kind, text) = match reply {
        Ok(events) => (200, "text/event-stream", events),
        Err(status) => (status, "application/json", refusal.to_string()),
    };
    let kind = Header::from_bytes("content-type", kind).unwrap();
    let response = Response::from_string(text).with_status_code(status);
    // A host that was stopped has hung up.
    let _ = request.respond(response.with_header(kind));
}
