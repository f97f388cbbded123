use std::time::Duration;

use fantoccini::actions::{
    InputSource, KeyAction, KeyActions, MOUSE_BUTTON_LEFT, MouseActions, PointerAction,
};
use fantoccini::wd::TimeoutConfiguration;
use ibni_evidence::qa::Region;
use serde_json::{Value, json};
use url::Url;

use super::connection::Connection;
use crate::browser::chromium::{self, text};
use crate::browser::{BrowserError, Event, Key, Screen, Session, Tab, decode_png};
use crate::picture::Image;

pub(super) struct WebDriverTab {
    driver: Connection,
    /// The script, where the browser cannot run it ahead of each page by itself.
    late_script: Option<String>,
    /// Where no event tells of a navigation, having to add the script again does.
    navigations: Vec<Event>,
}

impl WebDriverTab {
    pub(super) fn open(
        mut driver: Connection,
        script: &str,
        timeout: Duration,
    ) -> Result<Self, BrowserError> {
        driver.timeout = timeout;
        driver.run(driver.client.update_timeouts(TimeoutConfiguration::new(
            Some(timeout),
            Some(timeout),
            None,
        )))?;
        let late_script = driver.vendor().is_none().then(|| script.to_owned());
        if late_script.is_none() {
            for call in chromium::prepare(script) {
                driver.devtools(call)?;
            }
        }
        Ok(Self {
            driver,
            late_script,
            navigations: Vec::new(),
        })
    }

    fn is_chromium(&self) -> bool {
        self.late_script.is_none()
    }

    fn execute(&self, script: &str) -> Result<Value, BrowserError> {
        self.driver
            .run(self.driver.client.execute(script, Vec::new()))
    }

    /// Sizes the window so that what is left inside its frame is the viewport.
    fn resize(&self, (width, height): (u32, u32)) -> Result<(), BrowserError> {
        let frame = self.execute("return [outerWidth - innerWidth, outerHeight - innerHeight]")?;
        let [sides, bars] = [0, 1].map(|index| frame[index].as_u64().unwrap_or_default() as u32);
        self.driver.run(
            self.driver
                .client
                .set_window_size(width + sides, height + bars),
        )
    }

    fn keys(&self, actions: impl IntoIterator<Item = KeyAction>) -> Result<(), BrowserError> {
        let keys = actions
            .into_iter()
            .fold(KeyActions::new("keys".into()), KeyActions::then);
        self.driver.run(self.driver.client.perform_actions(keys))
    }

    fn log(&self, kind: &str) -> Result<Vec<Value>, BrowserError> {
        let entries = self.driver.raw("se/log", Some(json!({ "type": kind })))?;
        Ok(serde_json::from_value(entries).unwrap_or_default())
    }
}

impl Tab for WebDriverTab {
    fn reset(&mut self, screen: Screen, session: &Session) -> Result<(), BrowserError> {
        let driver = &self.driver;
        // An error page has no storage, and says so by throwing.
        self.execute("try { localStorage.clear(); sessionStorage.clear(); } catch {}")?;
        driver.run(driver.client.delete_all_cookies())?;
        // WebDriver sets cookies and storage only on a page of their origin.
        if let Some((page, script)) = &session.storage {
            driver.run(driver.client.goto(page.as_str()))?;
            self.execute(script)?;
            for cookie in &session.cookies {
                driver.raw("cookie", Some(json!({ "cookie": cookie })))?;
            }
        }
        driver.raw("url", Some(json!({ "url": "about:blank" })))?;
        if self.is_chromium() {
            for call in chromium::emulate(screen) {
                driver.devtools(call)?;
            }
        } else {
            self.resize(screen.viewport.size())?;
        }
        self.events().map(drop)
    }

    fn go(&mut self, url: &Url) -> Result<(), BrowserError> {
        self.driver.run(self.driver.client.goto(url.as_str()))
    }

    fn reload(&mut self) -> Result<(), BrowserError> {
        self.driver.run(self.driver.client.refresh())
    }

    fn evaluate(&mut self, expression: &str) -> Result<Value, BrowserError> {
        if let Some(script) = &self.late_script
            && let Value::String(url) = self.execute("return !window.ibniQa && location.href")?
        {
            self.execute(script)?;
            self.navigations.push(Event::Navigated { url });
            // The timers that the page set before the script came cannot be seen, so they get time.
            std::thread::sleep(Duration::from_secs(1));
        }
        // A script that a dialog interrupts returns null, so a real value comes wrapped.
        match self.execute(&format!(
            "return (async () => JSON.stringify([await {expression}]))()"
        ))? {
            Value::String(wrapped) => {
                let values: Result<[Value; 1], _> = serde_json::from_str(&wrapped);
                values
                    .map(|[value]| value)
                    .map_err(|error| BrowserError::Refused(error.to_string()))
            }
            _ => Err(BrowserError::Navigated),
        }
    }

