//! The DevTools protocol over a pair of pipes: JSON messages, each ended by a zero byte.

use std::collections::HashMap;
use std::io::{BufRead, BufReader, Read, Write};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::mpsc::{Receiver, RecvTimeoutError, Sender, channel};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use ibni_process::Cancel;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::BrowserError;
use crate::browser::chromium::{Call, text};

/// A reply or an event.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Message {
    pub id: Option<u64>,
    session_id: String,
    pub method: String,
    pub params: Value,
    result: Value,
    error: Option<Value>,
}

impl Message {
    pub(super) fn into_result(self) -> Result<Value, BrowserError> {
        match self.error {
            Some(error) => Err(BrowserError::from_message(&text(&error["message"]))),
            None => Ok(self.result),
        }
    }
}

/// Who waits for what. `None` once the browser has closed its end.
type Routes = Option<HashMap<Route, Sender<Message>>>;

#[derive(PartialEq, Eq, Hash)]
enum Route {
    Session(String),
    Reply(u64),
}

pub(super) struct Pipe {
    writer: Mutex<Box<dyn Write + Send>>,
    routes: Arc<Mutex<Routes>>,
    next_id: AtomicU64,
    cancel: Cancel,
}

impl Pipe {
    pub(super) fn new(
        writer: impl Write + Send + 'static,
        reader: impl Read + Send + 'static,
        cancel: &Cancel,
    ) -> Self {
        let routes = Arc::new(Mutex::new(Some(HashMap::new())));
        let shared = Arc::clone(&routes);
        std::thread::spawn(move || deliver(reader, &shared));
        Self {
            writer: Mutex::new(Box::new(writer)),
            routes,
            next_id: AtomicU64::new(1),
            cancel: cancel.clone(),
        }
    }

    /// Calls the browser itself, and waits.
    pub(super) fn call(&self, call: Call) -> Result<Value, BrowserError> {
        let id = self.next_id.fetch_add(1, Ordering::Relaxed);
        let replies = self.route(Route::Reply(id));
        self.write(&json!({ "id": id, "method": call.0, "params": call.1 }))?;
        match self.receive(&replies, Instant::now() + Duration::from_secs(60)) {
            Err(BrowserError::TimedOut) => {
                Err(BrowserError::Gone(format!("{} took over a minute", call.0)))
            }
            reply => reply?.into_result(),
        }
    }

    /// Sends calls to a tab without waiting, and returns the id of the first. The rest count up.
    pub(super) fn send(&self, session: &str, calls: &[Call]) -> Result<u64, BrowserError> {
        let first = self
            .next_id
            .fetch_add(calls.len() as u64, Ordering::Relaxed);
        for (id, (method, params)) in (first..).zip(calls) {
            self.write(
                &json!({ "id": id, "sessionId": session, "method": method, "params": params }),
            )?;
        }
        Ok(first)
    }

    /// A tab's replies and events, in the order the browser sent them.
    pub(super) fn listen(&self, session: &str) -> Receiver<Message> {
        self.route(Route::Session(session.into()))
    }

    pub(super) fn receive(
        &self,
        messages: &Receiver<Message>,
        deadline: Instant,
    ) -> Result<Message, BrowserError> {
        loop {
            if self.cancel.is_cancelled() {
                return Err(BrowserError::Cancelled);
            }
            if Instant::now() >= deadline {
                return Err(BrowserError::TimedOut);
            }
            match messages.recv_timeout(Duration::from_millis(100)) {
                Ok(message) => return Ok(message),
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => return Err(exited()),
            }
        }
    }

    fn route(&self, route: Route) -> Receiver<Message> {
        let (sender, receiver) = channel();
        if let Some(routes) = lock(&self.routes).as_mut() {
            routes.insert(route, sender);
        }
        receiver
    }

    fn write(&self, message: &Value) -> Result<(), BrowserError> {
        let framed = format!("{message}\0");
        lock(&self.writer)
            .write_all(framed.as_bytes())
            .map_err(|_| exited())
    }
}

fn exited() -> BrowserError {
    BrowserError::Gone("it exited".into())
}

fn deliver(reader: impl Read, routes: &Mutex<Routes>) {
    for bytes in BufReader::with_capacity(1 << 16, reader)
        .split(0)
        .map_while(Result::ok)
    {
        let Ok(message) = parse(&bytes) else { continue };
        let mut routes = lock(routes);
        let Some(routes) = routes.as_mut() else {
            return;
        };
        let sender = match message.id {
            Some(id) if message.session_id.is_empty() => routes.remove(&Route::Reply(id)),
            _ => routes
                .get(&Route::Session(message.session_id.clone()))
                .cloned(),
        };
        // A tab that has closed no longer listens.
        if let Some(sender) = sender {
            let _ = sender.send(message);
        }
    }
    *lock(routes) = None;
}

/// A page's text may hold half of a surrogate pair, which Chromium sends and no Rust string can hold.
fn parse(bytes: &[u8]) -> serde_json::Result<Message> {
    serde_json::from_slice(bytes).or_else(|_| {
        let escapes =
            regex::bytes::Regex::new(r"(?-u)(\\\\|\\ud[89ab]\w\w\\ud[c-f]\w\w)|\\ud[89a-f]\w\w")
                .expect("a valid pattern");
        serde_json::from_slice(&escapes.replace_all(bytes, b"$1"))
    })
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
