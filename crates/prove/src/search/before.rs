//! Reds on code from before the change: an earlier run's, then the base's.

use ibni_evidence::case::CaseOutcome;
use ibni_evidence::proof::{Origin, Red};
use ibni_evidence::{RunId, TreeId};

use super::subject::{Results, Subject};
use super::{Search, request};
use crate::judge::Sight;
use crate::syntax::Language;
use crate::trees::Removal;
use crate::{Earlier, ProveError, Purpose, Ran, Request, Selection};

impl Search<'_> {
    pub(super) fn before(&mut self, earlier: &[Earlier]) -> Result<(), ProveError> {
        let tree = self.hybrid.tree(None)?;
        let is_same = &tree == self.change.tree;
        let earlier = self.usable(earlier)?;
        let selection = self.for_base(|_| true);
        let at_once = earlier.is_empty() && !is_same && !selection.is_empty();
        let first = self.control(at_once.then_some(request(&tree, Purpose::Before, &selection)))?;
        for run in earlier {
            let selection = self.selection(|subject| subject.is_open());
            let ran = Ran {
                cases: run.cases.clone(),
                ..Ran::default()
            };
            let request = request(&run.tree, Purpose::Before, &selection);
            let sights = self.sights(request, &ran)?;
            self.settle(request, Origin::EarlierRun, Some(&run.run), &sights)?;
        }
        if is_same {
            let hybrid = &self.hybrid;
            let on_base = self
                .subjects
                .iter_mut()
                .filter(|it| hybrid.has_room_for(it.file));
            on_base.for_each(|subject| subject.on_base = Sight::Passed);
            return Ok(());
        }
        self.on_base(&tree, first)
    }

    /// The earlier runs that saw an assertion fail, on a tree that differs only in source.
    fn usable<'e>(&self, earlier: &'e [Earlier]) -> Result<Vec<&'e Earlier>, ProveError> {
        let mut usable = Vec::new();
        for run in earlier {
            if run.cases.iter().any(|case| case.outcome == CaseOutcome::AssertionFailed)
                // A tree whose objects have been pruned is merely of no use.
                && matches!(self.change.test_side_difference(&run.tree), Ok(None))
                && !self.change.source_differing_in(&run.tree)?.is_empty()
            {
                usable.push(run);
            }
        }
        Ok(usable)
    }

    fn for_base(&self, wanted: impl Fn(&Subject<'_>) -> bool) -> Selection {
        self.selection(|subject| self.hybrid.has_room_for(subject.file) && wanted(subject))
    }

    fn on_base(&mut self, tree: &TreeId, first: Option<Ran>) -> Result<(), ProveError> {
        let selection = self.for_base(|subject| subject.is_open());
        if selection.is_empty() {
            self.repeat = None;
            return Ok(());
        }
        let all = request(tree, Purpose::Before, &selection);
        let ran = match first {
            Some(ran) => ran,
            None => self.run(all)?,
        };
        self.read_base(all, &ran)?;
        self.repeat = None;

        // One file that does not load or build, or one panic, can take others' tests with it.
        let is_hidden =
            |subject: &Subject<'_>| subject.is_open() && subject.on_base == Sight::Absent;
        let results = Results::of(&ran);
        for (path, titles) in self.for_base(is_hidden) {
            let compiled = Language::of(&path).is_some_and(Language::is_compiled);
            let blamed = results.load_failure(&path).is_some();
            let tree = if compiled {
                self.hybrid.tree(Some(&path))?
            } else {
                tree.clone()
            };
            let is_other_trial = selection.len() > 1 || &tree != all.tree;
            let alone = Selection::from([(path, titles)]);
            let request = request(&tree, Purpose::Before, &alone);
            if is_other_trial && (compiled || !blamed) {
                let ran = self.run(request)?;
                self.read_base(request, &ran)?;
            }
            self.after_panics(request)?;
        }
        Ok(())
    }

    /// A panic ends a Go package's run, so the tests after it are run without those before.
    fn after_panics(&mut self, request: Request<'_>) -> Result<(), ProveError> {
        let mut asked = usize::MAX;
        loop {
            let own = self
                .subjects
                .iter()
                .filter(|it| request.selection.contains_key(&it.file.path));
            let (hidden, seen): (Vec<_>, Vec<_>) =
                own.partition(|it| it.is_open() && it.on_base == Sight::Absent);
            let any_ran = seen.iter().any(|subject| subject.on_base != Sight::Absent);
            let Some(first) = hidden.first().filter(|_| any_ran && hidden.len() < asked) else {
                return Ok(());
            };
            if Language::of(&first.file.path) != Some(Language::Go) || self.whole_files {
                return Ok(());
            }
            asked = hidden.len();
            let titles = hidden
                .iter()
                .map(|subject| subject.test.title().to_owned())
                .collect();
            let rest = Selection::from([(first.file.path.clone(), titles)]);
            let request = Request {
                selection: &rest,
                ..request
            };
            let ran = self.run(request)?;
            self.read_base(request, &ran)?;
        }
    }

    fn read_base(&mut self, request: Request<'_>, ran: &Ran) -> Result<(), ProveError> {
        let sights = self.sights(request, ran)?;
        let again = self.settle(request, Origin::Base, None, &sights)?;
        for (subject, sight) in self.subjects.iter_mut().zip(again) {
            subject.on_base = subject.on_base.clone().max(sight);
        }
        Ok(())
    }

    /// A command may run more than the file that it is given. A failure is one file's only if it
    /// stays when the change's other test files lose their tests, and goes when this one does too.
    fn own_share(
        &self,
        request: Request<'_>,
        index: usize,
        seen: &Sight,
    ) -> Result<Sight, ProveError> {
        let file = &self.subjects[index].file.path;
        let selection = Selection::from([(file.clone(), Vec::new())]);
        let sight_on = |tree: &TreeId| {
            let request = Request {
                tree,
                selection: &selection,
                ..request
            };
            let ran = self.trial.run(&request).map_err(ProveError::Trial)?;
            Ok::<_, ProveError>(self.sights(request, &ran)?.swap_remove(index))
        };
        // Some runners refuse a file that holds no test.
        for removal in [Removal::Tests, Removal::Change] {
            let mut alone = request.tree.clone();
            for other in request.selection.keys().filter(|other| *other != file) {
                alone = self.hybrid.without(&alone, other, removal)?;
            }
            let sight = if &alone == request.tree {
                seen.clone()
            } else {
                sight_on(&alone)?
            };
            if !matches!(sight, Sight::Red(_)) {
                return Ok(sight);
            }
            if sight_on(&self.hybrid.without(&alone, file, removal)?)? == Sight::Passed {
                return Ok(sight);
            }
        }
        Ok(Sight::Void(
            "the command fails without this file too".into(),
        ))
    }

    /// Runs the same again if an open test failed, and records each red that is seen twice. What
    /// comes back is `sights`, with any red that did not repeat replaced by its second result.
    pub(super) fn settle(
        &mut self,
        request: Request<'_>,
        origin: Origin,
        run: Option<&RunId>,
        sights: &[Sight],
    ) -> Result<Vec<Sight>, ProveError> {
        let red = |sight: &Sight| match sight {
            Sight::Red(message) => Some((message.clone(), false)),
            Sight::Crash(message) if origin == Origin::Base => Some((message.clone(), true)),
            _ => None,
        };
        let mut sights = sights.to_vec();
        let is_new =
            |index: &usize| self.subjects[*index].is_open() && red(&sights[*index]).is_some();
        let failed: Vec<usize> = (0..sights.len()).filter(is_new).collect();
        if failed.is_empty() {
            return Ok(sights);
        }
        let ran = self.confirm(request)?;
        let again = self.sights(request, &ran)?;
        let mut edits = self.change.edits_to(request.tree)?;
        let edit = edits.pop().filter(|_| edits.is_empty());
        for index in failed {
            let Subject { file, test, .. } = &self.subjects[index];
            sights[index] = again[index].clone();
            if red(&again[index]).is_none() {
                let name = &test.name;
                self.proof.notes.push(format!(
                    "`{name}` failed once and not again on the same code, so it may be flaky"
                ));
            } else if ran.exits.iter().any(|exit| exit.file == file.path) {
                sights[index] = self.own_share(request, index, &again[index])?;
            }
            let Some((message, crash)) = red(&sights[index]) else {
                continue;
            };
            let (tree, run, edit) = (request.tree.clone(), run.cloned(), edit.clone());
            self.subjects[index].red = Some(Red {
                origin,
                tree,
                run,
                edit,
                crash,
                message,
            });
        }
        Ok(sights)
    }
}
