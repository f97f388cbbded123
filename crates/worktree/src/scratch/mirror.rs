//! A repository of its own that borrows another's objects and copies its refs.
//!
//! A linked worktree would share the user's refs, so that a test that commits or tags would change
//! the user's repository. Here git works as in a clone, and all that it writes is thrown away.

use std::fmt::Write;
use std::io;
use std::path::{Path, PathBuf};

use ibni_git::{CommitId, Git, GitCommand, Repo, TreeId};

use crate::{Result, WorktreeError, checkout, disk};

/// These follow the source's own settings, and so overrule them.
const SETTINGS: &str = "
[core]
\tbare = false
\tfsmonitor = false
\tsplitIndex = false
\tuntrackedCache = false
\tignoreStat = false
\tcheckStat = default
\ttrustctime = true
\tsparseCheckoutCone = false
[index]
\tsparse = false
[gc]
\tauto = 0
[maintenance]
\tauto = false
";

/// What is too dear to make again for each run, and cannot change a result.
const LASTING: [&str; 2] = ["objects", "modules"];

#[derive(Clone, Debug)]
pub(super) struct Mirror {
    pub(super) git: Git,
    pub(super) root: PathBuf,
    /// Our own index. A run gets a copy, so nothing that it stages can hide a change.
    pub(super) index: PathBuf,
}

impl Mirror {
    /// A git command on our own index.
    pub(super) fn git<const N: usize>(&self, args: [&str; N]) -> GitCommand {
        let command = self
            .git
            .command(&self.root, args)
            .env("GIT_DIR", self.root.join(".git"))
            .env("GIT_WORK_TREE", &self.root);
        command
            .env("GIT_INDEX_FILE", &self.index)
            .config("core.hooksPath=/dev/null")
            .config("index.skipHash=true")
            .config("submodule.recurse=false")
    }

    /// Makes the git folder afresh, with `source`'s settings and refs, and HEAD at `head`.
    pub(super) fn reflect(&self, source: &Repo, head: Option<&CommitId>) -> Result<()> {
        let git_dir = self.root.join(".git");
        if !disk::is_folder(&git_dir) {
            disk::remove(&git_dir)?;
        }
        disk::children(&git_dir)
            .iter()
            .filter(|path| !LASTING.contains(&disk::name_of(path)))
            .try_for_each(|path| disk::remove(path))?;
        for folder in ["objects/info", "refs/heads", "refs/tags", "info", "hooks"] {
            fs_err::create_dir_all(git_dir.join(folder))?;
        }
        let shared = source.common_dir();
        let objects = [shared.join("objects")]
            .into_iter()
            .chain(source.private_objects().map(Path::to_owned));
        fs_err::write(
            git_dir.join("objects/info/alternates"),
            objects
                .map(|folder| format!("{}\n", folder.display()))
                .collect::<String>(),
        )?;
        for name in ["shallow", "info/attributes"]
            .into_iter()
            .filter(|name| shared.join(name).exists())
        {
            fs_err::copy(shared.join(name), git_dir.join(name))?;
        }
        if shared.join("git-crypt").exists() {
            fs_err::os::unix::fs::symlink(shared.join("git-crypt"), git_dir.join("git-crypt"))?;
        }
        let patterns = checkout::sparse_patterns(source);
        fs_err::write(
            git_dir.join("config"),
            self.settings(source, patterns.is_some())?,
        )?;
        patterns.map_or(Ok(()), |patterns| {
            fs_err::write(git_dir.join("info/sparse-checkout"), patterns)
        })?;
        write_refs(&git_dir, source, head)
    }

    fn settings(&self, source: &Repo, is_sparse: bool) -> io::Result<Vec<u8>> {
        let mut text = format!(
            "{SETTINGS}[core]\n\tworktree = {}\n\tsparseCheckout = {is_sparse}\n",
            quoted(&self.root)
        );
        let storage = source
            .common_dir()
            .join(source.config("lfs.storage").unwrap_or_else(|| "lfs".into()));
        let _ = writeln!(text, "[lfs]\n\tstorage = {}", quoted(&storage));
        if source.config("extensions.refStorage").is_some() {
            text += "[extensions]\n\trefStorage = files\n";
        }
        Ok([
            fs_err::read(source.common_dir().join("config"))?,
            text.into_bytes(),
        ]
        .concat())
    }

