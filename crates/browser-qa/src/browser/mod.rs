//! The seam between the checks and whatever drives a browser.

mod chromium;
mod devtools;
mod key;
mod webdriver;

use std::time::Duration;

use ibni_evidence::qa::{NotRun, Region, Viewport};
use ibni_process::ProcessError;
use serde_json::Value;
use url::Url;

pub use devtools::{DevTools, find_browser};
pub use key::Key;
pub use webdriver::WebDriver;

/// A running browser.
pub trait Browser: Sync {
    /// Its name and version.
    fn name(&self) -> String;

    /// The checks it cannot serve.
    fn lacks(&self) -> Vec<NotRun> {
        Vec::new()
    }

    /// How many tabs may be open at once.
    fn most_tabs(&self) -> usize {
        usize::MAX
    }

    /// Opens a tab that shares no cookies or storage with any other. `script` runs in each of its
    /// documents, first where the browser allows. No call on the tab waits longer than `timeout`.
    fn open(&self, script: &str, timeout: Duration) -> Result<Box<dyn Tab + '_>, BrowserError>;
}

/// One tab. Dialogs are accepted as they open.
pub trait Tab: Send {
    /// Leaves the page, forgets what it stored, and gets ready to load another on this screen.
    fn reset(&mut self, screen: Screen, session: &Session) -> Result<(), BrowserError>;
    /// Starts loading a page, and returns once it has answered.
    fn go(&mut self, url: &Url) -> Result<(), BrowserError>;
    /// Starts loading the page again.
    fn reload(&mut self) -> Result<(), BrowserError>;
    /// The value of a JavaScript expression, awaited.
    fn evaluate(&mut self, expression: &str) -> Result<Value, BrowserError>;
    /// Presses and releases a key several times.
    fn press(&mut self, key: &Key, times: usize) -> Result<(), BrowserError>;
    /// Types into whatever has focus.
    fn type_text(&mut self, text: &str) -> Result<(), BrowserError>;
    /// Clicks at a point of the viewport.
    fn click(&mut self, x: f64, y: f64) -> Result<(), BrowserError>;
    /// A PNG of part of the page. `on_screen` promises that it is all inside the viewport.
    fn capture(&mut self, region: Region, on_screen: bool) -> Result<Vec<u8>, BrowserError>;
    /// What has happened since the last call.
    fn events(&mut self) -> Result<Vec<Event>, BrowserError>;
    /// Its cookies, in a form that this browser's [`reset`](Self::reset) takes back.
    fn cookies(&mut self) -> Result<Vec<Value>, BrowserError>;
}

/// What a page is shown on. Reduced motion is always asked for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Screen {
    /// Its size, and whether it has touch.
    pub viewport: Viewport,
    /// Whether a dark colour scheme is preferred.
    pub dark: bool,
}

/// What a log-in left in the browser. It is never written down.
#[derive(Default)]
pub struct Session {
    /// From [`Tab::cookies`].
    pub cookies: Vec<Value>,
    /// The page it ended on, and a script that restores that origin's storage.
    pub storage: Option<(Url, String)>,
}

/// Something that a page did.
#[derive(Clone, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "the fields name themselves")]
pub enum Event {
    /// A new document took the tab.
    Navigated { url: String },
    /// A request was sent. `awaited` is whether a page is still loading while it is open.
    Requested {
        id: String,
        method: String,
        url: String,
        awaited: bool,
    },
    /// A response's headers arrived.
    Answered { id: String, status: u16 },
    /// A request ended, with the error if it failed for another reason than being cancelled.
    Ended { id: String, error: Option<String> },
    /// An error was logged, or thrown and not caught.
    Error {
        text: String,
        source: Option<String>,
        uncaught: bool,
    },
    /// An alert, confirm or prompt opened.
    Dialog { message: String },
}

/// Why a browser did not do what it was asked.
#[derive(Debug, thiserror::Error)]
pub enum BrowserError {
    /// None is installed.
    #[error(
        "no Chrome, Chromium or Edge was found. Install one (Debian: `apt install chromium-headless-shell`; macOS: `brew install --cask google-chrome`), or set IBNI_BROWSER to its path"
    )]
    NotFound,
    /// It could not be started.
    #[error(transparent)]
    Process(#[from] ProcessError),
    /// It exited, or cannot be reached.
    #[error("the browser is not answering: {0}")]
    Gone(String),
    /// The run was cancelled.
    #[error("cancelled")]
    Cancelled,
    /// The page did not answer in time.
    #[error("the page did not answer in time")]
    TimedOut,
    /// The page's process died.
    #[error("the page crashed its tab")]
    Crashed,
    /// The page could not be fetched.
    #[error("{0}")]
    Unreachable(String),
    /// Another document took the tab during the call.
    #[error("the page keeps navigating")]
    Navigated,
    /// A script threw, or the browser refused a command.
    #[error("{0}")]
    Refused(String),
}

impl BrowserError {
    /// Whether no other page would fare better.
    pub(crate) fn is_fatal(&self) -> bool {
        matches!(
            self,
            Self::NotFound | Self::Process(_) | Self::Gone(_) | Self::Cancelled
        )
    }

    /// Browsers tell of a navigation under a script only in the words of its error.
    fn from_message(message: &str) -> Self {
        const NAVIGATED: [&str; 7] = [
            "navigated",
            "context was destroyed",
            "Cannot find context",
            "default execution context",
            "Not attached to an active page",
            "unloaded",
            "aborted by navigation",
        ];
        if NAVIGATED.iter().any(|words| message.contains(words)) {
            return Self::Navigated;
        }
        Self::Refused(message.lines().next().unwrap_or_default().into())
    }
}

fn decode_png(base64: &Value) -> Result<Vec<u8>, BrowserError> {
    use base64::Engine;
    let decoded =
        base64::engine::general_purpose::STANDARD.decode(base64.as_str().unwrap_or_default());
    decoded.map_err(|error| BrowserError::Refused(format!("the picture is damaged: {error}")))
}
