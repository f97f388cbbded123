//! The life of a run, whatever it does: request, queue, join, reuse, cancel and recover.
//!
//! [`Runs::request`] answers with a run that is already there, or with a [`Claim`] on a new one.
//! Whoever holds the claim's lock is carrying the run out: usually a worker process, so that the
//! run outlives whoever asked for it. A run without an outcome whose lock is free has lost its
//! worker, and reads `interrupted` from then on. What a run does is a [`Job`].
//!
//! ```
//! use ibni_evidence::{Kind, Outcome, Run, Subject};
//! use ibni_process::{Cancel, Command, Containment, Env};
//! use ibni_runs::{Admission, Host, Job, JobError, Runs, Sharing, Site, Verdict};
//!
//! struct Greet;
//! impl Job for Greet {
//!     fn run(&self, site: &Site<'_>) -> Result<Verdict, JobError> {
//!         let greeting = Command::shell("echo hello", "/", &site.env);
//!         let exit = site.scope.run(&greeting, site.log, site.cancel)?.exit;
//!         Ok(Verdict::new(if exit.success() { Outcome::Passed } else { Outcome::Failed }, "greeted"))
//!     }
//! }
//!
//! let world = ibni_testkit::World::new();
//! let runs = Runs::open(&world.path("state"))?;
//! let run = Run::new(Kind::Verify, Subject::new("repository", "/src", "tree".into()), "greet");
//! if let Admission::New(claim) = runs.request(run, Sharing::Alone)? {
//!     let env: Env = world.vars().collect();
//!     let host = Host { env, slots: 1, containment: Containment::ProcessGroup, cancel: Cancel::new() };
//!     assert!(runs.execute(&claim.run().id, &Greet, &host)?.passed());
//! }
//! # Ok::<(), ibni_runs::RunsError>(())
//! ```

mod approval;
mod execute;
mod folder;
mod job;
mod request;
mod watch;

use std::path::{Path, PathBuf};

use ibni_evidence::{Run, RunId, SqliteStore, Store, StoreError};
use ibni_process::{LogError, ProcessError, SlotError, Slots};

pub use approval::Decision;
pub use execute::Host;
pub use folder::{Progress, RunFolder};
pub use job::{Job, JobError, Site, Verdict};
pub use request::{Admission, Claim, Sharing};
pub use watch::Watch;

/// The store's name in the state folder.
pub const STORE_FILE: &str = "store.db";

/// Why a run could not be requested, carried out or read.
#[derive(Debug, thiserror::Error)]
pub enum RunsError {
    /// There is no such run.
    #[error("there is no run `{0}`")]
    Unknown(RunId),
    /// The store failed.
    #[error(transparent)]
    Store(#[from] StoreError),
    /// A process could not be started or tracked.
    #[error(transparent)]
    Process(#[from] ProcessError),
    /// The queue for slots failed.
    #[error(transparent)]
    Slots(#[from] SlotError),
    /// A log could not be read or written.
    #[error(transparent)]
    Log(#[from] LogError),
    /// A run's files could not be read or written.
    #[error(transparent)]
    Io(#[from] std::io::Error),
}

/// Every run on this machine.
#[derive(Debug)]
pub struct Runs {
    state: PathBuf,
    store: SqliteStore,
}

impl Runs {
    /// Opens the runs below a state folder, and clears up after any worker that died.
    pub fn open(state: &Path) -> Result<Self, RunsError> {
        fs_err::create_dir_all(state.join("runs"))?;
        let runs = Self {
            state: state.to_owned(),
            store: SqliteStore::open(&state.join(STORE_FILE))?,
        };
        runs.recover()?;
        Ok(runs)
    }

    /// The record of runs and journals.
    pub fn store(&self) -> &SqliteStore {
        &self.store
    }

    /// One run.
    pub fn get(&self, id: &RunId) -> Result<Run, RunsError> {
        self.store
            .run(id)?
            .ok_or_else(|| RunsError::Unknown(id.clone()))
    }

    /// The folder with a run's log and reports. A reused run shares its original's.
    pub fn folder(&self, run: &Run) -> RunFolder {
        self.own_folder(run.reused.as_ref().map_or(&run.id, |reuse| &reuse.run))
    }

    /// The machine's slots, of which there are `count`.
    pub fn slots(&self, count: usize) -> Slots {
        Slots::new(self.state.join("slots"), count)
    }

    /// Where scopes are recorded, so that what a dead owner started is found and stopped.
    pub fn scope_ledger(&self) -> PathBuf {
        self.state.join("scopes")
    }

    fn own_folder(&self, id: &RunId) -> RunFolder {
        RunFolder::new(self.state.join("runs").join(id.as_str()))
    }
}
