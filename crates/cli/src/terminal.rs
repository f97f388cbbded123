//! Talking to whoever is at standard error: progress, and questions for a person.

use std::cell::RefCell;
use std::collections::HashSet;
use std::io::{IsTerminal, Write, stderr, stdin};
use std::time::Duration;

use ibni_pipeline::person::Person;
use ibni_process::plain;
use indicatif::{ProgressBar, ProgressStyle};

use crate::text::Text;

/// Progress: one live line on a terminal, and anywhere else each distinct line, once.
pub(crate) struct Ticker {
    spinner: Option<ProgressBar>,
    said: RefCell<HashSet<String>>,
}

impl Ticker {
    pub(crate) fn start() -> Self {
        let spinner = Some(ProgressBar::new_spinner()).filter(|spinner| !spinner.is_hidden());
        if let (Some(spinner), Ok(style)) = (
            &spinner,
            ProgressStyle::with_template("{spinner} {elapsed:>3} {wide_msg}"),
        ) {
            spinner.set_style(style);
            spinner.enable_steady_tick(Duration::from_millis(100));
        }
        Self {
            spinner,
            said: RefCell::default(),
        }
    }

    /// Whether one line is redrawn, rather than a line printed for each change.
    pub(crate) fn is_live(&self) -> bool {
        self.spinner.is_some()
    }

    /// Says what is going on now.
    pub(crate) fn show(&self, message: &str) {
        let message = plain(message).replace('\n', " ");
        match &self.spinner {
            Some(spinner) => spinner.set_message(message),
            None if self.said.borrow_mut().insert(message.clone()) => {
                drop(writeln!(stderr(), "{message}"))
            }
            None => {}
        }
    }

    /// Prints something that stays.
    pub(crate) fn keep(&self, text: &Text) {
        let print = || drop(anstream::stderr().write_all(text.as_str().as_bytes()));
        match &self.spinner {
            Some(spinner) => spinner.suspend(print),
            None => print(),
        }
    }
}

impl Drop for Ticker {
    fn drop(&mut self) {
        self.spinner.iter().for_each(ProgressBar::finish_and_clear);
    }
}

/// Whoever is typing at this terminal. An answer piped in is not a person's.
pub(crate) struct AtTerminal;

impl Person for AtTerminal {
    fn confirms(&self, question: &str) -> Option<bool> {
        if !stdin().is_terminal() {
            return None;
        }
        write!(stderr(), "{} Type yes to agree: ", plain(question)).ok()?;
        let answer = stdin().lines().next()?.ok()?;
        Some(matches!(answer.trim().to_lowercase().as_str(), "y" | "yes"))
    }
}
