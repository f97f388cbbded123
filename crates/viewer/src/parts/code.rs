//! Source and diffs, with line numbers.

use std::ops::RangeInclusive;

use ibni_evidence::TreeId;
use ibni_evidence::review::Finding;
use ibni_pipeline::Checkout;
use ibni_pipeline::browse::{FileDiff, SourceFile};
use maud::{Markup, html};

use super::review;
use crate::highlight;

/// The lines of a captured file that are in `shown`, with one of them marked.
pub(crate) fn listing(
    repository: Option<&Checkout<'_>>,
    tree: &TreeId,
    path: &str,
    shown: RangeInclusive<usize>,
    marked: usize,
) -> Markup {
    let file = repository.map_or(
        SourceFile::Unavailable("Its repository has been moved or deleted."),
        |repository| repository.captured(tree, path),
    );
    let is_whole = *shown.end() == usize::MAX;
    match file {
        SourceFile::Unavailable(why) => html! { p.quiet { (why) } },
        SourceFile::Text(text) => html! {
            div.code {
                @for (number, line) in (1..).zip(highlight::lines(path, &text)).filter(|(number, _)| shown.contains(number)) {
                    div.line.marked[number == marked] id=[is_whole.then(|| format!("L{number}"))] { span.no { (number) } code { (line) } }
                }
            }
        },
    }
}

/// A few lines around one.
pub(crate) fn excerpt(
    repository: Option<&Checkout<'_>>,
    tree: &TreeId,
    path: &str,
    line: usize,
) -> Markup {
    listing(
        repository,
        tree,
        path,
        line.saturating_sub(4)..=line + 3,
        line,
    )
}

/// A change, with the reviewer's findings on their lines.
pub(crate) fn diff(files: &[FileDiff], findings: &[Finding]) -> Markup {
    html! {
        @for file in files {
            details.card open[file.hunks.is_some()] {
                summary {
                    span.grow.mono { @if let Some(old) = &file.old_path { (old) " → " } (file.path) }
                    @if let Some((added, removed)) = file.lines { span.good-text { "+" (added) } span.bad-text { "−" (removed) } }
                }
                @match &file.hunks {
                    Some(text) => div.code { (hunks(text, &file.path, findings)) },
                    None => p.quiet.padded { "This file is binary, or too long to show here." },
                }
            }
        }
    }
}

fn hunks(text: &str, path: &str, findings: &[Finding]) -> Markup {
    let mut next = 0;
    let line = |line: &str| {
        if line.starts_with("@@") {
            next = line
                .split('+')
                .nth(1)
                .and_then(|new| new.split([',', ' ']).next()?.parse().ok())
                .unwrap_or(1);
            return html! { div.line.hunk { span.no {} code { (line) } } };
        }
        let number = (!line.starts_with(['-', '\\'])).then_some(next);
        next += u32::from(number.is_some());
        let here = findings.iter().filter(|finding| {
            number.is_some() && finding.line == number && finding.file.as_deref() == Some(path)
        });
        html! {
            div.line.added[line.starts_with('+')].removed[line.starts_with('-')] { span.no { @if let Some(number) = number { (number) } } code { (line) } }
            @for finding in here { div.remark { (review::finding(finding)) } }
        }
    };
    let lines: Vec<Markup> = text.lines().map(line).collect();
    html! { @for line in lines { (line) } }
}
