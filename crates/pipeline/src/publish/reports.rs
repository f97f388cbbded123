//! What a description is written from, gathered from the record.

use std::path::PathBuf;

use ibni_evidence::{Facts, Gate, Run, Step, StepState};
use ibni_process::Redactor;
use ibni_publish::Reports;
use serde::de::DeserializeOwned;

use crate::prove::DECLARED;
use crate::runs::REPORT;
use crate::{Checkout, Result};

/// The run that decided a step. One on other code says nothing of this.
fn deciding<'a>(step: Step, gate: &Gate, facts: &'a Facts) -> Option<&'a Run> {
    let verdict = gate
        .steps
        .get(&step)
        .filter(|verdict| verdict.state != StepState::Stale)?;
    let is_current =
        |run: &&Run| verdict.runs.contains(&run.id) && run.subject.code == facts.subject.code;
    facts.runs.iter().find(is_current)
}

impl Checkout<'_> {
    /// The reports of the deciding runs, and the folder of QA's pictures.
    pub(super) fn reports(&self, gate: &Gate, facts: &Facts) -> Result<(Reports, Option<PathBuf>)> {
        let [prove, qa, review] =
            [Step::Prove, Step::Qa, Step::Review].map(|step| deciding(step, gate, facts));
        let reports = Reports {
            proof: self.attached(prove, REPORT)?,
            declared: self.attached(prove, DECLARED)?.unwrap_or_default(),
            qa: self.attached(qa, REPORT)?,
            review: self.attached(review, REPORT)?,
        };
        Ok((
            reports,
            qa.map(|run| self.ibni.runs.folder(run).path().join("pictures")),
        ))
    }

    fn attached<T: DeserializeOwned>(&self, run: Option<&Run>, name: &str) -> Result<Option<T>> {
        Ok(run
            .map(|run| self.ibni.runs.folder(run).attachment(name))
            .transpose()?
            .flatten())
    }

    /// Also hides where things are on this machine.
    pub(super) fn for_strangers(&self, redactor: Redactor) -> Redactor {
        let checkout = self
            .repo
            .common_dir()
            .parent()
            .filter(|_| self.repo.common_dir().ends_with(".git"));
        let home = self.ibni.env.get("HOME").map(std::path::Path::new);
        let places = [
            (home, "~/"),
            (Some(&*self.ibni.home.state), "[ibni]/"),
            (checkout, ""),
            (Some(self.repo.root()), ""),
        ];
        // `/app/` or `/src/` is as likely to be a page or a part of another path.
        let places = places.into_iter().filter_map(|(place, name)| {
            Some((
                place.filter(|place| place.components().count() > 2 || Some(*place) == home)?,
                name,
            ))
        });
        places
            .filter(|(place, _)| place.parent().is_some())
            .fold(redactor, |redactor, (place, name)| {
                redactor.rewrite(format!("{}/", place.display()), name)
            })
    }
}
