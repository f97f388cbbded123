//! Following CI, citing it, and being it.

use std::time::Duration;

use ibni_evidence::{CommitId, Entry, Kind, Outcome, Run, Step, Store};
use ibni_process::Cancel;
use ibni_publish::forge::{CheckState, Patience};
use ibni_publish::{Ci, CiReport, CiState, Declared, Description, Record, Summary, Waiting};
use serde::Serialize;

use super::forge::{no_forge, pull_number};
use crate::check::{CheckEvent, CheckOptions, Checked};
use crate::situation::Situation;
use crate::{Checkout, Error, Result};

const INTERVAL: Duration = Duration::from_secs(3);
/// The steps that need no person, model or task.
const REPEATABLE: [Step; 4] = [Step::Verify, Step::Tests, Step::Prove, Step::Qa];

/// How to wait for CI.
#[derive(Clone, Debug)]
pub struct CiOptions {
    /// When to stop waiting.
    pub timeout: Duration,
    /// How long checks get to appear.
    pub grace: Duration,
    /// Ends the wait.
    pub cancel: Cancel,
}

/// What CI says of the commit that was published.
#[derive(Clone, Debug, Serialize)]
pub struct CiView {
    /// The commit.
    pub commit: CommitId,
    /// Its pull request.
    pub url: Option<String>,
    /// The verdict and the checks.
    #[serde(flatten)]
    pub report: CiReport,
}

/// A check on a team's own runner.
#[derive(Clone, Debug, Serialize)]
pub struct CheckedInCi {
    /// The outcome.
    #[serde(flatten)]
    pub checked: Checked,
    /// The evidence, as Markdown for the job's summary.
    pub body: String,
}

impl Checkout<'_> {
    /// Follows the checks of the commit that was last published.
    pub fn ci_wait(
        &self,
        options: &CiOptions,
        on_progress: &mut dyn FnMut(&str),
    ) -> Result<CiView> {
        let journal = self.ibni.store().journal(&self.work())?;
        let published = journal.publication().ok_or_else(|| {
            Error::input(
                "not_published",
                "nothing has been published from here; run `ibni publish` first",
            )
        })?;
        let forge = self
            .forge_for(&published.branch, Patience::default())?
            .ok_or_else(no_forge)?;
        let ci = Ci {
            forge: &*forge,
            commit: &published.commit,
            pull: pull_number(Some(published)),
        };
        let waiting = Waiting {
            timeout: options.timeout,
            grace: options.grace,
            interval: INTERVAL,
        };
        let report = ci.wait(
            waiting,
            &self.secrets()?.redactor,
            &options.cancel,
            &mut |checks| {
                let ended = checks
                    .iter()
                    .filter(|check| check.state != CheckState::Pending)
                    .count();
                on_progress(&format!(
                    "{ended} of {} checks on {} have ended",
                    checks.len(),
                    published.commit.short()
                ));
            },
        )?;
        let ended = Entry::CiEnded {
            commit: published.commit.clone(),
            green: report.state == CiState::Green,
        };
        if matches!(report.state, CiState::Green | CiState::Failed) && !journal.0.contains(&ended) {
            self.record(&ended)?;
        }
        Ok(CiView {
            commit: published.commit.clone(),
            url: published.url.clone(),
            report,
        })
    }

    /// A finished run that cites CI's pass on the base, in place of `baseline`.
    pub(crate) fn cite_ci(&self, situation: &Situation, baseline: &Run) -> Option<Run> {
        let name = situation.rules.target.as_ref()?.ci_check.as_ref()?;
        let (task, base) = (self.task.as_ref()?, situation.position.base.as_ref()?);
        let on_base = |run: &Run| {
            run.kind == Kind::Verify && run.subject.tree == situation.position.base_tree
        };
        // A failure here is not overruled from afar, and a pass here is reused.
        let stands_in_the_way =
            |run: &Run| on_base(run) && (!run.passed() || run.key == baseline.key);
        if !on_base(baseline) || situation.facts.runs.iter().any(stands_in_the_way) {
            return None;
        }
        // If the forge cannot say, the baseline is simply run.
        let forge = self.forge_for(&task.branch, Patience::NONE).ok()??;
        Ci {
            forge: &*forge,
            commit: base,
            pull: None,
        }
        .cite(name)
        .ok()??;
        let mut cited = Run {
            key: None,
            command: None,
            command_source: None,
            ..baseline.clone()
        };
        cited.headline = format!("`{name}` passed on commit {}", base.short());
        cited.labels.push("cited from CI, not run here".into());
        cited.cleanup.state = ibni_evidence::CleanupState::Done;
        cited.finish(Outcome::Passed);
        Some(cited)
    }

    /// What a pull request's author declared to `prove`.
    pub fn declared_in(&self, url: &str) -> Result<Declared> {
        let (_, _, pull) = self.pull_at(url)?;
        Ok(Record::of(&pull.body).unwrap_or_default().declared)
    }

    /// Runs verify, tests, prove and qa, as far as the change needs them, and writes their evidence.
    pub fn check_in_ci(
        &self,
        declared: &Declared,
        waiting: &crate::runs::Waiting,
        on_event: &mut dyn FnMut(CheckEvent<'_>),
    ) -> Result<CheckedInCi> {
        let situation = self.situation()?;
        if *declared != Declared::default() && !situation.gate().steps[&Step::Prove].state.is_met()
        {
            let run = self.start_prove(&situation, &Default::default(), declared.clone())?;
            self.ibni.wait(&run.id, waiting, &mut |progress| {
                on_event(CheckEvent::Progress(Step::Prove, progress))
            })?;
        }
        let checked = self.check(
            &CheckOptions {
                only: REPEATABLE.into(),
            },
            waiting,
            on_event,
        )?;
        let situation = self.situation()?;
        let mut gate = situation.gate();
        gate.steps.retain(|step, _| REPEATABLE.contains(step));
        let description = Description {
            title: "",
            summary: &Summary::default(),
            commit: &self.repo.resolve("HEAD")?,
            reports: &self.reports(&gate, &situation.facts)?.0,
            gate: &gate,
            facts: &situation.facts,
            template: None,
            redactor: &self.for_strangers(self.secrets()?.redactor),
        };
        Ok(CheckedInCi {
            checked,
            body: description.evidence(),
        })
    }
}
