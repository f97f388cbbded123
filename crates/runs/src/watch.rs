//! Following a run from outside: waiting, cancelling, and noticing that its worker died.

use std::time::{Duration, Instant};

use ibni_evidence::{Outcome, Run, RunId, RunQuery, State, Store};
use ibni_process::{Cancel, plain, sweep_abandoned, tail};

use crate::execute::cleanup;
use crate::{Progress, Runs, RunsError};

/// When to stop waiting for a run that has not ended.
#[derive(Clone, Debug, Default)]
pub struct Watch {
    /// After this long. With no limit, it also stops at a run that awaits approval.
    pub timeout: Option<Duration>,
    /// When this is raised. The run goes on.
    pub until: Option<Cancel>,
}

impl Runs {
    /// Waits for a run and returns it as it then stands, which is unfinished if the watch ran out.
    pub fn wait(
        &self,
        id: &RunId,
        watch: &Watch,
        on_progress: &mut dyn FnMut(&Progress),
    ) -> Result<Run, RunsError> {
        let run = self.get(id)?;
        if run.is_finished() {
            return Ok(run);
        }
        let folder = self.own_folder(id);
        let started = Instant::now();
        let mut shown = folder.progress().len().saturating_sub(1);
        loop {
            let is_claimed = folder.is_claimed()?;
            let run = self.get(id)?;
            for progress in folder.progress().iter().skip(shown) {
                on_progress(progress);
                shown += 1;
            }
            let waited = started.elapsed();
            if !is_claimed && !run.is_finished() {
                self.recover()?;
                return self.get(id);
            }
            let needs_person = run.state == State::AwaitingApproval && watch.timeout.is_none();
            if run.is_finished()
                || needs_person
                || watch.timeout.is_some_and(|limit| waited >= limit)
                || watch.until.as_ref().is_some_and(Cancel::is_cancelled)
            {
                return Ok(run);
            }
            // Short runs are noticed at once, and long ones cost next to nothing to watch.
            std::thread::sleep(
                (waited / 100).clamp(Duration::from_millis(1), Duration::from_millis(50)),
            );
        }
    }

    /// Cancels a run and waits until all that it started has stopped. A finished run stays as it is.
    pub fn cancel(&self, id: &RunId) -> Result<Run, RunsError> {
        if !self.get(id)?.is_finished() {
            fs_err::write(self.own_folder(id).cancel_mark(), "")?;
        }
        self.wait(
            id,
            &Watch {
                timeout: Some(Duration::MAX),
                until: None,
            },
            &mut |_| (),
        )
    }

    /// Stops what dead workers left running, and gives their runs an outcome.
    pub fn recover(&self) -> Result<(), RunsError> {
        let mut orphans = Vec::new();
        for run in self.store.runs(&RunQuery {
            unfinished: true,
            ..RunQuery::default()
        })? {
            if !self.own_folder(&run.id).is_claimed()? {
                orphans.push(run.id);
            }
        }
        let swept = sweep_abandoned(self.scope_ledger())?;
        // The sweep does not say whose processes it stopped, so a count needs a single orphan.
        let stopped = if orphans.len() == 1 { swept.stopped } else { 0 };
        for id in orphans {
            // Read again: its worker may have finished just before it let go. The store keeps that.
            let mut run = self.get(&id)?;
            let last_words = tail(self.own_folder(&id).worker_output(), 500).unwrap_or_default();
            run.headline = format!("its worker died before it finished. {}", plain(&last_words))
                .trim()
                .to_owned();
            run.cleanup = cleanup(stopped, swept.survivors.len());
            run.finish(Outcome::Interrupted);
            self.store.save(&run)?;
        }
        Ok(())
    }
}
