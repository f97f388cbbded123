//! The author's reasons why a test cannot be seen to fail.

use ibni_evidence::proof::{Proof, Verdict};

use super::subject::Subject;
use crate::ProveError;
use crate::find::SEPARATOR;
use crate::survey::Survey;

/// A test's file, and its whole name.
type Place = (String, String);

pub(super) fn check(reasons: &[(String, String)], survey: &Survey) -> Result<(), ProveError> {
    let tests: Vec<_> = Subject::all(survey).iter().map(place).collect();
    for (name, why) in reasons {
        if why.trim().is_empty() {
            return Err(ProveError::NoReason(name.clone()));
        }
        // It may be a test that only the runner can list.
        if !survey.files.iter().any(|file| file.needs_listing) {
            meant_by(&tests, name)?;
        }
    }
    Ok(())
}

/// Gives each test that never failed its reason, and notes each reason that did not help.
/// `parsed` still names the tests of a file that was judged as a whole.
pub(super) fn apply(reasons: &[(String, String)], parsed: &[Subject<'_>], proof: &mut Proof) {
    let judged = (proof.tests.iter()).map(|test| (test.file.clone(), test.name.clone()));
    let mut tests: Vec<Place> = parsed.iter().map(place).chain(judged).collect();
    tests.sort();
    tests.dedup();
    let mut given: Vec<(&Place, &str)> = Vec::new();
    for (name, why) in reasons.iter().filter(|(_, why)| !why.trim().is_empty()) {
        match meant_by(&tests, name) {
            Ok(meant) => given.extend(meant.into_iter().map(|test| (test, why.trim()))),
            Err(error) => proof.notes.push(format!("a reason was not used: {error}")),
        }
    }
    for test in &mut proof.tests {
        let is_about =
            |(file, name): &Place| *file == test.file && (test.by_file || *name == test.name);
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
    (subject.file.path.clone(), subject.test.name.clone())
}

/// The tests that a name means: a test's title, after as many of its suites and its file as it
/// takes to tell it from the others. A file's path means all its tests.
fn meant_by<'a>(tests: &'a [Place], name: &str) -> Result<Vec<&'a Place>, ProveError> {
    let in_file: Vec<_> = tests.iter().filter(|(file, _)| file == name).collect();
    if !in_file.is_empty() {
        return Ok(in_file);
    }
    let full = |(file, name): &Place| format!("{file}{SEPARATOR}{name}");
    let ending = |name: &str| format!("{SEPARATOR}{}", name.trim()).replace("::", SEPARATOR);
    let is_meant = |test: &&Place| ending(&full(test)).ends_with(&ending(name));
    let mut meant: Vec<_> = tests.iter().filter(is_meant).collect();
    meant.dedup();
    let known = match meant.len() {
        1 => return Ok(meant),
        0 => tests.iter().map(full).collect(),
        _ => meant.into_iter().map(full).collect(),
    };
    Err(ProveError::UnknownTest {
        name: name.to_owned(),
        known,
    })
}
