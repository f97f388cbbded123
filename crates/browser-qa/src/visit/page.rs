//! A tab with ibni's script in it.

use std::time::{Duration, Instant};

use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::journal::Journal;
use crate::browser::{BrowserError, Screen, Session, Tab};

/// How long a page gets to go quiet after it last fetched something new.
const PATIENCE: Duration = Duration::from_secs(4);
/// More documents than this, with no step between them, are a loop.
const MOST_NAVIGATIONS: usize = 6;

pub(super) struct Page<'a> {
    pub tab: Box<dyn Tab + 'a>,
    pub journal: Journal,
    timeout: Duration,
}

impl<'a> Page<'a> {
    pub(super) fn new(tab: Box<dyn Tab + 'a>, timeout: Duration) -> Self {
        Self {
            tab,
            journal: Journal::default(),
            timeout,
        }
    }

    pub(super) fn reset(&mut self, screen: Screen, session: &Session) -> Result<(), BrowserError> {
        self.journal = Journal::default();
        self.tab.reset(screen, session)
    }

    /// Calls a function of `page/src/index.ts`. The arguments go as JSON, so they stay data.
    pub(super) fn call<T: DeserializeOwned>(
        &mut self,
        name: &str,
        arguments: Value,
    ) -> Result<T, BrowserError> {
        let missing = "(() => { throw new Error('the page navigated'); })";
        let value = self.tab.evaluate(&format!(
            "(window.ibniQa ?? {missing})('{name}', ...{arguments})"
        ))?;
        serde_json::from_value(value)
            .map_err(|error| BrowserError::Refused(format!("{name} gave {error}")))
    }

    pub(super) fn run(&mut self, name: &str) -> Result<(), BrowserError> {
        self.call::<Value>(name, json!([])).map(drop)
    }

    pub(super) fn catch_up(&mut self) -> Result<(), BrowserError> {
        self.tab
            .events()?
            .into_iter()
            .for_each(|event| self.journal.record(event));
        Ok(())
    }

    pub(super) fn is_looping(&self) -> bool {
        self.journal.navigations > MOST_NAVIGATIONS
    }

    /// Waits until the page is quiet. If it never is, returns what it was busy with.
    pub(super) fn settle(&mut self) -> Result<Option<String>, BrowserError> {
        let start = Instant::now();
        let (mut progress, mut progressed_at) = (self.journal.progress(), start);
        loop {
            let arrivals = self.journal.arrivals;
            let answer = self.call::<Option<String>>("settle", json!([200]));
            self.catch_up()?;
            if self.is_looping() {
                return Err(BrowserError::Navigated);
            }
            let in_page = match answer {
                Err(BrowserError::Navigated) if start.elapsed() < self.timeout => continue,
                answer => answer?,
            };
            let is_parsing = in_page
                .as_deref()
                .is_some_and(|busy| busy.contains("document"));
            // What has only just arrived may not be drawn yet.
            let arriving =
                (self.journal.arrivals != arrivals).then(|| "it keeps making requests".into());
            let Some(busy) = self.journal.waiting_for().or(in_page).or(arriving) else {
                return Ok(None);
            };
            if self.journal.progress() != progress {
                (progress, progressed_at) = (self.journal.progress(), Instant::now());
            }
            let overdue = start.elapsed() > self.timeout;
            if is_parsing && overdue {
                return Err(BrowserError::TimedOut);
            }
            if overdue || (!is_parsing && progressed_at.elapsed() > PATIENCE) {
                self.journal.give_up();
                return Ok(Some(busy));
            }
        }
    }
}
