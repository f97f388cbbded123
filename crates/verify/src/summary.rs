//! Cases in a few words, and failures in a few lines.

use std::fmt;

use ibni_evidence::case::{Case, CaseOutcome};
use serde::{Deserialize, Serialize};

use crate::text::clip;

/// The size of summary that an agent can read at a glance.
pub const SUMMARY_BYTES: usize = 4096;

/// How many cases ended each way.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Tally {
    /// Those that passed at once.
    pub passed: usize,
    /// Those that failed in any way, files that did not load included.
    pub failed: usize,
    /// Those that passed on a retry.
    pub flaky: usize,
    /// Those that did not run.
    pub skipped: usize,
}

impl Tally {
    /// Counts `cases`.
    pub fn of(cases: &[Case]) -> Self {
        let mut tally = Self::default();
        for case in cases {
            *match case.outcome {
                CaseOutcome::Passed => &mut tally.passed,
                CaseOutcome::Flaky => &mut tally.flaky,
                CaseOutcome::Skipped => &mut tally.skipped,
                _ => &mut tally.failed,
            } += 1;
        }
        tally
    }

    /// How many were not skipped.
    pub fn ran(self) -> usize {
        self.passed + self.failed + self.flaky
    }
}

/// `2 failed, 10 passed, 1 skipped`.
impl fmt::Display for Tally {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let counts = [
            (self.failed, "failed"),
            (self.passed, "passed"),
            (self.flaky, "flaky"),
            (self.skipped, "skipped"),
        ];
        let shown: Vec<String> = (counts.iter().filter(|(count, _)| *count > 0))
            .map(|(count, word)| format!("{count} {word}"))
            .collect();
        if shown.is_empty() {
            return f.write_str("none found");
        }
        f.write_str(&shown.join(", "))
    }
}

/// The failed cases, each with its place and reason, in at most `limit` bytes. It ends by saying
/// how many were left out, and is empty when none failed.
pub fn summarise(cases: &[Case], limit: usize) -> String {
    const LAST_LINE: usize = 32;
    let failed = || cases.iter().filter(|case| case.outcome.is_failure());
    let total = failed().count();
    let room = limit.saturating_sub(LAST_LINE);
    let share = room / total.clamp(1, 5);
    let mut summary = String::new();
    for (shown, case) in failed().enumerate() {
        let block = clip(&describe(case, share), share.saturating_sub(1));
        if summary.len() + block.len() >= room {
            summary += &format!("… and {} more\n", total - shown);
            return clip(&summary, limit);
        }
        summary += &block;
        summary.push('\n');
    }
    summary
}

/// One case with its place and reason, in lines. `room` bounds its message and values.
pub fn describe(case: &Case, room: usize) -> String {
    let how = if case.did_not_load() {
        "did not load".into()
    } else {
        case.outcome.to_string()
    };
    let mut lines = vec![format!(
        "{} ({how})",
        clip(&case.name.replace('\n', " "), 200)
    )];
    let failure = case.failure.as_deref().cloned().unwrap_or_default();
    let (file, line) = match failure.file {
        Some(file) => (Some(file), failure.line),
        None => (case.file.clone(), case.line),
    };
    if let Some(file) = &file {
        let line = line.map(|line| format!(":{line}")).unwrap_or_default();
        let test = case.file.as_ref().filter(|test| *test != file);
        lines.push(format!(
            "at {file}{line}{}",
            test.map(|test| format!(", from {test}"))
                .unwrap_or_default()
        ));
    }
    let raised = failure
        .exception
        .filter(|_| case.outcome != CaseOutcome::AssertionFailed);
    let message = format!(
        "{}{}",
        raised.map(|name| name + ": ").unwrap_or_default(),
        failure.message
    );
    let message = clip(&message, room / 2);
    lines.extend(
        message
            .lines()
            .filter(|line| !line.trim().is_empty())
            .map(str::to_owned),
    );
    if let (Some(expected), Some(actual)) = (failure.expected, failure.actual)
        && !regex!(r"(?mi)^\s*(expected[a-z ]*|right):").is_match(&message)
    {
        let one_line = |text: &str| {
            clip(
                &text.split_whitespace().collect::<Vec<_>>().join(" "),
                room / 8,
            )
        };
        lines.push(format!("expected: {}", one_line(&expected)));
        lines.push(format!("actual:   {}", one_line(&actual)));
    }
    lines.join("\n  ")
}
