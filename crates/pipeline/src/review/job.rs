//! What the worker does for a review.

use ibni_evidence::review::{Report, Usage};
use ibni_evidence::{ChangedFile, Outcome, Step, StepState, Subject, TreeId, counted};
use ibni_git::Repo;
use ibni_process::{Env, Redactor};
use ibni_review::{Agent, Failure, Plan, PlanError, Program, Request};
use ibni_runs::{Job, JobError, Site, Verdict};
use serde::{Deserialize, Serialize};

use super::history::History;
use super::summary;
use crate::runs::{REPORT, SUMMARY};
use crate::situation::Situation;
use crate::stage::Inputs;
use crate::{Error, Result};

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct ReviewJob {
    pub(crate) inputs: Inputs,
    pub(super) task: Task,
}

#[derive(Debug, Serialize, Deserialize)]
pub(super) enum Task {
    Ask(Program, Material),
    /// The report needs no reviewer.
    Record(Report),
}

/// All that a brief is made from, besides the repository.
#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Material {
    base: TreeId,
    files: Vec<ChangedFile>,
    criteria: Vec<String>,
    evidence: Vec<String>,
    history: Vec<Report>,
}

/// A report, with the two things that front ends would otherwise have to work out from it.
#[derive(Serialize)]
struct Stored<'a> {
    #[serde(flatten)]
    report: &'a Report,
    usage: Usage,
    handed_over: bool,
}

impl Material {
    pub(super) fn gather(situation: &Situation, history: History) -> Result<Self> {
        let files = situation.facts.change.files.clone();
        if files.is_empty() {
            return Err(Error::input(
                "no_change",
                "nothing differs from the base, so there is nothing to review; make the change first",
            ));
        }
        let steps = situation.gate().steps.into_iter();
        let checks = steps.filter(|(step, verdict)| {
            ![Step::Done, Step::Review].contains(step) && verdict.state != StepState::NotNeeded
        });
        let evidence = checks.map(|(step, verdict)| match verdict.state {
            StepState::Missing | StepState::Stale | StepState::Running => {
                format!("{step}: no result yet")
            }
            state => format!("{step}: {state}: {}", verdict.detail),
        });
        Ok(Self {
            base: situation.position.base_tree.clone(),
            files,
            criteria: situation
                .facts
                .journal
                .criteria()
                .iter()
                .map(|it| it.text.clone())
                .collect(),
            evidence: evidence.collect(),
            history: history.reports(),
        })
    }

    pub(super) fn plan(&self, repo: &Repo, subject: &Subject, redactor: &Redactor) -> Result<Plan> {
        let request = Request {
            repo,
            base: &self.base,
            tree: &subject.tree,
            code: &subject.code,
            files: &self.files,
            criteria: &self.criteria,
            evidence: &self.evidence,
            redactor,
        };
        ibni_review::plan(&request, &self.history).map_err(|error| match error {
            PlanError::Git(error) => error.into(),
            PlanError::TooLarge => Error::input("too_large", error),
        })
    }
}

impl Job for ReviewJob {
    fn run(&self, site: &Site<'_>) -> Result<Verdict, JobError> {
        let report = match &self.task {
            Task::Record(report) => report.clone(),
            Task::Ask(program, material) => match self.ask(site, program, material)? {
                Ok(report) => report,
                Err(failure) => {
                    site.folder
                        .attach(SUMMARY, &summary::of_failure(&failure))?;
                    return Ok(Verdict::new(failure.outcome, failure.reason));
                }
            },
        };
        let (usage, handed_over) = (report.usage(), report.is_handed_over());
        site.folder.attach(
            REPORT,
            &Stored {
                report: &report,
                usage,
                handed_over,
            },
        )?;
        site.folder.attach(SUMMARY, &summary::of(&report))?;
        let outcome = if report.passed() {
            Outcome::Passed
        } else {
            Outcome::Failed
        };
        Ok(Verdict {
            labels: report.labels(),
            concerns: report.concerns(),
            ..Verdict::new(outcome, report.headline())
        })
    }

    fn is_heavy(&self) -> bool {
        false
    }

    fn redactor(&self, env: &Env) -> Redactor {
        self.inputs.redactor(env)
    }
}

impl ReviewJob {
    fn ask(
        &self,
        site: &Site<'_>,
        program: &Program,
        material: &Material,
    ) -> Result<Result<Report, Failure>> {
        let subject = &self.inputs.subject;
        let ibni = self.inputs.open(site)?;
        let checkout = ibni.checkout_of(subject)?;
        let copy = checkout.copy_for_review(&site.run.id, &subject.tree)?;
        let redactor = self
            .redactor(&site.env)
            .rewrite(format!("{}/", copy.root.display()), "");
        let round = match material.plan(&checkout.repo, subject, &redactor)? {
            Plan::Settled(report) | Plan::HandedOver(report) => return Ok(Ok(report)),
            Plan::Ask(round) => round,
        };
        site.doing(format!(
            "asking {}: a {} pass in {}",
            program.name(),
            round.kind(),
            counted(round.briefs().len(), "part")
        ));
        for (number, brief) in (1..).zip(round.briefs()) {
            fs_err::write(site.folder.path().join(format!("brief-{number}.md")), brief)?;
        }
        let env = copy.env(&site.env);
        let agent = Agent::new(program.clone(), &copy.root, &env, site.scope, site.cancel);
        Ok(round.ask(&agent, &checkout.state.join("review/answers")))
    }
}
