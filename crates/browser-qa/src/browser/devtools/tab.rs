use std::collections::{BTreeSet, HashMap};
use std::sync::mpsc::Receiver;
use std::time::{Duration, Instant};

use ibni_evidence::qa::Region;
use serde_json::{Value, json};
use url::Url;

use super::pipe::{Message, Pipe};
use crate::browser::chromium::{self, Call, text};
use crate::browser::{BrowserError, Event, Key, Screen, Session, Tab, decode_png};

/// A page that logs in a loop is heard out only so far.
const MOST_EVENTS: usize = 50_000;

/// On loopback these race the first paint, and the winner decides whether the layout shifts. On a
/// real network the paint wins, so they are held until it has.
const HELD_KINDS: [&str; 2] = ["Image", "Font"];

pub(super) struct DevToolsTab<'a> {
    pipe: &'a Pipe,
    context: Value,
    /// The target's id, which is also its main frame's.
    target: String,
    session: String,
    messages: Receiver<Message>,
    events: Vec<Event>,
    timeout: Duration,
    /// The origins that may have stored something since the last reset.
    visited: BTreeSet<String>,
    /// The script that restores a log-in's storage, until the first page has run it.
    seed: Option<Value>,
    /// Each held request, by the id of the call that answers once the page is painted.
    held: HashMap<u64, Value>,
}

impl<'a> DevToolsTab<'a> {
    pub(super) fn open(
        pipe: &'a Pipe,
        script: &str,
        timeout: Duration,
    ) -> Result<Self, BrowserError> {
        let context =
            pipe.call(("Target.createBrowserContext", json!({})))?["browserContextId"].take();
        pipe.call((
            "Browser.setDownloadBehavior",
            json!({ "behavior": "deny", "browserContextId": context }),
        ))?;
        let target = json!({ "url": "about:blank", "browserContextId": context });
        let target = text(&pipe.call(("Target.createTarget", target))?["targetId"]);
        let attached = pipe.call((
            "Target.attachToTarget",
            json!({ "targetId": target, "flatten": true }),
        ))?;
        let session = text(&attached["sessionId"]);
        let messages = pipe.listen(&session);
        let mut tab = Self {
            pipe,
            context,
            target,
            session,
            messages,
            events: Vec::new(),
            timeout,
            visited: BTreeSet::new(),
            seed: None,
            held: HashMap::new(),
        };
        let mut calls = ["Page.enable", "Runtime.enable", "Log.enable"]
            .map(|method| (method, json!({})))
            .to_vec();
        // Nothing reads a response's body, so none is kept.
        calls.push((
            "Network.enable",
            json!({ "maxTotalBufferSize": 0, "maxResourceBufferSize": 0 }),
        ));
        let patterns = HELD_KINDS.map(|kind| json!({ "resourceType": kind }));
        calls.push(("Fetch.enable", json!({ "patterns": patterns })));
        calls.extend(chromium::prepare(script));
        tab.call_all(&calls)?;
        Ok(tab)
    }

    fn call(&mut self, method: &'static str, params: Value) -> Result<Value, BrowserError> {
        self.call_all(&[(method, params)])
    }

    /// Sends the calls together, and returns the last reply once all have come.
    fn call_all(&mut self, calls: &[Call]) -> Result<Value, BrowserError> {
        let first = self.pipe.send(&self.session, calls)?;
        let mut deadline = Instant::now() + self.timeout;
        let (mut waiting, mut last) = (calls.len(), Value::Null);
        while waiting > 0 {
            let message = self.pipe.receive(&self.messages, deadline)?;
            match message.id {
                Some(id) if (first..first + calls.len() as u64).contains(&id) => {
                    last = message.into_result()?;
                    waiting -= 1;
                    deadline = Instant::now() + self.timeout;
                }
                _ => self.note(&message)?,
            }
        }
        Ok(last)
    }

    fn note(
        &mut self,
        Message {
            id, method, params, ..
        }: &Message,
    ) -> Result<(), BrowserError> {
        if let Some(request) = id.and_then(|id| self.held.remove(&id)) {
            let release = ("Fetch.continueRequest", json!({ "requestId": request }));
            self.pipe.send(&self.session, &[release])?;
        }
        match method.as_str() {
            "Fetch.requestPaused" => {
                let painted =
                    json!({ "expression": "window.ibniQa?.('painted')", "awaitPromise": true });
                let id = self
                    .pipe
                    .send(&self.session, &[("Runtime.evaluate", painted)])?;
                self.held.insert(id, params["requestId"].clone());
            }
            "Inspector.targetCrashed" => return Err(BrowserError::Crashed),
            "Page.javascriptDialogOpening" => {
                self.pipe.send(
                    &self.session,
                    &[("Page.handleJavaScriptDialog", json!({ "accept": true }))],
                )?;
            }
            "Page.frameNavigated"
                if text(&params["frame"]["securityOrigin"]).starts_with("http") =>
            {
                self.visited
                    .insert(text(&params["frame"]["securityOrigin"]));
            }
            _ => {}
        }
        if self.events.len() < MOST_EVENTS {
            self.events
                .extend(chromium::event(method, params, &self.target));
        }
        Ok(())
    }

