//! Running every step that is needed and has not passed, side by side.

use std::time::{Duration, Instant};

use ibni_evidence::{Kind, Run, State, Step, StepState};
use ibni_runs::Watch;
use serde::Serialize;

use crate::runs::{Progress, RunView, Waiting};
use crate::situation::Situation;
use crate::status::Status;
use crate::verify::VerifyOptions;
use crate::{Checkout, Error, Result};

/// How long one run is watched before the others get a look.
const TURN: Duration = Duration::from_millis(25);

/// Which steps to run.
#[derive(Clone, Debug, Default)]
pub struct CheckOptions {
    /// Only these; all of them if empty.
    pub only: Vec<Step>,
}

/// What has happened to one step.
#[derive(Debug)]
pub enum CheckEvent<'a> {
    /// Its run has moved on.
    Progress(Step, &'a Progress),
    /// Its run has ended.
    Finished(Step, &'a Run),
}

/// A step that could not be started.
#[derive(Clone, Debug, Serialize)]
pub struct NotStarted {
    /// The step.
    pub step: Step,
    /// Why not.
    pub error: Error,
}

/// The outcome of a check.
#[derive(Clone, Debug, Serialize)]
pub struct Checked {
    /// Where the checkout stands afterwards.
    #[serde(flatten)]
    pub status: Status,
    /// Whether every step that was asked for is met.
    pub passed: bool,
    /// The runs that failed, without their cases.
    pub failures: Vec<RunView>,
    /// The runs that wait for a person. One approval covers them all.
    pub awaiting_approval: Vec<RunView>,
    /// Steps that could not be started.
    pub not_started: Vec<NotStarted>,
    /// Steps that are not met and were left out.
    pub not_checked: Vec<Step>,
}

impl Checkout<'_> {
    /// Runs what the gate still needs, and waits for it.
    pub fn check(
        &self,
        options: &CheckOptions,
        waiting: &Waiting,
        on_event: &mut dyn FnMut(CheckEvent<'_>),
    ) -> Result<Checked> {
        let is_wanted = |step: &Step| options.only.is_empty() || options.only.contains(step);
        let mut situation = self.situation()?;
        let needed: Vec<Step> = situation
            .gate()
            .unmet()
            .map(|(step, _)| step)
            .filter(is_wanted)
            .collect();
        if needed.contains(&Step::Verify) {
            situation.rules.verify_plan()?;
        }
        let (mut started, mut not_started) = (Vec::new(), Vec::new());
        self.batch.replace(Some(crate::links::secret()?));
        for &step in &needed {
            match self.start_step(step, &situation) {
                Ok(runs) => started.extend(runs.into_iter().map(|run| (step, run))),
                Err(error) => not_started.push(NotStarted { step, error }),
            }
        }
        self.batch.take();
        let mut explanation = None;
        if !started.is_empty() {
            let verify_failed = self.follow(started, waiting, on_event)?;
            if verify_failed && self.task.is_none() && !situation.facts.change.files.is_empty() {
                explanation = self.explain_by_base(&situation, waiting, on_event)?;
            }
            situation = self.situation()?;
        }

        let mut status = self.status_of(&situation)?;
        status.notes.extend(explanation);
        let (asked, not_checked): (Vec<Step>, _) = status
            .gate
            .unmet()
            .map(|(step, _)| step)
            .partition(is_wanted);
        let deciding =
            |wanted: fn(&Run) -> bool| self.deciding_runs(&status, &asked, &situation, wanted);
        let failures = deciding(|run| {
            run.outcome
                .is_some_and(|outcome| !run.passed() && !outcome.was_stopped())
        })?;
        let awaiting_approval = deciding(|run| run.state == State::AwaitingApproval)?;
        Ok(Checked {
            passed: asked.is_empty(),
            status,
            failures,
            awaiting_approval,
            not_started,
            not_checked,
        })
    }

    fn start_step(&self, step: Step, situation: &Situation) -> Result<Vec<Run>> {
        let verify = |base| self.start_verify(situation, VerifyOptions { base, rerun: false });
        Ok(match step {
            Step::Done => Vec::new(),
            Step::Baseline => vec![verify(true)?],
            Step::Verify => vec![verify(false)?],
            Step::Tests => self.start_needed_suites(situation)?,
            Step::Prove => self.start_needed_prove(situation)?,
            Step::Qa => self.start_needed_qa(situation)?,
            Step::Review => self.start_needed_review(situation)?,
        })
    }

    /// Waits for all the runs, and says whether verify failed.
    fn follow(
        &self,
        mut open: Vec<(Step, Run)>,
        waiting: &Waiting,
        on_event: &mut dyn FnMut(CheckEvent<'_>),
    ) -> Result<bool> {
        let runs = &self.ibni.runs;
        let started = Instant::now();
        let mut shown = std::collections::HashMap::new();
        let mut verify_failed = false;
        while !open.is_empty()
            && waiting
                .timeout
                .is_none_or(|limit| started.elapsed() < limit)
        {
            for (step, run) in &mut open {
                // A review of code that does not work would have to be paid for twice.
                if waiting.cancel.is_cancelled() || (verify_failed && run.kind == Kind::Review) {
                    runs.cancel(&run.id)?;
                }
                *run = runs.wait(
                    &run.id,
                    &Watch {
                        timeout: Some(TURN),
                        until: None,
                    },
                    &mut |progress| {
                        if shown.insert(*step, progress.clone()).as_ref() != Some(progress) {
                            on_event(CheckEvent::Progress(*step, progress));
                        }
                    },
                )?;
                if run.is_finished() {
                    on_event(CheckEvent::Finished(*step, run));
                    verify_failed |= *step == Step::Verify
                        && run
                            .outcome
                            .is_some_and(|outcome| !run.passed() && !outcome.was_stopped());
                }
            }
            // With a time limit, the caller has said that it will wait for a person too.
            open.retain(|(_, run)| {
                !run.is_finished()
                    && (run.state != State::AwaitingApproval || waiting.timeout.is_some())
            });
        }
        Ok(verify_failed)
    }

    /// Outside a task there is no baseline, so it is run only now, to say whose failure this is.
    fn explain_by_base(
        &self,
        situation: &Situation,
        waiting: &Waiting,
        on_event: &mut dyn FnMut(CheckEvent<'_>),
    ) -> Result<Option<String>> {
        let run = self.start_verify(
            situation,
            VerifyOptions {
                base: true,
                rerun: false,
            },
        )?;
        self.follow(vec![(Step::Baseline, run.clone())], waiting, on_event)?;
        let run = self.ibni.runs.get(&run.id)?;
        Ok(match run.outcome.filter(|outcome| !outcome.was_stopped()) {
            Some(_) if run.passed() => {
                Some("verify passes on the base, so this change broke it".into())
            }
            Some(_) => Some(format!(
                "verify does not pass on the base either (`ibni runs show {}`)",
                run.id
            )),
            None => None,
        })
    }

    /// The runs behind some steps' verdicts, without their cases.
    fn deciding_runs(
        &self,
        status: &Status,
        steps: &[Step],
        situation: &Situation,
        wanted: fn(&Run) -> bool,
    ) -> Result<Vec<RunView>> {
        let verdicts = steps.iter().map(|step| &status.gate.steps[step]);
        let ids: Vec<_> = verdicts
            .filter(|verdict| verdict.state != StepState::Stale)
            .flat_map(|verdict| &verdict.runs)
            .collect();
        let runs = situation
            .facts
            .runs
            .iter()
            .filter(|run| ids.contains(&&run.id) && wanted(run));
        runs.map(|run| self.ibni.outline(run.clone(), Some(situation.subject())))
            .collect()
    }
}
