//! A run's failures, and the difference between two runs, as people read them.

use ibni_evidence::case::CaseOutcome;
use ibni_evidence::{Outcome, listed};
use ibni_pipeline::inspect::{CaseChange, Excerpt, FailedCase, RunContext, RunDiff};

use crate::text::{Text, Tone};

const CHANGES_SHOWN: usize = 10;

pub(super) fn write_context(text: &mut Text, context: &RunContext) {
    let standing = context
        .outcome
        .map_or(context.state.as_str(), Outcome::as_str);
    text.toned(Tone::Strong, format!("{} {standing}", context.kind));
    text.line(format!(
        " ({}, {}): {}",
        context.id, context.freshness, context.headline
    ));
    for failure in &context.failures {
        write_case(text.line(""), failure);
    }
    if context.omitted > 0 {
        text.line(format!("\n… and {} more", context.omitted));
    }
    for line in &context.summary {
        text.line(line);
    }
    write_excerpt(text, context.source.as_ref());
    if let Some(tail) = &context.log_tail {
        text.toned(Tone::Quiet, "\n--- end of the log ---\n")
            .line(tail);
    }
    text.toned(
        Tone::Quiet,
        format!("\nThe rest:\n  {}\n", context.more.join("\n  ")),
    );
}

fn write_case(text: &mut Text, failed: &FailedCase) {
    let case = &failed.case;
    text.line(failed.in_words());
    write_excerpt(text, failed.source.as_ref());
    for step in &case.steps {
        let mark = if step.failed { " (failed)" } else { "" };
        text.line(format!(
            "  {}- {}{mark}",
            "  ".repeat(step.depth.min(16) as usize),
            step.title
        ));
    }
    for attachment in &case.attachments {
        text.field(&attachment.name, &attachment.path);
    }
    if let Some(failure) = case
        .failure
        .as_ref()
        .filter(|failure| !failure.trace.is_empty())
    {
        text.toned(Tone::Quiet, &failure.trace).line("");
    }
}

fn write_excerpt(text: &mut Text, excerpt: Option<&Excerpt>) {
    let Some(excerpt) = excerpt else { return };
    for (number, line) in (excerpt.first_line..).zip(&excerpt.lines) {
        let (tone, mark) = if number == excerpt.line {
            (Tone::Strong, '>')
        } else {
            (Tone::Quiet, ' ')
        };
        text.toned(tone, format!("  {mark} {number:>4} | {line}").trim_end())
            .line("");
    }
}

pub(super) fn write_diff(text: &mut Text, diff: &RunDiff) {
    for (label, side) in [("before", &diff.before), ("after", &diff.after)] {
        let standing = side.outcome.map_or("unfinished", Outcome::as_str);
        text.field(
            label,
            format!("{} {} {standing}: {}", side.id, side.kind, side.headline),
        );
    }
    if let Some(files) = &diff.files {
        text.field(
            "files",
            if files.is_empty() {
                "the same".into()
            } else {
                listed(files)
            },
        );
    }
    let cases = &diff.cases;
    write_changes(text, Tone::Good, "fixed", &cases.fixed);
    write_changes(text, Tone::Bad, "broken", &cases.broken);
    write_changes(text, Tone::Strong, "added", &cases.added);
    write_changes(text, Tone::Wary, "gone", &cases.gone);
    write_changes(text, Tone::Wary, "changed", &cases.changed);
    if diff.cases_compared {
        text.line(format!("{} the same", cases.same));
    }
}

fn write_changes(text: &mut Text, tone: Tone, word: &str, changes: &[CaseChange]) {
    if changes.is_empty() {
        return;
    }
    text.toned(tone, format!("{} {word}", changes.len()))
        .line("");
    for change in changes.iter().take(CHANGES_SHOWN) {
        let outcomes: Vec<String> = [change.before, change.after]
            .iter()
            .flatten()
            .map(CaseOutcome::to_string)
            .collect();
        let file = change
            .file
            .as_ref()
            .map(|file| format!("{file}: "))
            .unwrap_or_default();
        text.line(format!(
            "  {file}{} ({})",
            change.name,
            outcomes.join(" → ")
        ));
    }
    if changes.len() > CHANGES_SHOWN {
        text.line(format!(
            "  … and {} more; --json lists them all",
            changes.len() - CHANGES_SHOWN
        ));
    }
}
