//! Pieces that several pages share.

pub(crate) mod cases;
pub(crate) mod code;
pub(crate) mod proof;
pub(crate) mod review;
pub(crate) mod screens;
pub(crate) mod services;

use std::fmt::Display;

use ibni_evidence::{Run, span};
use jiff::Timestamp;
use maud::{Markup, html};

use crate::view::View;

/// A word from one of ibni's vocabularies, coloured by what it means.
pub(crate) fn badge(word: impl Display) -> Markup {
    let word = word.to_string().replace('_', " ");
    let tone = match word.as_str() {
        "passed" | "fresh" | "done" | "accepted" | "proven" | "caught" | "fixed" | "ready"
        | "yes" | "gate open" => "good",
        "failed" | "assertion failed" | "errored" | "setup error" | "timed out" | "invalidated"
        | "no tests" | "blocker" | "major" | "never failed" | "failing" | "not run" | "no"
        | "changes requested" => "bad",
        "running" | "queued" => "busy",
        "not needed" | "pending" | "skipped" | "nit" | "not assessed" | "named" | "old"
        | "isolated" => "plain",
        _ => "wary",
    };
    html! { span.badge.(tone) { (word) } }
}

/// A run's outcome, or its state while it has none.
pub(crate) fn standing(run: &Run) -> Markup {
    badge(run.standing())
}

pub(crate) fn ago(at: Timestamp) -> Markup {
    let seconds = Timestamp::now().duration_since(at).as_secs();
    html! { time datetime=(at) title=(at.strftime("%Y-%m-%d %H:%M:%S UTC")) { @if seconds < 60 { "just now" } @else { (span(seconds as f64)) " ago" } } }
}

pub(crate) fn millis(ms: u64) -> String {
    if ms < 1000 {
        format!("{ms} ms")
    } else {
        span(ms as f64 / 1000.0)
    }
}

pub(crate) fn section(title: &str, body: Markup) -> Markup {
    html! { section { h2 { (title) } (body) } }
}

/// A table that scrolls by itself on a narrow screen.
pub(crate) fn table(label: &str, header: &[&str], rows: Markup) -> Markup {
    html! {
        div.card.scroll tabindex="0" role="group" aria-label=(label) {
            table { thead { tr { @for name in header { th scope="col" { (name) } } } } tbody { (rows) } }
        }
    }
}

/// Text that keeps its line breaks.
pub(crate) fn preformatted(text: &str) -> Markup {
    html! { pre { (ibni_process::plain(text)) } }
}

pub(crate) fn search(
    action: Option<String>,
    label: &str,
    query: &str,
    keep: &[(&str, &str)],
) -> Markup {
    html! {
        form.search action=[action] role="search" {
            @for (name, value) in keep.iter().filter(|(_, value)| !value.is_empty()) { input type="hidden" name=(name) value=(value); }
            input type="search" name="q" value=(query) aria-label=(label) placeholder=(label);
            button { "Search" }
        }
    }
}

/// A page's heading, below the way back to its task and perhaps its run.
pub(crate) fn heading(view: &View<'_>, run: &Run, is_below_run: bool, title: Markup) -> Markup {
    let name = run.subject.task.clone().unwrap_or_else(|| {
        run.subject
            .checkout
            .join(&run.subject.project)
            .file_name()
            .unwrap_or_default()
            .to_string_lossy()
            .into_owned()
    });
    html! {
        nav.crumbs aria-label="Breadcrumb" {
            a href=[view.link("task", &[("work", &run.subject.work)])] { (name) }
            @if is_below_run { a href=[view.run_link(&run.id, "", &[])] { (run.kind) " " (run.id) } }
        }
        h1 { (title) }
    }
}

/// Runs, newest first.
pub(crate) fn timeline(
    view: &View<'_>,
    runs: &[Run],
    current: Option<&ibni_evidence::TreeId>,
) -> Markup {
    html! {
        ol.card.rows {
            @for run in runs {
                li {
                    a.row href=[view.run_link(&run.id, "", &[])] {
                        span.name { (run.kind) } span.state { (standing(run)) }
                        // An export must not quote a run on code that was never committed.
                        span.grow { @if !view.is_export() || current == Some(&run.subject.tree) { (run.headline) } @if run.reused.is_some() { span.quiet { " · reused" } } }
                        span.quiet { @if current.is_some_and(|tree| *tree != run.subject.tree) { "other code · " } (ago(run.requested_at)) }
                    }
                }
            }
        }
    }
}
