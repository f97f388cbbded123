//! What CI says of a commit. No checks is not green, and ibni's own status is no check.

use std::time::{Duration, Instant};

use ibni_evidence::CommitId;
use ibni_process::{Cancel, Redactor, plain};
use serde::Serialize;

use crate::excerpt::excerpt;
use crate::forge::{self, Check, CheckState, Forge, ForgeError, STATUS_NAME};
use crate::markdown::one_line;

/// How much of a log is searched for its last error.
const LOG_WINDOW: usize = 256 * 1024;
/// What the tails of all failed checks may take together.
const TAIL_BYTES: usize = 3600;
const MAX_TAILS: usize = 3;

/// Where CI stands as a whole.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum CiState {
    /// Something passed, and nothing else is running, failed or cancelled.
    Green,
    /// A check failed.
    Failed,
    /// A check was cancelled, and none failed.
    Cancelled,
    /// A check has not ended.
    Pending,
    /// Nothing ran.
    None,
}

/// A check, with the end of its log if it failed.
#[derive(Clone, Debug, Serialize)]
pub struct Reported {
    /// The check.
    #[serde(flatten)]
    pub check: Check,
    /// The end of its log.
    pub log_tail: Option<String>,
}

/// What CI says.
#[derive(Clone, Debug, Serialize)]
pub struct CiReport {
    /// The verdict.
    pub state: CiState,
    /// Every check, failed ones first.
    pub checks: Vec<Reported>,
}

/// How to wait.
#[derive(Clone, Copy, Debug)]
pub struct Waiting {
    /// When to give up and report what is pending.
    pub timeout: Duration,
    /// How long checks get to appear.
    pub grace: Duration,
    /// The first pause between questions. Later ones grow to six times this.
    pub interval: Duration,
}

/// One commit's CI.
pub struct Ci<'a> {
    /// Where it runs.
    pub forge: &'a dyn Forge,
    /// The commit.
    pub commit: &'a CommitId,
    /// The pull request that the commit is the head of.
    pub pull: Option<u64>,
}

impl Ci<'_> {
    /// What CI says now.
    pub fn report(&self, redactor: &Redactor) -> Result<CiReport, ForgeError> {
        let checks = self.checks()?;
        Ok(self.explain(state_of(&checks), checks, redactor))
    }

    /// Follows CI until it ends or time is up, telling `changed` of each change on the way.
    pub fn wait(
        &self,
        waiting: Waiting,
        redactor: &Redactor,
        cancel: &Cancel,
        changed: &mut dyn FnMut(&[Check]),
    ) -> Result<CiReport, ForgeError> {
        let started = Instant::now();
        let (mut pause, mut before) = (waiting.interval, None);
        loop {
            let checks = self.checks()?;
            let steady = before.as_ref() == Some(&checks);
            if !steady {
                changed(&checks);
            }
            let state = state_of(&checks);
            let ended = match state {
                CiState::Failed => true,
                // A quick check can end before a slow one shows, and a cancelled one be run again.
                CiState::Green | CiState::Cancelled => steady,
                CiState::None => started.elapsed() >= waiting.grace,
                CiState::Pending => false,
            };
            let left = waiting.timeout.saturating_sub(started.elapsed());
            if ended || left.is_zero() {
                return Ok(self.explain(state, checks, redactor));
            }
            pause = match state {
                CiState::Pending => (pause * 5 / 4).min(waiting.interval * 6),
                _ => waiting.interval,
            };
            before = Some(checks);
            forge::sleep(pause.min(left), cancel)?;
        }
    }

    /// The check called `name`, if it succeeded on exactly this commit in every run that it had.
    pub fn cite(&self, name: &str) -> Result<Option<Check>, ForgeError> {
        let mut runs = self.checks()?;
        runs.retain(|check| check.exact && is_called(check, name));
        let passed = runs.iter().all(|check| check.state == CheckState::Passed);
        Ok(runs.pop().filter(|_| passed))
    }

    fn checks(&self) -> Result<Vec<Check>, ForgeError> {
        let mut checks = self.forge.checks(self.commit, self.pull)?;
        checks.retain(|check| check.name != STATUS_NAME);
        checks.sort_by_cached_key(|check| (check.state != CheckState::Failed, check.name.clone()));
        Ok(checks)
    }

    fn explain(&self, state: CiState, checks: Vec<Check>, redactor: &Redactor) -> CiReport {
        let failed = checks.iter().filter(|c| c.state == CheckState::Failed);
        let tails = failed.count().min(MAX_TAILS);
        let clean = |text: &str| one_line(&redactor.redact(text), 300);
        let report = |(index, mut check): (usize, Check)| {
            // A log that cannot be had does not change the verdict.
            let log = (index < tails).then(|| self.forge.log_tail(&check, LOG_WINDOW).ok()?);
            check.name = clean(&check.name);
            check.summary = check.summary.as_deref().map(clean);
            let tail = |log: String| excerpt(&redactor.redact(&plain(&log)), TAIL_BYTES / tails);
            Reported {
                log_tail: log.flatten().map(tail),
                check,
            }
        };
        CiReport {
            state,
            checks: checks.into_iter().enumerate().map(report).collect(),
        }
    }
}

fn state_of(checks: &[Check]) -> CiState {
    let gravest_first = [
        (CheckState::Failed, CiState::Failed),
        (CheckState::Pending, CiState::Pending),
        (CheckState::Cancelled, CiState::Cancelled),
        (CheckState::Passed, CiState::Green),
    ];
    let present = |(wanted, _): &(_, _)| checks.iter().any(|check| check.state == *wanted);
    (gravest_first.into_iter().find(present)).map_or(CiState::None, |(_, state)| state)
}

/// Gitea's Actions call a job `workflow / job (push)`; either spelling names it.
fn is_called(check: &Check, name: &str) -> bool {
    let job = (check.name.strip_suffix(" (push)")).and_then(|rest| rest.split_once(" / "));
    check.name == name || job.is_some_and(|(_, job)| job == name)
}
