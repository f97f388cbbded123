//! A run's log: searched, and followed while the run goes on.

use ibni_evidence::{Run, State};
use ibni_pipeline::Result;
use ibni_process::{plain, read_log};
use maud::{Markup, html};

use crate::parts::{heading, search};
use crate::view::View;

/// How many lines a run's own page shows.
pub(crate) const TAIL: usize = 30;
const MOST_LINES: usize = 2000;
const LONGEST_LINE: usize = 2000;

/// `file` is a service's log; the run's own if empty.
pub(crate) fn page(view: &View<'_>, run: &Run, file: &str, query: &str) -> Result<Markup> {
    let whole = if file.is_empty() { "log" } else { file };
    Ok(view.page("Log", html! {
        (heading(view, run, true, html! { "Log " span.quiet.mono { (file.rsplit('/').next().unwrap_or_default()) } }))
        (search(view.run_link(&run.id, "/log", &[]), "Text in the log", query, &[("file", file)]))
        @if file.is_empty() { (following(view, run, query, MOST_LINES)?) } @else { (lines(view, run, file, query, MOST_LINES)?) }
        @if view.ibni.run_file(run, whole).is_ok() { p.buttons { a.button href=[view.run_link(&run.id, "/file", &[("path", whole)])] { "Download" } } }
    }))
}

/// The last lines, which the page's script keeps current until the run ends.
pub(crate) fn following(view: &View<'_>, run: &Run, query: &str, last: usize) -> Result<Markup> {
    let fields = [
        ("state", run.state.as_str()),
        ("q", query),
        ("last", &last.to_string()),
    ];
    let live = view
        .run_link(&run.id, "/live", &fields)
        .filter(|_| !run.is_finished());
    Ok(html! { div data-live=[live] { (lines(view, run, "", query, last)?) } })
}

/// The last lines that hold `query`, with their numbers.
pub(crate) fn lines(
    view: &View<'_>,
    run: &Run,
    file: &str,
    query: &str,
    last: usize,
) -> Result<Markup> {
    let text = view
        .ibni
        .run_file(run, if file.is_empty() { "log" } else { file })
        .ok()
        .map(read_log)
        .transpose()?
        .unwrap_or_default();
    let needle = query.to_ascii_lowercase();
    let haystack = if query.is_empty() {
        String::new()
    } else {
        text.to_ascii_lowercase()
    };
    let mut lowered = haystack.lines();
    let matching: Vec<_> = (1..)
        .zip(text.lines())
        .filter(|_| lowered.next().is_none_or(|line| line.contains(&needle)))
        .collect();
    let shown = &matching[matching.len().saturating_sub(last.min(MOST_LINES))..];
    Ok(html! {
        @if shown.is_empty() {
            p.empty {
                @if !query.is_empty() { "No line matches." }
                @else if run.state == State::Queued { "It is waiting for its turn." }
                @else if run.is_finished() { "It printed nothing." }
                @else { "Nothing has been printed yet." }
            }
        } @else {
            @if shown.len() < matching.len() { p.quiet { "The last " (shown.len()) " of " (matching.len()) " lines." } }
            div.card.code { @for (number, line) in shown { div.line { span.no { (number) } code { (plain(&line[..line.floor_char_boundary(LONGEST_LINE)])) } } } }
        }
    })
}
