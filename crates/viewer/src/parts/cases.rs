//! A run's tests: failures in their source, and the rest in a list.

use ibni_evidence::Run;
use ibni_evidence::case::{Case, Failure};
use ibni_pipeline::{Checkout, Result};
use maud::{Markup, html};

use super::{badge, code, millis, preformatted, search, section};
use crate::view::View;

const PAGE: usize = 100;
/// Only this many failures are shown open, with their source.
const OPEN: usize = 5;

pub(crate) fn list(view: &View<'_>, run: &Run, query: &str, skip: usize) -> Result<Markup> {
    let Some(page) = view.ibni.cases(run, query, skip, PAGE)? else {
        return Ok(html! {});
    };
    let repository = view.ibni.repository(&run.subject.repository).ok();
    let turn =
        |skip: usize| view.run_link(&run.id, "", &[("q", query), ("skip", &skip.to_string())]);
    let body = html! {
        @if !view.is_export() && (page.total > 10 || !query.is_empty()) { (search(turn(0), "Test or file name", query, &[])) }
        @if page.cases.is_empty() { p.empty { "No test " @if query.is_empty() { "was reported." } @else { "matches." } } }
        @else { div.card.rows { @for (index, case) in page.cases.iter().enumerate() { (one(view, run, case, repository.as_ref().filter(|_| index < OPEN))) } } }
        @if page.total > PAGE {
            p.buttons {
                span.quiet { (skip + 1) "–" (skip + page.cases.len()) " of " (page.total) }
                @if !view.is_export() && skip > 0 { a.button href=[turn(skip.saturating_sub(PAGE))] { "Previous" } }
                @if !view.is_export() && skip + PAGE < page.total { a.button href=[turn(skip + PAGE)] { "Next" } }
            }
        }
    };
    Ok(section("Tests", body))
}

/// With a repository, a failure is shown open, in its source.
fn one(view: &View<'_>, run: &Run, case: &Case, repository: Option<&Checkout<'_>>) -> Markup {
    html! {
        details open[case.failure.is_some() && repository.is_some()] {
            summary { span.state { (badge(case.outcome)) } span.grow { (case.name) } @if let Some(ms) = case.duration_ms { span.quiet { (millis(ms)) } } }
            div.padded.stack {
                @match (&case.failure, &case.file) {
                    (Some(failure), _) => (why(view, run, failure, repository)),
                    (None, Some(file)) => (place(view, run, file, case.line)),
                    (None, None) => p.quiet { "Its runner did not say which file it is in." },
                }
                @if !case.steps.is_empty() {
                    ol.steps { @for step in &case.steps { li.bad-text[step.failed] { ("· ".repeat(step.depth as usize)) (step.title) span.quiet { " " (millis(step.duration_ms)) } } } }
                }
                div.gallery {
                    @for attachment in &case.attachments {
                        @let name = format!("{} {}", attachment.name, attachment.viewport.as_deref().unwrap_or_default());
                        @match view.picture(run, &attachment.path) {
                            Some(source) => figure { img src=(source) alt="" loading="lazy"; figcaption { (name) } },
                            None => a.button href=[view.run_link(&run.id, "/file", &[("path", &attachment.path)])] { (name) },
                        }
                    }
                }
            }
        }
    }
}

pub(crate) fn place(view: &View<'_>, run: &Run, file: &str, line: Option<u32>) -> Markup {
    html! { a.mono.place href=[view.source_link(&run.id, file, line)] { (file) @if let Some(line) = line { ":" (line) } } }
}

fn why(view: &View<'_>, run: &Run, failure: &Failure, repository: Option<&Checkout<'_>>) -> Markup {
    html! {
        (preformatted(&failure.message))
        @if let Some((expected, actual)) = failure.expected.as_ref().zip(failure.actual.as_ref()) {
            div.pair { div.green { p.label { "Expected" } (preformatted(expected)) } div.red { p.label { "Actual" } (preformatted(actual)) } }
        }
        @if let Some(file) = &failure.file {
            (place(view, run, file, failure.line))
            @if let Some(line) = failure.line.filter(|_| repository.is_some()) { (code::excerpt(repository, &run.subject.tree, file, line as usize)) }
        }
        @if !failure.trace.is_empty() { details.fold { summary { "Stack trace" } (preformatted(&failure.trace)) } }
    }
}
