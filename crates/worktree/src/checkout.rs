//! Linked worktrees of the user's repository.

use std::path::{Path, PathBuf};
use std::time::Duration;

use ibni_git::{CommitId, Difference, GitCommand, GitError, Repo};

use crate::disk::{self, Lock};
use crate::event::OnEvent;
use crate::{Event, Result, WorktreeError};

/// For whatever may reach the network or run a hook.
pub(crate) const LIMIT: Duration = Duration::from_secs(3600);

/// Adds a worktree at `commit`, on no branch. It inherits `repo`'s sparse patterns.
pub(crate) fn add(repo: &Repo, path: &Path, commit: &CommitId, on_event: OnEvent) -> Result<Repo> {
    on_event(Event::CheckingOut);
    {
        // Git trips over another worktree that is half registered.
        let _lock = Lock::wait(repo.common_dir())?;
        repo.git(["worktree", "add", "--quiet", "--detach", "--no-checkout"])
            .arg(path)
            .arg(commit.as_str())
            .run()?;
    }
    let worktree = repo.open_checkout(path)?;
    reset(&worktree, commit)?;
    run_hook(
        &worktree,
        &"0".repeat(commit.as_str().len()),
        commit,
        on_event,
    )?;
    Ok(worktree)
}

/// Makes a worktree's HEAD, index and tracked files those of `commit`.
pub(crate) fn reset(worktree: &Repo, commit: &CommitId) -> Result<()> {
    let reset = worktree.git([
        "reset",
        "--quiet",
        "--hard",
        "--no-recurse-submodules",
        commit.as_str(),
    ]);
    reset
        .config("checkout.workers=0")
        .config("core.fsmonitor=false")
        .run()
        .map_err(WorktreeError::of_checkout)
}

/// Runs the user's post-checkout hook, as `git worktree add` and `git switch` would.
pub(crate) fn run_hook(
    worktree: &Repo,
    from: &str,
    to: &CommitId,
    on_event: OnEvent,
) -> Result<()> {
    if hooks_folder(worktree).join("post-checkout").exists() {
        let hook = worktree.git([
            "hook",
            "run",
            "--ignore-missing",
            "post-checkout",
            "--",
            from,
            to.as_str(),
            "1",
        ]);
        let output = hook.timeout(LIMIT).output()?;
        if output.code != Some(0) {
            on_event(Event::Warning(format!(
                "the post-checkout hook failed: {}",
                output.stderr.trim()
            )));
        }
    }
    Ok(())
}

fn hooks_folder(worktree: &Repo) -> PathBuf {
    let named = worktree
        .library()
        .config()
        .and_then(|config| config.get_path("core.hooksPath"));
    named.map_or_else(
        |_| worktree.common_dir().join("hooks"),
        |path| worktree.root().join(path),
    )
}

pub(crate) fn warn_of_missing_hooks(worktree: &Repo, on_event: OnEvent) {
    if let Some(path) = worktree
        .config("core.hooksPath")
        .filter(|_| !hooks_folder(worktree).exists())
    {
        on_event(Event::Warning(format!(
            "core.hooksPath is {path}, which this worktree lacks, so git will run no hooks here; have the install or `setup` create it"
        )));
    }
}

/// The git folder of the worktree that was made at `path`, even if that has gone or moved.
/// Git names it after the worktree's folder, whose name is unique.
pub(crate) fn git_dir_of(repo: &Repo, path: &Path) -> Option<PathBuf> {
    Some(repo.common_dir().join("worktrees").join(path.file_name()?)).filter(|dir| dir.is_dir())
}

/// The patterns of a sparse checkout.
pub(crate) fn sparse_patterns(repo: &Repo) -> Option<String> {
    let patterns = std::fs::read_to_string(repo.git_dir().join("info/sparse-checkout")).ok()?;
    repo.config_is_on("core.sparseCheckout").then_some(patterns)
}

