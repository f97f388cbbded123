//! Everything that is known about one tree of a checkout, gathered for the gate.

use ibni_evidence::{CommitId, Facts, Gate, Store, Subject, TreeId, gate};
use ibni_git::{Snapshot, Target};
use serde::Serialize;

use crate::rules::Rules;
use crate::{Checkout, Error, Result};

/// Where work stands in relation to its target branch.
#[derive(Clone, Debug, Serialize)]
pub(crate) struct Position {
    pub(crate) head: Option<CommitId>,
    pub(crate) target: Option<Target>,
    /// The target's newest commit, from which the rules are read.
    pub(crate) tip: Option<CommitId>,
    /// The merge base; none before the first commit.
    pub(crate) base: Option<CommitId>,
    /// The base's tree; the empty tree if there is no base.
    pub(crate) base_tree: TreeId,
}

/// One tree of a checkout, with its rules and its record.
#[derive(Clone, Debug)]
pub(crate) struct Situation {
    pub(crate) position: Position,
    pub(crate) rules: Rules,
    pub(crate) facts: Facts,
}

impl Situation {
    pub(crate) fn subject(&self) -> &Subject {
        &self.facts.subject
    }

    pub(crate) fn gate(&self) -> Gate {
        gate::judge(&self.rules.policy, &self.facts)
    }

    /// The same work, as it was before the change.
    pub(crate) fn base_subject(&self) -> Result<Subject> {
        let none = || {
            Error::input(
                "no_base",
                "there is no base, since this repository has no commit yet; make one first",
            )
        };
        Ok(Subject {
            head: Some(self.position.base.clone().ok_or_else(none)?),
            code: self.position.base_tree.to_string(),
            tree: self.position.base_tree.clone(),
            ..self.subject().clone()
        })
    }
}

impl Checkout<'_> {
    /// The situation of what is on disk now.
    pub(crate) fn situation(&self) -> Result<Situation> {
        self.situation_of(self.snapshot()?)
    }

    pub(crate) fn situation_of(&self, snapshot: Snapshot) -> Result<Situation> {
        let Snapshot { tree, head } = snapshot;
        let position = self.position(head.clone())?;
        let target_tree = position
            .tip
            .as_ref()
            .map(|tip| self.repo.tree_of(tip))
            .transpose()?;
        let work = self.work();
        let rules = self.rules(
            target_tree.as_ref(),
            &tree,
            &self.ibni.store().journal(&work)?,
        )?;
        let described = self.describe_change(&tree, &position, &rules)?;

        let mut starting_trees = Vec::new();
        if let Some(task) = &self.task {
            starting_trees.push(position.base_tree.clone());
            starting_trees.extend(
                self.repo
                    .tree_of(&task.start)
                    .ok()
                    .filter(|start| *start != position.base_tree),
            );
        }
        let subject = Subject {
            repository: self.repository.clone(),
            project: self.project.clone(),
            checkout: self.repo.root().to_owned(),
            work,
            task: self.task.as_ref().map(|task| task.name.clone()),
            tree,
            head,
            base: position.base.clone(),
            code: described.code,
        };
        let facts = Facts {
            starting_trees,
            change: described.change,
            ..Facts::new(subject)
        };
        Ok(Situation {
            position,
            rules,
            facts: facts.recall(self.ibni.store())?,
        })
    }

    /// The same tree, with whatever has been recorded since.
    pub(crate) fn refreshed(&self, situation: Situation) -> Result<Situation> {
        Ok(Situation {
            facts: situation.facts.recall(self.ibni.store())?,
            ..situation
        })
    }

    fn position(&self, head: Option<CommitId>) -> Result<Position> {
        let target = self.target()?;
        let tip = match (&self.compared_with, &target) {
            (Some(commit), _) => Some(commit.clone()),
            (None, Some(target)) => {
                Some(self.repo.reference(&target.reference())?.ok_or_else(|| {
                    Error::input(
                        "no_target",
                        format!(
                            "the target branch {target} is gone; fetch it, or prepare a new task"
                        ),
                    )
                })?)
            }
            (None, None) => None,
        };
        let base = match (&head, &tip, &target) {
            (Some(head), Some(_), Some(target)) if self.compared_with.is_none() => {
                self.repo.base_with(head, target)?
            }
            (Some(head), Some(tip), _) => self.repo.merge_base(head, tip)?,
            _ => None,
        };
        if head.is_some() && tip.is_some() && base.is_none() {
            return Err(Error::input(
                "no_base",
                "this branch shares no history with its target; fetch the whole history, or start again from the target",
            ));
        }
        let base_tree = match &base {
            Some(base) => self.repo.tree_of(base)?,
            None => self.repo.empty_tree()?,
        };
        Ok(Position {
            head,
            target,
            tip,
            base,
            base_tree,
        })
    }
}
