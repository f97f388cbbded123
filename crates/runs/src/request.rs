//! Asking for a run: a new one, one in flight, or an earlier pass.

use std::fs::File;

use ibni_evidence::{CleanupState, Outcome, Reuse, Run, RunQuery, Store};
use ibni_process::{Command, spawn_detached};
use jiff::{SignedDuration, Timestamp};

use crate::{Runs, RunsError};

/// How long a pass can stand in for a run with the same key.
const REUSE_FOR: SignedDuration = SignedDuration::from_hours(24);

/// What may answer a request in place of a new run. Runs are matched by [`Run::key`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sharing {
    /// Nothing.
    Alone,
    /// The same run, if the same task has it in flight.
    Join,
    /// That, or a recent pass by anyone.
    Reuse,
}

/// The answer to a request.
#[derive(Debug)]
pub enum Admission {
    /// A run that is in flight, or finished by reuse. There is nothing to start.
    Existing(Run),
    /// A new run, which the caller must have carried out.
    New(Claim),
}

/// The duty to carry out a run. If it is dropped first, the run reads `interrupted`.
#[derive(Debug)]
pub struct Claim {
    run: Run,
    lock: File,
}

impl Claim {
    /// The run.
    pub fn run(&self) -> &Run {
        &self.run
    }

    /// Passes the duty to a detached worker, which reads `input` and calls [`Runs::execute`].
    pub fn hand_to(self, worker: &Command, input: &[u8]) -> Result<Run, RunsError> {
        let pid = spawn_detached(worker, input, self.lock)?;
        Ok(Run {
            worker: Some(pid),
            ..self.run
        })
    }
}

impl Runs {
    /// Records a request, unless a run that is already there answers it.
    pub fn request(&self, mut run: Run, sharing: Sharing) -> Result<Admission, RunsError> {
        let _turn = self.turn()?;
        if sharing != Sharing::Alone {
            let twins = self.twins_in_flight(&run)?;
            if let Some(twin) = twins
                .into_iter()
                .find(|twin| twin.subject.work == run.subject.work)
            {
                return Ok(Admission::Existing(twin));
            }
        }
        if sharing == Sharing::Reuse && self.reuse(&mut run)? {
            self.store.save(&run)?;
            return Ok(Admission::Existing(run));
        }
        let lock = self.own_folder(&run.id).claim()?;
        self.store.save(&run)?;
        Ok(Admission::New(Claim { run, lock }))
    }

    /// Requests and decisions take turns, so that each sees those before it.
    pub(crate) fn turn(&self) -> Result<File, RunsError> {
        let lock = fs_err::File::create(self.state.join("requests.lock"))?.into_file();
        lock.lock()?;
        Ok(lock)
    }

    /// Unfinished runs with the same key that were requested before this one, newest first.
    pub(crate) fn twins_in_flight(&self, run: &Run) -> Result<Vec<Run>, RunsError> {
        let mut twins = self.store.runs(&RunQuery {
            unfinished: true,
            ..RunQuery::default()
        })?;
        if let Some(own) = twins.iter().position(|twin| twin.id == run.id) {
            twins.drain(..=own);
        }
        twins.retain(|twin| {
            twin.key.is_some()
                && twin.key == run.key
                && !self.own_folder(&twin.id).cancel_mark().exists()
        });
        Ok(twins)
    }

    /// Finishes `run` with the result of the newest run of its key, if that is a recent pass that
    /// nothing has cast doubt on since.
    pub(crate) fn reuse(&self, run: &mut Run) -> Result<bool, RunsError> {
        let mut earlier = self.store.runs_bearing_on(&run.subject, &[])?;
        earlier.retain(|other| {
            other.kind == run.kind && other.subject.tree == run.subject.tree && other.is_finished()
        });
        let executed =
            |other: &&Run| other.reused.is_none() && other.key.is_some() && other.key == run.key;
        let Some(source) = earlier
            .iter()
            .rfind(executed)
            .filter(|source| source.passed())
        else {
            return Ok(false);
        };
        let finished_at = source.finished_at.unwrap_or(Timestamp::MIN);
        let is_recent = (SignedDuration::ZERO..REUSE_FOR)
            .contains(&Timestamp::now().duration_since(finished_at));
        let doubted = earlier.iter().any(|other| {
            !other.passed()
                && (other.requested_at > source.requested_at
                    || other.finished_at > source.finished_at)
        });
        if !is_recent || doubted {
            return Ok(false);
        }
        let saved_ms = source.duration().unwrap_or_default().as_millis() as u64;
        run.reused = Some(Reuse {
            run: source.id.clone(),
            finished_at,
            saved_ms,
        });
        run.exit_code = source.exit_code;
        run.headline.clone_from(&source.headline);
        run.labels.clone_from(&source.labels);
        run.concerns.clone_from(&source.concerns);
        run.cleanup.state = CleanupState::Done;
        run.start();
        run.finish(Outcome::Passed);
        Ok(true)
    }
}