    /// Storage is cleared from a blank page, where the last one can no longer write to it.
    fn leave(&mut self) -> Result<Vec<Call>, BrowserError> {
        if self.visited.is_empty() {
            return Ok(Vec::new());
        }
        // An error page has no storage, and says so by throwing.
        self.evaluate(
            "addEventListener('pagehide', () => { try { sessionStorage.clear() } catch {} })",
        )?;
        self.call("Page.navigate", json!({ "url": "about:blank" }))?;
        let deadline = Instant::now() + self.timeout;
        while !self
            .events
            .iter()
            .any(|event| matches!(event, Event::Navigated { url } if url == "about:blank"))
        {
            self.events.clear();
            let message = self.pipe.receive(&self.messages, deadline)?;
            self.note(&message)?;
        }
        let kinds = "local_storage,indexeddb,service_workers,cache_storage,file_systems";
        let clear = |origin| {
            (
                "Storage.clearDataForOrigin",
                json!({ "origin": origin, "storageTypes": kinds }),
            )
        };
        let origins = std::mem::take(&mut self.visited).into_iter();
        // Turning the cache off for a moment drops the images in memory, which nothing could hold.
        let cache = |off| ("Network.setCacheDisabled", json!({ "cacheDisabled": off }));
        Ok(origins
            .map(clear)
            .chain([true, false].map(cache))
            .chain([("Network.clearBrowserCookies", json!({}))])
            .collect())
    }
}

impl Tab for DevToolsTab<'_> {
    fn reset(&mut self, screen: Screen, session: &Session) -> Result<(), BrowserError> {
        self.events.clear();
        let mut calls = self.leave()?;
        calls.extend(chromium::emulate(screen));
        self.call_all(&calls)?;
        if !session.cookies.is_empty() {
            self.call("Network.setCookies", json!({ "cookies": session.cookies }))?;
        }
        if let (Some((_, script)), None) = (&session.storage, &self.seed) {
            self.seed = Some(self.call(
                "Page.addScriptToEvaluateOnNewDocument",
                json!({ "source": script }),
            )?);
        }
        self.events.clear();
        Ok(())
    }

    fn go(&mut self, url: &Url) -> Result<(), BrowserError> {
        self.visited.insert(url.origin().ascii_serialization());
        let outcome = self.call("Page.navigate", json!({ "url": url.as_str() }))?;
        if let Some(error) = outcome["errorText"].as_str() {
            return Err(BrowserError::Unreachable(error.into()));
        }
        if let Some(seed) = self.seed.take() {
            self.call("Page.removeScriptToEvaluateOnNewDocument", seed)?;
        }
        Ok(())
    }

    fn reload(&mut self) -> Result<(), BrowserError> {
        let deadline = Instant::now() + self.timeout;
        let earlier = self.events.len();
        self.call("Page.reload", json!({}))?;
        while !self.events[earlier..]
            .iter()
            .any(|event| matches!(event, Event::Navigated { .. }))
        {
            let message = self.pipe.receive(&self.messages, deadline)?;
            self.note(&message)?;
        }
        Ok(())
    }

    fn evaluate(&mut self, expression: &str) -> Result<Value, BrowserError> {
        let params =
            json!({ "expression": expression, "awaitPromise": true, "returnByValue": true });
        let mut reply = self.call("Runtime.evaluate", params)?;
        match reply.get("exceptionDetails") {
            Some(thrown) => Err(BrowserError::from_message(&text(
                &thrown["exception"]["description"],
            ))),
            None => Ok(reply["result"]["value"].take()),
        }
    }

    fn press(&mut self, key: &Key, times: usize) -> Result<(), BrowserError> {
        let event = |kind: &str, text: &str| {
            let code = match key.name.as_str() {
                " " => "Space".into(),
                _ if (65..=90).contains(&key.code) => format!("Key{}", key.name.to_uppercase()),
                name => name.to_owned(),
            };
            let params = json!({
                "type": kind, "key": key.name, "code": code, "text": text,
                "windowsVirtualKeyCode": key.code, "modifiers": key.modifiers,
            });
            ("Input.dispatchKeyEvent", params)
        };
        let down = key
            .text()
            .map_or_else(|| event("rawKeyDown", ""), |text| event("keyDown", text));
        let presses = vec![[down, event("keyUp", "")]; times];
        self.call_all(presses.as_flattened()).map(drop)
    }

    fn type_text(&mut self, text: &str) -> Result<(), BrowserError> {
        self.call("Input.insertText", json!({ "text": text }))
            .map(drop)
    }

    fn click(&mut self, x: f64, y: f64) -> Result<(), BrowserError> {
        let event = |(kind, button)| {
            (
                "Input.dispatchMouseEvent",
                json!({ "type": kind, "x": x, "y": y, "button": button, "clickCount": 1 }),
            )
        };
        let calls = [
            ("mouseMoved", "none"),
            ("mousePressed", "left"),
            ("mouseReleased", "left"),
        ];
        self.call_all(&calls.map(event)).map(drop)
    }

    fn capture(&mut self, region: Region, on_screen: bool) -> Result<Vec<u8>, BrowserError> {
        decode_png(&self.call_all(&[chromium::capture(region, on_screen)])?["data"])
    }

    fn events(&mut self) -> Result<Vec<Event>, BrowserError> {
        for _ in 0..MOST_EVENTS {
            let Ok(message) = self.messages.try_recv() else {
                break;
            };
            self.note(&message)?;
        }
        Ok(std::mem::take(&mut self.events))
    }

    fn cookies(&mut self) -> Result<Vec<Value>, BrowserError> {
        let reply = self.pipe.call((
            "Storage.getCookies",
            json!({ "browserContextId": self.context }),
        ))?;
        Ok(reply["cookies"].as_array().cloned().unwrap_or_default())
    }
}

impl Drop for DevToolsTab<'_> {
    fn drop(&mut self) {
        // This also ends a page that is stuck. If the browser has gone, so has the page.
        let _ = self.pipe.call((
            "Target.disposeBrowserContext",
            json!({ "browserContextId": self.context }),
        ));
    }
}
