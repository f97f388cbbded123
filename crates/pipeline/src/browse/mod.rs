//! Reading the whole machine's record, a page at a time. Nothing here runs or changes anything.

mod cases;
mod code;

use std::path::{Component, Path, PathBuf};

pub use cases::{CasePage, CatalogEntry};
pub use code::{FileDiff, SourceFile};
use ibni_evidence::{Journal, Run, RunId, RunQuery, Store};
use ibni_process::SlotsView;

use crate::{Checkout, Error, Ibni, Result};

/// A task, or a plain checkout that checks have run in.
#[derive(Clone, Debug)]
pub struct WorkRef {
    /// Whose runs and journal these are.
    pub id: String,
    /// What to call it.
    pub name: String,
    /// The repository's id.
    pub repository: String,
    /// Its project's folder, if that is still there.
    pub dir: Option<PathBuf>,
    /// Its block of ports, if it is a task.
    pub ports: Vec<u16>,
}

/// A repository and the work in it.
#[derive(Clone, Debug)]
pub struct ProjectWork {
    /// Its id.
    pub id: String,
    /// Its main checkout.
    pub path: PathBuf,
    /// Its tasks, newest first.
    pub tasks: Vec<WorkRef>,
    /// Plain checkouts and removed tasks, by their newest run.
    pub others: Vec<WorkRef>,
}

impl Ibni {
    /// Every repository that has a task or a run.
    pub fn projects(&self) -> Result<Vec<ProjectWork>> {
        const OTHERS: usize = 12;
        let newest = self.store().newest_of_each_work(OTHERS * 20)?;
        let mut projects = Vec::new();
        for checkout in self.repositories() {
            let tasks = checkout.task_refs()?;
            let others = newest
                .iter()
                .filter(|run| run.subject.repository == checkout.repository);
            let others: Vec<_> = others
                .filter(|run| tasks.iter().all(|task| task.id != run.subject.work))
                .take(OTHERS)
                .map(work_of)
                .collect();
            if !tasks.is_empty() || !others.is_empty() {
                projects.push(ProjectWork {
                    id: checkout.repository.clone(),
                    path: checkout.repo.root().to_owned(),
                    tasks,
                    others,
                });
            }
        }
        Ok(projects)
    }

    /// One task or checkout, by the id that its runs carry.
    pub fn work(&self, id: &str) -> Result<WorkRef> {
        let newest = self
            .records(
                &RunQuery {
                    work: Some(id.to_owned()),
                    ..RunQuery::default()
                }
                .limit(1),
            )?
            .pop();
        let places = match &newest {
            Some(run) => Vec::from_iter(self.repository(&run.subject.repository).ok()),
            None => self.repositories(),
        };
        let task = places
            .iter()
            .flat_map(|checkout| checkout.task_refs().unwrap_or_default())
            .find(|task| task.id == id);
        task.or_else(|| newest.as_ref().map(work_of))
            .ok_or_else(|| {
                Error::input(
                    "unknown_task",
                    "there is no such task, and no run of it is on record",
                )
            })
    }

    /// Runs as they are stored, newest first, with nothing worked out about them.
    pub fn records(&self, query: &RunQuery) -> Result<Vec<Run>> {
        Ok(self.store().runs(query)?)
    }

    /// One run as it is stored.
    pub fn record(&self, id: &RunId) -> Result<Run> {
        Ok(self.runs.get(id)?)
    }

    /// What has been said about a task or checkout.
    pub fn journal(&self, work: &str) -> Result<Journal> {
        Ok(self.store().journal(work)?)
    }

    /// A run's own report, such as its findings.
    pub fn report<T: serde::de::DeserializeOwned>(&self, run: &Run) -> Option<T> {
        self.runs
            .folder(run)
            .attachment(crate::runs::REPORT)
            .ok()
            .flatten()
    }

    /// How many slots there are, who holds them and who waits.
    pub fn slots(&self) -> Result<(usize, SlotsView)> {
        let count = self.slot_count()?;
        Ok((count, self.runs.slots(count).view()?))
    }

    /// A file that a run made, named by its path in the run's folder or by the whole path that its
    /// report gives. Nothing outside the runs' folders can be reached, not even through a link.
    pub fn run_file(&self, run: &Run, path: &str) -> Result<PathBuf> {
        let missing = || Error::input("no_file", "this run has no such file");
        if Path::new(path)
            .components()
            .any(|part| part == Component::ParentDir)
        {
            return Err(missing());
        }
        let folder = self.runs.folder(run);
        let file = ["", "attachments", "pictures"]
            .iter()
            .find_map(|below| folder.path().join(below).join(path).canonicalize().ok());
        file.filter(|file| file.starts_with(self.home.state.join("runs")) && file.is_file())
            .ok_or_else(missing)
    }
}

impl Checkout<'_> {
    /// This task or checkout.
    pub fn work_ref(&self) -> WorkRef {
        WorkRef {
            id: self.work(),
            name: self
                .task
                .as_ref()
                .map_or_else(|| folder_name(&self.dir()), |task| task.name.clone()),
            repository: self.repository.clone(),
            dir: Some(self.dir()),
            ports: self
                .task
                .iter()
                .flat_map(|task| task.ports.clone())
                .collect(),
        }
    }

    fn task_refs(&self) -> Result<Vec<WorkRef>> {
        let tasks = self.workshop()?.tasks()?.into_iter().rev();
        let reference = |task: ibni_worktree::Task| WorkRef {
            dir: Some(task.path.join(task.project)),
            id: task.id,
            name: task.name,
            repository: self.repository.clone(),
            ports: task.ports,
        };
        Ok(tasks.map(reference).collect())
    }
}

fn work_of(run: &Run) -> WorkRef {
    let subject = &run.subject;
    let dir = subject.checkout.join(&subject.project);
    WorkRef {
        id: subject.work.clone(),
        name: subject.task.clone().unwrap_or_else(|| folder_name(&dir)),
        repository: subject.repository.clone(),
        dir: Some(dir).filter(|dir| subject.task.is_none() && dir.is_dir()),
        ports: Vec::new(),
    }
}

fn folder_name(dir: &Path) -> String {
    dir.file_name()
        .unwrap_or_default()
        .to_string_lossy()
        .into_owned()
}
