//! Showing that each new test can fail.

mod job;
mod roles;
mod suites;
mod summary;
mod trial;

use ibni_evidence::{Kind, Run, RunQuery, Store};
use ibni_prove::{Options, Patch, ProveError};
pub use ibni_publish::Declared;
use ibni_runs::Sharing;
pub(crate) use job::ProveJob;

use self::roles::Roles;
use crate::digest::digest;
use crate::rules::{Rules, Trees};
use crate::runs::RunView;
use crate::situation::Situation;
use crate::stage::EnvFiles;
use crate::suites::Needs;
use crate::{Checkout, Error, Result};

/// The attachment that holds what a run was [`Declared`], for the next one to start from.
pub(crate) const DECLARED: &str = "declared";

/// What a proof is given. Patches and reasons are kept for later proofs of the same work.
#[derive(Clone, Debug, Default)]
pub struct ProveOptions {
    /// The author's own breaks: each one's name, and its unified diff.
    pub breaks: Vec<(String, String)>,
    /// Tests that may stay unproven, each with its reason.
    pub unproven: Vec<(String, String)>,
    /// Go on through the breaks once every test is proven.
    pub every_break: bool,
}

impl Checkout<'_> {
    /// Starts a proof of the tests that the change adds or alters, or joins the same request.
    pub fn prove(&self, options: &ProveOptions) -> Result<RunView> {
        let situation = self.situation()?;
        self.view(
            self.start_prove(&situation, options, Declared::default())?,
            &situation,
        )
    }

    /// The patches and reasons that the newest proof of this work used.
    pub fn declared(&self) -> Result<Declared> {
        let query = RunQuery {
            work: Some(self.work()),
            kind: Some(Kind::Prove),
            ..RunQuery::default()
        };
        for run in self.ibni.store().runs(&query.limit(20))? {
            if run.subject.project == self.project
                && let Some(declared) = self.ibni.runs.folder(&run).attachment(DECLARED)?
            {
                return Ok(declared);
            }
        }
        Ok(Declared::default())
    }

    /// Adds this step's rule to `rules.policy`.
    pub(crate) fn require_prove(&self, rules: &mut Rules, _trees: Trees<'_>) -> Result<()> {
        rules.policy.prove = true;
        rules.policy.proof = Some(recipe(rules));
        Ok(())
    }

    /// Starts what the gate still needs of this step.
    pub(crate) fn start_needed_prove(&self, situation: &Situation) -> Result<Vec<Run>> {
        Ok(vec![self.start_prove(
            situation,
            &ProveOptions::default(),
            Declared::default(),
        )?])
    }

    /// Bad `options` are refused. Whatever in `carried`, or from earlier proofs, no longer fits the
    /// change is passed over.
    pub(crate) fn start_prove(
        &self,
        situation: &Situation,
        options: &ProveOptions,
        carried: Declared,
    ) -> Result<Run> {
        let (subject, settings) = (situation.subject(), &situation.rules.settings);
        let base = situation.position.base_tree.clone();
        let suites = self.suites_of_change(situation)?;
        let roles = Roles::of(self, situation, &suites)?;
        let patch = |(name, diff): &(String, String)| Patch {
            name: name.clone(),
            diff: diff.clone(),
        };
        let given = Options {
            patches: options.breaks.iter().map(patch).collect(),
            unproven: options.unproven.clone(),
            ..Options::default()
        };
        roles.with_change(self, &base, &subject.tree, |change| {
            ibni_prove::check(change, &given)
        })?;

        let mut declared = Declared {
            breaks: given.patches.into_iter().map(|patch| patch.diff).collect(),
            unproven: given.unproven,
        };
        add_missing(&mut declared, self.declared()?);
        add_missing(&mut declared, carried);
        let recipes: Vec<String> = suites.iter().map(|suite| suite.plan.recipe()).collect();
        let named: Vec<String> = suites
            .iter()
            .flat_map(|suite| suite.plan.settings.env_files.clone())
            .collect();
        let inputs = self.inputs(subject, settings, EnvFiles::Named(&named))?;
        let redactor = inputs.redactor(&self.ibni.env);
        let commands = suites.iter().map(|suite| {
            suite
                .plan
                .redactor(redactor.clone())
                .redact(&suite.plan.command)
        });
        let run = Run {
            command: (!suites.is_empty()).then(|| Vec::from_iter(commands).join("; ")),
            key: Some(digest(&(
                Kind::Prove,
                &subject.tree,
                &base,
                &subject.work,
                &subject.project,
                &recipes,
                recipe(&situation.rules),
                &declared,
                options.every_break,
            ))),
            labels: suites
                .iter()
                .flat_map(|suite| suite.plan.needs.labels())
                .collect(),
            ..Run::new(Kind::Prove, subject.clone(), recipe(&situation.rules))
        };
        let job = ProveJob {
            inputs,
            base,
            roles,
            needs: Needs::of(
                &settings.services,
                &Vec::from_iter(suites.iter().flat_map(|suite| &suite.plan.settings.needs)),
            )?,
            suites,
            declared,
            budget: settings.prove.budget,
            every_break: options.every_break,
        };
        self.launch(situation, run, Sharing::Join, job)
    }
}

/// The settings that decide how a proof runs the tests.
fn recipe(rules: &Rules) -> String {
    let settings = &rules.settings;
    digest(&(&settings.tests, &settings.services, &rules.policy.verify))
}

fn add_missing(declared: &mut Declared, older: Declared) {
    for diff in older.breaks {
        if !declared.breaks.contains(&diff) {
            declared.breaks.push(diff);
        }
    }
    for (test, why) in older.unproven {
        if declared.unproven.iter().all(|(named, _)| *named != test) {
            declared.unproven.push((test, why));
        }
    }
}

impl From<ProveError> for Error {
    fn from(error: ProveError) -> Self {
        match error {
            ProveError::Git(error) => error.into(),
            ProveError::BadPatch { .. } => Self::input("bad_break", error),
            ProveError::UnknownTest { .. } => Self::input("unknown_test", error),
            ProveError::NoReason(_) => Self::input("no_reason", error),
            ProveError::Trial(_) => Self::environment("prove", error),
        }
    }
}
