//! Where runs and journals are kept.

#[cfg(feature = "sqlite")]
mod sqlite;

#[cfg(feature = "sqlite")]
pub use sqlite::SqliteStore;

use crate::{Entry, Journal, Kind, Run, RunId, Subject, TreeId};

/// Why a store could not do its job.
#[derive(Debug, thiserror::Error)]
pub enum StoreError {
    /// A later release wrote the store.
    #[error("the store has format {found}, but this ibni reads up to {known}; upgrade ibni")]
    TooNew {
        /// The store's format.
        found: usize,
        /// The newest that this release reads.
        known: usize,
    },
    /// The disk has no room.
    #[error("the disk that holds ibni's store is full; free some space and try again")]
    Full,
    /// Anything else.
    #[error("the store could not be used: {0}")]
    Backend(Box<dyn std::error::Error + Send + Sync>),
}

/// Which runs to read. Every field that is set must match.
#[derive(Clone, Debug, Default)]
pub struct RunQuery {
    /// Of this repository.
    pub repository: Option<String>,
    /// Of this task or checkout.
    pub work: Option<String>,
    /// Of this kind.
    pub kind: Option<Kind>,
    /// On this tree.
    pub tree: Option<TreeId>,
    /// With this key.
    pub key: Option<String>,
    /// Only those without an outcome.
    pub unfinished: bool,
    /// At most this many.
    pub limit: Option<usize>,
}

impl RunQuery {
    /// The runs of the task or checkout that a subject belongs to.
    pub fn of(subject: &Subject) -> Self {
        Self {
            work: Some(subject.work.clone()),
            ..Self::default()
        }
    }

    /// Only the newest few.
    pub fn limit(self, limit: usize) -> Self {
        Self {
            limit: Some(limit),
            ..self
        }
    }
}

/// A durable record that many processes can share.
pub trait Store {
    /// Adds a run, or updates one that has not finished. Returns false, changing nothing, if the
    /// stored run already has its outcome.
    fn save(&self, run: &Run) -> Result<bool, StoreError>;

    /// One run.
    fn run(&self, id: &RunId) -> Result<Option<Run>, StoreError>;

    /// The runs that match, newest first.
    fn runs(&self, query: &RunQuery) -> Result<Vec<Run>, StoreError>;

    /// The project's runs on the subject's tree or code, or on any of `other_trees`, whoever asked
    /// for them; oldest first. Reused runs that are not the newest of their tree may be left out.
    fn runs_bearing_on(
        &self,
        subject: &Subject,
        other_trees: &[TreeId],
    ) -> Result<Vec<Run>, StoreError>;

    /// Adds to the journal of a task or checkout.
    fn append(&self, work: &str, entry: &Entry) -> Result<(), StoreError>;

    /// The journal of a task or checkout.
    fn journal(&self, work: &str) -> Result<Journal, StoreError>;
}
