//! What an agent reads first about a review.

use ibni_evidence::counted;
use ibni_evidence::review::{Finding, FindingState, Report, Usage};
use ibni_review::Failure;

const ROOM: usize = 3200;
const LONGEST_TEXT: usize = 400;

pub(super) fn of(report: &Report) -> Vec<String> {
    let declined = report.in_state(FindingState::Declined);
    let findings: Vec<_> = report
        .blocking()
        .chain(declined)
        .chain(report.left_for_later())
        .collect();
    let mut used = 0;
    let shown = findings
        .iter()
        .map(|finding| describe(finding))
        .take_while(|lines| {
            used += lines.iter().map(String::len).sum::<usize>();
            used <= ROOM
        });
    let shown: Vec<_> = shown.collect();
    let mut lines = shown.concat();
    if shown.len() < findings.len() {
        lines.push(format!(
            "and {} more; --json has them all",
            findings.len() - shown.len()
        ));
    }
    lines.extend(spent(report.usage()));
    if report.is_handed_over() {
        lines.push("Stop here and tell the person what is open. They can `ibni waive review`, after which an edit is reviewed afresh.".into());
    } else if !report.passed() {
        lines.push("Fix every blocker and major before the next pass, or `ibni review decline ID --why TEXT`.".into());
    }
    lines
}

pub(super) fn of_failure(failure: &Failure) -> Vec<String> {
    let advice = "Nothing was judged. Try again; `ibni review brief` is the way out if no reviewer can run here.";
    spent(failure.usage)
        .into_iter()
        .chain([advice.into()])
        .collect()
}

fn describe(finding: &Finding) -> Vec<String> {
    let (id, severity) = (&finding.id, finding.severity);
    let what = format!(
        "{id} {severity} {}: {}",
        short(&finding.place()),
        short(&finding.message)
    );
    match &finding.declined_because {
        Some(why) => vec![what, format!("   declined: {}", short(why))],
        None if finding.blocks() => vec![what, format!("   proof: {}", short(&finding.proof))],
        None => vec![format!("{what} (left for later)")],
    }
}

fn short(text: &str) -> String {
    ibni_evidence::one_line(text, LONGEST_TEXT)
}

fn spent(usage: Usage) -> Option<String> {
    let tokens = usage.input_tokens? + usage.output_tokens.unwrap_or(0);
    let cost = usage
        .cost_usd
        .map(|cost| format!(", about ${cost:.2}"))
        .unwrap_or_default();
    Some(format!(
        "Spent {}{cost}.",
        counted(tokens as usize, "token")
    ))
}
