//! The tree id of what is on disk.
//!
//! Git does the work on a copy of the index, so that filters, line endings and sparse patterns
//! count exactly as they would in a commit.

use std::ffi::OsStr;
use std::io;
use std::path::Path;

use crate::{CommitId, GitCommand, GitError, Repo, TreeId};

/// Settings that would let git trust something other than the files, or write beside the index.
const DISTRUST: &[&str] = &[
    "core.checkStat=default",
    "core.fsmonitor=false",
    "core.hooksPath=/dev/null",
    "core.ignoreStat=false",
    "core.safecrlf=false",
    "core.splitIndex=false",
    "core.trustctime=true",
    "index.skipHash=true",
    "sparse.expectFilesOutsideOfPatterns=false",
];

/// What a checkout held at one moment.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Snapshot {
    /// Tracked files, and untracked ones that are not ignored. Committing them gives this tree.
    pub tree: TreeId,
    /// The commit that was checked out.
    pub head: Option<CommitId>,
}

/// The entries of an index that `git add` would not deal with truthfully.
#[derive(Default)]
struct Oddities {
    unmerged: Vec<String>,
    submodules: Vec<String>,
    /// Paths, each ending in NUL, that are marked `assume-unchanged`.
    assumed: Vec<u8>,
    /// The same for `skip-worktree`.
    skipped: Vec<u8>,
}

impl Oddities {
    /// Reads `git ls-files --stage -v -z`: a tag, mode, object and stage, then a tab and the path.
    fn read(listing: &[u8]) -> Self {
        let mut odd = Self::default();
        for entry in listing.split(|byte| *byte == 0) {
            let Some(tab) = entry.iter().position(|byte| *byte == b'\t') else {
                continue;
            };
            let (tag, path) = (entry[0], &entry[tab + 1..]);
            let text = || String::from_utf8_lossy(path).into_owned();
            if entry[tab - 1] != b'0' {
                odd.unmerged.push(text());
            } else if entry[2..].starts_with(b"160000") {
                odd.submodules.push(text());
            }
            if tag.is_ascii_lowercase() {
                odd.assumed.extend(path.iter().chain(&[0]));
            }
            if tag.eq_ignore_ascii_case(&b'S') {
                odd.skipped.extend(path.iter().chain(&[0]));
            }
        }
        odd.unmerged.dedup();
        odd
    }
}

impl Repo {
    /// Takes a snapshot. The index, the refs and the repository's objects are left as they are,
    /// provided that [`Repo::with_private_objects`] has named a folder.
    pub fn snapshot(&self) -> Result<Snapshot, GitError> {
        self.snapshot_ignoring(&[])
    }

    /// The same, with more ignore patterns. Like any others, they hide only untracked files.
    pub fn snapshot_ignoring(&self, patterns: &[String]) -> Result<Snapshot, GitError> {
        if self.is_bare() {
            return Err(GitError::Bare(self.root().to_owned()));
        }
        let head = self.head()?;
        let scratch = tempfile::Builder::new()
            .prefix("tmp-index-")
            .tempdir_in(self.private_objects().unwrap_or(self.git_dir()))?;
        let index = scratch.path().join("index");
        copy_index(&self.git_dir().join("index"), &index)?;
        let excludes = scratch.path().join("excludes");
        if !patterns.is_empty() {
            fs_err::write(
                &excludes,
                [self.personal_excludes(), patterns.join("\n").into_bytes()].join(&b'\n'),
            )?;
        }
        let add = || {
            let add = self.on_index(
                &index,
                ["add", "--all", "--sparse", "--no-warn-embedded-repo"],
            );
            match patterns {
                [] => add,
                _ => add.config(format!("core.excludesFile={}", excludes.display())),
            }
        };

        // The listing rarely changes the answer, so it is read while the files are being compared.
        let listing = self
            .git(["ls-files", "--stage", "--sparse", "-v", "-z"])
            .config("core.fsmonitor=false");
        let (added, odd) = std::thread::scope(|scope| {
            let odd = scope.spawn(|| listing.bytes().map(|listing| Oddities::read(&listing)));
            (
                add().run(),
                odd.join()
                    .unwrap_or_else(|panic| std::panic::resume_unwind(panic)),
            )
        });
        let odd = odd?;
        if !odd.unmerged.is_empty() {
            return Err(GitError::Unmerged(odd.unmerged));
        }
        added?;
        if self.unhide(&index, &odd)? {
            add().run()?;
        }
        let tree = TreeId::from(
            self.on_index(&index, ["write-tree", "--missing-ok"])
                .text()?,
        );
        self.refuse_hidden_content(head.as_ref(), &tree, &odd.submodules)?;
        Ok(Snapshot { tree, head })
    }

