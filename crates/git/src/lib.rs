//! Repositories, snapshots and changes: ibni's one door to git.
//!
//! libgit2 reads objects and refs with no process started. The git program does everything that
//! must behave as the user's own git does: filters, hooks, sparse and split indexes, the network.
//!
//! A [`Snapshot`] is the tree id of what is on disk. Its objects go to a private folder, so that an
//! untracked secret never lands in the user's repository, from where it could be pushed.
//!
//! ```no_run
//! use ibni_git::{Git, Repo};
//!
//! let git = Git::new(std::env::vars_os());
//! let repo = Repo::discover(&git, ".".as_ref())?.with_private_objects("/tmp/objects".as_ref())?;
//! let snapshot = repo.snapshot()?;
//! println!("what is on disk is tree {}", snapshot.tree);
//! # Ok::<(), ibni_git::GitError>(())
//! ```

mod changes;
mod edit;
mod error;
mod program;
mod prune;
mod push;
mod remote;
mod repo;
mod snapshot;
mod trees;

pub use changes::FileChange;
pub use edit::TreeEdits;
pub use error::GitError;
pub use git2;
pub use ibni_evidence::{CommitId, TreeId};
pub use program::{Git, GitCommand, GitOutput};
pub use push::Push;
pub use remote::{RemoteView, Target};
pub use repo::{Repo, allow_partial_clones, checkout_around};
pub use snapshot::Snapshot;
pub use trees::{Difference, TreeEntry};
