//! Showing that each new test can fail.

use ibni_evidence::Run;
use ibni_runs::{Job, JobError, Site, Verdict};
use serde::{Deserialize, Serialize};

use crate::rules::{Rules, Trees};
use crate::situation::Situation;
use crate::stage::Inputs;
use crate::{Checkout, Result};

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct ProveJob {
    pub(crate) inputs: Inputs,
}

impl Job for ProveJob {
    fn run(&self, _site: &Site<'_>) -> Result<Verdict, JobError> {
        Err("this release has no such step".into())
    }
}

impl Checkout<'_> {
    /// Adds this step's rule to `rules.policy`.
    pub(crate) fn require_prove(&self, _rules: &mut Rules, _trees: Trees<'_>) -> Result<()> {
        Ok(())
    }

    /// Starts what the gate still needs of this step.
    pub(crate) fn start_needed_prove(&self, _situation: &Situation) -> Result<Vec<Run>> {
        Ok(Vec::new())
    }
}
