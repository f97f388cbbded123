//! A QA report as a run's verdict, summary and attachment.

use std::path::{Path, PathBuf};

use ibni_evidence::Outcome;
use ibni_evidence::qa::{Finding, QaReport};
use ibni_runs::{Site, Verdict};
use serde_json::json;

use crate::Result;
use crate::runs::{REPORT, SUMMARY};

/// With the rest of a run's lines, this keeps what an agent reads to about 4 KB.
const FINDINGS_BYTES: usize = 2600;

/// The folder that a report's pictures are relative to.
pub(super) fn pictures(site: &Site<'_>) -> PathBuf {
    site.folder.path().join("pictures")
}

pub(super) fn record(site: &Site<'_>, report: &QaReport) -> Result<Verdict> {
    let folder = pictures(site);
    let mut record = serde_json::to_value(report)?;
    record["pictures"] = json!(folder);
    for (index, shot) in report.screenshots.iter().enumerate() {
        record["screenshots"][index]["file"] = json!(folder.join(&shot.path));
    }
    site.folder.attach(REPORT, &record)?;
    site.folder
        .attach(SUMMARY, &summary(report, &folder, site.run.id.as_str()))?;
    Ok(verdict(report))
}

fn verdict(report: &QaReport) -> Verdict {
    let blocking = report.blocking().count();
    let old = report
        .findings
        .iter()
        .filter(|finding| !finding.new)
        .count();
    let changed = report
        .screenshots
        .iter()
        .filter(|shot| !shot.changes.is_empty() || shot.before.is_none());
    let mut counts = format!(
        "{blocking} blocking, {} minor",
        report.findings.len() - blocking - old
    );
    if report.compared {
        counts += &format!(", {old} old; {} of", changed.count());
    } else {
        counts += " in";
    }
    counts += &format!(
        " {} views{}",
        report.screenshots.len(),
        if report.compared { " changed" } else { "" }
    );
    match report.not_run.first() {
        _ if blocking > 0 => Verdict::new(Outcome::Failed, counts),
        Some(skipped) => Verdict::new(
            Outcome::SetupError,
            format!("the {} check did not run; {counts}", skipped.check),
        ),
        None => Verdict::new(Outcome::Passed, counts),
    }
}

fn summary(report: &QaReport, folder: &Path, run: &str) -> Vec<String> {
    let mut lines: Vec<_> = report
        .not_run
        .iter()
        .take(5)
        .map(|skipped| format!("Not run: {}: {}", skipped.check, skipped.reason))
        .collect();
    let mut bytes = 0;
    let new = report
        .findings
        .iter()
        .filter(|finding| finding.new)
        .map(describe);
    let shown: Vec<_> = new
        .take_while(|lines| {
            bytes += lines.iter().map(String::len).sum::<usize>();
            bytes <= FINDINGS_BYTES
        })
        .collect();
    let rest = report.findings.len() - shown.len();
    lines.extend(shown.into_iter().flatten());
    if rest > 0 {
        lines.push(format!(
            "{rest} more, old ones included: `ibni runs show {run} --json`"
        ));
    }
    lines.extend(
        report
            .contact_sheet
            .iter()
            .map(|sheet| format!("Every page at a glance: {}", folder.join(sheet).display())),
    );
    lines
}

fn describe(finding: &Finding) -> Vec<String> {
    let Finding {
        severity,
        check,
        page,
        message,
        fix,
        ..
    } = finding;
    let viewports: Vec<_> = finding.viewports.iter().map(ToString::to_string).collect();
    let state = finding.state.iter().map(|state| format!(" ({state})"));
    let selector = finding
        .selector
        .iter()
        .map(|selector| format!(": {selector}"));
    let count = (finding.count > 1).then(|| format!(" (×{})", finding.count));
    let place: String = state
        .chain([format!(" at {}", viewports.join(", "))])
        .chain(selector)
        .chain(count)
        .collect();
    let mut lines = vec![
        format!("{severity} {check} on {page}{place}"),
        format!("  {message}"),
    ];
    if finding.blocks() {
        let picture = finding
            .picture
            .iter()
            .map(|picture| format!(" [{picture}]"));
        lines.push(
            [format!("  Fix: {fix}")]
                .into_iter()
                .chain(picture)
                .collect(),
        );
    }
    lines
}
