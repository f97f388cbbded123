//! Rendered QA.

use ibni_evidence::Run;
use ibni_runs::{Job, JobError, Site, Verdict};
use serde::{Deserialize, Serialize};

use crate::rules::{Rules, Trees};
use crate::situation::Situation;
use crate::stage::Inputs;
use crate::{Checkout, Result};

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct QaJob {
    pub(crate) inputs: Inputs,
}

impl Job for QaJob {
    fn run(&self, _site: &Site<'_>) -> Result<Verdict, JobError> {
        Err("this release has no such step".into())
    }
}

impl Checkout<'_> {
    /// Adds this step's rule to `rules.policy`.
    pub(crate) fn require_qa(&self, _rules: &mut Rules, _trees: Trees<'_>) -> Result<()> {
        Ok(())
    }

    /// Starts what the gate still needs of this step.
    pub(crate) fn start_needed_qa(&self, _situation: &Situation) -> Result<Vec<Run>> {
        Ok(Vec::new())
    }
}

impl crate::Ibni {
    pub(crate) fn diagnose_qa(&self) -> Vec<crate::doctor::Diagnosis> {
        Vec::new()
    }
}

impl Checkout<'_> {
    /// Tells whether a path from the root can change how the app looks.
    pub(crate) fn ui_paths(
        &self,
        _rules: &Rules,
        _trees: Trees<'_>,
    ) -> Result<impl Fn(&str) -> bool + use<>> {
        Ok(|_: &str| false)
    }
}
