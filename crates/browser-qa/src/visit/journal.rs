//! What a page has done since it was opened, and the console and network checks on that.

use std::collections::{BTreeMap, HashSet};
use std::sync::LazyLock;
use std::time::{Duration, Instant};

use ibni_evidence::qa::{Check, Severity};
use regex::Regex;

use crate::browser::Event;
use crate::fault::Fault;

/// A body that is still open this long after its headers is a stream, or is never read.
const BODY_PATIENCE: Duration = Duration::from_millis(700);
/// One message counts this many times at most, and one view holds this many faults.
const MOST_REPEATS: usize = 5;
const MOST_FAULTS: usize = 200;
/// How an app turns down what a flow entered. An error state is often the flow's very purpose.
const REFUSALS: [u16; 6] = [400, 401, 403, 409, 422, 429];

/// What differs between two runs of one fault: hosts, positions, ids, hashes and times.
static INCIDENTAL: LazyLock<Regex> = LazyLock::new(|| {
    let parts = [
        r"\w+://(localhost|127\.0\.0\.1|\[::1\]):\d+",
        r"\?[\w=&%.-]+",
        r"[-.][\w-]{8}\.(js|css)\b",
        r"[0-9a-f]{8}[0-9a-f-]*",
        r"(:|/|line |column )\d+\b",
        r"\d+\.\d+|\d+ ?ms\b|\d{4,}",
    ];
    Regex::new(&format!("(?-u){}", parts.join("|"))).expect("a valid pattern")
});

struct Request {
    method: String,
    url: String,
    awaited: bool,
    answered: Option<(u16, Instant)>,
}

#[derive(Default)]
pub(super) struct Journal {
    open: BTreeMap<String, Request>,
    fetched: HashSet<String>,
    faults: Vec<Fault>,
    document: String,
    /// Whether a flow has clicked or typed, so that dialogs and refusals are expected.
    pub acted: bool,
    pub navigations: usize,
    /// Counts the awaited requests that have ended.
    pub arrivals: usize,
    pub last_status: Option<u16>,
}

impl Journal {
    pub(super) fn record(&mut self, event: Event) {
        match event {
            Event::Navigated { url } => self.navigated(url),
            Event::Requested {
                id,
                method,
                url,
                awaited,
            } if url.starts_with("http") => {
                let url = url.split(['?', '#']).next().unwrap_or_default().to_owned();
                self.open.insert(
                    id,
                    Request {
                        method,
                        url,
                        awaited,
                        answered: None,
                    },
                );
            }
            Event::Requested { .. } => {}
            Event::Answered { id, status } => self.answered(&id, status),
            Event::Ended { id, error } => self.ended(&id, error),
            Event::Error {
                text,
                source,
                uncaught,
            } => self.add(console_fault(&text, source, uncaught)),
            Event::Dialog { .. } if self.acted => {}
            Event::Dialog { message } => {
                let text = format!("The page opens a dialog as it loads: {message}");
                let fix = "Show the message in the page instead.";
                self.add(
                    Fault::new(Check::Render, "dialog", Severity::Major, text, fix)
                        .about(identity(&message)),
                );
            }
        }
    }

    /// Grows while the page fetches things it has not fetched before, which a poll does not.
    pub(super) fn progress(&self) -> usize {
        self.fetched.len() + self.navigations
    }

    pub(super) fn waiting_for(&self) -> Option<String> {
        let is_due = |request: &&Request| {
            request.awaited
                && request
                    .answered
                    .is_none_or(|(_, at)| at.elapsed() < BODY_PATIENCE)
        };
        let request = self.open.values().find(is_due)?;
        Some(format!(
            "{} {} has not answered",
            request.method, request.url
        ))
    }

    /// Stops waiting for what is open, so that one long poll delays a flow only once.
    pub(super) fn give_up(&mut self) {
        self.open
            .values_mut()
            .for_each(|request| request.awaited = false);
    }

    pub(super) fn take_faults(&mut self) -> Vec<Fault> {
        let mut faults = std::mem::take(&mut self.faults);
        // Requests end in any order.
        faults.sort_by(|a, b| (&a.identity, &a.message).cmp(&(&b.identity, &b.message)));
        faults
    }

    fn navigated(&mut self, url: String) {
        // A development server reloads the page once it has built what the first load lacked.
        if url == self.document && !self.acted {
            self.faults.retain(|fault| fault.check == Check::Render);
        }
        self.open
            .retain(|_, request| url.starts_with(&request.url) && request.answered.is_some());
        self.document = url;
        self.navigations += 1;
    }

    fn answered(&mut self, id: &str, status: u16) {
        let Some(request) = self.open.get_mut(id) else {
            return;
        };
        request.answered = Some((status, Instant::now()));
        self.last_status = Some(status);
        if status >= 400 {
            let expected = self.acted && REFUSALS.contains(&status);
            let severity = if expected {
                Severity::Minor
            } else {
                Severity::Major
            };
            let fault = network_fault(request, &format!("answered {status}"), severity);
            fault.into_iter().for_each(|fault| self.add(fault));
        }
    }

    fn ended(&mut self, id: &str, error: Option<String>) {
        let Some(request) = self.open.remove(id) else {
            return;
        };
        self.arrivals += usize::from(request.awaited);
        self.fetched.insert(identity(&request.url));
        let is_reported = request.answered.is_some_and(|(status, _)| status >= 400);
        let failure = error.filter(|_| !is_reported);
        if let Some(fault) = failure.and_then(|error| {
            network_fault(&request, &format!("failed ({error})"), Severity::Major)
        }) {
            self.add(fault);
        }
    }

    fn add(&mut self, fault: Fault) {
        let repeats = self
            .faults
            .iter()
            .filter(|other| other.identity == fault.identity)
            .count();
        if repeats < MOST_REPEATS && self.faults.len() < MOST_FAULTS {
            self.faults.push(fault);
        }
    }
}

pub(super) fn identity(text: &str) -> String {
    INCIDENTAL.replace_all(text, "").into_owned()
}

fn console_fault(text: &str, source: Option<String>, uncaught: bool) -> Fault {
    let line = text.trim().lines().next().unwrap_or_default();
    let line = line
        .strip_prefix("Uncaught ")
        .filter(|_| uncaught)
        .unwrap_or(line);
    let (rule, lead, fix) = match uncaught {
        true => (
            "exception",
            "Uncaught",
            "Fix the code that throws, or handle the error where it is called.",
        ),
        false => ("error", "Console error:", "Fix what the message reports."),
    };
    let source = source
        .map(|source| format!(" (at {source})"))
        .unwrap_or_default();
    Fault::new(
        Check::Console,
        rule,
        Severity::Major,
        format!("{lead} {line}{source}"),
        fix,
    )
    .about(identity(line))
}

fn network_fault(
    Request { method, url, .. }: &Request,
    outcome: &str,
    severity: Severity,
) -> Option<Fault> {
    // The browser asks for this by itself.
    if url.ends_with("/favicon.ico") {
        return None;
    }
    let fix = "Correct the address, or make the server answer it.";
    let fault = Fault::new(
        Check::Network,
        "failed-request",
        severity,
        format!("{method} {url} {outcome}."),
        fix,
    );
    Some(fault.about(format!("{method} {} {outcome}", identity(url))))
}
