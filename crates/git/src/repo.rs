//! One checkout of a repository: where it is, its refs and its ancestry.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use git2::{ErrorCode, Oid, Repository};

use crate::{CommitId, Git, GitCommand, GitError, TreeId};

/// Lets libgit2 open partial clones made by older releases of git.
///
/// This changes a setting of the whole process: call it first thing in `main`, before any thread.
#[expect(
    unsafe_code,
    reason = "libgit2 keeps its list of extensions in a global"
)]
pub fn allow_partial_clones() {
    // SAFETY: the caller has started no other thread, so nothing reads the list meanwhile.
    // It fails only for want of memory, and then opening such a clone reports the problem.
    let _ = unsafe { git2::opts::set_extensions(&["partialclone"]) };
}

/// A checkout, or a bare repository.
pub struct Repo {
    pub(crate) inner: Repository,
    program: Git,
    root: PathBuf,
    git_dir: PathBuf,
    common_dir: PathBuf,
    private_objects: Option<PathBuf>,
}

impl std::fmt::Debug for Repo {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("Repo").field(&self.root).finish()
    }
}

impl Repo {
    /// Opens the repository that holds `dir`, at any depth.
    pub fn discover(git: &Git, dir: &Path) -> Result<Self, GitError> {
        let ceilings = git.var("GIT_CEILING_DIRECTORIES").unwrap_or_default();
        let flags = git2::RepositoryOpenFlags::CROSS_FS;
        let opened = Repository::open_ext(dir, flags, std::env::split_paths(ceilings));
        let inner = found(opened)?.ok_or_else(|| GitError::NoRepository(dir.to_owned()))?;
        Ok(Self {
            program: git.clone(),
            root: fs_err::canonicalize(inner.workdir().unwrap_or(inner.path()))?,
            git_dir: fs_err::canonicalize(inner.path())?,
            common_dir: fs_err::canonicalize(inner.commondir())?,
            private_objects: None,
            inner,
        })
    }

    /// Names the folder that holds snapshots' objects, and makes them readable through this value.
    pub fn with_private_objects(mut self, dir: &Path) -> Result<Self, GitError> {
        fs_err::create_dir_all(dir)?;
        self.inner
            .odb()?
            .add_disk_alternate(&dir.to_string_lossy())?;
        self.private_objects = Some(dir.to_owned());
        Ok(self)
    }

    /// Opens another checkout of this repository, or this one for another thread.
    pub fn open_checkout(&self, dir: &Path) -> Result<Self, GitError> {
        let other = Self::discover(&self.program, dir)?;
        match &self.private_objects {
            Some(objects) => other.with_private_objects(objects),
            None => Ok(other),
        }
    }

    /// The top of the checkout; for a bare repository, the repository.
    pub fn root(&self) -> &Path {
        &self.root
    }

    /// This checkout's own git folder.
    pub fn git_dir(&self) -> &Path {
        &self.git_dir
    }

    /// The git folder that all the repository's worktrees share.
    pub fn common_dir(&self) -> &Path {
        &self.common_dir
    }

    /// The checkout that the repository's worktrees hang from, unless it is bare.
    pub fn main_checkout(&self) -> Option<&Path> {
        checkout_around(&self.common_dir)
    }

    /// The folder that holds snapshots' objects.
    pub fn private_objects(&self) -> Option<&Path> {
        self.private_objects.as_deref()
    }

    /// Whether there are no files checked out here.
    pub fn is_bare(&self) -> bool {
        self.inner.workdir().is_none()
    }

    /// Whether history is cut short.
    pub fn is_shallow(&self) -> bool {
        self.common_dir.join("shallow").exists()
    }

    /// libgit2's view of the repository, snapshots included, for reading what has no method here.
    pub fn library(&self) -> &Repository {
        &self.inner
    }

    /// The git program.
    pub fn program(&self) -> &Git {
        &self.program
    }

    /// A git command at the top of this checkout.
    pub fn git<S: AsRef<OsStr>>(&self, args: impl IntoIterator<Item = S>) -> GitCommand {
        self.program.command(&self.root, args)
    }

    /// A git command that can read snapshots, and writes new objects to the private folder.
    pub fn git_private<S: AsRef<OsStr>>(&self, args: impl IntoIterator<Item = S>) -> GitCommand {
        let Some(private) = &self.private_objects else {
            return self.git(args);
        };
        // Quoted, since a colon in the path would otherwise split it in two.
        let shared = self
            .common_dir
            .join("objects")
            .to_string_lossy()
            .replace('\\', "\\\\")
            .replace('"', "\\\"");
        let command = self.git(args).env("GIT_OBJECT_DIRECTORY", private);
        command.env("GIT_ALTERNATE_OBJECT_DIRECTORIES", format!("\"{shared}\""))
    }

