//! The JUnit files that a suite's own command writes.

mod xml;

use std::collections::HashMap;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use ibni_evidence::case::{Case, CaseOutcome, Failure};
use ibni_process::{Exit, plain};

pub(crate) use self::xml::parse;
use self::xml::{Problem, Test};
use crate::Cases;
use crate::runners::Unreadable;

/// What runners write where they have no name to give.
const FILLERS: [&str; 5] = ["", "test", "undefined", "pytest", "Root Suite"];

/// When a file last changed, by a clock that no program can set.
type Stamp = (i64, i64, u64);

/// The files that a pattern names. Those that were there before the run do not count.
pub(crate) struct Reports {
    pattern: String,
    earlier: HashMap<PathBuf, Stamp>,
}

impl Reports {
    pub(crate) fn before_the_run(dir: &Path, pattern: &str) -> Self {
        let pattern = format!(
            "{}/{pattern}",
            glob::Pattern::escape(&dir.to_string_lossy())
        );
        Self {
            earlier: matching(&pattern).collect(),
            pattern,
        }
    }

    pub(crate) fn read(&self, exit: Exit, cases: &mut Cases<'_>) -> Result<(), Unreadable> {
        let fresh =
            matching(&self.pattern).filter(|(path, stamp)| self.earlier.get(path) != Some(stamp));
        let results = fresh.map(|(path, _)| read_file(&path, exit, cases));
        results
            .reduce(Result::and)
            .unwrap_or(Err(Unreadable::Missing))
    }
}

fn matching(pattern: &str) -> impl Iterator<Item = (PathBuf, Stamp)> + use<> {
    glob::glob(pattern)
        .into_iter()
        .flatten()
        .flatten()
        .filter_map(|path| {
            let found = path.metadata().ok().filter(|found| found.is_file())?;
            Some((path, (found.ctime(), found.ctime_nsec(), found.ino())))
        })
}

fn read_file(path: &Path, exit: Exit, cases: &mut Cases<'_>) -> Result<(), Unreadable> {
    let first = cases.list.len();
    let mut names_identify = true;
    let whole = parse(path, |test| {
        // Node gives every test this class and no file, so there a repeated name is no retry.
        names_identify &= test.class != "test";
        let case = case_of(test, cases);
        cases.push(case);
    });
    if names_identify {
        merge_retries(&mut cases.list, first, exit);
    }
    whole
}

fn case_of(test: Test, cases: &mut Cases<'_>) -> Case {
    let mut file = test.file.clone();
    let mut titles: Vec<&str> = Vec::new();
    for title in test.suites.iter().chain([&test.class]) {
        if title.contains('.') && cases.locate(title).is_some() {
            file.get_or_insert_with(|| title.clone());
        } else if !FILLERS.contains(&title.as_str())
            && titles.last() != Some(&title.as_str())
            && *title != test.name
        {
            titles.push(title);
        }
    }
    titles.extend(Some(test.name.as_str()).filter(|name| !name.is_empty()));
    let mut case = Case::new(titles.join(" > "), file, test.plain_outcome());
    (case.line, case.duration_ms) = (test.line, test.duration_ms);
    if let Some(problem) = &test.problem {
        let named_as_file = cases.locate(&test.name).is_some();
        if named_as_file {
            case.file = Some(test.name.clone());
        }
        let mut failure = failure_of(problem);
        failure.did_not_load = named_as_file
            || regex!("^(collection failure|Test suite failed to run)").is_match(&failure.message);
        case.outcome = if failure.did_not_load || test.name.is_empty() {
            CaseOutcome::SetupError
        } else {
            outcome_of(problem)
        };
        case.failure = Some(Box::new(failure));
    } else {
        case.failure = test.retried.as_ref().map(failure_of).map(Box::new);
    }
    case
}

fn failure_of(problem: &Problem) -> Failure {
    let first_paragraph = || {
        problem
            .text
            .trim_start()
            .split("\n    at ")
            .next()
            .unwrap_or_default()
    };
    Failure {
        message: if problem.message.is_empty() {
            first_paragraph().to_owned()
        } else {
            problem.message.clone()
        },
        exception: Some(problem.kind.clone()).filter(|kind| !kind.is_empty()),
        trace: problem.text.clone(),
        ..Failure::default()
    }
}

/// `<failure>` is written for any exception, so only what it says can show an assertion.
fn outcome_of(
    Problem {
        kind,
        message,
        text,
    }: &Problem,
) -> CaseOutcome {
    let opening = plain(if message.is_empty() {
        text.trim_start()
    } else {
        message
    });
    if regex!(r#"^(failed on (setup|teardown)|"(before|after) (all|each)" hook)"#)
        .is_match(&opening)
        || matches!(kind.as_str(), "hookFailed" | "cancelledByParent")
    {
        return CaseOutcome::SetupError;
    }
    let asserted = regex!(r"(?i)assert|comparisonfailure|expectation|^expect\.").is_match(kind)
        || regex!(r"^(Error: )?(expect[(.]|assert |assertion |[A-Za-z0-9.]*Assertion|Failed: DID NOT RAISE)").is_match(&opening)
        || (kind == "testCodeFailure" && text.contains("ERR_ASSERTION"));
    if asserted {
        CaseOutcome::AssertionFailed
    } else {
        CaseOutcome::Errored
    }
}

/// Some runners write each attempt as a case of its own. A pass after an earlier attempt is flaky,
/// but it overrules a failure only when the runner's exit agrees.
fn merge_retries(cases: &mut Vec<Case>, first: usize, exit: Exit) {
    let mut latest = HashMap::new();
    let mut retries = Vec::new();
    for (index, case) in cases.iter().enumerate().skip(first) {
        let earlier = latest.insert((&case.name, &case.file, case.line), index);
        let is_attempt = |earlier: &usize| match cases[*earlier].outcome {
            CaseOutcome::Skipped => false,
            CaseOutcome::Passed | CaseOutcome::Flaky => case.outcome.is_pass(),
            _ => exit.success() && case.outcome != CaseOutcome::Skipped,
        };
        retries.extend(earlier.filter(is_attempt).map(|earlier| (earlier, index)));
    }
    let mut superseded = vec![false; cases.len()];
    for (earlier, index) in retries {
        superseded[earlier] = true;
        cases[index].failure = cases[earlier]
            .failure
            .take()
            .or(cases[index].failure.take());
        if cases[index].outcome.is_pass() {
            cases[index].outcome = CaseOutcome::Flaky;
        }
    }
    let mut superseded = superseded.into_iter();
    cases.retain(|_| superseded.next() == Some(false));
}
