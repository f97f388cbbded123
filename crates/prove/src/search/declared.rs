//! The author's reasons why a test cannot be seen to fail.

use std::cmp::Reverse;

use ibni_evidence::proof::{Proof, Verdict};
use similar::TextDiff;

use super::control::is_written_in;
use super::subject::Subject;
use crate::ProveError;
use crate::bind::is_called;
use crate::find::SEPARATOR;
use crate::survey::{File, Survey};

/// A test that a reason can be about.
struct Place {
    file: String,
    name: String,
    /// The name as its runner reports it.
    pattern: String,
}

impl PartialEq for Place {
    fn eq(&self, other: &Self) -> bool {
        (&self.file, &self.name) == (&other.file, &other.name)
    }
}

pub(super) fn check(reasons: &[(String, String)], survey: &Survey) -> Result<(), ProveError> {
    let tests: Vec<_> = Subject::all(survey).iter().map(place).collect();
    for (name, why) in reasons {
        if why.trim().is_empty() {
            return Err(ProveError::NoReason(name.clone()));
        }
        if !survey.files.iter().any(|file| may_list(file, name)) {
            meant_by(&tests, name)?;
        }
    }
    Ok(())
}

/// Whether `name` may mean a test of this file that only the runner can list.
fn may_list(file: &File, name: &str) -> bool {
    let whole = name.replace("::", SEPARATOR);
    let title = whole.rsplit(SEPARATOR).next().unwrap_or_default().trim();
    let is_unparsed = || file.tests.iter().all(|test| test.title() != title);
    file.needs_listing
        && (name == file.path || (is_unparsed() && is_written_in(file.new.as_deref(), title)))
}

/// Gives each test that never failed its reason, and notes each reason that did not help.
/// `parsed` still names the tests of a file that was judged as a whole.
pub(super) fn apply(reasons: &[(String, String)], parsed: &[Subject<'_>], proof: &mut Proof) {
    let judged = (proof.tests.iter()).map(|test| Place {
        file: test.file.clone(),
        name: test.name.clone(),
        pattern: test.name.clone(),
    });
    let mut tests: Vec<Place> = parsed.iter().map(place).chain(judged).collect();
    tests.sort_by(|a, b| (&a.file, &a.name).cmp(&(&b.file, &b.name)));
    tests.dedup();
    let mut given: Vec<(&Place, &str)> = Vec::new();
    for (name, why) in reasons.iter().filter(|(_, why)| !why.trim().is_empty()) {
        match meant_by(&tests, name) {
            Ok(meant) => given.extend(meant.into_iter().map(|test| (test, why.trim()))),
            Err(error) => proof.notes.push(format!("a reason was not used: {error}")),
        }
    }
    for test in &mut proof.tests {
        let is_about = |it: &Place| it.file == test.file && (test.by_file || it.name == test.name);
        let own = given.iter().filter(|(place, _)| is_about(place));
        let mut own: Vec<&str> = own.map(|(_, why)| *why).collect();
        own.dedup();
        let lacks_one = (parsed.iter().filter(|subject| subject.new).map(place))
            .any(|new| is_about(&new) && given.iter().all(|(place, _)| **place != new));
        let name = &test.name;
        match test.verdict {
            _ if own.is_empty() => {}
            Verdict::Proven | Verdict::Weak => {}
            Verdict::NeverFailed if lacks_one => proof.notes.push(format!(
                "a reason was not used: `{name}` is judged as a whole, so name that file, or all its new tests at once"
            )),
            Verdict::NeverFailed => test.unproven = Some(own.join("; ")),
            Verdict::Failing | Verdict::NotRun => proof.notes.push(format!(
                "the reason for `{name}` was not used: it counts only for a test that passes"
            )),
        }
    }
}

fn place(subject: &Subject<'_>) -> Place {
    Place {
        file: subject.file.path.clone(),
        name: subject.test.name.clone(),
        pattern: subject.test.pattern.clone(),
    }
}

/// The tests that a name means: a test's title, after as many of its suites and its file as it
/// takes to tell it from the others, or its runner's name for it. A file's path means all its tests.
fn meant_by<'a>(tests: &'a [Place], name: &str) -> Result<Vec<&'a Place>, ProveError> {
    let in_file: Vec<_> = tests.iter().filter(|test| test.file == name).collect();
    if !in_file.is_empty() {
        return Ok(in_file);
    }
    let full = |test: &Place| format!("{}{SEPARATOR}{}", test.file, test.name);
    let ending = |name: &str| format!("{SEPARATOR}{}", name.trim()).replace("::", SEPARATOR);
    let is_meant = |test: &&Place| ending(&full(test)).ends_with(&ending(name));
    let mut meant: Vec<_> = tests.iter().filter(is_meant).collect();
    meant.dedup();
    if meant.len() == 1 {
        return Ok(meant);
    }
    if meant.is_empty() {
        meant.extend(tests);
        meant.dedup();
    }
    let is_runners = |test: &&Place| is_called(&test.file, &test.pattern, name);
    let by_runner: Vec<_> = meant.iter().copied().filter(is_runners).collect();
    if by_runner.len() == 1 {
        return Ok(by_runner);
    }
    let mut known: Vec<_> = meant.into_iter().map(full).collect();
    let given = ending(name);
    known.sort_by_cached_key(|known| {
        let likeness = TextDiff::from_chars(known.as_str(), given.as_str()).ratio();
        Reverse((likeness * 1000.0) as u32)
    });
    Err(ProveError::UnknownTest {
        name: name.to_owned(),
        known,
    })
}
