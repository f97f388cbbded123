//! What the guard needs to know about repositories and tasks.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use ibni_git::{GitError, Repo};

/// Answers the guard's questions about the disk.
pub trait RepoFacts {
    /// The task whose worktree holds `path`, which need not exist. Asked about most writes, so it
    /// should be cheap.
    fn task_at(&self, path: &Path) -> Option<Task>;

    /// Every task of the repository that holds `dir`.
    fn tasks(&self, dir: &Path) -> Vec<Task>;

    /// The repository that holds `dir`. Asked only about a push or a git alias.
    fn repository(&self, dir: &Path) -> Option<Repository>;
}

/// Knows nothing, so commands are judged by their words alone.
#[derive(Debug, Clone, Copy)]
pub struct NoRepository;

impl RepoFacts for NoRepository {
    fn task_at(&self, _: &Path) -> Option<Task> {
        None
    }

    fn tasks(&self, _: &Path) -> Vec<Task> {
        Vec::new()
    }

    fn repository(&self, _: &Path) -> Option<Repository> {
        None
    }
}

/// A task, as far as the guard cares. Its paths hold no symbolic links.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Task {
    /// Its name.
    pub name: String,
    /// Its branch.
    pub branch: String,
    /// The branch that its pull request is for.
    pub target: String,
    /// The root of its worktree.
    pub worktree: PathBuf,
    /// The root of the user's own checkout.
    pub checkout: PathBuf,
}

/// All that decides where a push from one checkout lands.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Repository {
    /// The root of the checkout.
    pub root: PathBuf,
    /// The branch that is checked out; none when HEAD is detached.
    pub head: Option<String>,
    /// The local branches.
    pub branches: BTreeSet<String>,
    /// Local branches that are only another name for a branch.
    pub synonyms: BTreeMap<String, String>,
    /// The remotes' default branches, where git has recorded them.
    pub defaults: Vec<String>,
    /// Git's settings, with keys as `git config --list` prints them. A key's last value wins.
    pub config: BTreeMap<String, Vec<String>>,
}

impl Repository {
    /// Reads a repository, starting no process.
    pub fn read(repo: &Repo) -> Result<Self, GitError> {
        let library = repo.library();
        let mut facts = Self {
            root: repo.root().to_owned(),
            head: repo.branch()?,
            ..Self::default()
        };
        library.config()?.entries(None)?.for_each(|entry| {
            let value = match entry.has_value() {
                true => text(entry.value_bytes()),
                false => "true".to_owned(),
            };
            let key = text(entry.name_bytes());
            facts.config.entry(key).or_default().push(value);
        })?;
        for reference in library.references_glob("refs/heads/*")? {
            let reference = reference?;
            let name = text(&reference.name_bytes()["refs/heads/".len()..]);
            let target = reference.symbolic_target_bytes();
            if let Some(target) = target.and_then(|name| name.strip_prefix(b"refs/heads/")) {
                facts.synonyms.insert(name.clone(), text(target));
            }
            facts.branches.insert(name);
        }
        let default_of = |remote: &String| {
            let prefix = format!("refs/remotes/{remote}/");
            let head = library.find_reference(&format!("{prefix}HEAD")).ok()?;
            let target = head.symbolic_target_bytes()?;
            target.strip_prefix(prefix.as_bytes()).map(text)
        };
        facts.defaults = repo.remotes()?.iter().filter_map(default_of).collect();
        Ok(facts)
    }
}

fn text(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).into_owned()
}
