//! What a task holds that is nowhere else. `git worktree remove` is no judge of that: it deletes
//! ignored files, and believes settings that hide new ones.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use ibni_git::{CommitId, GitCommand, GitError, Repo};

use super::Reason;
use crate::install::Receipt;
use crate::{Result, Task, Workshop, caches, checkout, disk, record};

/// Ignored folders that only tools write to, and that are deleted with the task.
const CACHES: &str = "__pycache__ .pytest_cache .mypy_cache .ruff_cache .hypothesis .tox .nox .next .nuxt .svelte-kit \
    .turbo .nx .vite .parcel-cache .eslintcache .nyc_output .DS_Store";

/// The usual names of build output. It does not keep a task, but it does go to the trash.
const OUTPUT: &str =
    "dist build coverage .coverage htmlcov test-results playwright-report next-env.d.ts";

const UNFINISHED: [(&str, &str); 6] = [
    ("rebase-merge", "rebase"),
    ("rebase-apply", "rebase"),
    ("MERGE_HEAD", "merge"),
    ("CHERRY_PICK_HEAD", "cherry-pick"),
    ("REVERT_HEAD", "revert"),
    ("BISECT_LOG", "bisect"),
];

pub(super) struct Inspection<'a> {
    pub(super) workshop: &'a Workshop<'a>,
    pub(super) task: &'a Task,
    /// Where its worktree is now.
    pub(super) path: PathBuf,
    pub(super) git_dir: Option<PathBuf>,
    /// None if its folder has gone, or git has forgotten it.
    worktree: Option<Repo>,
    /// Its branch's commit.
    pub(super) tip: Option<CommitId>,
    /// The commit that is checked out, which need not be on its branch.
    head: Option<CommitId>,
}

impl<'a> Inspection<'a> {
    pub(super) fn of(workshop: &'a Workshop<'a>, task: &'a Task) -> Result<Self> {
        let git_dir = checkout::git_dir_of(workshop.repo, &task.path);
        let moved_to = git_dir.as_ref().and_then(|dir| {
            let link = std::fs::read_to_string(dir.join("gitdir")).ok()?;
            dir.join(link.trim_end()).parent()?.canonicalize().ok()
        });
        let path = moved_to.unwrap_or_else(|| task.path.clone());
        let worktree = workshop
            .repo
            .open_checkout(&path)
            .ok()
            .filter(|repo| Some(repo.git_dir()) == git_dir.as_deref());
        let tip = workshop
            .repo
            .reference(&format!("refs/heads/{}", task.branch))?;
        let mut inspection = Self {
            workshop,
            task,
            path,
            git_dir,
            worktree,
            tip,
            head: None,
        };
        inspection.head = match &inspection.worktree {
            Some(worktree) => worktree.head()?,
            None if inspection.git_dir.is_some() => inspection
                .git(["rev-parse", "--verify", "HEAD"])
                .text()
                .ok()
                .map(CommitId::from),
            None => None,
        };
        Ok(inspection)
    }

    /// A git command that sees the task's HEAD, and works even when its folder has gone.
    pub(super) fn git<const N: usize>(&self, args: [&str; N]) -> GitCommand {
        let repo = self.workshop.repo;
        let git_dir = self.git_dir.as_deref().unwrap_or(repo.common_dir());
        repo.program()
            .command(git_dir, args)
            .env("GIT_DIR", git_dir)
            .env("GIT_LITERAL_PATHSPECS", "1")
    }

    pub(super) fn tips(&self) -> BTreeSet<&CommitId> {
        self.tip.iter().chain(&self.head).collect()
    }

    /// Commits past its start that no other branch, tag or remote has.
    pub(super) fn unpushed(&self) -> Result<Option<Reason>> {
        let tips = Vec::from_iter(
            self.tips()
                .into_iter()
                .filter(|tip| **tip != self.task.start)
                .map(CommitId::as_str),
        );
        if tips.is_empty() {
            return Ok(None);
        }
        let elsewhere = [
            "--not",
            self.task.start.as_str(),
            "--remotes",
            "--tags",
            &format!("--exclude={}", self.task.branch),
            "--branches",
        ];
        let count = self
            .git(["rev-list", "--count"])
            .args(tips)
            .args(elsewhere)
            .text()?;
        Ok(count
            .parse()
            .ok()
            .filter(|count| *count > 0)
            .map(Reason::Unpushed))
    }

    pub(super) fn in_use(&self) -> Option<Reason> {
        let pids = ibni_process::processes_using(&self.path);
        (!pids.is_empty()).then_some(Reason::InUse(pids))
    }

    pub(super) fn is_callers_folder(&self) -> bool {
        ibni_process::processes_using(&self.path).contains(&std::process::id())
    }

    /// Anything in its folder that would be lost.
    pub(super) fn own_work(&self) -> Result<Option<Reason>> {
        let has = |name: &str| {
            self.git_dir
                .as_ref()
                .is_some_and(|dir| dir.join(name).exists())
        };
        if has("locked") {
            return Ok(Some(Reason::Locked));
        }
        if let Some((_, what)) = UNFINISHED.iter().find(|(name, _)| has(name)) {
            return Ok(Some(Reason::Unfinished((*what).to_owned())));
        }
        let Some(worktree) = &self.worktree else {
            return Ok(disk::exists(&self.path).then(|| {
                Reason::Unreadable("git no longer knows its folder as a worktree".into())
            }));
        };
        let some = |paths: Vec<String>| Some(paths).filter(|paths| !paths.is_empty());
        if let Some(paths) = some(self.uncommitted(worktree)?) {
            return Ok(Some(Reason::Dirty(paths)));
        }
        if let Some(paths) = some(self.submodules_with_commits(worktree)?) {
            return Ok(Some(Reason::SubmoduleCommits(paths)));
        }
        Ok(some(self.own_ignored_files(worktree)?).map(Reason::IgnoredFiles))
    }

