//! The seam between a run's life cycle and what it does.

use ibni_evidence::{Cleanup, Concern, Outcome, Run};
use ibni_process::{Cancel, Env, Log, Redactor, Scope};

use crate::{Progress, RunFolder};

/// Why a job could not do its work. The run ends as `setup_error`, with this as its headline.
pub type JobError = Box<dyn std::error::Error + Send + Sync>;

/// What a run does.
pub trait Job {
    /// Does the work. A check that fails is a [`Verdict`], not an error.
    fn run(&self, site: &Site<'_>) -> Result<Verdict, JobError>;

    /// Whether it must wait for a slot.
    fn is_heavy(&self) -> bool {
        true
    }

    /// Whether a pass with the same key, by another task, is worth waiting for and reusing.
    fn is_reusable(&self) -> bool {
        false
    }

    /// What masks the secrets that it can meet.
    fn redactor(&self, env: &Env) -> Redactor {
        Redactor::new(env)
    }
}

/// What a job has to work with.
#[derive(Clone)]
pub struct Site<'a> {
    /// The run, as it was requested.
    pub run: &'a Run,
    /// Where its reports go.
    pub folder: &'a RunFolder,
    /// Where its commands run. It is closed for the job.
    pub scope: &'a Scope,
    /// Where their output goes.
    pub log: &'a Log,
    /// Raised when the run is cancelled.
    pub cancel: &'a Cancel,
    /// The environment for its commands, which lends them the run's slot.
    pub env: Env,
}

impl Site<'_> {
    /// Tells watchers what the run has moved on to.
    pub fn doing(&self, what: impl AsRef<str>) {
        self.folder
            .report(&Progress::Doing(self.log.redactor().redact(what.as_ref())));
    }
}

/// What a job found. Its text is redacted before it is stored.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Verdict {
    /// The outcome.
    pub outcome: Outcome,
    /// The result in one line.
    pub headline: String,
    /// The command's exit status.
    pub exit_code: Option<i32>,
    /// Ways in which the run proves less than usual.
    pub labels: Vec<String>,
    /// What lowers the merge call.
    pub concerns: Vec<Concern>,
    /// Clean-up that the job did outside the run's scope, such as taking containers down.
    pub cleanup: Cleanup,
}

impl Verdict {
    /// An outcome with nothing to add.
    pub fn new(outcome: Outcome, headline: impl Into<String>) -> Self {
        Self {
            outcome,
            headline: headline.into(),
            exit_code: None,
            labels: Vec::new(),
            concerns: Vec::new(),
            cleanup: Cleanup::default(),
        }
    }
}
