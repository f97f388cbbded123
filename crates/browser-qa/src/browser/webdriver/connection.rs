//! One fantoccini session, behind blocking calls.

use std::pin::pin;
use std::time::{Duration, Instant};

use fantoccini::error::{CmdError, ErrorStatus};
use fantoccini::wd::WebDriverCompatibleCommand;
use fantoccini::{Client, ClientBuilder};
use http::Method;
use hyper_util::client::legacy::connect::HttpConnector;
use ibni_process::Cancel;
use serde_json::{Value, json};
use tokio::runtime::Runtime;
use url::Url;

use crate::BrowserError;
use crate::browser::chromium::{Call, text};

const START_LIMIT: Duration = Duration::from_secs(60);

pub(super) struct Connection {
    pub client: Client,
    pub timeout: Duration,
    runtime: Runtime,
    cancel: Cancel,
}

impl Connection {
    pub(super) fn open(
        endpoint: &Url,
        capabilities: &Value,
        cancel: &Cancel,
    ) -> Result<Self, BrowserError> {
        let gone = |why: &dyn std::fmt::Display| {
            let origin = endpoint.origin().ascii_serialization();
            BrowserError::Gone(format!(
                "no session could be started at {origin} ({why}); check that a WebDriver server listens there"
            ))
        };
        let runtime = tokio::runtime::Builder::new_current_thread()
            .enable_all()
            .build()
            .map_err(|error| gone(&error))?;
        let mut builder = ClientBuilder::new(HttpConnector::new());
        builder.capabilities(capabilities.as_object().cloned().unwrap_or_default());
        // Without the slash, the last part of a grid's /wd/hub would be dropped.
        let base = format!("{}/", endpoint.as_str().trim_end_matches('/'));
        let client = match wait(&runtime, builder.connect(&base), START_LIMIT, cancel) {
            Err(BrowserError::TimedOut) => return Err(gone(&"it did not answer")),
            connected => connected?.map_err(|error| gone(&error))?,
        };
        Ok(Self {
            client,
            timeout: START_LIMIT,
            runtime,
            cancel: cancel.clone(),
        })
    }

    fn capability(&self, name: &str) -> Option<&Value> {
        self.client.capabilities()?.get(name)
    }

    pub(super) fn browser_name(&self) -> String {
        let [name, version] = ["browserName", "browserVersion"]
            .map(|name| self.capability(name).map(text).unwrap_or_default());
        format!("{name}/{version}")
    }

    /// The prefix under which a Chromium's driver passes DevTools calls on.
    pub(super) fn vendor(&self) -> Option<&'static str> {
        let vendors = [("ms:edgeOptions", "ms"), ("goog:chromeOptions", "goog")];
        let vendor = vendors
            .into_iter()
            .find(|(options, _)| self.capability(options).is_some());
        vendor
            .filter(|_| !self.is_firefox())
            .map(|(_, prefix)| prefix)
    }

    pub(super) fn is_firefox(&self) -> bool {
        self.capability("browserName")
            .is_some_and(|name| name == "firefox")
    }

    pub(super) fn run<T>(
        &self,
        command: impl Future<Output = Result<T, CmdError>>,
    ) -> Result<T, BrowserError> {
        // The driver's own time-outs come first, and leave its session usable.
        let limit = self.timeout + Duration::from_secs(5);
        wait(&self.runtime, command, limit, &self.cancel)?.map_err(translate)
    }

    /// A command that fantoccini has no method for: a POST with a body, or a GET without.
    pub(super) fn raw(&self, path: &str, body: Option<Value>) -> Result<Value, BrowserError> {
        self.run(self.client.issue_cmd(Raw {
            path: path.into(),
            body,
        }))
    }

    pub(super) fn devtools(&self, (method, params): Call) -> Result<Value, BrowserError> {
        let path = format!("{}/cdp/execute", self.vendor().unwrap_or_default());
        self.raw(&path, Some(json!({ "cmd": method, "params": params })))
    }
}

impl Drop for Connection {
    fn drop(&mut self) {
        // Even after a cancel: a session left open keeps its browser running.
        let _ = wait(
            &self.runtime,
            self.client.clone().close(),
            Duration::from_secs(10),
            &Cancel::new(),
        );
    }
}

fn wait<T>(
    runtime: &Runtime,
    future: impl Future<Output = T>,
    limit: Duration,
    cancel: &Cancel,
) -> Result<T, BrowserError> {
    let deadline = Instant::now() + limit;
    runtime.block_on(async {
        let mut future = pin!(future);
        while !cancel.is_cancelled() {
            if let Ok(output) = tokio::time::timeout(Duration::from_millis(100), &mut future).await
            {
                return Ok(output);
            }
            if Instant::now() >= deadline {
                return Err(BrowserError::TimedOut);
            }
        }
        Err(BrowserError::Cancelled)
    })
}

fn translate(error: CmdError) -> BrowserError {
    let CmdError::Standard(failure) = error else {
        return BrowserError::Gone(error.to_string());
    };
    let message = failure.message.lines().next().unwrap_or_default();
    match failure.error {
        ErrorStatus::Timeout | ErrorStatus::ScriptTimeout => BrowserError::TimedOut,
        ErrorStatus::InvalidSessionId => BrowserError::Gone(message.into()),
        ErrorStatus::UnexpectedAlertOpen => BrowserError::Navigated,
        _ if message.contains("crash") => BrowserError::Crashed,
        _ if message.contains("net::ERR_") || message.contains("error page") => {
            BrowserError::Unreachable(message.into())
        }
        _ => BrowserError::from_message(message),
    }
}

#[derive(Debug)]
struct Raw {
    path: String,
    body: Option<Value>,
}

impl WebDriverCompatibleCommand for Raw {
    fn endpoint(&self, base: &Url, session: Option<&str>) -> Result<Url, url::ParseError> {
        base.join(&format!(
            "session/{}/{}",
            session.unwrap_or_default(),
            self.path
        ))
    }

    fn method_and_body(&self, _: &Url) -> (Method, Option<String>) {
        let method = if self.body.is_some() {
            Method::POST
        } else {
            Method::GET
        };
        (method, self.body.as_ref().map(Value::to_string))
    }
}