    /// Writes the files that differ, and no others, so that builds stay incremental. With `from`,
    /// the files are known to be that tree's, and are not looked at.
    pub(super) fn check_out(&self, from: Option<&TreeId>, to: &TreeId) -> Result<()> {
        if from.is_some_and(|from| {
            from == to
                || self
                    .git(["read-tree", "-m", "-u", from.as_str(), to.as_str()])
                    .run()
                    .is_ok()
        }) {
            return Ok(());
        }
        self.git(["read-tree", "--reset", "-u", to.as_str()])
            .config("checkout.workers=0")
            .run()
            .map_err(WorktreeError::of_checkout)
    }

    /// Gives the run an index that matches the files.
    pub(super) fn hand_over(&self) -> io::Result<()> {
        let index = self.root.join(".git/index");
        disk::remove(&index)?;
        disk::copy_file(
            &self.index,
            &index,
            fs_err::metadata(&self.index)?.modified()?,
        )
    }

    /// Hides what ibni put there from the run's `git status`.
    pub(super) fn exclude(&self, patterns: impl Iterator<Item = String>) -> io::Result<()> {
        fs_err::write(
            self.root.join(".git/info/exclude"),
            patterns.map(|pattern| pattern + "\n").collect::<String>(),
        )
    }

    /// The tracked files that are not as they were checked out.
    pub(super) fn altered(&self) -> Result<Vec<String>> {
        let diff = self.git([
            "diff",
            "--name-only",
            "-z",
            "--no-renames",
            "--no-ext-diff",
            "--ignore-submodules",
        ]);
        Ok(diff
            .config("diff.autoRefreshIndex=true")
            .config("diff.relative=false")
            .fields()?)
    }

    /// Deletes everything untracked but `kept`, and returns what stays.
    pub(super) fn clean(&self, kept: &[PathBuf], workshop: &Path) -> Result<Vec<PathBuf>> {
        let listing = self
            .git(["ls-files", "-z", "--others", "--directory"])
            .bytes()?;
        let mut staying = Vec::new();
        for start in disk::listed_paths(&listing) {
            disk::walk(&self.root, start, &mut |path, about| {
                if kept.iter().any(|keep| path.starts_with(keep)) {
                    staying.push(path.to_owned());
                    return Ok(false);
                }
                let leads_to_kept =
                    about.is_dir() && kept.iter().any(|keep| keep.starts_with(path));
                if !leads_to_kept {
                    crate::site::throw_away(workshop, &self.root.join(path))?;
                }
                Ok(leads_to_kept)
            })?;
        }
        Ok(staying)
    }
}

fn quoted(path: &Path) -> String {
    format!(
        "\"{}\"",
        path.to_string_lossy()
            .replace('\\', "\\\\")
            .replace('"', "\\\"")
            .replace('\n', "\\n")
    )
}

/// Copies branches, tags and remote branches. HEAD is on the source's branch if that is at `head`.
fn write_refs(git_dir: &Path, source: &Repo, head: Option<&CommitId>) -> Result<()> {
    let mut packed = Vec::new();
    for reference in source.library().references()? {
        let reference = reference?;
        let name = reference.name_bytes();
        if ![
            "refs/heads/",
            "refs/tags/",
            "refs/remotes/",
            "refs/replace/",
        ]
        .iter()
        .any(|kind| name.starts_with(kind.as_bytes()))
        {
            continue;
        }
        if let Some(id) = reference.target() {
            packed.extend([format!("{id} ").as_bytes(), name, b"\n"].concat());
        } else if let Some(target) = reference.symbolic_target_bytes() {
            let file = PathBuf::from(String::from_utf8_lossy(name).as_ref());
            disk::make_parents(git_dir, &file)?;
            fs_err::write(git_dir.join(file), [b"ref: ", target, b"\n"].concat())?;
        }
    }
    fs_err::write(git_dir.join("packed-refs"), packed)?;
    let text = match (head, source.branch()?) {
        (_, Some(branch)) if source.head()?.as_ref() == head => {
            // The branch may move on at any moment.
            if let Some(head) = head {
                let file = Path::new("refs/heads").join(&branch);
                disk::make_parents(git_dir, &file)?;
                fs_err::write(git_dir.join(file), format!("{head}\n"))?;
            }
            format!("ref: refs/heads/{branch}\n")
        }
        (Some(head), _) => format!("{head}\n"),
        (None, _) => "ref: refs/heads/unborn\n".to_owned(),
    };
    Ok(fs_err::write(git_dir.join("HEAD"), text)?)
}
