//! The seam between a review and whoever does it.

use ibni_evidence::Outcome;
use ibni_evidence::review::Usage;
use serde::{Deserialize, Serialize};

/// Answers briefs, several at a time.
pub trait Reviewer: Sync {
    /// What the evidence calls it.
    fn name(&self) -> String;

    /// Answers one brief, with no memory of any other.
    fn review(&self, brief: &str) -> Result<Reply, Failure>;
}

/// What a reviewer said, not yet checked.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Reply {
    /// JSON in the form of [`schema`](crate::schema).
    pub text: String,
    /// What it cost.
    pub usage: Usage,
}

/// A brief that got no usable answer. This is never a pass, and uses up no pass.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("{reason}")]
pub struct Failure {
    /// How the run should end.
    pub outcome: Outcome,
    /// What went wrong.
    pub reason: String,
    /// What it cost all the same.
    pub usage: Usage,
}

impl Failure {
    /// A reviewer that could not do its job.
    pub fn new(reason: impl ToString) -> Self {
        Self {
            outcome: Outcome::SetupError,
            reason: reason.to_string(),
            usage: Usage::default(),
        }
    }
}
