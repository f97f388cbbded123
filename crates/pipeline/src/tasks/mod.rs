//! Making, listing and removing tasks.

mod gc;
mod list;
mod prepare;
mod remove;
mod upkeep;

pub use gc::{Collected, GcOptions};
use ibni_process::Redactor;
use ibni_worktree::{BoxError, Ports, Task, Workshop, WorktreeError};
pub use list::{TaskList, TaskRow};
pub use prepare::{PrepareOptions, Prepared};
pub use remove::{KeptTask, Removal, Sweep};
pub(crate) use upkeep::Upkeep;

use crate::{Checkout, Error, Ibni, Result};

/// What must not leave the machine.
pub(crate) struct Secrets {
    /// The paths of env files and other carried files.
    pub(crate) files: Vec<String>,
    pub(crate) redactor: Redactor,
}

impl Secrets {
    /// An error that may quote a hook's or a remote's words.
    pub(crate) fn mask(&self, error: Error) -> Error {
        Error {
            message: self.redactor.redact(&error.message),
            ..error
        }
    }
}

impl Ibni {
    /// What `read` finds in each task, on every core; none for a task that cannot be read.
    fn read_each<T: Send>(
        &self,
        tasks: &[Task],
        read: fn(&Checkout<'_>) -> Result<T>,
    ) -> Result<Vec<Option<T>>> {
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        let read_all = move |ibni: Ibni, share: &[Task]| -> Vec<_> {
            let found = share.iter().map(|task| read(&ibni.checkout_of_task(task)?));
            found.map(Result::ok).collect()
        };
        std::thread::scope(|scope| {
            let mut readers = Vec::new();
            for share in tasks.chunks(tasks.len().div_ceil(cores).max(1)) {
                let ibni = self.reopen()?;
                readers.push(scope.spawn(move || read_all(ibni, share)));
            }
            let joined = readers.into_iter().map(|reader| reader.join());
            Ok(joined
                .flat_map(|found| found.unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
                .collect())
        })
    }
}

impl Checkout<'_> {
    /// A task of this repository.
    pub fn task_named(&self, name: &str) -> Result<Task> {
        Ok(self.workshop()?.task(name)?)
    }

    pub(crate) fn workshop(&self) -> Result<Workshop<'_>> {
        Ok(Workshop::open(&self.state, &self.repo, self.ibni)?)
    }

    pub(crate) fn secrets(&self) -> Result<Secrets> {
        let present = self.workshop()?.carried_files()?;
        let env_files = present
            .iter()
            .filter(|file| file.is_env())
            .map(|file| &file.bytes);
        let carried = self
            .task
            .iter()
            .flat_map(|task| &task.carried)
            .filter(|file| !file.is_settings());
        let mut files: Vec<_> = carried
            .map(|file| &file.path)
            .chain(present.iter().map(|file| &file.path))
            .cloned()
            .collect();
        files.sort();
        files.dedup();
        Ok(Secrets {
            files,
            redactor: env_files.fold(Redactor::new(&self.ibni.env), Redactor::dotenv),
        })
    }
}

impl Ports for Ibni {
    fn reserve(&self, owner: &str) -> Result<Vec<u16>, BoxError> {
        Ok(self.ports()?.reserve(owner)?.ports().to_vec())
    }

    fn release(&self, owner: &str) {
        // A block that stays reserved costs ten ports, which is no reason to keep a task.
        let _ = self.ports().map(|ports| ports.release(owner));
    }
}

impl From<WorktreeError> for Error {
    fn from(error: WorktreeError) -> Self {
        use WorktreeError as E;
        match error {
            E::Git(error) => error.into(),
            E::BadName { .. } => Self::input("bad_name", error),
            E::TaskExists { .. } | E::BeingPrepared(_) | E::BranchClash { .. } => {
                Self::input("name_taken", error)
            }
            E::NoSuchTask(_) => {
                Self::input("unknown_task", error).hint("`ibni list` shows the tasks")
            }
            E::Kept { .. } => Self::refused("would_lose_work", error)
                .hint("deal with that first; or --force sets its work aside for a week"),
            E::StateInsideRepository(_) | E::NoProject(_) | E::TooMuchToCarry { .. } => {
                Self::input("worktree", error)
            }
            E::Install { .. } => Self::environment("setup_failed", error),
            _ => Self::environment("worktree", error),
        }
    }
}
