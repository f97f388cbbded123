//! The files that a reviewer reads.
//!
//! This is no scratch copy: a reviewer need not wait for an install, and with no `.git` there is
//! no way from here to the user's branches.

use std::path::PathBuf;

use ibni_evidence::{RunId, TreeId};
use ibni_process::Env;
use tempfile::TempDir;

use crate::{Checkout, Result};

/// Ignored env files are in no snapshot. These are the ones that nobody thought to ignore.
const ENV_FILES: [&str; 4] = [
    ":(glob)**/.env*",
    ":(exclude)*.example",
    ":(exclude)*.sample",
    ":(exclude)*.template",
];

/// A snapshot's files, deleted when this is dropped.
pub(super) struct Copy {
    pub(super) root: PathBuf,
    folder: TempDir,
}

impl Copy {
    /// `env`, with nothing that leads back to the checkout or to a repository above the copy.
    pub(super) fn env(&self, env: &Env) -> Env {
        let mut env = env.clone();
        env.set("GIT_CEILING_DIRECTORIES", self.folder.path())
            .remove("OLDPWD");
        env
    }
}

impl Checkout<'_> {
    pub(super) fn copy_for_review(&self, run: &RunId, tree: &TreeId) -> Result<Copy> {
        let copies = self.state.join("review/copies");
        fs_err::create_dir_all(&copies)?;
        // A worker that was killed leaves its copy behind.
        for entry in fs_err::read_dir(&copies)?.flatten() {
            let owner = RunId::from(entry.file_name().to_string_lossy().as_ref());
            if self
                .ibni
                .runs
                .get(&owner)
                .is_ok_and(|run| run.is_finished())
            {
                let _ = fs_err::remove_dir_all(entry.path());
            }
        }
        let folder = tempfile::Builder::new()
            .prefix(run.as_str())
            .rand_bytes(0)
            .tempdir_in(copies)?;
        let root = folder.path().join("code");
        fs_err::create_dir(&root)?;
        let git = |args: &[&str]| {
            let git = self
                .repo
                .git_private(args)
                .env("GIT_INDEX_FILE", folder.path().join("index"));
            let git = git
                .env("GIT_WORK_TREE", &root)
                .env("GIT_LFS_SKIP_SMUDGE", "1");
            git.config("core.sparseCheckout=false")
                .config("core.splitIndex=false")
                .config("core.fsmonitor=false")
                .config("core.hooksPath=/dev/null")
                .bytes()
        };
        git(&["read-tree", tree.as_str()])?;
        git(&[
            &[
                "rm",
                "--cached",
                "--force",
                "--quiet",
                "--ignore-unmatch",
                "--",
            ][..],
            &ENV_FILES,
        ]
        .concat())?;
        git(&["checkout-index", "--all"])?;
        Ok(Copy { root, folder })
    }
}