/// The settings that change how files are written out.
pub(crate) fn checkout_rules(repo: &Repo) -> Vec<Option<String>> {
    let settings = [
        "core.autocrlf",
        "core.eol",
        "core.symlinks",
        "filter.lfs.process",
    ]
    .map(|key| repo.config(key));
    let attributes = std::fs::read_to_string(repo.common_dir().join("info/attributes")).ok();
    settings.into_iter().chain([attributes]).collect()
}

/// Whether going from one tree to another changes more than git rewrites by itself: new
/// attributes leave old files as they are, and submodules are checkouts of their own.
pub(crate) fn changes_rules(differences: &[Difference]) -> bool {
    let is_submodule = |side: &Option<(i32, String)>| matches!(side, Some((0o160_000, _)));
    differences.iter().any(|change| {
        is_submodule(&change.old) || is_submodule(&change.new) || changes_attributes(change)
    })
}

pub(crate) fn changes_attributes(change: &Difference) -> bool {
    Path::new(&change.path).ends_with(".gitattributes")
}

/// The submodules that the checkout at `root` declares and has a folder for.
pub(crate) fn submodule_paths(root: &Path) -> Vec<String> {
    let mut paths = Vec::new();
    let file = root.join(".gitmodules");
    if let Some(config) = file
        .exists()
        .then(|| ibni_git::git2::Config::open(&file).ok())
        .flatten()
        && let Ok(entries) = config.entries(Some(r"^submodule\..*\.path$"))
    {
        let _ = entries.for_each(|entry| {
            paths.push(String::from_utf8_lossy(entry.value_bytes()).into_owned())
        });
    }
    paths.retain(|path| {
        !path.starts_with('/')
            && !path.split('/').any(|part| part == "..")
            && disk::is_folder(&root.join(path))
    });
    paths
}

/// Sets up submodules at any depth. If their remotes cannot be reached, `source`'s copies serve.
pub(crate) fn set_up_submodules(worktree: &Repo, source: &Repo, on_event: OnEvent) -> Result<()> {
    let mut paths = submodule_paths(worktree.root());
    if let Some(head) = worktree.head()?.filter(|_| !paths.is_empty()) {
        crate::TreeFiles::with(worktree, &worktree.tree_of(&head)?, |files| {
            paths.retain(|path| files.submodule(path).is_some())
        })?;
    }
    if paths.is_empty() {
        return Ok(());
    }
    on_event(Event::Submodules);
    let update = || update_submodules(worktree.git(["submodule"]), &paths);
    update()
        .run()
        .or_else(|error| {
            let local = local_copies(source).unwrap_or_default();
            local
                .iter()
                .fold(update(), GitCommand::config)
                .run()
                .map_err(|_| error)?;
            on_event(Event::Warning(
                "a submodule's remote could not be reached, so it was cloned from your checkout"
                    .into(),
            ));
            Ok(())
        })
        .map_err(WorktreeError::Submodules)
}

/// Marking every submodule active for this one call spares the shared configuration a write.
pub(crate) fn update_submodules(submodule: GitCommand, paths: &[String]) -> GitCommand {
    let update = submodule
        .args([
            "--quiet",
            "update",
            "--checkout",
            "--force",
            "--recursive",
            "--jobs=4",
            "--",
        ])
        .args(paths);
    update.config("submodule.active=:/").timeout(LIMIT)
}

/// Settings that send git to `source`'s submodules in place of their remotes.
fn local_copies(source: &Repo) -> Result<Vec<String>, GitError> {
    let script = r#"printf 'url.%s.insteadOf=%s\0' "$PWD" "$(git config remote.origin.url)""#;
    let mut settings = source
        .git(["submodule", "--quiet", "foreach", "--recursive", script])
        .fields()?;
    settings.retain(|setting| !setting.ends_with('='));
    settings.extend((!settings.is_empty()).then(|| "protocol.file.allow=always".to_owned()));
    Ok(settings)
}
