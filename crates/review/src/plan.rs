//! Whether a reviewer has to be asked, and what it is to be shown.

use std::collections::{HashMap, HashSet};

use ibni_evidence::review::{CriterionVerdict, FORMAT, FindingState, Holds, Report, Skipped};
use ibni_evidence::{ChangedFile, FileKind, TreeId};
use ibni_git::{FileChange, GitError, Repo};
use ibni_process::Redactor;

use crate::brief::Context;
use crate::{Round, rules, split};

const PART_BYTES: usize = 96 << 10;
const MAX_DIFF_BYTES: usize = 4 << 20;
/// Keeps a command line well within the system's limit.
const FILES_PER_COMMAND: usize = 200;

/// The change to review.
#[derive(Clone, Copy)]
pub struct Request<'a> {
    /// A repository that can read every tree under review.
    pub repo: &'a Repo,
    /// The tree that the change starts from.
    pub base: &'a TreeId,
    /// The snapshot.
    pub tree: &'a TreeId,
    /// The snapshot's [`code`](ibni_evidence::Subject::code).
    pub code: &'a str,
    /// What differs between the two.
    pub files: &'a [ChangedFile],
    /// What done means.
    pub criteria: &'a [String],
    /// A line for each check that has run.
    pub evidence: &'a [String],
    /// Masks secrets in briefs and in answers.
    pub redactor: &'a Redactor,
}

/// What a request calls for.
#[derive(Debug)]
pub enum Plan {
    /// There is nothing new to read, so this report stands.
    Settled(Report),
    /// The passes are used up. This is the last report, and it may describe older code.
    HandedOver(Report),
    /// A reviewer has to be asked.
    Ask(Round),
}

/// Why no brief could be written.
#[derive(Debug, thiserror::Error)]
pub enum PlanError {
    /// The diff could not be read.
    #[error(transparent)]
    Git(#[from] GitError),
    /// The diff is past the limit.
    #[error(
        "the diff is over 4 MiB, too much to review; split the change, or mark generated files \
         `linguist-generated` in the target branch's .gitattributes"
    )]
    TooLarge,
}

/// Decides the next step of a review, given its reports so far, oldest first.
pub fn plan(request: &Request<'_>, history: &[Report]) -> Result<Plan, PlanError> {
    let same_code = || history.iter().rev().filter(|it| it.code == request.code);
    let same_tree = same_code().find(|it| it.tree == *request.tree);
    // An edit to documentation needs no pass, unless it may be the fix for a finding.
    let known = same_tree.or_else(|| same_code().next().filter(|it| it.passed()));
    let last = history.last();
    if let Some((known, last)) = known.zip(last) {
        let mut report = carried(request, Some(known));
        // Going back to an older tree does not give its passes back.
        report.passes.clone_from(&last.passes);
        return Ok(Plan::Settled(account_for_files(request, report)?));
    }
    if let Some(last) = last.filter(|last| last.is_handed_over()) {
        return Ok(Plan::HandedOver(last.clone()));
    }

    let report = account_for_files(request, carried(request, last))?;
    let (from, shown, touched) = unread(request, &report, last)?;
    if last.is_some() && touched.is_empty() {
        return Ok(Plan::Settled(report));
    }
    let diff = request.redactor.redact(&diff(request, from, &shown)?);
    let parts = split(&diff, PART_BYTES);
    // A minor in a file that nobody touched cannot have been fixed.
    let open: Vec<_> = (report.in_state(FindingState::Open))
        .filter(|it| it.blocks() || it.file.as_ref().is_some_and(|it| touched.contains(it)))
        .collect();
    let context = Context {
        request,
        rules: &rules::read(request)?,
        skipped: &report.skipped,
        earlier: last,
        open: &open,
    };
    let numbers = history.iter().flat_map(|report| &report.findings);
    let numbers = numbers.filter_map(|finding| finding.id.strip_prefix('R')?.parse().ok());
    Ok(Plan::Ask(Round {
        briefs: context.briefs(&parts),
        keys: parts
            .iter()
            .map(|part| key(request, &report, part))
            .collect(),
        to_confirm: open.iter().map(|finding| finding.id.clone()).collect(),
        last_number: numbers.max().unwrap_or(0),
        redactor: request.redactor.clone(),
        touched,
        report,
    }))
}

