//! Carrying a run out: wait for a slot, do the job in a scope, clear up, record.

use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use ibni_evidence::{Cleanup, CleanupState, Outcome, Run, RunId, Store};
use ibni_process::{Cancel, Containment, Env, Log, Redactor, Scope, Waiting, is_nested, plain};

use crate::{Job, JobError, Progress, RunFolder, Runs, RunsError, Site, Verdict, Watch};

const CANCEL_CHECK: Duration = Duration::from_millis(40);

/// The process that carries a run out.
#[derive(Clone, Debug)]
pub struct Host {
    /// The environment that the run was requested in.
    pub env: Env,
    /// How many heavy runs the machine takes at once.
    pub slots: usize,
    /// How well this process can hold on to what it starts.
    pub containment: Containment,
    /// Raised to cancel the run, as by a signal.
    pub cancel: Cancel,
}

impl Runs {
    /// Carries out a claimed run and records its result.
    pub fn execute(&self, id: &RunId, job: &dyn Job, host: &Host) -> Result<Run, RunsError> {
        let mut run = self.get(id)?;
        run.worker = Some(std::process::id());
        self.store.save(&run)?;
        let folder = self.own_folder(id);
        let redactor = job.redactor(&host.env);
        let result = heeding_cancel_mark(&folder, &host.cancel, || {
            self.carry_out(&mut run, job, host, &redactor)
        });
        if !run.is_finished() {
            let verdict = match result {
                _ if host.cancel.is_cancelled() => Verdict::new(Outcome::Cancelled, "cancelled"),
                Ok(verdict) => verdict,
                Err(error) => Verdict::new(Outcome::SetupError, error.to_string()),
            };
            conclude(&mut run, verdict, &redactor);
        }
        self.store.save(&run)?;
        Ok(run)
    }

    fn carry_out(
        &self,
        run: &mut Run,
        job: &dyn Job,
        host: &Host,
        redactor: &Redactor,
    ) -> Result<Verdict, JobError> {
        let folder = self.own_folder(&run.id);
        if let Some(refusal) = self.await_approval(run, &host.cancel)? {
            return Ok(Verdict::new(Outcome::Rejected, refusal));
        }
        // A nested run must not wait for a twin, which may be queueing for its parent's slot.
        if job.is_reusable()
            && !is_nested(&host.env)
            && self.follow_twins(run, &folder, &host.cancel)?
        {
            return Ok(Verdict::new(Outcome::Passed, &run.headline));
        }
        let mut env = host.env.clone();
        let on_wait = |waiting: &Waiting| {
            let holders = waiting
                .holders
                .iter()
                .map(|holder| holder.label.clone())
                .collect();
            folder.report(&Progress::Waiting {
                holders,
                ahead: waiting.ahead,
            });
        };
        let slot = match job.is_heavy() {
            true => self
                .slots(host.slots)
                .acquire(&label(run), &env, &host.cancel, on_wait)?,
            false => None,
        };
        if host.cancel.is_cancelled() {
            return Err("cancelled".into());
        }
        if let Some(slot) = &slot {
            slot.lend(&mut env);
        }
        run.start();
        self.store.save(run)?;

        let log = Log::create(folder.log(), redactor.clone())?;
        let scope = Scope::open(self.scope_ledger(), host.containment)?;
        let verdict = job.run(&Site {
            run,
            folder: &folder,
            scope: &scope,
            log: &log,
            cancel: &host.cancel,
            env,
        });
        let closed = scope.close();
        run.cleanup = cleanup(closed.stopped, closed.survivors.len());
        if closed.containment == Containment::ProcessGroup {
            run.labels.push("contained by process group only".into());
        }
        log.finish()?;
        verdict
    }

    /// Waits for other tasks' runs with the same key, and says whether one could be reused.
    fn follow_twins(
        &self,
        run: &mut Run,
        folder: &RunFolder,
        cancel: &Cancel,
    ) -> Result<bool, RunsError> {
        for twin in self.twins_in_flight(run)? {
            folder.report(&Progress::Doing(format!(
                "waiting for {}, which has the same inputs",
                label(&twin)
            )));
            self.wait(
                &twin.id,
                &Watch {
                    until: Some(cancel.clone()),
                    ..Watch::default()
                },
                &mut |_| (),
            )?;
        }
        Ok(!cancel.is_cancelled() && self.reuse(run)?)
    }
}

/// Does `work`, raising `cancel` if another process asks for the run to be cancelled.
fn heeding_cancel_mark<T>(folder: &RunFolder, cancel: &Cancel, work: impl FnOnce() -> T) -> T {
    let check = || {
        if folder.cancel_mark().exists() {
            cancel.cancel();
        }
    };
    check();
    std::thread::scope(|threads| {
        let (_working, done) = mpsc::channel::<()>();
        threads.spawn(move || {
            while done.recv_timeout(CANCEL_CHECK) == Err(RecvTimeoutError::Timeout) {
                check();
            }
        });
        work()
    })
}

fn label(run: &Run) -> String {
    let whose = run
        .subject
        .task
        .clone()
        .unwrap_or_else(|| run.subject.checkout.display().to_string());
    format!("{} {} of {whose}", run.kind, run.id)
}

pub(crate) fn cleanup(stopped: usize, survivors: usize) -> Cleanup {
    Cleanup {
        state: if survivors == 0 {
            CleanupState::Done
        } else {
            CleanupState::Failed
        },
        stopped,
    }
}

fn conclude(run: &mut Run, verdict: Verdict, redactor: &Redactor) {
    let clean = |text: &str| plain(&redactor.redact(text));
    run.headline = clean(&verdict.headline);
    run.exit_code = verdict.exit_code;
    run.labels
        .extend(verdict.labels.iter().map(|label| clean(label)));
    run.concerns = verdict.concerns;
    for concern in &mut run.concerns {
        concern.reason = clean(&concern.reason);
    }
    let failures = [run.cleanup.state, verdict.cleanup.state]
        .map(|state| usize::from(state == CleanupState::Failed));
    run.cleanup = cleanup(
        run.cleanup.stopped + verdict.cleanup.stopped,
        failures.iter().sum(),
    );
    run.finish(verdict.outcome);
}
