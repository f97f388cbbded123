use std::cell::RefCell;
use std::collections::{BTreeMap, HashMap};
use std::rc::Rc;

use ibni_ecosystem::{Entry, Files};
use ibni_git::git2::Oid;
use ibni_git::{CommitId, GitError, Repo, TreeId};

const FOLDER: i32 = 0o040_000;
const SUBMODULE: i32 = 0o160_000;

type Listing = Rc<BTreeMap<String, (i32, Oid)>>;

/// A git tree's files, for detection. Each folder is read from git once.
#[derive(Debug)]
pub struct TreeFiles<'a> {
    repo: &'a Repo,
    tree: TreeId,
    folders: RefCell<HashMap<String, Listing>>,
    failure: RefCell<Option<GitError>>,
}

impl<'a> TreeFiles<'a> {
    /// Reads `tree`, which may be a snapshot, with `read`. [`Files`] cannot report a failure, so
    /// the first is returned here: a file that could not be read must not pass for an absent one.
    pub fn with<T>(
        repo: &'a Repo,
        tree: &TreeId,
        read: impl FnOnce(&Self) -> T,
    ) -> Result<T, GitError> {
        let files = Self {
            repo,
            tree: tree.clone(),
            folders: RefCell::default(),
            failure: RefCell::default(),
        };
        let value = read(&files);
        files.failure.into_inner().map_or(Ok(value), Err)
    }

    fn noting_failure<T>(&self, result: Result<T, GitError>) -> Option<T> {
        result
            .map_err(|error| {
                self.failure.borrow_mut().get_or_insert(error);
            })
            .ok()
    }

    /// The mode and object of a file, folder or submodule.
    pub(crate) fn entry(&self, path: &str) -> Option<(i32, Oid)> {
        if path.is_empty() {
            return Some((
                FOLDER,
                Oid::from_str_ext(self.tree.as_str(), self.repo.library().object_format()).ok()?,
            ));
        }
        let (folder, name) = path.rsplit_once('/').unwrap_or(("", path));
        self.listing(folder).get(name).copied()
    }

    /// The commit that a submodule is pinned to.
    pub(crate) fn submodule(&self, path: &str) -> Option<CommitId> {
        self.entry(path)
            .filter(|(mode, _)| *mode == SUBMODULE)
            .map(|(_, id)| id.to_string().into())
    }

    fn listing(&self, dir: &str) -> Listing {
        if let Some(known) = self.folders.borrow().get(dir) {
            return known.clone();
        }
        let tree = self
            .entry(dir)
            .filter(|(mode, _)| *mode == FOLDER)
            .and_then(|(_, id)| {
                let find = || self.repo.library().find_tree(id).ok();
                // Listing it makes a partial clone fetch it.
                find().or_else(|| {
                    self.noting_failure(self.repo.list(&self.tree, dir))
                        .and_then(|_| find())
                })
            });
        let entries = tree.iter().flatten().map(|entry| {
            (
                String::from_utf8_lossy(entry.name_bytes()).into_owned(),
                (entry.filemode(), entry.id()),
            )
        });
        let listing = Rc::new(entries.collect());
        self.folders
            .borrow_mut()
            .insert(dir.to_owned(), Rc::clone(&listing));
        listing
    }
}

impl Files for TreeFiles<'_> {
    fn list(&self, dir: &str) -> Vec<Entry> {
        self.listing(dir)
            .iter()
            .map(|(name, (mode, _))| Entry {
                name: name.clone(),
                is_dir: *mode == FOLDER,
            })
            .collect()
    }

    fn read(&self, path: &str) -> Option<Vec<u8>> {
        self.has(path)
            .then(|| self.noting_failure(self.repo.read(&self.tree, path)))??
    }

    fn has(&self, path: &str) -> bool {
        self.entry(path)
            .is_some_and(|(mode, _)| mode != FOLDER && mode != SUBMODULE)
    }
}
