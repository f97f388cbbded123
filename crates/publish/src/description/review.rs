//! What the second agent made of the change.

use ibni_evidence::review::{Finding, FindingState, Holds};

use super::Description;
use crate::markdown::Pen;

/// Everything but the open minors and nits, which are left for later.
pub(super) fn lines(of: &Description<'_>) -> Vec<String> {
    let (pen, Some(review)) = (of.pen(), &of.reports.review) else {
        return Vec::new();
    };
    let findings = review.findings.iter();
    let findings = findings.filter(|one| one.blocks() || one.state != FindingState::Open);
    let mut lines: Vec<_> = findings.map(|one| finding(pen, one)).collect();
    let tests = review.tests.iter().flatten();
    for test in tests.filter(|test| test.asserts_its_name == Holds::No) {
        let (name, why) = (pen.code(&test.name), pen.text(&test.why));
        lines.push(format!("{name} does not assert what its name says: {why}"));
    }
    if review.tests.is_none() {
        lines.push("Whether tests assert what their names say: not assessed".into());
    }
    lines.push(match &review.undo {
        Some(undo) => format!("To undo: {}. {}", undo.effort, pen.text(&undo.why)),
        None => "To undo: not assessed".into(),
    });
    for skipped in &review.skipped {
        let (file, reason) = (pen.code(&skipped.file), pen.text(&skipped.reason));
        lines.push(format!("Not shown {file}: {reason}"));
    }
    lines
}

pub(super) fn left_for_later<'a>(of: &'a Description<'_>) -> impl Iterator<Item = String> + 'a {
    let findings = (of.reports.review.iter()).flat_map(|review| review.left_for_later());
    findings.map(|one| finding(of.pen(), one))
}

/// The words that follow a done criterion.
pub(super) fn on_criterion(of: &Description<'_>, text: &str) -> String {
    let mut verdicts = of.reports.review.iter().flat_map(|review| &review.criteria);
    let Some(verdict) = verdicts.find(|verdict| verdict.text == text) else {
        return String::new();
    };
    match verdict.met {
        Holds::Yes => " _(reviewer: met)_".into(),
        Holds::NotAssessed => " _(reviewer: not assessed)_".into(),
        Holds::No => format!(" **Reviewer: not met.** {}", of.pen().text(&verdict.why)),
    }
}

fn finding(pen: Pen<'_>, finding: &Finding) -> String {
    let Finding {
        severity, state, ..
    } = finding;
    let (place, message) = (pen.code(&finding.place()), pen.text(&finding.message));
    let line = format!("**{severity}**, {state}, in {place}: {message}");
    match &finding.declined_because {
        Some(why) => format!("{line}<br>The author says: {}", pen.text(why)),
        None => line,
    }
}
