//! Whether the browser came to the page that was asked for.

use ibni_evidence::qa::{Check, Severity};
use url::Url;

use super::inspect::Measures;
use crate::fault::Fault;
use crate::{BrowserError, Plan};

/// Why a page is visited.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Source {
    /// The plan names it, so it must render.
    Named,
    /// A crawl found a link to it.
    Linked,
}

/// What is wrong with where the browser ended up, if it is not a page of the app to check.
pub(super) fn judge(
    measures: &Measures,
    ended: &Url,
    asked: Option<(&Url, Source)>,
    plan: &Plan,
) -> Option<Fault> {
    let source = asked.map_or(Source::Named, |(_, source)| source);
    if measures.status >= 400 {
        return Some(error_status(measures.status, source));
    }
    if !ended.scheme().starts_with("http") {
        return Some(failure(
            &BrowserError::Unreachable("the browser shows its error page".into()),
            None,
            source,
            plan,
        ));
    }
    let (asked, _) = asked?;
    let route = |url: &Url| {
        format!(
            "{}#{}",
            url.path().trim_end_matches('/'),
            url.fragment().unwrap_or_default().trim_matches('/')
        )
    };
    let is_elsewhere = route(ended) != route(asked) || ended.origin() != asked.origin();
    // A move to https or to www is still the same site.
    let site = |url: &Url| {
        url.host_str()
            .map(|host| host.trim_start_matches("www.").to_owned())
    };
    let (rule, what) = if measures.asks_for_password && is_elsewhere {
        ("log-in", "a log-in screen")
    } else if site(ended) != site(asked) {
        ("other-site", "another site")
    } else {
        return None;
    };
    let mut place = ended.clone();
    place.set_query(None);
    let message = format!(
        "The browser ended at {what}, {}, and never saw this page.",
        plan.name_of(&place)
    );
    let severity = if source == Source::Named {
        Severity::Blocker
    } else {
        Severity::Minor
    };
    Some(Fault::new(
        Check::Render,
        rule,
        severity,
        message,
        "Give QA a log-in flow (qa.login), or name the page it should see.",
    ))
}

fn error_status(status: u16, source: Source) -> Fault {
    let message = format!("The page answered with status {status}.");
    match (source, status) {
        (Source::Linked, 401 | 403) => Fault::new(
            Check::Render,
            "log-in",
            Severity::Minor,
            message,
            "Give QA a log-in flow (qa.login).",
        ),
        (Source::Linked, 404 | 410) => Fault::new(
            Check::Render,
            "broken-link",
            Severity::Major,
            message,
            "Correct or remove the link that leads here.",
        ),
        _ => Fault::unrendered(
            "error-status",
            message,
            "Look in the server's log for why, or correct the page's path.",
        ),
    }
}

/// The finding for a page that could not be inspected at all.
pub(super) fn failure(
    error: &BrowserError,
    status: Option<u16>,
    source: Source,
    plan: &Plan,
) -> Fault {
    if let Some(status @ 400..) = status {
        return error_status(status, source);
    }
    let (rule, message, fix) = match error {
        BrowserError::TimedOut => (
            "no-answer",
            format!(
                "The page did not answer within {} s.",
                plan.timeout.as_secs()
            ),
            "Look for a request that the server never ends, or a script that never returns.",
        ),
        BrowserError::Navigated => (
            "reload-loop",
            "The page keeps reloading or redirecting.".into(),
            "Find what navigates as the page loads, and make it stop once it has.",
        ),
        BrowserError::Crashed => (
            "crash",
            "The page crashed its tab.".into(),
            "Look for runaway memory use or recursion.",
        ),
        BrowserError::Unreachable(why) => (
            "unreachable",
            format!("The page could not be loaded: {why}."),
            "Check that the app is running and serves this address.",
        ),
        other => (
            "unchecked",
            format!("The page could not be checked: {other}."),
            "Look for a script that replaces the browser's built-in functions.",
        ),
    };
    Fault::unrendered(rule, message, fix)
}
