//! A review by a subagent of the builder's, for a host that cannot start another agent.

use std::path::PathBuf;

use ibni_evidence::{Kind, Run, TreeId};
use ibni_review::{Plan, Round};
use serde::Serialize;

use super::job::Material;
use crate::digest::digest;
use crate::runs::RunView;
use crate::situation::Situation;
use crate::{Checkout, Error, Fault, Result};

/// What to give a reviewer that ibni does not run.
#[derive(Clone, Debug, Serialize)]
pub struct Briefs {
    /// The snapshot that they are about.
    pub tree: TreeId,
    /// A brief for each part of the diff.
    pub briefs: Vec<String>,
    /// The JSON Schema of an answer.
    pub answer_schema: serde_json::Value,
}

impl Checkout<'_> {
    /// The briefs of the next pass.
    pub fn review_briefs(&self) -> Result<Briefs> {
        let situation = self.situation()?;
        let briefs = self.next_round(&situation, |round| Ok(round.briefs().to_vec()))?;
        let tree = situation.subject().tree.clone();
        fs_err::create_dir_all(self.briefed().with_file_name(""))?;
        fs_err::write(self.briefed(), tree.as_str())?;
        Ok(Briefs {
            tree,
            briefs,
            answer_schema: ibni_review::schema(),
        })
    }

    /// Records an answer to each of those briefs, labelled as not ibni's own.
    pub fn submit_review(&self, answers: &[String]) -> Result<RunView> {
        let situation = self.situation()?;
        if fs_err::read_to_string(self.briefed()).ok().as_deref()
            != Some(situation.subject().tree.as_str())
        {
            return Err(Error::input(
                "no_brief",
                "no brief was given out for the code as it is now; run `ibni review brief` and have that reviewed",
            ));
        }
        let report = self.next_round(&situation, |round| {
            round
                .submit(answers)
                .map_err(|error| Error::input("bad_answer", error))
        })?;
        let run = Run::new(
            Kind::Review,
            situation.subject().clone(),
            self.review_line()?,
        );
        self.record_review(&situation, run, report)
    }

    fn next_round<T>(
        &self,
        situation: &Situation,
        then: impl FnOnce(Round) -> Result<T>,
    ) -> Result<T> {
        let material = Material::gather(situation, self.review_history(situation)?)?;
        let redactor = self.review_inputs(situation)?.redactor(&self.ibni.env);
        match material.plan(&self.repo, situation.subject(), &redactor)? {
            Plan::Ask(round) => then(round),
            Plan::Settled(_) => Err(Error::refused(
                "reviewed",
                "this code has been reviewed; `ibni review` gives the result",
            )),
            Plan::HandedOver(_) => Err(Error::new(
                Fault::NeedsPerson,
                "handed_over",
                "the review's passes are used up; tell the person what `ibni review` shows",
            )),
        }
    }

    /// The file that names the tree whose briefs were last given out.
    fn briefed(&self) -> PathBuf {
        self.state.join("review/briefed").join(digest(&self.work()))
    }
}
