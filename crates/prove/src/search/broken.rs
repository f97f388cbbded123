//! Reds on code that is broken on purpose: the author's patches, then generated breaks.

use std::time::{Duration, Instant};

use ibni_evidence::proof::{Break, BreakOutcome, Edit, Origin};
use ibni_evidence::{TreeId, counted};

use super::subject::Subject;
use super::{Options, Search, request};
use crate::breaks::{self, Queue};
use crate::judge::Sight;
use crate::syntax::Language;
use crate::{ProveError, Purpose, Request, Selection};

/// An altered test cannot block, so only this many breaks are tried for the sake of such tests.
const FOR_ALTERED: usize = 8;
/// How many breaks are shown to tests that do not need them, only to list the uncaught.
const FOLLOWED_UP: usize = 3;

impl Search<'_> {
    pub(super) fn broken(
        &mut self,
        patched: &[TreeId],
        options: &Options,
    ) -> Result<(), ProveError> {
        for tree in patched {
            if self.next_subject(0, 0, options).is_none() {
                break;
            }
            if let Some(edit) = self.change.edits_to(tree)?.into_iter().next() {
                self.try_break(tree, Origin::Patch, edit, options)?;
            }
        }
        if self.next_subject(0, 0, options).is_none() {
            return Ok(());
        }
        let survey = self.survey;
        let found = survey.source().filter_map(|file| {
            Some(breaks::of_file(
                &file.path,
                file.old.as_deref(),
                file.new.as_deref()?,
            ))
        });
        let mut queue = Queue::new(found.flatten().collect());
        let (started, mut turn, mut for_altered) = (Instant::now(), 0, 0);
        while let Some(subject) = self.next_subject(turn, for_altered, options) {
            if turn > 0 && started.elapsed() >= options.budget && queue.len() > 0 {
                let (left, seconds) = (counted(queue.len(), "break"), options.budget.as_secs());
                self.proof.notes.push(format!(
                    "the budget of {seconds} s ran out with {left} untried"
                ));
                break;
            }
            let is_altered = !subject.new;
            let Some(mutation) = queue.take_for(&subject.file.path, &subject.test) else {
                break;
            };
            let file = survey.source().find(|file| file.path == mutation.edit.file);
            if let Some(broken) = file.and_then(|file| mutation.apply(file.new.as_deref()?)) {
                let tree = self
                    .change
                    .with_file(self.change.tree, &mutation.edit.file, &broken)?;
                self.try_break(&tree, Origin::Break, mutation.edit, options)?;
                turn += 1;
                for_altered += usize::from(is_altered);
            }
        }
        Ok(())
    }

    /// The test to choose the next break for. Open tests take turns, new ones first.
    fn next_subject(
        &self,
        turn: usize,
        for_altered: usize,
        options: &Options,
    ) -> Option<&Subject<'_>> {
        let pick = |wanted: &dyn Fn(&Subject<'_>) -> bool| {
            let fit: Vec<_> = self
                .subjects
                .iter()
                .filter(|it| may_meet_breaks(it) && wanted(it))
                .collect();
            fit.get(turn.checked_rem(fit.len())?).copied()
        };
        pick(&|subject| subject.is_open() && subject.new)
            .or_else(|| pick(&|subject| subject.is_open() && for_altered < FOR_ALTERED))
            .or_else(|| pick(&|_| options.every_break))
    }

    /// Runs the files whose tests are waiting for a red. If they all pass, the change's other tests
    /// run too, so that a break is called uncaught only if none of them catches it.
    fn try_break(
        &mut self,
        tree: &TreeId,
        origin: Origin,
        edit: Edit,
        options: &Options,
    ) -> Result<(), ProveError> {
        let for_new = self
            .subjects
            .iter()
            .any(|it| may_meet_breaks(it) && it.is_open() && it.new);
        let waiting = self.selection(|it| {
            may_meet_breaks(it) && (options.every_break || (it.is_open() && (it.new || !for_new)))
        });
        let others =
            self.selection(|it| may_meet_breaks(it) && !waiting.contains_key(&it.file.path));
        let mut tried = Break {
            origin,
            edit,
            outcome: BreakOutcome::Missed,
            caught_by: Vec::new(),
        };
        self.show(tree, &waiting, &mut tried)?;
        if tried.outcome == BreakOutcome::Uncaught && !others.is_empty() {
            tried.outcome = BreakOutcome::Missed;
            if self.followed_up < FOLLOWED_UP {
                self.followed_up += 1;
                self.show(tree, &others, &mut tried)?;
            }
        }
        self.proof.breaks.push(tried);
        Ok(())
    }

    /// Shows some tests a break, and records what they made of it.
    fn show(
        &mut self,
        tree: &TreeId,
        selection: &Selection,
        tried: &mut Break,
    ) -> Result<(), ProveError> {
        let request = Request {
            timeout: Some(self.patience(&tried.edit.file)),
            ..request(tree, Purpose::Broken, selection)
        };
        let ran = self.run(request)?;
        let sights = self.sights(request, &ran)?;
        let sights = self.settle(request, tried.origin, None, &sights)?;
        let mut all_passed = true;
        for (subject, sight) in self.subjects.iter_mut().zip(&sights) {
            match sight {
                Sight::Passed => subject.passed += 1,
                Sight::Crash(_) => subject.crashed += 1,
                Sight::Red(_) => tried.caught_by.push(subject.test.name.clone()),
                Sight::Void(_) => subject.void += 1,
                Sight::Absent => {}
            }
            let was_asked = may_meet_breaks(subject) && selection.contains_key(&subject.file.path);
            all_passed &= !was_asked || *sight == Sight::Passed;
            if let Some(red) = &mut subject.red
                && &red.tree == tree
                && red.origin == Origin::Break
            {
                red.edit = Some(tried.edit.clone());
            }
        }
        tried.outcome = match sights.iter().max() {
            Some(Sight::Red(_)) => BreakOutcome::Caught,
            Some(Sight::Crash(_) | Sight::Void(_)) => BreakOutcome::Crashed,
            _ if all_passed => BreakOutcome::Uncaught,
            _ => BreakOutcome::NotRun,
        };
        Ok(())
    }

    /// How long to wait for broken code, which may loop for ever.
    fn patience(&self, broken_file: &str) -> Duration {
        // The runs so far may have had nothing to build.
        let must_build = Language::of(broken_file).is_none_or(Language::is_compiled);
        let has_built = self
            .proof
            .breaks
            .iter()
            .any(|tried| tried.outcome != BreakOutcome::NotRun);
        self.slowest * 3 + Duration::from_secs(if must_build && !has_built { 120 } else { 5 })
    }
}

fn may_meet_breaks(subject: &Subject<'_>) -> bool {
    subject.fault.is_none() && subject.refusal.is_none()
}
