//! The part of a CI job's log that says why it failed.

use std::sync::LazyLock;

use regex::Regex;

/// The time that runners put before each line. GitLab's adds the stream.
static STAMP: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?m-u)^\d{4}-\d\d-\d\dT[\d:.]+Z (\d\d[OE][ +])?").expect("the pattern is valid")
});

/// The last whole lines of the step that failed. Every runner logs its clean-up after them.
pub(crate) fn excerpt(log: &str, bytes: usize) -> String {
    let log = STAMP.replace_all(log, "");
    let mut lines: Vec<&str> = log.lines().collect();
    if let Some(end) = lines.iter().rposition(|line| ends_the_failure(line)) {
        // Only this line tells a failed script from a time-out or a lost runner.
        let reason = (lines.drain(end + 1..)).rfind(|line| line.starts_with("ERROR: Job failed"));
        lines.extend(reason);
    }
    let is_marker =
        |line: &str| line.starts_with("section_start:") || line.starts_with("section_end:");
    lines.retain(|line| !is_marker(line));
    let log = lines.join("\n");
    let log = log.trim_end();
    let start = log.ceil_char_boundary(log.len().saturating_sub(bytes));
    let whole_lines = log[start..].split_once('\n').filter(|_| start > 0);
    whole_lines.map_or(&log[start..], |(_, rest)| rest).into()
}

/// As the runners of GitHub, Gitea and GitLab each mark it.
fn ends_the_failure(line: &str) -> bool {
    line.contains("##[error]")
        || line.contains("Failure - Main ")
        || (line.starts_with("section_end:") && line.ends_with(":step_script"))
}
