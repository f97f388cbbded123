//! Runs on the change itself: the tests must pass there before their reds, and again after.

use std::time::Instant;

use ibni_evidence::proof::Verdict;

use super::subject::{Results, Subject};
use super::{Search, request};
use crate::bind::{bind, name_within};
use crate::find::{SEPARATOR, Test};
use crate::survey::File;
use crate::syntax::words;
use crate::{ProveError, Purpose, Ran, Request};

impl Search<'_> {
    /// Runs the tests on the change, and learns what the runner calls them. `other` is run
    /// too, and its result is returned if it can be trusted.
    pub(super) fn control(
        &mut self,
        other: Option<Request<'_>>,
    ) -> Result<Option<Ran>, ProveError> {
        let selection = self.selection(|_| true);
        let own = request(self.change.tree, Purpose::Change, &selection);
        let (mut ran, mut beside) = match other {
            Some(other) if self.side_by_side => self
                .together(own, other)
                .map(|(ran, other)| (ran, Some(other)))?,
            // In this order each tree is built once, and the pass comes after the failures.
            Some(other) => {
                let first = self.run(other)?;
                if first
                    .cases
                    .iter()
                    .any(|case| case.outcome.is_failure() && !case.did_not_load())
                {
                    self.repeat = Some(self.run(other)?);
                }
                (self.run(own)?, Some(first))
            }
            None => (self.run(own)?, None),
        };
        self.listed = true;
        self.read_control(&ran);
        // A test may fail for sharing a port with the other run, or for lack of its neighbours.
        let narrowed = selection.values().any(|titles| !titles.is_empty());
        let is_failing = |subject: &Subject<'_>| subject.fault.is_some() && !subject.test.skipped;
        if self.subjects.iter().any(is_failing)
            && (narrowed || (self.side_by_side && beside.is_some()))
        {
            (self.side_by_side, self.whole_files, beside) = (false, true, None);
            self.repeat = None;
            let whole = selection
                .keys()
                .map(|path| (path.clone(), Vec::new()))
                .collect();
            ran = self.run(request(self.change.tree, Purpose::Change, &whole))?;
            self.read_control(&ran);
        }
        for subject in &mut self.subjects {
            subject.refusal = self.trial.refuses_broken_code(&subject.file.path);
        }
        Ok(beside)
    }

    /// Runs `other` to confirm a red. If it can, it checks meanwhile that the change still passes.
    pub(super) fn confirm(&mut self, other: Request<'_>) -> Result<Ran, ProveError> {
        if let Some(ran) = self.repeat.take() {
            return Ok(ran);
        }
        self.rechecked = false;
        if self.side_by_side && other.purpose == Purpose::Before {
            let selection = self.selection(|subject| subject.fault.is_none());
            let (own, ran) = self.together(
                request(self.change.tree, Purpose::Change, &selection),
                other,
            )?;
            let results = Results::of(&own);
            let holds = |it: &Subject<'_>| it.fault.is_some() || it.fault_in(&results).is_none();
            if self.subjects.iter().all(holds) {
                self.rechecked = true;
                return Ok(ran);
            }
            self.side_by_side = false;
        }
        self.run(other)
    }

    /// A test that fails on every run but its first would otherwise look proven.
    pub(super) fn recheck(&mut self) -> Result<(), ProveError> {
        let selection = self.selection(|subject| subject.red.is_some());
        if self.rechecked || selection.is_empty() {
            return Ok(());
        }
        let ran = self.run(request(self.change.tree, Purpose::Change, &selection))?;
        let results = Results::of(&ran);
        for subject in self
            .subjects
            .iter_mut()
            .filter(|subject| subject.red.is_some())
        {
            let flaky = |(_, detail)| {
                (
                    Verdict::Failing,
                    format!("is flaky: it passed once, and now {detail}"),
                )
            };
            subject.fault = subject.fault_in(&results).map(flaky);
        }
        Ok(())
    }

    fn together(&mut self, own: Request<'_>, other: Request<'_>) -> Result<(Ran, Ran), ProveError> {
        let (trial, started) = (self.trial, Instant::now());
        let (own, other) = std::thread::scope(|scope| {
            let other = scope.spawn(move || trial.run(&other));
            let own = trial.run(&own);
            (
                own,
                other
                    .join()
                    .unwrap_or_else(|panic| std::panic::resume_unwind(panic)),
            )
        });
        self.slowest = self.slowest.max(started.elapsed());
        Ok((
            own.map_err(ProveError::Trial)?,
            other.map_err(ProveError::Trial)?,
        ))
    }

    fn read_control(&mut self, ran: &Ran) {
        let results = Results::of(ran);
        let (mut subjects, survey) = (std::mem::take(&mut self.subjects), self.survey);
        for file in &survey.files {
            let count = subjects
                .iter()
                .take_while(|it| it.file.path == file.path)
                .count();
            let mut own: Vec<Subject<'_>> = subjects.drain(..count).collect();
            if own.is_empty() && !file.needs_listing {
                continue;
            }
            own = match results.exit(&file.path) {
                Some(_) => vec![as_one_file(file, &own)],
                None => with_rows(file, own, ran, &survey.files),
            };
            for mut subject in own {
                subject.fault = subject.fault_in(&results);
                self.subjects.push(subject);
            }
        }
    }
}

/// With only an exit status, a file's tests cannot be told apart.
fn as_one_file<'a>(file: &'a File, subjects: &[Subject<'_>]) -> Subject<'a> {
    let mut test = Test {
        by_file: true,
        ..Test::named(&file.path)
    };
    test.words = subjects
        .iter()
        .flat_map(|subject| subject.test.words.clone())
        .collect();
    let new = file.on_base.is_none() || subjects.iter().any(|subject| subject.new);
    Subject::new(file, test, None, new)
}

/// Gives each test its rows, and adds the new tests that only the runner could list: those whose
/// title is written in this file and was in none of the changed files before.
fn with_rows<'a>(
    file: &'a File,
    mut subjects: Vec<Subject<'a>>,
    ran: &Ran,
    files: &[File],
) -> Vec<Subject<'a>> {
    let mut bound = bind(&file.path, &file.tests, &ran.cases);
    subjects.retain_mut(|subject| {
        subject
            .place
            .inspect(|place| subject.rows = std::mem::take(&mut bound.rows[*place]))
            .is_some()
    });
    let held_tests = |file: &&File| file.role == crate::Role::Test || file.path.ends_with(".rs");
    for (key, title) in bound.strays.into_iter().filter(|_| file.needs_listing) {
        if is_written_in(file.new.as_deref(), &title)
            && !files
                .iter()
                .filter(held_tests)
                .any(|file| is_written_in(file.old.as_deref(), &title))
        {
            let name = name_within(&file.path, &key.1).filter(|_| file.path.ends_with(".rs"));
            let name = name.unwrap_or_else(|| key.1.replace("::", SEPARATOR));
            let mut subject = Subject::new(file, Test::named(&name), None, true);
            subject.test.words = words(&title).map(str::to_owned).collect();
            subject.rows = vec![key];
            subjects.push(subject);
        }
    }
    subjects
}

pub(super) fn is_written_in(bytes: Option<&[u8]>, title: &str) -> bool {
    let text = String::from_utf8_lossy(bytes.unwrap_or_default());
    match words(title).next() == Some(title) {
        true => words(&text).any(|word| word == title),
        false => text.contains(title),
    }
}