    /// The user's own ignore file. Git reads only one, so ours has to repeat it.
    fn personal_excludes(&self) -> Vec<u8> {
        let folder = |name| {
            self.program()
                .var(name)
                .filter(|value| !value.is_empty())
                .map(Path::new)
        };
        let usual = || {
            folder("XDG_CONFIG_HOME")
                .map(Path::to_owned)
                .or_else(|| Some(folder("HOME")?.join(".config")))
        };
        let named = self
            .git(["config", "--type=path", "core.excludesFile"])
            .text();
        let file = named
            .map(|name| self.root().join(name))
            .ok()
            .or_else(|| Some(usual()?.join("git/ignore")));
        file.and_then(|file| std::fs::read(file).ok())
            .unwrap_or_default()
    }

    fn on_index<S: AsRef<OsStr>>(
        &self,
        index: &Path,
        args: impl IntoIterator<Item = S>,
    ) -> GitCommand {
        let command = self.git_private(args).env("GIT_INDEX_FILE", index);
        DISTRUST.iter().fold(command, GitCommand::config)
    }

    /// Clears the flags that hide edits, and says whether there were any. In a sparse checkout
    /// `skip-worktree` marks the files left out, and git clears it itself for any that are present.
    fn unhide(&self, index: &Path, odd: &Oddities) -> Result<bool, GitError> {
        let sparse = !odd.skipped.is_empty() && self.config_is_on("core.sparseCheckout");
        let skipped = if sparse { &[][..] } else { &odd.skipped };
        let flags = [
            ("--no-assume-unchanged", &odd.assumed[..]),
            ("--no-skip-worktree", skipped),
        ];
        for (flag, paths) in flags.iter().filter(|(_, paths)| !paths.is_empty()) {
            self.on_index(index, ["update-index", flag, "-z", "--stdin"])
                .stdin(*paths)
                .run()?;
        }
        Ok(flags.iter().any(|(_, paths)| !paths.is_empty()))
    }

    /// A tree records only the commit of a repository inside it, so files there can escape it.
    fn refuse_hidden_content(
        &self,
        head: Option<&CommitId>,
        tree: &TreeId,
        submodules: &[String],
    ) -> Result<(), GitError> {
        let committed = head.map(|head| self.tree_of(head)).transpose()?;
        let mut nested: Vec<String> = (self.differences(committed.as_ref(), tree)?.into_iter())
            .filter(|difference| difference.is_submodule())
            .map(|difference| difference.path)
            .collect();
        if !nested.is_empty() {
            let declared = self
                .git([
                    "config",
                    "--file",
                    ".gitmodules",
                    "-z",
                    "--get-regexp",
                    r"\.path$",
                ])
                .output()?;
            let declared = String::from_utf8_lossy(&declared.stdout);
            nested.retain(|path| !declared.contains(&format!("\n{path}\0")));
        }
        if !nested.is_empty() {
            return Err(GitError::NestedRepositories(nested));
        }
        let mut dirty = Vec::new();
        for path in submodules
            .iter()
            .filter(|path| self.root().join(path).join(".git").exists())
        {
            let status = [
                "status",
                "--porcelain",
                "--untracked-files=normal",
                "--ignore-submodules=none",
            ];
            let status = self.program().command(&self.root().join(path), status);
            if !status.env("GIT_OPTIONAL_LOCKS", "0").bytes()?.is_empty() {
                dirty.push(path.clone());
            }
        }
        if dirty.is_empty() {
            Ok(())
        } else {
            Err(GitError::DirtySubmodules(dirty))
        }
    }
}

/// Git rereads any file that is not older than the index, so the copy must keep its time.
fn copy_index(from: &Path, to: &Path) -> io::Result<()> {
    let mut source = match fs_err::File::open(from) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(()),
        opened => opened?,
    };
    let modified = source.metadata()?.modified()?;
    let mut copy = fs_err::File::create(to)?;
    io::copy(source.file_mut(), copy.file_mut())?;
    copy.file().set_modified(modified)
}
