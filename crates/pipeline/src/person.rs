//! What only a person may do. No flag, variable or tool stands in for their answer.

use ibni_evidence::{Acceptance, Entry, Step, TreeId};

use crate::situation::Situation;
use crate::status::Status;
use crate::{Checkout, Error, Fault, Result};

/// A way to put a question to a person, such as a terminal.
pub trait Person {
    /// Whether they agree; none if nobody is there to ask.
    fn confirms(&self, question: &str) -> Option<bool>;
}

pub(crate) fn ask(person: &dyn Person, question: &str, command: &str) -> Result<()> {
    match person.confirms(question) {
        Some(true) => Ok(()),
        Some(false) => Err(Error::refused("declined", "nothing was changed")),
        None => Err(Error::new(
            Fault::NeedsPerson,
            "needs_person",
            "only a person can do this, at a terminal",
        )
        .hint(format!("ask them to run `{command}` themselves"))),
    }
}

impl Checkout<'_> {
    /// Lets one step go, for the tree that is on disk; for the baseline, for its base. If the person
    /// was looking at a tree, pass it as `seen`, and nothing is recorded should it have changed.
    pub fn waive(
        &self,
        step: Step,
        why: &str,
        seen: Option<&TreeId>,
        person: &dyn Person,
    ) -> Result<Status> {
        if step == Step::Verify {
            return Err(Error::input("cannot_waive", "verify cannot be waived")
                .hint("make it pass; if the task is to change the command, a person can run `ibni approve verify-command`"));
        }
        let situation = self.situation_as_seen(seen)?;
        let verdict = &situation.gate().steps[&step];
        let tree = match step {
            Step::Baseline => situation.position.base_tree.clone(),
            _ => situation.subject().tree.clone(),
        };
        let question = format!(
            "{step} is {} ({}).\nWaive it for tree {}? The pull request will say so.",
            verdict.state,
            if verdict.detail.is_empty() {
                &verdict.why
            } else {
                &verdict.detail
            },
            tree.short(),
        );
        ask(
            person,
            &question,
            &format!("ibni waive {step}{}", self.as_flag()),
        )?;
        self.record(&Entry::Waived {
            step,
            tree,
            why: why.to_owned(),
        })?;
        self.status_of(&self.refreshed(situation)?)
    }

    /// Records a person's opinion of the tree that is on disk. It opens and shuts no gate.
    pub fn judge(
        &self,
        acceptance: Acceptance,
        comment: &str,
        seen: Option<&TreeId>,
        person: &dyn Person,
    ) -> Result<Status> {
        let situation = self.situation_as_seen(seen)?;
        let tree = situation.subject().tree.clone();
        let (verb, command) = match acceptance {
            Acceptance::ChangesRequested if comment.trim().is_empty() => {
                return Err(Error::input(
                    "no_comment",
                    "a request for changes needs a comment; say what should change",
                ));
            }
            Acceptance::ChangesRequested => ("Ask for changes to", "request-changes COMMENT"),
            Acceptance::Accepted => ("Accept", "accept"),
            Acceptance::Pending => ("Withdraw your opinion of", "accept"),
        };
        let question = format!(
            "{verb} tree {}? The pull request will say so.",
            tree.short()
        );
        ask(
            person,
            &question,
            &format!("ibni {command}{}", self.as_flag()),
        )?;
        self.record(&Entry::Judged {
            tree,
            acceptance,
            comment: comment.trim().to_owned(),
        })?;
        self.status_of(&self.refreshed(situation)?)
    }

    fn situation_as_seen(&self, seen: Option<&TreeId>) -> Result<Situation> {
        let situation = self.situation()?;
        match seen {
            Some(seen) if *seen != situation.subject().tree => Err(Error::refused(
                "tree_changed",
                "the code has changed since you looked at it; reload and look again",
            )),
            _ => Ok(situation),
        }
    }

    /// Lets the branch's own verify command judge it, in place of the target's.
    pub fn approve_verify_command(&self, person: &dyn Person) -> Result<Status> {
        let rules = self.situation()?.rules;
        let Some(proposed) = &rules.proposed else {
            return Err(Error::input(
                "nothing_to_approve",
                "this branch's verify command is already the one in force",
            ));
        };
        let recipe = proposed.recipe();
        let question = format!(
            "In force:\n{}\n\nThis branch has:\n{}\n\nJudge it by its own?",
            rules.verify_plan()?.in_words(),
            proposed.in_words()
        );
        ask(
            person,
            &question,
            &format!("ibni approve verify-command{}", self.as_flag()),
        )?;
        self.record(&Entry::CommandApproved { recipe })?;
        self.status()
    }
}
