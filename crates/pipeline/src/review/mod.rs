//! A second agent's review.

mod copy;
mod handed_in;
mod history;
mod job;
mod summary;

pub use handed_in::Briefs;
use ibni_evidence::review::Report;
use ibni_evidence::{Kind, Run};
use ibni_hosts::HostId;
use ibni_review::{Plan, Program};
use ibni_runs::Sharing;
use ibni_settings::Reviewer;
pub(crate) use job::ReviewJob;
use job::{Material, Task};

use crate::digest::digest;
use crate::doctor::{Diagnosis, Health};
use crate::rules::{Rules, Trees};
use crate::runs::RunView;
use crate::situation::Situation;
use crate::stage::{EnvFiles, Inputs};
use crate::{Checkout, Error, Ibni, Result};

impl Checkout<'_> {
    /// Starts a review of what is on disk, joins it, or gives the one that stands.
    pub fn review(&self) -> Result<RunView> {
        let situation = self.situation()?;
        self.view(self.start_review(&situation)?, &situation)
    }

    /// Declines an open finding. A run never changes, so the result is a new one.
    pub fn decline_finding(&self, id: &str, why: &str) -> Result<RunView> {
        let situation = self.situation()?;
        let history = self.review_history(&situation)?;
        let none = || {
            Error::input(
                "no_review",
                "there is no review yet, so no finding to decline; run `ibni review`",
            )
        };
        let (read, report) = history.last_read().ok_or_else(none)?;
        let why = self
            .review_inputs(&situation)?
            .redactor(&self.ibni.env)
            .redact(why);
        let report = ibni_review::decline(report, id, &why)
            .map_err(|error| Error::input("cannot_decline", error))?;
        // It speaks for the code that was reviewed, whatever has been edited since.
        let run = Run::new(Kind::Review, read.subject.clone(), self.review_line()?);
        self.record_review(&situation, run, report)
    }

    pub(crate) fn require_review(&self, rules: &mut Rules, _trees: Trees<'_>) -> Result<()> {
        rules.policy.review_over = Some(rules.settings.review.lines as usize);
        Ok(())
    }

    pub(crate) fn start_needed_review(&self, situation: &Situation) -> Result<Vec<Run>> {
        Ok(vec![self.start_review(situation)?])
    }

    fn start_review(&self, situation: &Situation) -> Result<Run> {
        let history = self.review_history(situation)?;
        if let Some(run) = history.standing(situation) {
            return Ok(run.clone());
        }
        let inputs = self.review_inputs(situation)?;
        let material = Material::gather(situation, history)?;
        let redactor = inputs.redactor(&self.ibni.env);
        let task = match material.plan(&self.repo, situation.subject(), &redactor)? {
            Plan::Settled(report) | Plan::HandedOver(report) => Task::Record(report),
            Plan::Ask(_) => Task::Ask(self.ibni.reviewer()?, material),
        };
        let subject = situation.subject();
        let run = Run {
            key: Some(digest(&(
                Kind::Review,
                &subject.work,
                &subject.tree,
                &subject.code,
            ))),
            ..Run::new(Kind::Review, subject.clone(), self.review_line()?)
        };
        self.launch(situation, run, Sharing::Join, ReviewJob { inputs, task })
    }

    fn record_review(&self, situation: &Situation, run: Run, report: Report) -> Result<RunView> {
        let job = ReviewJob {
            inputs: self.review_inputs(situation)?,
            task: Task::Record(report),
        };
        self.view(self.launch(situation, run, Sharing::Alone, job)?, situation)
    }

    fn review_inputs(&self, situation: &Situation) -> Result<Inputs> {
        self.inputs(
            situation.subject(),
            &situation.rules.settings,
            EnvFiles::Named(&[]),
        )
    }
}

impl Ibni {
    /// The reviewer that the machine's settings name, or else a host that is installed.
    fn reviewer(&self) -> Result<Program> {
        let missing = |what: String| {
            Error::environment("no_reviewer", what).hint(
                "install Claude Code, Codex or OpenCode, or have a person set `reviewer` in the machine's settings; \
                 an agent can give `ibni review brief` to a read-only subagent instead",
            )
        };
        let host = match self.settings()?.reviewer {
            Some(Reviewer::Run(command)) => return Ok(Program::Shell(command)),
            Some(Reviewer::Claude) => HostId::Claude,
            Some(Reviewer::Codex) => HostId::Codex,
            Some(Reviewer::Opencode) => HostId::Opencode,
            None => ibni_hosts::preferred(&self.env).ok_or_else(|| {
                missing("no reviewer is set, and no agent host is on PATH".into())
            })?,
        };
        match self.env.which(host.as_str()) {
            Some(_) => Ok(Program::Host(host)),
            None => Err(missing(format!(
                "the reviewer is `{host}`, which is not on PATH"
            ))),
        }
    }

    pub(crate) fn diagnose_review(&self) -> Vec<Diagnosis> {
        let found = self.reviewer().map(|program| program.name().to_owned());
        vec![Diagnosis::of("reviewer", Health::Warning, found)]
    }
}
