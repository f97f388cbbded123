//! Captured source and diffs, read from snapshots.

use ibni_evidence::{CommitId, TreeId};
use ibni_process::Redactor;
use ibni_worktree::is_env_file;

use crate::{Checkout, Result};

/// More than this is not read by a person in a page.
const LARGEST_FILE: usize = 1 << 20;
const MOST_FILES: usize = 200;
const MOST_LINES_IN_A_FILE: usize = 1500;
const MOST_LINES: usize = 6000;

/// A file of a snapshot, with secrets masked.
#[derive(Clone, Debug)]
pub enum SourceFile {
    /// Its text.
    Text(String),
    /// Why it cannot be shown.
    Unavailable(&'static str),
}

/// One file of a change.
#[derive(Clone, Debug)]
pub struct FileDiff {
    /// Its path.
    pub path: String,
    /// Where it was, if it moved.
    pub old_path: Option<String>,
    /// Lines added and removed; none for a binary file.
    pub lines: Option<(usize, usize)>,
    /// Its hunks as a unified diff, with secrets masked; none if they are too long to show.
    pub hunks: Option<String>,
}

impl Checkout<'_> {
    /// A file as a snapshot of this repository has it.
    pub fn captured(&self, tree: &TreeId, path: &str) -> SourceFile {
        match self.repo.read(tree, path) {
            Err(_) => SourceFile::Unavailable("This snapshot is no longer stored."),
            Ok(None) => SourceFile::Unavailable("The snapshot has no such file."),
            Ok(Some(bytes)) if bytes.len() > LARGEST_FILE => {
                SourceFile::Unavailable("This file is over 1 MB.")
            }
            Ok(Some(bytes)) if bytes.contains(&0) => {
                SourceFile::Unavailable("This file is not text.")
            }
            Ok(Some(bytes)) => SourceFile::Text(
                self.masking(&[tree], &[path])
                    .redact(&String::from_utf8_lossy(&bytes)),
            ),
        }
    }

    /// A commit's tree.
    pub fn tree_of(&self, commit: &CommitId) -> Result<TreeId> {
        Ok(self.repo.tree_of(commit)?)
    }

    /// How a snapshot differs from a commit, file by file.
    pub fn diff(&self, base: &CommitId, tree: &TreeId) -> Result<Vec<FileDiff>> {
        self.diff_trees(&self.repo.tree_of(base)?, tree)
    }

    /// How one snapshot differs from another.
    pub fn diff_trees(&self, base: &TreeId, tree: &TreeId) -> Result<Vec<FileDiff>> {
        if base == tree {
            return Ok(Vec::new());
        }
        let changes = self.repo.changes(base, tree)?;
        let mut budget = MOST_LINES;
        let mut fits = |lines: Option<(usize, usize)>| {
            let size = lines
                .map(|(added, removed)| added + removed)
                .filter(|size| *size <= MOST_LINES_IN_A_FILE.min(budget));
            size.inspect(|size| budget -= size).is_some()
        };
        let shown: Vec<_> = changes
            .iter()
            .take(MOST_FILES)
            .filter(|change| fits(change.lines))
            .collect();
        let paths: Vec<&str> = shown
            .iter()
            .flat_map(|change| [Some(&change.path), change.old_path.as_ref()])
            .flatten()
            .map(String::as_str)
            .collect();
        let patch = if paths.is_empty() {
            String::new()
        } else {
            self.repo.patch(base, tree, &paths)?
        };
        let redactor = self.masking(&[base, tree], &paths);
        let hunks_of = |path: &str| {
            let is_about = |section: &&str| {
                section
                    .lines()
                    .next()
                    .is_some_and(|header| header.ends_with(&format!(" b/{path}")))
            };
            let section = patch.split("\ndiff --git ").find(is_about)?;
            Some(
                section
                    .find("\n@@")
                    .map_or_else(String::new, |start| redactor.redact(&section[start + 1..])),
            )
        };
        let describe = |change: &ibni_git::FileChange| FileDiff {
            hunks: shown
                .contains(&change)
                .then(|| hunks_of(&change.path))
                .flatten(),
            path: change.path.clone(),
            old_path: change.old_path.clone(),
            lines: change.lines,
        };
        Ok(changes.iter().map(describe).collect())
    }

    /// An env file that nobody ignored is in the snapshot, secrets and all, so any of `paths` that
    /// is one is masked too.
    fn masking(&self, trees: &[&TreeId], paths: &[&str]) -> Redactor {
        let known = self.secrets().map_or_else(
            |_| Redactor::new(&self.ibni.env),
            |secrets| secrets.redactor,
        );
        let env_files = paths.iter().filter(|path| is_env_file(path.as_ref()));
        let contents = env_files.flat_map(|path| {
            trees
                .iter()
                .filter_map(|tree| self.repo.read(tree, path).ok()?)
        });
        contents.fold(known, Redactor::dotenv)
    }
}
