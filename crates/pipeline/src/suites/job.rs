//! What the worker does for a managed run.

use std::path::PathBuf;

use ibni_evidence::{Outcome, listed};
use ibni_process::{Env, Exit, Redactor};
use ibni_runs::{Job, JobError, Site, Verdict};
use ibni_services::{Failure, Report};
use ibni_verify::{Selection, SuiteReport, Tally, summarise};
use serde::{Deserialize, Serialize};

use super::{ATTACHMENTS, SuitePlan};
use crate::runs::{CASES, REPORT, SUMMARY};
use crate::stage::Inputs;

/// With the end of the log, this keeps a failure to about 4 KB.
const FAILURE_BYTES: usize = 2000;

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct SuiteJob {
    pub(crate) inputs: Inputs,
    pub(super) plan: SuitePlan,
    /// The chosen test files, from the suite's directory; none for all.
    pub(super) files: Vec<String>,
}

/// What a managed run adds to its record.
#[derive(Serialize)]
struct SuiteRecord<'a> {
    /// `services` and `leftovers`.
    #[serde(flatten)]
    environment: &'a Report,
    service_failure: Option<&'a Failure>,
    test_files: &'a [String],
    tally: Option<Tally>,
    /// The folder that the cases' attachments are relative to.
    attachments: Option<PathBuf>,
    altered_files: &'a [String],
}

impl Job for SuiteJob {
    fn run(&self, site: &Site<'_>) -> Result<Verdict, JobError> {
        let stage = self.inputs.stage(site)?;
        let _turn = self.plan.needs.take_turn(&self.inputs, site)?;
        let selection = Selection {
            files: self.files.clone(),
            ..Selection::default()
        };
        let mut served = self.plan.run(&self.inputs, site, &stage, "", &selection)?;
        site.doing(crate::runs::WRAPPING_UP);
        let altered = stage.scratch.altered()?;
        self.inputs.release(stage);

        let ran = served.value.take();
        let report = ran.as_ref().and_then(|ran| ran.as_ref().ok());
        let cases = report.and_then(|report| report.cases.as_deref());
        let (outcome, headline) = match (&served.failure, &ran) {
            (Some(failure), _) => (Outcome::SetupError, failure.to_string()),
            (None, Some(Ok(report))) => self.judge(report, &altered),
            (None, Some(Err(error))) => (Outcome::SetupError, error.to_string()),
            (None, None) => (Outcome::Cancelled, "cancelled".into()),
        };

        let mut summary = served.summary();
        if let (Some(cases), None) = (cases, &served.failure) {
            summary.extend(summarise(cases, FAILURE_BYTES).lines().map(str::to_owned));
        }
        if outcome == Outcome::NoTests {
            summary.push(self.where_to_look());
        }
        if outcome != Outcome::Passed && served.failure.is_none() {
            let logs = served
                .report
                .services
                .iter()
                .filter_map(|service| service.log.as_ref()?.parent())
                .next();
            summary.extend(
                logs.map(|folder| format!("The services' logs are in {}", folder.display())),
            );
        }
        let record = SuiteRecord {
            environment: &served.report,
            service_failure: served.failure.as_ref(),
            test_files: &self.files,
            tally: cases.map(Tally::of),
            attachments: Some(site.folder.path().join(ATTACHMENTS))
                .filter(|folder| folder.is_dir()),
            altered_files: &altered,
        };
        cases
            .map(|cases| site.folder.attach(CASES, &cases))
            .transpose()?;
        site.folder.attach(REPORT, &record)?;
        site.folder.attach(SUMMARY, &summary)?;
        Ok(Verdict {
            exit_code: report.and_then(|report| {
                if let Exit::Code(code) = report.exit {
                    Some(code)
                } else {
                    None
                }
            }),
            cleanup: served.cleanup(),
            ..Verdict::new(outcome, headline)
        })
    }

    fn redactor(&self, env: &Env) -> Redactor {
        self.plan.redactor(self.inputs.redactor(env))
    }
}

impl SuiteJob {
    fn where_to_look(&self) -> String {
        let place = match self.files.is_empty() {
            true => "at all".into(),
            false => format!("in {}", listed(&self.files)),
        };
        let reach = match self.files.iter().any(|file| file.ends_with(".rs")) {
            true => "that a `mod` line names each file, and that no `cfg` leaves its tests out",
            false => "that the runner's patterns and filters match the files and their tests",
        };
        format!(
            "The runner ran no test {place}. Check {reach}, and that not every test is skipped."
        )
    }

    fn judge(&self, report: &SuiteReport, altered: &[String]) -> (Outcome, String) {
        match report.outcome {
            Outcome::Passed if !altered.is_empty() => (
                Outcome::Invalidated,
                format!("tracked files changed during the run: {}", listed(altered)),
            ),
            Outcome::TimedOut => {
                let limit = format!(
                    "`tests.{}.timeout` in .mexxi.json sets the limit",
                    self.plan.kind
                );
                (Outcome::TimedOut, format!("{}; {limit}", report.headline))
            }
            outcome => (outcome, report.headline.clone()),
        }
    }
}
