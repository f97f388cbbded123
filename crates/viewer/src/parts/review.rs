//! A second agent's findings and judgements.

use ibni_evidence::Run;
use ibni_evidence::review::{Finding, FindingState, Report};
use maud::{Markup, html};

use super::cases::place;
use super::{badge, code, section};
use crate::view::View;

/// More than this are listed without their source.
const IN_SOURCE: usize = 10;

pub(crate) fn finding(finding: &Finding) -> Markup {
    html! {
        p { (badge(finding.severity)) " " @if finding.state != FindingState::Open { (badge(finding.state)) " " } strong { (finding.id) } " " (finding.message) }
        p.quiet { (finding.proof) }
        @if let Some(why) = &finding.declined_because { p { "Declined by the author: " (why) } }
    }
}

/// A fixed finding can quote code that was never committed, so an export leaves those out.
pub(crate) fn shown(view: &View<'_>, report: &Report) -> Vec<Finding> {
    report
        .findings
        .iter()
        .filter(|finding| !view.is_export() || finding.state != FindingState::Fixed)
        .cloned()
        .collect()
}

pub(crate) fn report(view: &View<'_>, run: &Run, report: &Report) -> Markup {
    let repository = view.ibni.repository(&run.subject.repository).ok();
    let judgement = |holds: Markup, what: &str, why: &str| html! { li.row { span.state { (holds) } span.grow { (what) br; span.quiet { (why) } } } };
    section(
        "Review",
        html! {
            @if report.findings.is_empty() { p.empty { "The reviewer found nothing." } }
            @for (index, found) in shown(view, report).iter().enumerate() {
                div.card.padded.stack {
                    (finding(found))
                    @if let Some(file) = &found.file {
                        (place(view, run, file, found.line))
                        @if let Some(line) = found.line.filter(|_| index < IN_SOURCE && found.state != FindingState::Fixed) {
                            (code::excerpt(repository.as_ref(), &run.subject.tree, file, line as usize))
                        }
                    }
                }
            }
            @if !report.criteria.is_empty() {
                h3 { "Is each criterion met?" }
                ul.card.rows { @for criterion in &report.criteria { (judgement(badge(criterion.met), &criterion.text, &criterion.why)) } }
            }
            @if let Some(tests) = report.tests.as_ref().filter(|tests| !tests.is_empty()) {
                h3 { "Does each new test assert what its name says?" }
                ul.card.rows { @for test in tests { (judgement(badge(test.asserts_its_name), &test.name, &test.why)) } }
            }
            @if let Some(undo) = &report.undo { p { "Undoing it is " (undo.effort) ". " (undo.why) } }
            @for skipped in &report.skipped { p.quiet { "Not reviewed: " (skipped.file) " (" (skipped.reason) ")" } }
        },
    )
}