    fn uncommitted(&self, worktree: &Repo) -> Result<Vec<String>> {
        let private = tempfile::tempdir_in(&self.task.state)?;
        let worktree = Repo::discover(worktree.program(), worktree.root())?
            .with_private_objects(private.path())?;
        let task = Task {
            path: self.path.clone(),
            ..self.task.clone()
        };
        let snapshot = match worktree.snapshot_ignoring(&task.excludes()) {
            Err(
                GitError::Unmerged(paths)
                | GitError::NestedRepositories(paths)
                | GitError::DirtySubmodules(paths),
            ) => return Ok(paths),
            snapshot => snapshot?,
        };
        let committed = snapshot
            .head
            .map(|head| worktree.tree_of(&head))
            .transpose()?;
        let mut paths = BTreeSet::from_iter(
            worktree
                .differences(committed.as_ref(), &snapshot.tree)?
                .into_iter()
                .map(|change| change.path),
        );
        paths.extend(
            worktree
                .git(["diff", "--cached", "--name-only", "-z", "--no-ext-diff"])
                .fields()?,
        );
        Ok(paths.into_iter().collect())
    }

    /// A worktree's submodules live in its own git folder, and go with it.
    fn submodules_with_commits(&self, worktree: &Repo) -> Result<Vec<String>> {
        let script = r#"[ -z "$(git rev-list -1 --branches HEAD --glob='refs/stash*' --not --remotes --tags)" ] || printf '%s\0' "$displaypath""#;
        self.in_submodules(worktree, script)
    }

    fn in_submodules(&self, worktree: &Repo, script: &str) -> Result<Vec<String>> {
        if checkout::submodule_paths(&self.path).is_empty() {
            return Ok(Vec::new());
        }
        Ok(worktree
            .git(["submodule", "--quiet", "foreach", "--recursive", script])
            .config("submodule.active=:/")
            .fields()?)
    }

    /// The ignored paths, those of submodules and those that only ibni ignores included.
    fn ignored(&self, worktree: &Repo) -> Result<Vec<PathBuf>> {
        let script = r#"git -c core.quotePath=false ls-files -oi --exclude-standard --directory | while read -r f; do printf '%s/%s\0' "$displaypath" "$f"; done"#;
        let all = [worktree.ignored()?, self.in_submodules(worktree, script)?].concat();
        Ok(all
            .iter()
            .map(|path| PathBuf::from(path.trim_end_matches('/')))
            .collect())
    }

    fn receipt(&self) -> Receipt {
        self.workshop
            .sites()
            .iter()
            .find(|site| site.id == self.task.id)
            .map(Receipt::of)
            .unwrap_or_default()
    }

    fn is_disposable(&self, path: &Path, receipt: &Receipt) -> bool {
        caches::is_dependencies(&self.path, path)
            || is_named(CACHES, path)
            || receipt.installed().any(|own| path.starts_with(own))
            || receipt.caches.iter().any(|own| own == path)
    }

    /// Its dependencies and caches.
    pub(super) fn disposable(&self) -> Vec<PathBuf> {
        let receipt = self.receipt();
        let ignored = self
            .worktree
            .as_ref()
            .and_then(|worktree| self.ignored(worktree).ok())
            .unwrap_or_default();
        ignored
            .into_iter()
            .filter(|path| self.is_disposable(path, &receipt))
            .collect()
    }

    fn own_ignored_files(&self, worktree: &Repo) -> Result<Vec<String>> {
        let receipt = self.receipt();
        let ready = SystemTime::UNIX_EPOCH
            + std::time::Duration::from_nanos(self.task.created_at.as_nanosecond() as u64);
        let same_as_main = |path: &Path| {
            let theirs = self
                .workshop
                .repo
                .main_checkout()
                .and_then(|main| record::digest_file(&main.join(path)));
            theirs.is_some() && theirs == record::digest_file(&self.path.join(path))
        };
        let is_ours = |path: &Path, about: &std::fs::Metadata| match self
            .task
            .carried
            .iter()
            .find(|file| Path::new(&file.path) == path)
        {
            Some(file) => file.is_unchanged(&self.path),
            None => {
                receipt.products().any(|own| path.starts_with(own))
                    && about.modified().is_ok_and(|time| time <= ready)
            }
        };
        let mut own = BTreeSet::new();
        for start in self.ignored(worktree)?.into_iter().chain(
            self.task
                .unignored
                .iter()
                .map(PathBuf::from)
                .filter(|path| self.is_untracked(worktree, path)),
        ) {
            disk::walk(&self.path, &start, &mut |path, about| {
                let name = disk::name_of(path);
                let is_output = is_named(OUTPUT, path)
                    || [".tsbuildinfo", ".pyc", ".egg-info"]
                        .iter()
                        .any(|end| name.ends_with(end));
                if is_output || self.is_disposable(path, &receipt) || own.len() > 100 {
                    return Ok(false);
                }
                if !about.is_dir() && !is_ours(path, about) && !same_as_main(path) {
                    own.insert(path.display().to_string());
                }
                Ok(true)
            })?;
        }
        Ok(own.into_iter().collect())
    }

    fn is_untracked(&self, worktree: &Repo, path: &Path) -> bool {
        let tree = worktree
            .library()
            .head()
            .and_then(|head| head.peel_to_tree());
        tree.and_then(|tree| tree.get_path(path)).is_err()
    }
}

fn is_named(names: &str, path: &Path) -> bool {
    names
        .split_ascii_whitespace()
        .any(|name| path.ends_with(name))
}
