//! Managed test suites and the services that they need.

mod choose;
mod job;
mod needs;
mod plan;
mod serve;

use std::collections::BTreeMap;

use ibni_evidence::{Kind, Run, TreeId};
use ibni_runs::Sharing;
use ibni_services::Mode;
use ibni_settings::{PROJECT_FILE, Project};
pub(crate) use job::SuiteJob;
pub(crate) use needs::Needs;
pub use plan::KINDS;
pub(crate) use plan::SuitePlan;
use serde::Serialize;
pub(crate) use serve::Serving;
pub use serve::{Server, Stopped};

use crate::digest::digest;
use crate::rules::{Rules, Trees};
use crate::runs::RunView;
use crate::situation::Situation;
use crate::stage::EnvFiles;
use crate::{Checkout, Error, Result};

/// The folder, in a run's, that holds its cases' screenshots, traces and videos.
pub(crate) const ATTACHMENTS: &str = "attachments";

/// Which tests to run.
#[derive(Clone, Debug)]
pub struct TestOptions {
    /// The suite: one of [`KINDS`].
    pub kind: Kind,
    /// Only these files, from the suite's directory.
    pub files: Vec<String>,
    /// Only the test files that differ from the base, or are named after a file that does.
    pub changed: bool,
}

/// A project's suites.
#[derive(Clone, Debug, Serialize)]
pub struct SuiteList {
    /// Those that are set or detected.
    pub suites: Vec<SuiteRow>,
}

/// One suite.
#[derive(Clone, Debug, Serialize)]
pub struct SuiteRow {
    /// Which.
    pub kind: Kind,
    /// What runs it.
    pub command: String,
    /// Where that came from.
    pub command_source: String,
    /// Its folder, from the repository's root.
    pub directory: String,
    /// Whether the gate needs it.
    pub required: bool,
    /// The runners whose results ibni will read.
    pub runners: Vec<&'static str>,
    /// The services that it runs against.
    pub services: BTreeMap<String, Mode>,
    /// What look like its test files, from its folder.
    pub files: Vec<String>,
}

