//! What the worker does for a proof.

use std::time::Duration;

use ibni_evidence::case::Case;
use ibni_evidence::proof::{self, Proof};
use ibni_evidence::{Outcome, RunQuery, Store, TreeId, listed};
use ibni_process::{Env, Redactor};
use ibni_prove::{Earlier, Options, Patch};
use ibni_runs::{Job, JobError, Site, Verdict};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::roles::Roles;
use super::suites::Covering;
use super::summary::summarise;
use super::trial::SuiteTrial;
use super::{DECLARED, Declared};
use crate::approval::mask;
use crate::runs::{CASES, REPORT, SUMMARY};
use crate::stage::Inputs;
use crate::suites::Needs;
use crate::{Ibni, Result};

/// How many of the task's newest runs of a suite are searched for a red.
const EARLIER_RUNS: usize = 30;

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct ProveJob {
    pub(crate) inputs: Inputs,
    pub(super) base: TreeId,
    pub(super) roles: Roles,
    pub(super) suites: Vec<Covering>,
    /// The services of all those suites.
    pub(super) needs: Needs,
    pub(super) declared: Declared,
    /// In seconds.
    pub(super) budget: u64,
    pub(super) every_break: bool,
}

impl Job for ProveJob {
    fn run(&self, site: &Site<'_>) -> Result<Verdict, JobError> {
        let redactor = site.log.redactor();
        site.folder
            .attach(DECLARED, &masked(&self.declared, redactor)?)?;
        let ibni = self.inputs.open(site)?;
        let checkout = ibni.checkout_of(&self.inputs.subject)?;
        let _turns = self.needs.take_turn(&self.inputs, site)?;
        let trial = SuiteTrial::new(&self.inputs, site, &self.suites)?;

        let mut options = Options {
            budget: Duration::from_secs(self.budget),
            every_break: self.every_break,
            earlier: self.earlier(&ibni)?,
            patches: Vec::new(),
            unproven: self.declared.unproven.clone(),
        };
        let proof =
            self.roles
                .with_change(&checkout, &self.base, &self.inputs.subject.tree, |change| {
                    let patch = |diff: &String| Patch {
                        name: String::new(),
                        diff: diff.clone(),
                    };
                    let patches = self.declared.breaks.iter().map(patch);
                    options.patches = patches
                        .filter(|patch| change.patched(patch).is_ok())
                        .collect();
                    ibni_prove::prove(change, &options, &trial)
                })?;
        let proof: Proof = serde_json::from_value(masked(&proof, redactor)?)?;
        site.folder.attach(
            DECLARED,
            &masked(&still_needed(options, &proof, redactor), redactor)?,
        )?;
        site.folder.attach(REPORT, &proof)?;

        let mut aside = trial.into_aside();
        aside.altered.dedup();
        let mut summary = summarise(&proof);
        let (outcome, headline) = match (proof.outcome(), aside.setup_error) {
            (_, Some((why, lines)))
                if proof
                    .tests
                    .iter()
                    .any(|test| test.verdict != proof::Verdict::Proven) =>
            {
                summary = lines;
                (Outcome::SetupError, why)
            }
            (Outcome::Passed, _) if !aside.altered.is_empty() => (
                Outcome::Invalidated,
                format!(
                    "tracked files changed during the run: {}",
                    listed(&aside.altered)
                ),
            ),
            (outcome, _) => (outcome, proof.headline()),
        };
        site.folder.attach(SUMMARY, &summary)?;
        Ok(Verdict {
            concerns: proof.concerns(),
            cleanup: aside.cleanup,
            ..Verdict::new(outcome, headline)
        })
    }

    fn redactor(&self, env: &Env) -> Redactor {
        let plans = self.suites.iter().map(|suite| &suite.plan);
        plans.fold(self.inputs.redactor(env), |redactor, plan| {
            plan.redactor(redactor)
        })
    }
}

impl ProveJob {
    /// The task's failed managed runs that had the same suite and services, one for each tree.
    fn earlier(&self, ibni: &Ibni) -> Result<Vec<Earlier>> {
        let subject = &self.inputs.subject;
        let mut found: Vec<Earlier> = Vec::new();
        for plan in self.suites.iter().map(|suite| &suite.plan) {
            let query = RunQuery {
                kind: Some(plan.kind),
                ..RunQuery::of(subject)
            };
            for run in ibni.store().runs(&query.limit(EARLIER_RUNS))? {
                let is_like = run.recipe == plan.recipe() && run.subject.project == subject.project;
                if is_like
                    && run.outcome == Some(Outcome::Failed)
                    && found.iter().all(|known| known.tree != run.subject.tree)
                {
                    let cases: Option<Vec<Case>> = ibni.runs.folder(&run).attachment(CASES)?;
                    found.extend(cases.map(|cases| Earlier {
                        run: run.id,
                        tree: run.subject.tree,
                        cases,
                    }));
                }
            }
        }
        Ok(found)
    }
}

/// The patches that still apply, and the reasons that a test still leans on.
fn still_needed(mut options: Options, proof: &Proof, redactor: &Redactor) -> Declared {
    let is_used = |why: &str| {
        let why = redactor.redact(why.trim());
        // A file that is judged as a whole has the reasons of all its tests.
        let mut used = proof.tests.iter().filter_map(|test| test.unproven.as_ref());
        used.any(|used| used.contains(&why))
    };
    options.unproven.retain(|(_, why)| is_used(why));
    Declared {
        breaks: options
            .patches
            .into_iter()
            .map(|patch| patch.diff)
            .collect(),
        unproven: options.unproven,
    }
}

/// A report with its secrets masked. It quotes source, which the runners' output did not.
fn masked(report: &impl Serialize, redactor: &Redactor) -> Result<Value> {
    let mut value = serde_json::to_value(report)?;
    mask(&mut value, redactor);
    Ok(value)
}
