//! Managed test suites and the services that they need.

use ibni_evidence::Run;
use ibni_runs::{Job, JobError, Site, Verdict};
use serde::{Deserialize, Serialize};

use crate::rules::{Rules, Trees};
use crate::situation::Situation;
use crate::stage::Inputs;
use crate::{Checkout, Result};

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct SuiteJob {
    pub(crate) inputs: Inputs,
}

impl Job for SuiteJob {
    fn run(&self, _site: &Site<'_>) -> Result<Verdict, JobError> {
        Err("this release has no such step".into())
    }
}

impl Checkout<'_> {
    /// Adds this step's rule to `rules.policy`.
    pub(crate) fn require_suites(&self, _rules: &mut Rules, _trees: Trees<'_>) -> Result<()> {
        Ok(())
    }

    /// Starts what the gate still needs of this step.
    pub(crate) fn start_needed_suites(&self, _situation: &Situation) -> Result<Vec<Run>> {
        Ok(Vec::new())
    }
}

/// What the worker does for `serve`.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) enum Serving {}

impl Serving {
    pub(crate) fn carry_out(self, _ibni: &crate::Ibni, _host: &ibni_runs::Host) -> Result<()> {
        match self {}
    }
}