impl Checkout<'_> {
    /// Starts a suite as this checkout's own settings describe it, or joins the same request.
    pub fn run_tests(&self, options: &TestOptions) -> Result<RunView> {
        let situation = self.situation()?;
        let (settings, tree) = (own_settings(&situation.rules), &situation.subject().tree);
        let plan = self.needed_plan(options.kind, settings, &[tree])?;
        let files = self.chosen_files(&plan, options, &situation)?;
        self.view(
            self.start_suite(&situation, settings, plan, files)?,
            &situation,
        )
    }

    /// The suites, with their files. It runs nothing.
    pub fn list_tests(&self) -> Result<SuiteList> {
        let situation = self.situation()?;
        let (rules, tree) = (&situation.rules, &situation.subject().tree);
        let redactor = self.secrets()?.redactor;
        let mut suites = Vec::new();
        for kind in KINDS {
            let Some(plan) = self.suite_plan(kind, own_settings(rules), &[tree])? else {
                continue;
            };
            let suite = plan.suite(self.repo.root(), &self.project);
            suites.push(SuiteRow {
                kind,
                command: plan.redactor(redactor.clone()).redact(&plan.command),
                required: rules
                    .policy
                    .suites
                    .iter()
                    .any(|required| required.kind == kind),
                runners: suite.runners(),
                directory: suite.directory,
                services: plan
                    .needs
                    .modes()
                    .map(|(name, mode)| (name.into(), mode))
                    .collect(),
                files: self.test_files(&plan, tree)?,
                command_source: plan.source,
            });
        }
        Ok(SuiteList { suites })
    }

    /// Adds the required suites to `rules.policy`.
    pub(crate) fn require_suites(&self, rules: &mut Rules, trees: Trees<'_>) -> Result<()> {
        let trees = Vec::from_iter(trees.target.into_iter().chain([trees.own]));
        for kind in KINDS {
            if plan::written(&rules.settings, kind).is_some_and(|suite| suite.required) {
                // One with no command stays required: no run can match it, and `check` says why.
                let recipe = self
                    .suite_plan(kind, &rules.settings, &trees)?
                    .map(|plan| plan.recipe())
                    .unwrap_or_default();
                rules
                    .policy
                    .suites
                    .push(ibni_evidence::Suite { kind, recipe });
            }
        }
        Ok(())
    }

    /// Starts the required suites that have not passed, as the target branch describes them.
    pub(crate) fn start_needed_suites(&self, situation: &Situation) -> Result<Vec<Run>> {
        let Rules {
            settings, policy, ..
        } = &situation.rules;
        let target = situation
            .position
            .tip
            .as_ref()
            .map(|tip| self.repo.tree_of(tip))
            .transpose()?;
        let trees = Vec::from_iter(target.iter().chain([&situation.subject().tree]));
        let is_unmet = |suite: &&ibni_evidence::Suite| {
            let alone = ibni_evidence::Policy {
                suites: vec![(*suite).clone()],
                ..policy.clone()
            };
            ibni_evidence::gate::judge(&alone, &situation.facts)
                .unmet()
                .any(|(step, _)| step == ibni_evidence::Step::Tests)
        };
        // All are found before any is started, so that an error leaves no run unwatched.
        let plans = policy
            .suites
            .iter()
            .filter(is_unmet)
            .map(|suite| self.needed_plan(suite.kind, settings, &trees));
        let plans: Vec<SuitePlan> = plans.collect::<Result<_>>()?;
        plans
            .into_iter()
            .map(|plan| self.start_suite(situation, settings, plan, Vec::new()))
            .collect()
    }

    fn needed_plan(&self, kind: Kind, settings: &Project, trees: &[&TreeId]) -> Result<SuitePlan> {
        if !KINDS.contains(&kind) {
            return Err(Error::input(
                "no_suite",
                format!("`{kind}` is not a suite; choose unit, integration or playwright"),
            ));
        }
        self.suite_plan(kind, settings, trees)?.ok_or_else(|| {
            Error::input(
                "no_suite",
                format!("no {kind} suite is set, and none could be detected"),
            )
            .hint(format!(
                r#"name it in {PROJECT_FILE}: "tests": {{ "{kind}": {{ "run": "its command" }} }}"#
            ))
        })
    }

    fn start_suite(
        &self,
        situation: &Situation,
        settings: &Project,
        plan: SuitePlan,
        files: Vec<String>,
    ) -> Result<Run> {
        let (subject, recipe) = (situation.subject(), plan.recipe());
        let inputs = self.inputs(subject, settings, EnvFiles::Named(&plan.settings.env_files))?;
        let is_other = |required: &ibni_evidence::Suite| {
            required.kind == plan.kind && required.recipe != recipe
        };
        let departs = situation.rules.policy.suites.iter().any(is_other);
        let mut labels = plan.needs.labels();
        if !files.is_empty() {
            labels.push("ran chosen files only".into());
        }
        if departs {
            labels.push("ran with this branch's settings, so the gate still needs `ibni check --only tests`".into());
        }
        let run = Run {
            key: Some(digest(&(
                plan.kind,
                &subject.tree,
                &subject.project,
                &recipe,
                &files,
                &inputs.files,
                self.variables_that_matter(&inputs),
            ))),
            whole: files.is_empty() && !departs,
            command: Some(
                plan.redactor(inputs.redactor(&self.ibni.env))
                    .redact(&plan.command_for(&files)),
            ),
            command_source: Some(plan.source.clone()),
            labels,
            ..Run::new(plan.kind, subject.clone(), recipe)
        };
        self.launch(
            situation,
            run,
            Sharing::Join,
            SuiteJob {
                inputs,
                plan,
                files,
            },
        )
    }
}

/// What someone working here expects a command to use: the file in front of them.
fn own_settings(rules: &Rules) -> &Project {
    rules.branch.as_ref().unwrap_or(&rules.settings)
}
