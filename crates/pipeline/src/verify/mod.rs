//! Running the project's own verify command on a snapshot.

mod explain;
mod job;
mod key;
mod strays;

use ibni_evidence::{Kind, Run};
use ibni_runs::Sharing;
use ibni_settings::PROJECT_FILE;
pub(crate) use job::VerifyJob;

use crate::digest::digest;
use crate::runs::RunView;
use crate::situation::Situation;
use crate::stage::EnvFiles;
use crate::{Checkout, Error, Result};

/// Names the verify runs that a command is inside of, so that one cannot call itself for ever.
const ENCLOSING: &str = "IBNI_VERIFYING";

/// What to verify.
#[derive(Clone, Copy, Debug, Default)]
pub struct VerifyOptions {
    /// The base, instead of what is on disk.
    pub base: bool,
    /// Run even if an earlier pass could be reused.
    pub rerun: bool,
}

impl Checkout<'_> {
    /// Starts verify, joins it, or reuses a pass.
    pub fn verify(&self, options: VerifyOptions) -> Result<RunView> {
        let situation = self.situation()?;
        let mut view = self.view(self.start_verify(&situation, options)?, &situation)?;
        // An untouched task reuses its baseline, which is just what misplaced edits look like.
        // For a run that is still going, whoever waits for it looks.
        if view.run.is_finished() && situation.facts.change.files.is_empty() {
            view.notes.extend(self.stray_edits());
        }
        Ok(view)
    }

    pub(crate) fn start_verify(
        &self,
        situation: &Situation,
        options: VerifyOptions,
    ) -> Result<Run> {
        let rules = &situation.rules;
        let mut plan = rules.verify_plan()?.clone();
        let mut subject = situation.subject().clone();
        if options.base && subject.tree != situation.position.base_tree {
            subject = situation.base_subject()?;
            // What the branch adds to the checks cannot be expected to work before it.
            let settings = self.in_project(PROJECT_FILE);
            if let Some(inherited) = rules.inherited.as_ref().filter(|_| {
                situation
                    .facts
                    .change
                    .files
                    .iter()
                    .any(|file| file.path == settings)
            }) {
                plan = inherited.clone();
            }
            plan.in_place = false;
        }
        let mut inputs = self.inputs(&subject, &rules.settings, EnvFiles::All)?;
        inputs.recipe.setup.clone_from(&plan.setup);

        let mark = digest(&(&subject.tree, &subject.project, &plan.command));
        let enclosing = self.ibni.env.get_str(ENCLOSING).unwrap_or_default();
        if enclosing.contains(&mark) {
            return Err(Error::input(
                "verify_recursion",
                format!(
                    "the verify command `{}` calls itself; have it run the checks, not ibni",
                    plan.command
                ),
            ));
        }
        let run = Run {
            key: Some(self.verify_key(&inputs, &plan)?),
            command: Some(inputs.redactor(&self.ibni.env).redact(&plan.command)),
            command_source: Some(plan.source.clone()),
            ..Run::new(Kind::Verify, subject, plan.recipe())
        };
        // In place, the result also depends on ignored files, which the key does not cover.
        let reusable = !options.rerun && !plan.in_place;
        if reusable && let Some(cited) = self.cite_ci(situation, &run) {
            ibni_evidence::Store::save(self.ibni.store(), &cited)?;
            return Ok(cited);
        }
        let job = VerifyJob {
            inputs,
            plan,
            timeout: rules.settings.timeout,
            reusable,
            enclosing: format!("{enclosing} {mark}"),
        };
        self.launch(
            situation,
            run,
            if reusable {
                Sharing::Reuse
            } else {
                Sharing::Join
            },
            job,
        )
    }
}
