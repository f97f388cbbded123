//! One project in one working tree, which may be a task's.

use std::cell::RefCell;
use std::path::{Path, PathBuf};

use ibni_ecosystem::{Detected, Disk, detect};
use ibni_evidence::{CommitId, Subject};
use ibni_git::{GitError, Repo, Snapshot};
use ibni_settings::PROJECT_FILE;
use ibni_worktree::Task;

use crate::{Error, Ibni, Result};

/// A project in a working tree. Most operations are methods of this.
#[derive(Debug)]
pub struct Checkout<'a> {
    pub(crate) ibni: &'a Ibni,
    pub(crate) repo: Repo,
    /// The repository's id, which all its worktrees share.
    pub(crate) repository: String,
    /// The repository's own part of the state folder.
    pub(crate) state: PathBuf,
    /// The folder that was named, from the root.
    pub(crate) opened_at: String,
    /// The project's folder, from the root.
    pub(crate) project: String,
    pub(crate) task: Option<Task>,
    /// What stands in for the target branch, for `check --base`.
    pub(crate) compared_with: Option<CommitId>,
    /// Set during a `check`, whose runs one approval covers.
    pub(crate) batch: RefCell<Option<String>>,
}

impl Ibni {
    /// The project that holds `dir`; with `task`, that task of the same repository.
    pub fn checkout(&self, dir: &Path, task: Option<&str>) -> Result<Checkout<'_>> {
        let missing = |error| {
            Error::input(
                "no_folder",
                format!("cannot open {}: {error}", dir.display()),
            )
            .hint("name a folder that exists")
        };
        let dir = std::fs::canonicalize(dir).map_err(missing)?;
        let repo = Repo::discover(&self.git, &dir)?;
        let (repository, state) = self.enrol(&repo)?;
        let repo = repo.with_private_objects(&state.join("objects"))?;

        let relative = dir.strip_prefix(repo.root()).unwrap_or(Path::new(""));
        let nearest = relative
            .ancestors()
            .find(|folder| repo.root().join(folder).join(PROJECT_FILE).is_file());
        let nearest = nearest
            .map(|folder| folder.to_string_lossy().into_owned())
            .filter(|folder| !folder.is_empty());
        let own_task = Task::at(&repo)?;
        let project = nearest
            .or_else(|| own_task.as_ref().map(|task| task.project.clone()))
            .unwrap_or_default();
        let opened_at = relative.to_string_lossy().into_owned();
        let checkout = Checkout {
            ibni: self,
            repo,
            repository,
            state,
            opened_at,
            project,
            task: own_task,
            compared_with: None,
            batch: RefCell::default(),
        };
        checkout.check_state_folder()?;
        match task {
            Some(name) => checkout.open_task(&checkout.task_named(name)?),
            None => Ok(checkout),
        }
    }

    pub(crate) fn checkout_of_task(&self, task: &Task) -> Result<Checkout<'_>> {
        let project = task.path.join(&task.project);
        self.checkout(
            if project.is_dir() {
                &project
            } else {
                &task.path
            },
            None,
        )
    }

    /// The checkout that a run was requested in.
    pub(crate) fn checkout_of(&self, subject: &Subject) -> Result<Checkout<'_>> {
        Ok(Checkout {
            project: subject.project.clone(),
            ..self.checkout(&subject.checkout, None)?
        })
    }
}

impl<'a> Checkout<'a> {
    /// Compares with a revision, and takes the rules from it, instead of the target branch.
    /// Publishing never does.
    pub fn compared_with(self, revision: Option<&str>) -> Result<Self> {
        Ok(Self {
            compared_with: revision
                .map(|revision| self.repo.resolve(revision))
                .transpose()?,
            ..self
        })
    }

    /// Whether `prepare` made it.
    pub fn is_task(&self) -> bool {
        self.task.is_some()
    }

    /// The project's folder.
    pub fn dir(&self) -> PathBuf {
        self.repo.root().join(&self.project).components().collect()
    }

    /// Another task of this repository.
    pub(crate) fn open_task(&self, task: &Task) -> Result<Self> {
        self.ibni.checkout_of_task(task)
    }

    /// The same working tree as another project, compared with its real target.
    pub(crate) fn as_project(&self, project: &str) -> Result<Self> {
        Ok(Self {
            project: project.to_owned(),
            ..self.ibni.checkout(self.repo.root(), None)?
        })
    }

    /// Whose runs and journal these are.
    pub(crate) fn work(&self) -> String {
        self.task
            .as_ref()
            .map_or_else(|| self.dir().display().to_string(), |task| task.id.clone())
    }

    /// The option that names this checkout from elsewhere, with a space before it.
    pub(crate) fn as_flag(&self) -> String {
        let dir = self.dir().display().to_string();
        format!(" --path {}", shlex::try_quote(&dir).unwrap_or_default())
    }

    /// A path from the project, as a path from the root.
    pub(crate) fn in_project(&self, path: &str) -> String {
        if self.project.is_empty() {
            path.to_owned()
        } else {
            format!("{}/{path}", self.project)
        }
    }

    /// Whether a path from the root is inside the project.
    pub(crate) fn holds(&self, path: &str) -> bool {
        Path::new(path).starts_with(&self.project)
    }

    /// What the files on disk say about the project.
    pub(crate) fn detected(&self) -> Detected {
        detect(&Disk::new(self.repo.root()), &self.project)
    }

    /// What is on disk, less what ibni itself put there.
    pub(crate) fn snapshot(&self) -> Result<Snapshot, GitError> {
        self.repo
            .snapshot_ignoring(&self.task.as_ref().map(Task::excludes).unwrap_or_default())
    }

    /// Another state folder would have other machine settings, and none of this task's record.
    fn check_state_folder(&self) -> Result<()> {
        match &self.task {
            Some(task)
                if !task
                    .workshop()
                    .starts_with(self.ibni.home.state.join("repositories")) =>
            {
                let message = format!(
                    "task `{}` was made with another state folder, the one that holds {}",
                    task.name,
                    task.workshop().display()
                );
                Err(Error::input("other_home", message)
                    .hint("set IBNI_HOME as it was when the task was prepared"))
            }
            _ => Ok(()),
        }
    }
}
