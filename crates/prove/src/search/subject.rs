//! One test under trial, and all that has been seen of it.

use std::collections::HashMap;

use ibni_evidence::case::{Case, CaseOutcome};
use ibni_evidence::counted;
use ibni_evidence::proof::{Red, TestProof, Verdict};
use ibni_git::GitError;

use crate::bind::{Key, keyed, may_lie_in};
use crate::find::Test;
use crate::judge::{Judge, Sight, exit_message, message};
use crate::survey::{File, Survey};
use crate::syntax::Language;
use crate::{Exit, Ran};

/// A run, ready for looking tests up in it.
pub(super) struct Results<'a> {
    ran: &'a Ran,
    cases: HashMap<Key, &'a Case>,
}

impl<'a> Results<'a> {
    pub(super) fn of(ran: &'a Ran) -> Self {
        Self {
            ran,
            cases: keyed(&ran.cases).collect(),
        }
    }

    pub(super) fn exit(&self, file: &str) -> Option<&'a Exit> {
        self.ran.exits.iter().find(|exit| exit.file == file)
    }

    /// In a compiled language, an error in any file stops the tests.
    pub(super) fn load_failure(&self, file: &str) -> Option<&'a Case> {
        let compiled = Language::of(file).is_some_and(Language::is_compiled);
        self.ran
            .cases
            .iter()
            .find(|case| case.did_not_load() && (compiled || may_lie_in(case, file)))
    }
}

pub(super) struct Subject<'a> {
    pub(super) file: &'a File,
    pub(super) test: Test,
    /// Its place among the tests found in its file; none if only the runner knows of it.
    pub(super) place: Option<usize>,
    pub(super) new: bool,
    /// Its rows, as the run on the change reported them.
    pub(super) rows: Vec<Key>,
    /// Why it is `failing` or `not_run`.
    pub(super) fault: Option<(Verdict, String)>,
    pub(super) red: Option<Red>,
    pub(super) on_base: Sight,
    /// How many breaks it passed under, and how many made the code under test crash.
    pub(super) passed: usize,
    pub(super) crashed: usize,
    /// How many it failed under for a reason that shows nothing.
    pub(super) void: usize,
    /// Why it must not meet broken code.
    pub(super) refusal: Option<String>,
}

impl<'a> Subject<'a> {
    pub(super) fn new(file: &'a File, test: Test, place: Option<usize>, new: bool) -> Self {
        Self {
            file,
            test,
            place,
            new,
            rows: Vec::new(),
            fault: None,
            red: None,
            on_base: Sight::Absent,
            passed: 0,
            crashed: 0,
            void: 0,
            refusal: None,
        }
    }

    /// The added and altered tests that the parser found.
    pub(super) fn all(survey: &'a Survey) -> Vec<Self> {
        let subject = |&(file, place, new): &(usize, usize, bool)| {
            let file = &survey.files[file];
            Self::new(file, file.tests[place].clone(), Some(place), new)
        };
        survey.changed.iter().map(subject).collect()
    }

    /// Whether it passes on the change and still lacks a red.
    pub(super) fn is_open(&self) -> bool {
        self.fault.is_none() && self.red.is_none()
    }

    fn cases<'r>(&self, results: &Results<'r>) -> Vec<&'r Case> {
        self.rows
            .iter()
            .filter_map(|key| results.cases.get(key).copied())
            .collect()
    }

    /// What is wrong with it in a run on the change, if anything.
    pub(super) fn fault_in(&self, results: &Results<'_>) -> Option<(Verdict, String)> {
        let path = &self.file.path;
        if let Some(exit) = results.exit(path) {
            let detail = || {
                (
                    Verdict::Failing,
                    format!("fails on the change: {}", exit_message(exit)),
                )
            };
            return (exit.code != 0).then(detail);
        }
        let cases = self.cases(results);
        let find = |wanted: fn(CaseOutcome) -> bool| cases.iter().find(|case| wanted(case.outcome));
        let failed = find(CaseOutcome::is_failure).copied();
        if let Some(case) = failed.or(results.load_failure(path).filter(|_| cases.is_empty())) {
            return Some((
                Verdict::Failing,
                format!("fails on the change: {}", message(case)),
            ));
        }
        if find(|outcome| outcome == CaseOutcome::Flaky).is_some() {
            return Some((
                Verdict::Failing,
                "is flaky: it passed only on a retry".into(),
            ));
        }
        let why = match &results.ran.problem {
            _ if find(CaseOutcome::is_pass).is_some() => return None,
            _ if !cases.is_empty() || self.test.skipped => "is skipped".into(),
            Some(problem) => format!("did not run: {problem}"),
            None => "was not reported by the test runner".into(),
        };
        Some((Verdict::NotRun, why))
    }

    /// What a run on other code showed of it.
    pub(super) fn sight(
        &self,
        judge: &Judge<'_>,
        results: &Results<'_>,
    ) -> Result<Sight, GitError> {
        let path = &self.file.path;
        if let Some(exit) = results.exit(path) {
            return Ok(judge.exit(&self.test, exit));
        }
        let mut sight = Sight::Absent;
        for case in self.cases(results) {
            sight = sight.max(judge.case(path, &self.test, case)?);
        }
        Ok(sight)
    }

    pub(super) fn into_proof(self) -> TestProof {
        let (verdict, detail) = match (&self.fault, &self.red) {
            (Some((verdict, detail)), _) => (*verdict, Some(detail.clone())),
            (None, Some(_)) => (Verdict::Proven, None),
            (None, None) if self.on_base == Sight::Passed || self.passed + self.crashed > 0 => {
                (Verdict::NeverFailed, Some(self.history()))
            }
            (None, None) => (Verdict::Weak, Some(self.history())),
        };
        TestProof {
            name: self.test.name,
            file: self.file.path.clone(),
            line: (!self.test.lines.is_empty()).then_some(self.test.lines.start),
            new: self.new,
            by_file: self.test.by_file,
            verdict,
            catches: self.red.filter(|_| verdict == Verdict::Proven),
            detail,
            unproven: None,
        }
    }

    fn history(&self) -> String {
        let mut parts = vec![match &self.on_base {
            Sight::Passed => "passes on the base's source".to_owned(),
            Sight::Void(why) => format!("could not be judged on the base's source ({why})"),
            _ => "does not load on the base's source".to_owned(),
        }];
        if self.passed > 0 {
            parts.push(format!("passes under {}", counted(self.passed, "break")));
        }
        if self.crashed > 0 {
            parts.push(format!(
                "fails no assertion under {}, only crashing",
                counted(self.crashed, "break")
            ));
        }
        if self.void > 0 {
            parts.push(format!(
                "could not be judged under {}",
                counted(self.void, "break")
            ));
        }
        match &self.refusal {
            Some(why) => parts.push(format!("was shown no broken code, because {why}")),
            None if self.passed + self.crashed + self.void == 0 => {
                parts.push("no break could be run".into())
            }
            None => {}
        }
        parts.join("; ")
    }
}