    fn press(&mut self, key: &Key, times: usize) -> Result<(), BrowserError> {
        let presses = std::iter::repeat_n(key.code_point, times).flat_map(stroke);
        let down = key.held().map(|value| KeyAction::Down { value });
        self.keys(
            down.chain(presses)
                .chain(key.held().map(|value| KeyAction::Up { value })),
        )
    }

    fn type_text(&mut self, text: &str) -> Result<(), BrowserError> {
        self.keys(text.chars().flat_map(stroke))
    }

    fn click(&mut self, x: f64, y: f64) -> Result<(), BrowserError> {
        let mouse = MouseActions::new("mouse".into())
            .then(PointerAction::MoveTo {
                duration: None,
                x: x.round(),
                y: y.round(),
            })
            .then(PointerAction::Down {
                button: MOUSE_BUTTON_LEFT,
            })
            .then(PointerAction::Up {
                button: MOUSE_BUTTON_LEFT,
            });
        self.driver.run(self.driver.client.perform_actions(mouse))
    }

    fn capture(&mut self, region: Region, on_screen: bool) -> Result<Vec<u8>, BrowserError> {
        if self.is_chromium() {
            return decode_png(
                &self.driver.devtools(chromium::capture(region, on_screen))?["data"],
            );
        }
        let whole = self.driver.is_firefox() && !on_screen;
        let png = decode_png(&self.driver.raw(
            if whole {
                "moz/screenshot/full"
            } else {
                "screenshot"
            },
            None,
        )?)?;
        let scrolled = if whole {
            0.0
        } else {
            self.execute("return scrollY")?.as_f64().unwrap_or_default()
        };
        let region = Region {
            y: region.y.saturating_sub(scrolled as u32),
            ..region
        };
        let cropped =
            Image::decode(png.as_slice(), u32::MAX).and_then(|image| image.crop(region).encode());
        cropped.map_err(|error| BrowserError::Refused(error.to_string()))
    }

    fn events(&mut self) -> Result<Vec<Event>, BrowserError> {
        if !self.is_chromium() {
            return Ok(std::mem::take(&mut self.navigations));
        }
        let mut events: Vec<_> = self
            .log("performance")?
            .iter()
            .filter_map(devtools_event)
            .collect();
        let errors = self
            .log("browser")?
            .into_iter()
            .filter(|entry| entry["source"] != "network");
        events.extend(errors.map(|entry| console_error(&entry)));
        Ok(events)
    }

    fn cookies(&mut self) -> Result<Vec<Value>, BrowserError> {
        let mut cookies: Vec<Value> =
            serde_json::from_value(self.driver.raw("cookie", None)?).unwrap_or_default();
        for cookie in cookies.iter_mut().filter_map(Value::as_object_mut) {
            // Firefox reports a default of None, and then refuses it on a cookie that is not secure.
            cookie
                .retain(|name, value| name != "domain" && !(name == "sameSite" && value == "None"));
        }
        Ok(cookies)
    }
}

fn stroke(value: char) -> [KeyAction; 2] {
    [KeyAction::Down { value }, KeyAction::Up { value }]
}

fn devtools_event(entry: &Value) -> Option<Event> {
    let logged: Value = serde_json::from_str(entry["message"].as_str()?).ok()?;
    let message = &logged["message"];
    chromium::event(
        message["method"].as_str()?,
        &message["params"],
        logged["webview"].as_str()?,
    )
}

/// chromedriver writes an error as `URL LINE:COLUMN TEXT`.
fn console_error(entry: &Value) -> Event {
    let message = text(&entry["message"]);
    let (source, words) = match message.splitn(3, ' ').collect::<Vec<_>>()[..] {
        [url, position, words] if url.contains("://") => {
            let line = position
                .split(':')
                .next()
                .and_then(|line| line.parse::<u32>().ok());
            (line.map(|line| format!("{url}:{}", line + 1)), words)
        }
        _ => (None, message.as_str()),
    };
    let thrown = words.strip_prefix("Uncaught ");
    let text = serde_json::from_str(words).unwrap_or_else(|_| thrown.unwrap_or(words).to_owned());
    Event::Error {
        text,
        source,
        uncaught: thrown.is_some(),
    }
}
