//! The search for each test's red, from the cheapest source to the dearest.

mod before;
mod broken;
mod control;
mod declared;
mod subject;

use std::time::{Duration, Instant};

use ibni_evidence::TreeId;
use ibni_evidence::proof::Proof;

use self::subject::{Results, Subject};
use crate::find::WILDCARD;
use crate::judge::{Judge, Sight};
use crate::survey::Survey;
use crate::trees::Hybrid;
use crate::{Change, Earlier, Patch, ProveError, Purpose, Ran, Request, Selection, Trial};

/// What a proof is given besides the change.
#[derive(Clone, Debug)]
pub struct Options {
    /// How long generated breaks may go on starting. At least one is tried.
    pub budget: Duration,
    /// Whether to go on through the breaks once every test is proven, to list those uncaught.
    pub every_break: bool,
    /// Earlier runs whose reds may count, newest first.
    pub earlier: Vec<Earlier>,
    /// The author's own breaks.
    pub patches: Vec<Patch>,
    /// Tests that the author cannot make fail, each with the reason. The proof notes one that it
    /// could not use; [`check`] refuses a name that means no one test.
    pub unproven: Vec<(String, String)>,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            budget: Duration::from_secs(60),
            every_break: false,
            earlier: Vec::new(),
            patches: Vec::new(),
            unproven: Vec::new(),
        }
    }
}

/// Refuses, with no run, a patch or a declaration that [`prove`] could not use.
pub fn check(change: Change<'_>, options: &Options) -> Result<(), ProveError> {
    for patch in &options.patches {
        change.patched(patch)?;
    }
    if options.unproven.is_empty() {
        return Ok(());
    }
    declared::check(&options.unproven, &Survey::of(&change)?)
}

/// Runs the tests that a change adds or alters, and looks for code on which each one fails.
pub fn prove(
    change: Change<'_>,
    options: &Options,
    trial: &dyn Trial,
) -> Result<Proof, ProveError> {
    let survey = Survey::of(&change)?;
    let patched = options.patches.iter().map(|patch| change.patched(patch));
    let patched = patched.collect::<Result<Vec<_>, _>>()?;
    let mut search = Search::new(change, &survey, trial)?;
    if !search.selection(|_| true).is_empty() {
        search.before(&options.earlier)?;
        search.broken(&patched, options)?;
        search.recheck()?;
    }
    let mut proof = search.proof;
    proof.tests = search
        .subjects
        .into_iter()
        .map(Subject::into_proof)
        .collect();
    declared::apply(&options.unproven, &Subject::all(&survey), &mut proof);
    proof.losses.clone_from(&survey.losses);
    if proof.tests.is_empty() {
        // A file that only moved is no change of behaviour.
        let edited = survey
            .source()
            .filter(|file| !file.deleted && file.old != file.new);
        proof.untested = edited.map(|file| file.path.clone()).collect();
    }
    Ok(proof)
}

/// The state of one proof.
struct Search<'a> {
    change: Change<'a>,
    survey: &'a Survey,
    hybrid: Hybrid<'a>,
    trial: &'a dyn Trial,
    subjects: Vec<Subject<'a>>,
    proof: Proof,
    /// Whether runs may still overlap. A failure that overlapping may have caused ends that.
    side_by_side: bool,
    /// Whether to run whole files, because some test needs the others in its file.
    whole_files: bool,
    /// Whether the tests have passed on the change since the newest red was first seen.
    rechecked: bool,
    /// The second run on the base, if it was made before the first on the change.
    repeat: Option<Ran>,
    /// Whether the runner has listed the tests that the parser could not see.
    listed: bool,
    /// How many breaks were shown to tests that did not need them.
    followed_up: usize,
    /// The longest run that came to an end by itself.
    slowest: Duration,
}

impl<'a> Search<'a> {
    fn new(
        change: Change<'a>,
        survey: &'a Survey,
        trial: &'a dyn Trial,
    ) -> Result<Self, ProveError> {
        Ok(Self {
            change,
            survey,
            hybrid: Hybrid::new(change, survey)?,
            trial,
            subjects: Subject::all(survey),
            proof: Proof::default(),
            side_by_side: trial.side_by_side(),
            whole_files: false,
            rechecked: true,
            listed: false,
            followed_up: 0,
            repeat: None,
            slowest: Duration::ZERO,
        })
    }

    /// The files that hold a wanted test. A file's titles are the same in every run, so that a test
    /// which leans on its neighbour cannot fail merely for running without it.
    fn selection(&self, wanted: impl Fn(&Subject<'_>) -> bool) -> Selection {
        let mut selection = Selection::new();
        let unlisted = self
            .survey
            .files
            .iter()
            .filter(|file| file.needs_listing && !self.listed);
        selection.extend(unlisted.map(|file| (file.path.clone(), Vec::new())));
        for subject in self.subjects.iter().filter(|subject| wanted(subject)) {
            selection.entry(subject.file.path.clone()).or_default();
        }
        let mut whole = Vec::new();
        for subject in &self.subjects {
            let (file, test) = (subject.file, &subject.test);
            if self.whole_files
                || file.needs_listing
                || test.by_file
                || test.pattern.contains(WILDCARD)
            {
                whole.push(&file.path);
            } else if let Some(titles) = selection.get_mut(&file.path) {
                // Naming a suite would run all its tests, and one that exits would hide the rest.
                titles.push(
                    if test.is_subtest {
                        &test.name
                    } else {
                        test.title()
                    }
                    .to_owned(),
                );
            }
        }
        whole
            .into_iter()
            .for_each(|path| selection.get_mut(path).into_iter().for_each(Vec::clear));
        selection
    }

    fn run(&mut self, request: Request<'_>) -> Result<Ran, ProveError> {
        let started = Instant::now();
        let ran = self.trial.run(&request).map_err(ProveError::Trial)?;
        if ran.problem.is_none() || request.purpose == Purpose::Change {
            self.slowest = self.slowest.max(started.elapsed());
        }
        Ok(ran)
    }

    /// What a run showed of each subject. Those that it was not asked to run count as absent.
    fn sights(&self, request: Request<'_>, ran: &Ran) -> Result<Vec<Sight>, ProveError> {
        let (judge, results) = (Judge::new(self.change, request.tree)?, Results::of(ran));
        let sight = |subject: &Subject<'_>| match subject.fault.is_none()
            && request.selection.contains_key(&subject.file.path)
        {
            true => Ok(subject.sight(&judge, &results)?),
            false => Ok(Sight::Absent),
        };
        self.subjects.iter().map(sight).collect()
    }
}

fn request<'a>(tree: &'a TreeId, purpose: Purpose, selection: &'a Selection) -> Request<'a> {
    Request {
        tree,
        purpose,
        selection,
        timeout: None,
    }
}
