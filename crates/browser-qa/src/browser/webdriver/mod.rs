//! The second backend: any WebDriver endpoint, such as chromedriver, geckodriver or a Selenium Grid.

mod connection;
mod tab;

use std::time::Duration;

use ibni_evidence::qa::{Check, NotRun};
use ibni_process::Cancel;
use serde_json::{Value, json};
use url::Url;

use super::{Browser, BrowserError, Tab, chromium};
use connection::Connection;

/// A WebDriver endpoint. Each tab is a session of its own.
pub struct WebDriver {
    endpoint: Url,
    capabilities: Value,
    cancel: Cancel,
    name: String,
    is_chromium: bool,
    /// The session that told us which browser this is, kept for the first tab.
    first: std::sync::Mutex<Option<Connection>>,
}

impl WebDriver {
    /// Connects over plain HTTP. `capabilities` are laid over the defaults, key by key: a grid
    /// needs at least `browserName`.
    pub fn connect(
        endpoint: &Url,
        capabilities: &serde_json::Map<String, Value>,
        cancel: &Cancel,
    ) -> Result<Self, BrowserError> {
        let mut wanted = json!({
            "pageLoadStrategy": "eager",
            "unhandledPromptBehavior": "accept",
            "goog:chromeOptions": { "args": chromium::flags() },
            "goog:loggingPrefs": { "browser": "SEVERE", "performance": "ALL" },
            "ms:edgeOptions": { "args": chromium::flags() },
            "ms:loggingPrefs": { "browser": "SEVERE", "performance": "ALL" },
            "moz:firefoxOptions": {
                "args": ["-headless"],
                "prefs": {
                    "accessibility.tabfocus": 7,
                    "app.normandy.enabled": false,
                    "app.shield.optoutstudies.enabled": false,
                    "focusmanager.testmode": true,
                    "nimbus.rollouts.enabled": false,
                    "ui.prefersReducedMotion": 1,
                    "ui.useOverlayScrollbars": 1,
                },
            },
        });
        for (name, value) in capabilities {
            wanted[name] = value.clone();
        }
        let first = Connection::open(endpoint, &wanted, cancel)?;
        Ok(Self {
            endpoint: endpoint.clone(),
            capabilities: wanted,
            cancel: cancel.clone(),
            name: first.browser_name(),
            is_chromium: first.vendor().is_some(),
            first: Some(first).into(),
        })
    }
}

impl Browser for WebDriver {
    fn name(&self) -> String {
        self.name.clone()
    }

    fn lacks(&self) -> Vec<NotRun> {
        let reason = format!(
            "{} does not tell WebDriver of it; use Chrome, Chromium or Edge",
            self.name
        );
        let checks = [Check::Console, Check::Network]
            .into_iter()
            .filter(|_| !self.is_chromium);
        checks
            .map(|check| NotRun {
                check,
                reason: reason.clone(),
            })
            .collect()
    }

    /// geckodriver, and a grid with one free node, serve one session at a time.
    fn most_tabs(&self) -> usize {
        1
    }

    fn open(&self, script: &str, timeout: Duration) -> Result<Box<dyn Tab + '_>, BrowserError> {
        let connection = match self.first.lock().ok().and_then(|mut first| first.take()) {
            Some(first) => first,
            None => Connection::open(&self.endpoint, &self.capabilities, &self.cancel)?,
        };
        Ok(Box::new(tab::WebDriverTab::open(
            connection, script, timeout,
        )?))
    }
}
