//! This machine: its state folder, its settings and its runs.

use std::io;
use std::path::{Path, PathBuf};

use ibni_evidence::SqliteStore;
use ibni_git::Git;
use ibni_ports::Registry;
use ibni_process::Env;
use ibni_runs::Runs;
use ibni_settings::Machine;

use crate::links::Opening;
use crate::worker::Worker;
use crate::{Home, Result};

/// The way in to every operation. Open one for each thread.
#[derive(Debug)]
pub struct Ibni {
    pub(crate) home: Home,
    pub(crate) env: Env,
    pub(crate) git: Git,
    pub(crate) runs: Runs,
    pub(crate) worker: Option<Worker>,
    pub(crate) viewer: Option<(Worker, Opening)>,
}

impl Ibni {
    /// Opens the state folder, and clears up after any run whose worker died.
    ///
    /// `env` is what git and every command will see. Runs go on in threads of this process, unless
    /// [`Ibni::with_worker`] names a program for them.
    pub fn open(home: Home, env: Env) -> Result<Self> {
        let home = home.establish()?;
        let runs = Runs::open(&home.state).map_err(|error| match crate::Error::from(error) {
            unexplained @ crate::Error { hint: None, .. } => unexplained.hint(format!(
                "check that you can write to {}. If an agent's sandbox is in the way, run `ibni install`, and run ibni with no pipe or here-document",
                home.state.display()
            )),
            error => error,
        })?;
        ibni_services::sweep_abandoned(runs.scope_ledger(), &env)
            .map_err(|error| crate::Error::environment("services", error))?;
        Ok(Self {
            runs,
            git: Git::new(env.iter()),
            home,
            env,
            worker: None,
            viewer: None,
        })
    }

    /// Carries runs out in processes of their own, which outlive this one and can stop everything
    /// that they start. The program must call [`worker::main`](crate::worker::main) when it is
    /// given these arguments.
    pub fn with_worker(self, program: impl Into<PathBuf>, args: &[&str]) -> Self {
        Self {
            worker: Some(Worker::new(program, args)),
            ..self
        }
    }

    /// The same machine, for another thread.
    pub fn reopen(&self) -> Result<Self> {
        Ok(Self {
            worker: self.worker.clone(),
            viewer: self.viewer.clone(),
            ..Self::open(self.home.clone(), self.env.clone())?
        })
    }

    /// Where state is kept.
    pub fn home(&self) -> &Home {
        &self.home
    }

    /// The machine's settings.
    pub fn settings(&self) -> Result<Machine> {
        let file = &self.home.settings;
        Ok(Machine::parse(
            &read_if_present(file)?.unwrap_or_default(),
            &file.display().to_string(),
        )?)
    }

    /// How many heavy commands may run at once. Test suites use several cores each.
    pub(crate) fn slot_count(&self) -> Result<usize> {
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        Ok(self
            .settings()?
            .slots
            .map_or((cores / 4).max(2), |slots| slots as usize))
    }

    pub(crate) fn store(&self) -> &SqliteStore {
        self.runs.store()
    }

    pub(crate) fn ports(&self) -> Result<Registry> {
        Ok(Registry::open(self.home.state.join("ports"))?)
    }
}

pub(crate) fn read_if_present(file: &Path) -> io::Result<Option<Vec<u8>>> {
    match fs_err::read(file) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        read => read.map(Some),
    }
}