/// What is known already, restated for this snapshot and today's criteria.
fn carried(request: &Request<'_>, known: Option<&Report>) -> Report {
    let verdict = |text: &String| {
        let text = request.redactor.redact(text);
        let mut earlier = known.iter().flat_map(|report| &report.criteria);
        let earlier = earlier.find(|it| it.text == text).cloned();
        earlier.unwrap_or(CriterionVerdict {
            text,
            met: Holds::NotAssessed,
            why: String::new(),
        })
    };
    Report {
        format: FORMAT,
        tree: request.tree.clone(),
        code: request.code.to_owned(),
        passes: known.map(|it| it.passes.clone()).unwrap_or_default(),
        findings: known.map(|it| it.findings.clone()).unwrap_or_default(),
        criteria: request.criteria.iter().map(verdict).collect(),
        tests: known.and_then(|it| it.tests.clone()),
        undo: known.and_then(|it| it.undo.clone()),
        reviewed: Vec::new(),
        skipped: Vec::new(),
    }
}

/// Lists each changed file as reviewed or skipped.
fn account_for_files(request: &Request<'_>, mut report: Report) -> Result<Report, GitError> {
    let known: HashMap<_, _> = request.files.iter().map(|it| (&it.path, it)).collect();
    for change in request.repo.changes(request.base, request.tree)? {
        let ordinary = known.get(&change.path).filter(|file| !file.sensitive);
        let reason = match ordinary.map(|file| file.kind) {
            Some(FileKind::Lockfile) => "a lockfile",
            Some(FileKind::Generated) => "generated",
            _ if change.lines.is_none() => "not text",
            _ => {
                report.reviewed.push(change.path);
                continue;
            }
        };
        report.skipped.push(Skipped {
            file: change.path,
            reason: reason.into(),
        });
    }
    Ok(report)
}

/// The tree that the reviewer last saw, the changes since to show it, and every path touched.
fn unread<'a>(
    request: &Request<'a>,
    report: &Report,
    last: Option<&'a Report>,
) -> Result<(&'a TreeId, Vec<FileChange>, HashSet<String>), GitError> {
    let shown: HashSet<_> = report.reviewed.iter().collect();
    // A file that was skipped until now has to be read from its start.
    let saw_all = |last: &&Report| last.skipped.iter().all(|it| !shown.contains(&it.file));
    let from = last.filter(saw_all).map_or(request.base, |last| &last.tree);
    let mut changes = request.repo.changes(from, request.tree)?;
    // Whatever else differs came in from the target branch.
    let both = || last.into_iter().chain([report]);
    let skipped = both().flat_map(|it| &it.skipped).map(|it| &it.file);
    let ours: HashSet<_> = both().flat_map(|it| &it.reviewed).chain(skipped).collect();
    changes.retain(|change| paths(change).any(|path| ours.contains(path)));
    let touched = changes.iter().flat_map(paths).cloned().collect();
    let skipped: HashSet<_> = report.skipped.iter().map(|it| &it.file).collect();
    changes.retain(|change| !skipped.contains(&change.path));
    Ok((from, changes, touched))
}

fn paths(change: &FileChange) -> impl Iterator<Item = &String> {
    change.old_path.iter().chain([&change.path])
}

fn diff(request: &Request<'_>, from: &TreeId, shown: &[FileChange]) -> Result<String, PlanError> {
    let mut diff = String::new();
    for changes in shown.chunks(FILES_PER_COMMAND) {
        let paths: Vec<_> = changes.iter().flat_map(paths).map(String::as_str).collect();
        diff += &request.repo.patch(from, request.tree, &paths)?;
        if !diff.ends_with('\n') {
            diff.push('\n');
        }
        if diff.len() > MAX_DIFF_BYTES {
            return Err(PlanError::TooLarge);
        }
    }
    Ok(diff)
}

/// Names a part of a pass. It leaves out the checks so far, which move on by themselves.
fn key(request: &Request<'_>, report: &Report, part: &str) -> String {
    let inputs = format!(
        "{:?}",
        (request.tree, request.criteria, &report.findings, part)
    );
    blake3::hash(inputs.as_bytes()).to_string()
}
