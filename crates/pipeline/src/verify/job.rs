//! What the worker does for a verify run.

use std::path::Path;
use std::time::Duration;

use ibni_ecosystem::Detected;
use ibni_evidence::{Outcome, listed};
use ibni_process::{Command, Env, Exit, Log, Redactor, read_log};
use ibni_runs::{Job, JobError, Site, Verdict};
use serde::{Deserialize, Serialize};

use super::ENCLOSING;
use super::explain::Report;
use crate::installer::NOT_FOUND;
use crate::rules::VerifyPlan;
use crate::runs::{REPORT, SUMMARY, WRAPPING_UP};
use crate::stage::{Inputs, with_ports};
use crate::{Checkout, Result};

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct VerifyJob {
    pub(crate) inputs: Inputs,
    pub(super) plan: VerifyPlan,
    /// In seconds.
    pub(super) timeout: u64,
    pub(super) reusable: bool,
    /// The value of [`ENCLOSING`] for the command.
    pub(super) enclosing: String,
}

impl Job for VerifyJob {
    fn run(&self, site: &Site<'_>) -> Result<Verdict, JobError> {
        let mut report = Report::default();
        let mut ignored = Vec::new();
        let exit = if self.plan.in_place {
            self.in_place(site, &mut report)?
        } else {
            let stage = self.inputs.stage(site)?;
            let exit = self.execute(site, &stage.dir, &stage.env, &stage.log)?;
            site.doing(WRAPPING_UP);
            report.altered_files = stage.scratch.altered()?;
            if !exit.success() {
                ignored = self
                    .left_behind(site, stage.scratch.detected())
                    .unwrap_or_default();
            }
            self.inputs.release(stage);
            exit
        };
        let verdict = self.verdict(exit, &report.altered_files);
        if verdict.outcome != Outcome::Passed {
            if !exit.success() {
                report.explain(
                    &read_log(site.log.path())?,
                    &self.inputs.subject.checkout,
                    &ignored,
                );
            }
            site.folder.attach(SUMMARY, &report.summary(&ignored))?;
            site.folder.attach(REPORT, &report)?;
        }
        Ok(verdict)
    }

    fn is_reusable(&self) -> bool {
        self.reusable
    }

    fn redactor(&self, env: &Env) -> Redactor {
        self.inputs.redactor(env)
    }
}

impl VerifyJob {
    fn execute(&self, site: &Site<'_>, dir: &Path, env: &Env, log: &Log) -> Result<Exit> {
        site.doing(format!("running {}", self.plan.command));
        log.note(format!("$ {}", self.plan.command));
        let command = Command::shell(&self.plan.command, dir, env).env(ENCLOSING, &self.enclosing);
        Ok(site
            .scope
            .run(
                &command.timeout(Duration::from_secs(self.timeout)),
                log,
                site.cancel,
            )?
            .exit)
    }

    /// Runs in the checkout itself, which must hold the snapshot before and after.
    fn in_place(&self, site: &Site<'_>, report: &mut Report) -> Result<Exit> {
        let ibni = self.inputs.open(site)?;
        let checkout = ibni.checkout_of(&self.inputs.subject)?;
        let changed = |tracked_only: bool| -> Result<Vec<String>> {
            let differences = checkout
                .repo
                .differences(Some(&self.inputs.subject.tree), &checkout.snapshot()?.tree)?;
            Ok(differences
                .into_iter()
                .filter(|file| file.old.is_some() || !tracked_only)
                .map(|file| file.path)
                .collect())
        };
        report.altered_files = changed(false)?;
        if !report.altered_files.is_empty() {
            return Ok(Exit::Code(0));
        }
        let ports = ibni.ports()?.lease()?;
        let env = with_ports(&checkout.own_env(), &ports.ports(), &self.inputs.ports);
        let exit = self.execute(site, &checkout.dir(), &env, site.log)?;
        report.altered_files = changed(true)?;
        Ok(exit)
    }

    /// The checkout's ignored paths that the copy had no counterpart of.
    fn left_behind(&self, site: &Site<'_>, detected: &Detected) -> Result<Vec<String>> {
        let ibni = self.inputs.open(site)?;
        let checkout: Checkout<'_> = ibni.checkout_of(&self.inputs.subject)?;
        let mut provided = detected.installed();
        provided.extend(detected.caches().map(|cache| cache.path.clone()));
        provided.extend(self.inputs.files.iter().map(|file| file.path.clone()));
        let mut ignored = checkout.repo.ignored()?;
        ignored.retain(|path| {
            !path.contains("__pycache__")
                && !provided
                    .iter()
                    .any(|provided| Path::new(path).starts_with(provided))
        });
        Ok(ignored)
    }

    fn verdict(&self, exit: Exit, altered: &[String]) -> Verdict {
        let command = &self.plan.command;
        let (outcome, headline) = match exit {
            Exit::Code(0) if !altered.is_empty() => (
                Outcome::Invalidated,
                format!("tracked files changed during the run: {}", listed(altered)),
            ),
            Exit::Code(0) => (Outcome::Passed, command.clone()),
            Exit::TimedOut => (
                Outcome::TimedOut,
                format!(
                    "{command} was stopped after {} s; `timeout` in .mexxi.json sets the limit",
                    self.timeout
                ),
            ),
            NOT_FOUND => (
                Outcome::SetupError,
                format!(
                    "{command} needs a program that was not found; install it, or have `setup` do so"
                ),
            ),
            exit => (Outcome::Failed, format!("{command} {exit}")),
        };
        Verdict {
            exit_code: if let Exit::Code(code) = exit {
                Some(code)
            } else {
                None
            },
            labels: Vec::from_iter(
                self.plan
                    .in_place
                    .then(|| "ran in place, not on a clean copy".into()),
            ),
            ..Verdict::new(outcome, headline)
        }
    }
}
