//! What a push may not do.

use super::Rules;
use super::forge::refuse_merge;
use super::git::Invocation;
use super::refspecs::{Push, Update};
use crate::args::{UNKNOWN, could_be};
use crate::{Refusal, Repository, Rule, Task};

pub(super) fn refuse_force() -> Result<(), Refusal> {
    Rule::ForcePush.refuse(
        "a force push can destroy commits on the remote",
        "Add a new commit instead. In a task, `ibni sync` brings in the target branch and `ibni publish` pushes",
    )
}

/// Names and patterns of the branches that only a merge may change.
pub(super) struct Protected(Vec<String>);

impl Protected {
    pub(super) fn of(repository: &Repository, task: Option<&Task>) -> Self {
        let setting = |key| repository.config.get(key).into_iter().flatten().cloned();
        let mut names = vec!["main".to_owned(), "master".to_owned()];
        names.extend(repository.defaults.iter().cloned());
        names.extend(setting("ibni.protect"));
        names.extend(task.map(|task| task.target.clone()));
        if repository.defaults.is_empty() {
            names.extend(["trunk".to_owned(), "develop".to_owned()]);
            names.extend(setting("init.defaultbranch"));
        }
        Self(names)
    }

    pub(super) fn check(&self, branch: &str) -> Result<(), Refusal> {
        match self.0.iter().find(|name| could_be(name, branch) || could_be(branch, name)) {
            None => Ok(()),
            Some(name) if branch.contains(UNKNOWN) => Rule::Unclear.refuse(
                format!("the branch that it changes is known only when it runs, and could be {name}"),
                "Write out the remote and the branch, as in `git push origin my-branch`",
            ),
            Some(name) => Rule::ProtectedBranch.refuse(
                format!("it changes or deletes {name}, which only a reviewed pull request may change"),
                "Work on a branch (`ibni prepare NAME`) and open a pull request with `ibni publish`",
            ),
        }
    }
}

impl Rules<'_> {
    pub(super) fn push(&mut self, git: &Invocation, words: &[String]) -> Result<(), Refusal> {
        let push = Push::read(words);
        if push.is_on("dry-run") || push.is_on("help") {
            return Ok(());
        }
        if push.is_on("force") || push.is_on("force-with-lease") {
            return refuse_force();
        }
        if push.asks_for_a_merge() {
            return refuse_merge();
        }
        let (facts, dir) = (self.guard.facts, git.dir.as_deref());
        let repository = self.repositories.at(dir);
        // A submodule inside a task is pushed like any other repository.
        let here = facts
            .task_at(&repository.root)
            .filter(|task| task.worktree == repository.root);
        let updates = push.updates(repository, &git.config);
        if updates.iter().any(|update| update.forced) {
            return refuse_force();
        }
        let protected = Protected::of(repository, here.as_ref());
        let mut branches = updates.iter().filter_map(|update| update.branch.as_deref());
        branches.try_for_each(|branch| protected.check(branch))?;

        let tasks = dir
            .or(self.start.as_deref())
            .map(|dir| facts.tasks(dir))
            .unwrap_or_default();
        let carries = |task: &&Task| {
            let is_here = here.as_ref().is_some_and(|here| here.name == task.name);
            updates
                .iter()
                .any(|update| carries_work(update, task, is_here, repository))
        };
        tasks.iter().find(carries).map_or(Ok(()), |task| {
            Rule::AroundPublish.refuse(
                format!("it pushes the task {} without its evidence", task.name),
                "Run `ibni publish` in the task; `ibni publish --draft` works as soon as verify has passed",
            )
        })
    }
}

fn carries_work(update: &Update, task: &Task, is_here: bool, repository: &Repository) -> bool {
    let (Some(source), Some(branch)) = (&update.source, &update.branch) else {
        return false;
    };
    let source = source.split(['~', '^', '@']).next().unwrap_or(source);
    let is_head = repository.head.as_deref() == Some(source);
    // A name that is no branch, and goes out under its own name, is a tag.
    let is_revision = !repository.branches.contains(source) && source != branch;
    could_be(branch, &task.branch) || source == task.branch || (is_here && (is_head || is_revision))
}
