//! A git tree, as detection reads it.

use std::cell::RefCell;

use ibni_ecosystem::{Entry, Files};
use ibni_evidence::TreeId;
use ibni_git::{GitError, Repo};

use crate::Result;

/// The files of a tree. [`Files`] cannot report a failure, so the first one is kept to be
/// returned: a file that could not be read must not pass for one that is absent.
pub(crate) struct TreeFiles<'a> {
    repo: &'a Repo,
    tree: &'a TreeId,
    failure: RefCell<Option<GitError>>,
}

impl<'a> TreeFiles<'a> {
    /// Reads a tree with `read`, and fails if git did.
    pub(crate) fn with<T>(
        repo: &'a Repo,
        tree: &'a TreeId,
        read: impl FnOnce(&dyn Files) -> T,
    ) -> Result<T> {
        let files = Self {
            repo,
            tree,
            failure: RefCell::new(None),
        };
        let value = read(&files);
        files
            .failure
            .into_inner()
            .map_or(Ok(value), |error| Err(error.into()))
    }

    fn or_nothing<T: Default>(&self, result: Result<T, GitError>) -> T {
        result.unwrap_or_else(|error| {
            self.failure.borrow_mut().get_or_insert(error);
            T::default()
        })
    }
}

impl Files for TreeFiles<'_> {
    fn list(&self, dir: &str) -> Vec<Entry> {
        let entries = self.or_nothing(self.repo.list(self.tree, dir)).into_iter();
        entries
            .map(|entry| Entry {
                name: entry.name,
                is_dir: entry.is_dir,
            })
            .collect()
    }

    fn read(&self, path: &str) -> Option<Vec<u8>> {
        self.or_nothing(self.repo.read(self.tree, path))
    }

    fn has(&self, path: &str) -> bool {
        self.or_nothing(self.repo.has_file(self.tree, path))
    }
}
