//! The gate and the next thing to do. Nothing here runs a check.

use std::path::PathBuf;

use ibni_evidence::{
    Acceptance, CommitId, Criterion, Entry, Gate, MergeCall, Next, Publication, RunId, Step,
    StepState, Store, TreeId, review,
};
use ibni_settings::PROJECT_FILE;
use serde::Serialize;

use crate::situation::Situation;
use crate::{Checkout, Error, Result};

/// Where a checkout stands.
#[derive(Clone, Debug, Serialize)]
pub struct Status {
    /// The task's name, if it is one.
    pub task: Option<String>,
    /// The top of the checkout.
    pub path: PathBuf,
    /// The project's folder within it.
    pub project: String,
    /// The branch that is checked out.
    pub branch: Option<String>,
    /// The branch that the work is meant for.
    pub target: Option<String>,
    /// Where the work leaves that branch.
    pub base: Option<CommitId>,
    /// The commit that is checked out.
    pub head: Option<CommitId>,
    /// What is on disk, which the gate's verdict is about.
    pub tree: TreeId,
    /// How many files differ from the base.
    pub changed: usize,
    /// Files that differ from that commit.
    pub uncommitted: Vec<String>,
    /// What done means.
    pub done: Vec<Criterion>,
    /// The verdict.
    pub gate: Gate,
    /// The advice to whoever merges.
    pub merge_call: MergeCall,
    /// A person's opinion of this tree.
    pub acceptance: Acceptance,
    /// What they said.
    pub comment: Option<String>,
    /// The newest push.
    pub published: Option<Publication>,
    /// Things worth knowing that do not decide the gate.
    pub notes: Vec<String>,
    /// The next thing to do.
    pub next: String,
}

impl Checkout<'_> {
    /// The gate's verdict on what is on disk.
    pub fn status(&self) -> Result<Status> {
        self.status_of(&self.situation()?)
    }

    /// Records what done means, after any criteria so far or in place of them.
    pub fn done(&self, texts: &[String], replace: bool) -> Result<Status> {
        let situation = self.situation()?;
        self.record_done(texts, replace, !situation.facts.change.files.is_empty())?;
        self.status_of(&self.refreshed(situation)?)
    }

    pub(crate) fn record_done(
        &self,
        texts: &[String],
        replace: bool,
        code_exists: bool,
    ) -> Result<()> {
        check_criteria(texts)?;
        let journal = self.ibni.store().journal(&self.work())?;
        let kept = journal
            .criteria()
            .iter()
            .filter(|_| !replace)
            .map(|criterion| criterion.text.as_str());
        self.record(&journal.define_done(
            kept.chain(texts.iter().map(|text| text.trim())),
            code_exists,
        ))
    }

    pub(crate) fn record(&self, entry: &Entry) -> Result<()> {
        Ok(self.ibni.store().append(&self.work(), entry)?)
    }

    pub(crate) fn status_of(&self, situation: &Situation) -> Result<Status> {
        let (subject, journal) = (situation.subject(), &situation.facts.journal);
        let (acceptance, comment) = journal.acceptance(&subject.tree);
        let gate = situation.gate();
        let mut status = Status {
            task: subject.task.clone(),
            path: subject.checkout.clone(),
            project: subject.project.clone(),
            branch: self.repo.branch()?,
            target: situation.position.target.as_ref().map(ToString::to_string),
            base: subject.base.clone(),
            head: subject.head.clone(),
            tree: subject.tree.clone(),
            changed: situation.facts.change.files.len(),
            uncommitted: self.uncommitted(subject.head.as_ref(), &subject.tree)?,
            done: journal.criteria().to_vec(),
            merge_call: gate.merge_call,
            gate,
            acceptance,
            comment: Some(comment.to_owned()).filter(|comment| !comment.is_empty()),
            published: journal.publication().cloned(),
            notes: situation.rules.notes.clone(),
            next: String::new(),
        };
        status.next = next(&status, situation, self.is_review_handed_over(&status.gate));
        Ok(status)
    }

    /// Whether review has failed with its passes used up.
    fn is_review_handed_over(&self, gate: &Gate) -> bool {
        let failed = gate
            .steps
            .get(&Step::Review)
            .filter(|review| review.state == StepState::Failed);
        let run = failed.and_then(|review| self.ibni.record(review.runs.first()?).ok());
        run.and_then(|run| self.ibni.report::<review::Report>(&run))
            .is_some_and(|report| report.is_handed_over())
    }

    pub(crate) fn uncommitted(
        &self,
        head: Option<&CommitId>,
        tree: &TreeId,
    ) -> Result<Vec<String>> {
        let committed = head.map(|head| self.repo.tree_of(head)).transpose()?;
        Ok(self
            .repo
            .differences(committed.as_ref(), tree)?
            .into_iter()
            .map(|file| file.path)
            .collect())
    }
}

