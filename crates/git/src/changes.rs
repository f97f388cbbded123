//! A change as a reviewer sees it: moves, line counts, patches and conflicts.

use std::collections::HashSet;

use crate::{CommitId, GitCommand, GitError, Repo, TreeId};

/// One file of a change.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FileChange {
    /// Its path; for a deleted file, its last path.
    pub path: String,
    /// Where it was, if it moved.
    pub old_path: Option<String>,
    /// Lines added and removed; none for a binary file.
    pub lines: Option<(usize, usize)>,
}

impl Repo {
    /// The files that differ, with moves found.
    pub fn changes(&self, base: &TreeId, tree: &TreeId) -> Result<Vec<FileChange>, GitError> {
        let mut fields = self
            .diff(base, tree, &["--numstat", "-z"])
            .fields()?
            .into_iter();
        let mut changes = Vec::new();
        while let Some(field) = fields.next() {
            let mut columns = field.splitn(3, '\t');
            let mut count = || columns.next().and_then(|count| count.parse().ok());
            let lines = count().zip(count());
            // A move leaves the path column empty and adds both paths as fields.
            let (old_path, path) = match columns.next() {
                Some("") | None => (fields.next(), fields.next().unwrap_or_default()),
                Some(path) => (None, path.to_owned()),
            };
            changes.push(FileChange {
                path,
                old_path,
                lines,
            });
        }
        Ok(changes)
    }

    /// The unified diff of some paths, or of everything if there are none.
    pub fn patch(&self, base: &TreeId, tree: &TreeId, paths: &[&str]) -> Result<String, GitError> {
        let diff = self
            .diff(base, tree, &["--patch"])
            .env("GIT_LITERAL_PATHSPECS", "1");
        diff.config("core.quotePath=false")
            .arg("--")
            .args(paths)
            .text()
    }

    /// The base's attributes apply, so that a branch cannot hide its lines by calling them binary.
    fn diff(&self, base: &TreeId, tree: &TreeId, format: &[&str]) -> GitCommand {
        let diff = self.git_private(["diff-tree", "-r", "--find-renames", "--no-ext-diff"]);
        diff.args(format)
            .args([base.as_str(), tree.as_str()])
            .env("GIT_ATTR_SOURCE", base.as_str())
    }

    /// Those of `paths` that have a yes-or-no attribute set, going by the attributes in `tree`.
    pub fn with_attribute(
        &self,
        tree: &TreeId,
        attribute: &str,
        paths: &[&str],
    ) -> Result<HashSet<String>, GitError> {
        let input: String = paths.iter().map(|path| format!("{path}\0")).collect();
        let check = self.git_private(["check-attr", "-z", "--stdin", attribute]);
        let fields = check
            .env("GIT_ATTR_SOURCE", tree.as_str())
            .stdin(input)
            .fields()?;
        let set = fields
            .chunks_exact(3)
            .filter(|row| row[2] == "set" || row[2] == "true");
        Ok(set.map(|row| row[0].clone()).collect())
    }

    /// The paths that merging two commits would leave in conflict.
    pub fn conflicts(&self, ours: &CommitId, theirs: &CommitId) -> Result<Vec<String>, GitError> {
        let merge = self.git_private([
            "merge-tree",
            "--write-tree",
            "--name-only",
            "--no-messages",
            "-z",
        ]);
        let output = merge.args([ours.as_str(), theirs.as_str()]).output()?;
        if !matches!(output.code, Some(0 | 1)) {
            return Err(GitError::Failed {
                command: "merge-tree".into(),
                message: output.stderr,
            });
        }
        let fields = String::from_utf8_lossy(&output.stdout);
        Ok(fields
            .split_terminator('\0')
            .skip(1)
            .map(str::to_owned)
            .collect())
    }

    /// Every path that a commit adds or alters, among the commits of `tip` that `remote` lacks.
    pub fn outgoing_paths(
        &self,
        tip: &CommitId,
        remote: &str,
    ) -> Result<HashSet<String>, GitError> {
        let commits = self
            .git([
                "rev-list",
                tip.as_str(),
                "--not",
                &format!("--remotes={remote}"),
            ])
            .bytes()?;
        let list = [
            "diff-tree",
            "--stdin",
            "-r",
            "-c",
            "--root",
            "--no-commit-id",
            "--name-only",
            "--diff-filter=d",
            "-z",
        ];
        Ok(self
            .git(list)
            .stdin(commits)
            .fields()?
            .into_iter()
            .collect())
    }

    /// Ignored files and folders on disk. A folder that is wholly ignored is one entry, ending in `/`.
    pub fn ignored(&self) -> Result<Vec<String>, GitError> {
        self.git([
            "ls-files",
            "-z",
            "--others",
            "--ignored",
            "--exclude-standard",
            "--directory",
        ])
        .fields()
    }
}