    /// A text setting from git's configuration.
    pub fn config(&self, key: &str) -> Option<String> {
        self.inner.config().ok()?.get_string(key).ok()
    }

    /// Whether a yes-or-no setting is on.
    pub fn config_is_on(&self, key: &str) -> bool {
        self.inner
            .config()
            .and_then(|config| config.get_bool(key))
            .unwrap_or(false)
    }

    /// The commit that is checked out; none before the first commit.
    pub fn head(&self) -> Result<Option<CommitId>, GitError> {
        self.reference("HEAD")
    }

    /// The branch that is checked out; none if HEAD is detached.
    pub fn branch(&self) -> Result<Option<String>, GitError> {
        self.symbolic("HEAD", "refs/heads/")
    }

    /// What a symbolic ref points at, less `prefix`.
    pub(crate) fn symbolic(&self, name: &str, prefix: &str) -> Result<Option<String>, GitError> {
        let Some(reference) = found(self.inner.find_reference(name))? else {
            return Ok(None);
        };
        Ok(reference
            .symbolic_target()?
            .and_then(|target| target.strip_prefix(prefix))
            .map(str::to_owned))
    }

    /// The commit that a full ref name leads to, if the ref exists.
    pub fn reference(&self, name: &str) -> Result<Option<CommitId>, GitError> {
        Ok(found(self.inner.refname_to_id(name))?.map(|id| id.to_string().into()))
    }

    /// The full names of the refs below a prefix such as `refs/heads/`.
    pub fn references(&self, prefix: &str) -> Result<Vec<String>, GitError> {
        let references = self.inner.references_glob(&format!("{prefix}*"))?;
        references
            .map(|reference| Ok(String::from_utf8_lossy(reference?.name_bytes()).into_owned()))
            .collect()
    }

    /// The commit that a revision such as `origin/main` or `HEAD~2` names.
    pub fn resolve(&self, revision: &str) -> Result<CommitId, GitError> {
        let commit = self
            .inner
            .revparse_single(revision)
            .and_then(|object| object.peel_to_commit());
        let commit = commit.map_err(|_| GitError::UnknownRevision(revision.to_owned()))?;
        Ok(commit.id().to_string().into())
    }

    /// A commit's tree.
    pub fn tree_of(&self, commit: &CommitId) -> Result<TreeId, GitError> {
        Ok(self
            .inner
            .find_commit(self.oid(commit.as_str())?)?
            .tree_id()
            .to_string()
            .into())
    }

    /// The first line of a commit's message.
    pub fn subject_of(&self, commit: &CommitId) -> Result<String, GitError> {
        let commit = self.inner.find_commit(self.oid(commit.as_str())?)?;
        Ok(String::from_utf8_lossy(commit.summary_bytes().unwrap_or_default()).into_owned())
    }

    /// The newest commit that two commits share, if history reaches that far.
    pub fn merge_base(
        &self,
        one: &CommitId,
        other: &CommitId,
    ) -> Result<Option<CommitId>, GitError> {
        if one == other {
            return Ok(Some(one.clone()));
        }
        let base = self
            .inner
            .merge_base(self.oid(one.as_str())?, self.oid(other.as_str())?);
        Ok(found(base)?.map(|id| id.to_string().into()))
    }

    /// Whether `ancestor` is `commit` or lies in its history.
    pub fn is_ancestor(&self, ancestor: &CommitId, commit: &CommitId) -> Result<bool, GitError> {
        Ok(self.merge_base(ancestor, commit)?.as_ref() == Some(ancestor))
    }

    pub(crate) fn oid(&self, hex: &str) -> Result<Oid, GitError> {
        Ok(Oid::from_str_ext(hex, self.inner.object_format())?)
    }
}

/// Turns libgit2's "not found" into an answer.
pub(crate) fn found<T>(result: Result<T, git2::Error>) -> Result<Option<T>, GitError> {
    match result {
        Ok(value) => Ok(Some(value)),
        Err(error) if matches!(error.code(), ErrorCode::NotFound | ErrorCode::UnbornBranch) => {
            Ok(None)
        }
        Err(error) => Err(error.into()),
    }
}

/// The checkout that holds a repository's shared git folder, if one does.
pub fn checkout_around(common_dir: &Path) -> Option<&Path> {
    common_dir.parent().filter(|_| common_dir.ends_with(".git"))
}
