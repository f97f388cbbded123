//! The branch that work is meant for, and which project it is judged as.

use std::path::Path;

use ibni_git::{GitError, Target};
use ibni_settings::PROJECT_FILE;

use crate::{Checkout, Error, Result};

impl<'a> Checkout<'a> {
    /// The target, as far as is known without the network; none before the first commit.
    pub(crate) fn target(&self) -> Result<Option<Target>> {
        match (&self.task, self.repo.default_target()) {
            (Some(task), _) => Ok(Some(task.target.clone())),
            (None, Err(GitError::NoDefaultBranch)) => Ok(None),
            (None, target) => Ok(Some(target?)),
        }
    }

    /// The remote that the target is on.
    pub(crate) fn remote(&self) -> Result<String> {
        let remote = self
            .target()?
            .and_then(|target| target.remote)
            .or(self.repo.main_remote()?);
        remote.ok_or_else(|| {
            Error::input(
                "no_remote",
                "this repository has no remote; add one with `git remote add origin URL`",
            )
        })
    }

    /// Brings the target up to date from its remote.
    pub(crate) fn fetch_target(&self) -> Result<Target> {
        let remote = self.remote()?;
        let branch = self.task.as_ref().map(|task| task.target.branch.as_str());
        let target = self.fetch_branch(&remote, branch)?;
        match &self.task {
            Some(task) if task.target != target => Err(Error::input(
                "local_target",
                format!(
                    "this task was prepared from the local branch {}, not from {target}; prepare a new one and bring the commits over",
                    task.target
                ),
            )),
            _ => Ok(target),
        }
    }

    /// Fetches one branch, or the one that the remote says is its default.
    pub(crate) fn fetch_branch(&self, remote: &str, branch: Option<&str>) -> Result<Target> {
        // A remote whose HEAD names no branch has no default, and then the usual names are tried.
        let guess = self.repo.default_target().ok().map(|target| target.branch);
        let asked: Vec<&str> = branch.into_iter().chain(guess.as_deref()).collect();
        let view = self.repo.ask_remote(remote, &asked).map_err(|error| {
            Error::from(error).hint("check the network and your git credentials")
        })?;
        let name = branch
            .or(view.default_branch.as_deref())
            .or(guess.as_deref())
            .unwrap_or("main");
        let absent = || {
            Error::input(
                "no_target",
                format!(
                    "{remote} has no branch `{name}` to merge into; push that branch yourself first"
                ),
            )
        };
        let tip = view.branches.get(name).ok_or_else(absent)?;
        let target = Target {
            remote: Some(remote.to_owned()),
            branch: name.to_owned(),
        };
        if self.repo.reference(&target.reference())?.as_ref() != Some(tip) {
            // Fetches side by side would fight over the ref's lock.
            let turn = fs_err::File::create(self.state.join("fetch.lock"))?;
            turn.file().lock()?;
            self.repo.fetch(&target)?;
        }
        if branch.is_none() {
            self.repo.remember_default(&target)?;
        }
        Ok(target)
    }

    /// The project that a push is judged as. A branch could add a lenient settings file to some
    /// sub-folder and publish from there, so only a project that the target knows, or that the task
    /// was prepared for, will do; and a task leaves its own only for one that holds the whole change.
    pub(crate) fn for_publishing(&self) -> Result<Checkout<'a>> {
        let target = self
            .target()?
            .map(|target| self.repo.reference(&target.reference()))
            .transpose()?
            .flatten();
        let target_tree = target.map(|tip| self.repo.tree_of(&tip)).transpose()?;
        let is_known = |folder: &&Path| {
            let file = folder.join(PROJECT_FILE).to_string_lossy().into_owned();
            target_tree
                .as_ref()
                .is_some_and(|tree| self.repo.has_file(tree, &file).unwrap_or(false))
        };
        let known = Path::new(&self.project)
            .ancestors()
            .find(is_known)
            .unwrap_or(Path::new(""));
        let known = self.as_project(&known.to_string_lossy())?;
        match &self.task {
            Some(task) if task.project == self.project => self.as_project(&task.project),
            Some(task) if !known.holds_whole_change()? => self.as_project(&task.project),
            None if known.project != self.project
                && known.situation()?.rules.inherited.is_none() =>
            {
                self.as_project(&self.project)
            }
            _ => Ok(known),
        }
    }

    fn holds_whole_change(&self) -> Result<bool> {
        let situation = self.situation()?;
        let head = situation
            .position
            .head
            .as_ref()
            .map(|head| self.repo.tree_of(head))
            .transpose()?;
        let committed = self.repo.differences(
            Some(&situation.position.base_tree),
            head.as_ref().unwrap_or(&situation.subject().tree),
        )?;
        Ok(committed.iter().all(|file| self.holds(&file.path)))
    }
}
