//! Runs that wait for a person.
//!
//! The worker holds the run's inputs in memory while it waits, so exactly those run, and no secret
//! among them is written down. It installs and starts nothing, and holds no slot.

use std::time::{Duration, Instant};

use ibni_evidence::{Run, RunId, State, Store};
use ibni_process::Cancel;
use serde::{Deserialize, Serialize};

use crate::{Runs, RunsError};

const DECISION: &str = "decision";
const LOOK_EVERY: Duration = Duration::from_millis(100);
const GIVE_UP_AFTER: Duration = Duration::from_secs(24 * 3600);

/// A person's answer.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Decision {
    /// It may run.
    Approved,
    /// It may not, for this reason.
    Rejected(String),
}

impl Runs {
    /// Answers a run that awaits approval, and returns it once its worker has heard.
    pub fn decide(&self, id: &RunId, decision: &Decision) -> Result<Run, RunsError> {
        let folder = self.own_folder(id);
        let turn = self.turn()?;
        if self.get(id)?.state == State::AwaitingApproval
            && folder.attachment::<Decision>(DECISION)?.is_none()
        {
            folder.attach(DECISION, decision)?;
        }
        drop(turn);
        while self.get(id)?.state == State::AwaitingApproval {
            std::thread::sleep(LOOK_EVERY / 4);
            self.recover()?;
        }
        self.get(id)
    }

    /// Waits for the answer, if the run needs one. Returns why it must not go on, if it must not.
    pub(crate) fn await_approval(
        &self,
        run: &mut Run,
        cancel: &Cancel,
    ) -> Result<Option<String>, RunsError> {
        let folder = self.own_folder(&run.id);
        let started = Instant::now();
        while run.state == State::AwaitingApproval {
            match folder.attachment(DECISION)? {
                Some(Decision::Approved) => {
                    run.state = State::Queued;
                    self.store.save(run)?;
                }
                Some(Decision::Rejected(why)) => {
                    return Ok(Some(format!("rejected by a person: {why}")));
                }
                None if cancel.is_cancelled()
                    || started.elapsed() > GIVE_UP_AFTER
                    || !folder.path().exists() =>
                {
                    return Ok(Some("nobody approved it within a day".into()));
                }
                None => std::thread::sleep(LOOK_EVERY),
            }
        }
        Ok(None)
    }
}