pub(crate) fn check_criteria(texts: &[String]) -> Result<()> {
    const LONGEST: usize = 2000;
    match texts.iter().find(|text| text.trim().is_empty() || text.len() > LONGEST) {
        None => Ok(()),
        Some(_) => Err(Error::input("bad_criterion", format!("a criterion must hold between 1 and {LONGEST} bytes of text"))
            .hint("say in a sentence what must be true, as in: ibni done \"the total follows the quantity\"")),
    }
}

/// The procedure lives here, so that an agent's prompt need carry only judgement.
fn next(status: &Status, situation: &Situation, is_handed_over: bool) -> String {
    let is_untouched = status.changed == 0;
    let is_published = status
        .published
        .as_ref()
        .is_some_and(|last| !last.draft && Some(&last.commit) == status.head.as_ref());
    match status.gate.next() {
        _ if situation.rules.verify.is_none() => ibni_ecosystem::NO_CHECK_HINT.into(),
        _ if status.acceptance == Acceptance::ChangesRequested => {
            "make the changes that were asked for, then `ibni check`".into()
        }
        Next::Fix(Step::Baseline, run) => after_red_baseline(&run, situation),
        Next::Fix(Step::Review, run) if is_handed_over => format!(
            "stop and tell the person what review still finds (`ibni runs show {run}`); `ibni publish --draft` shows it to them"
        ),
        Next::Fix(step, run) => format!(
            "fix what `ibni runs show {run}` reports, then `{}`",
            command_for(step)
        ),
        Next::Wait(id) => situation
            .facts
            .runs
            .iter()
            .find(|run| run.id == id)
            .map(|run| crate::runs::waiting_for(run, None))
            .unwrap_or_default(),
        Next::Run(Step::Baseline) if is_untouched => {
            "`ibni verify`, to see that the task starts from green".into()
        }
        Next::Run(Step::Done) => format!("`{}`", command_for(Step::Done)),
        Next::Run(Step::Tests) | Next::Publish if is_untouched => {
            "write the tests and see them fail, make the change, then `ibni check`".into()
        }
        Next::Run(step) if status.gate.unmet().count() == 1 => format!("`{}`", command_for(step)),
        Next::Run(_) => "`ibni check`".into(),
        Next::Publish if !status.uncommitted.is_empty() => {
            "commit everything, then `ibni publish`".into()
        }
        Next::Publish
            if is_published
                && status
                    .published
                    .as_ref()
                    .is_some_and(|last| last.url.is_some()) =>
        {
            "`ibni ci wait`; once CI is green, a person reviews and merges it".into()
        }
        Next::Publish if is_published => {
            "nothing: this commit is published, and a person reviews and merges it".into()
        }
        Next::Publish => "`ibni publish`".into(),
    }
}

fn after_red_baseline(id: &RunId, situation: &Situation) -> String {
    let run = situation.facts.runs.iter().find(|run| run.id == *id);
    if run.is_some_and(|run| run.subject.tree != situation.position.base_tree) {
        return "`ibni verify --base`, since the base has moved on from where it failed".into();
    }
    format!(
        "stop and tell the person that the base was already failing (`ibni runs show {id}`). If the command does not suit the project, they can set `verify` in {PROJECT_FILE} on the target branch; if this task is the fix, they can `ibni waive baseline`"
    )
}

fn command_for(step: Step) -> String {
    match step {
        Step::Done => "ibni done \"what must be true when this is finished\"".into(),
        Step::Baseline => "ibni verify --base".into(),
        Step::Tests => "ibni check --only tests".into(),
        step => format!("ibni {step}"),
    }
}
