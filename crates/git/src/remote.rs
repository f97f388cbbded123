//! The branch that work is meant for, and the remote that holds it.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::{CommitId, GitCommand, GitError, Repo};

const USUAL_DEFAULTS: [&str; 4] = ["main", "master", "trunk", "develop"];
const LISTING_LIMIT: Duration = Duration::from_secs(20);
const FETCH_LIMIT: Duration = Duration::from_secs(300);

/// The branch that work will be merged into.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Target {
    /// The remote that holds it; none if it is only local.
    pub remote: Option<String>,
    /// Its short name.
    pub branch: String,
}

impl Target {
    /// The full name of the local ref that follows it.
    pub fn reference(&self) -> String {
        match &self.remote {
            Some(remote) => format!("refs/remotes/{remote}/{}", self.branch),
            None => format!("refs/heads/{}", self.branch),
        }
    }
}

impl std::fmt::Display for Target {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match &self.remote {
            Some(remote) => write!(f, "{remote}/{}", self.branch),
            None => f.write_str(&self.branch),
        }
    }
}

/// What a remote says about itself.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct RemoteView {
    /// Its default branch, if that exists.
    pub default_branch: Option<String>,
    /// The tips of the branches that were asked about and exist, the default one included.
    pub branches: BTreeMap<String, CommitId>,
}

impl Repo {
    /// The names of the remotes.
    pub fn remotes(&self) -> Result<Vec<String>, GitError> {
        let names = self.inner.remotes()?;
        Ok(names.iter().flatten().map(str::to_owned).collect())
    }

    /// The remote that work starts from: `checkout.defaultRemote`, `origin`, `upstream`, or the first.
    pub fn main_remote(&self) -> Result<Option<String>, GitError> {
        let remotes = self.remotes()?;
        let chosen = self.config("checkout.defaultRemote");
        let preferred = chosen
            .into_iter()
            .chain(["origin".into(), "upstream".into()]);
        Ok(preferred
            .chain(remotes.clone())
            .find(|name| remotes.contains(name)))
    }

    /// The default branch, as far as can be told without the network.
    pub fn default_target(&self) -> Result<Target, GitError> {
        let remote = self.main_remote()?;
        for remote in remote.map(Some).into_iter().chain([None]) {
            let folder = Target {
                remote: remote.clone(),
                branch: String::new(),
            }
            .reference();
            let mut candidates = Vec::from_iter(
                self.symbolic(&format!("{folder}HEAD"), &folder)
                    .ok()
                    .flatten(),
            );
            candidates.extend(USUAL_DEFAULTS.map(String::from));
            candidates.extend(self.config("init.defaultBranch"));
            for branch in candidates {
                let target = Target {
                    remote: remote.clone(),
                    branch,
                };
                if self.reference(&target.reference())?.is_some() {
                    return Ok(target);
                }
            }
            let names = self.references(&folder)?;
            let mut branches = names
                .iter()
                .filter_map(|name| name.strip_prefix(&folder))
                .filter(|name| !name.starts_with("agent/"));
            if let (Some(only), None) = (branches.next(), branches.next()) {
                return Ok(Target {
                    remote,
                    branch: only.to_owned(),
                });
            }
        }
        let branch = self
            .branch()?
            .filter(|_| matches!(self.head(), Ok(Some(_))));
        Ok(Target {
            remote: None,
            branch: branch.ok_or(GitError::NoDefaultBranch)?,
        })
    }

    /// The target that a revision such as `origin/release` or `release` names, if the remote has it.
    pub fn remote_branch(&self, revision: &str) -> Result<Option<Target>, GitError> {
        let Some(remote) = self.main_remote()? else {
            return Ok(None);
        };
        let name = revision.strip_prefix("refs/remotes/").unwrap_or(revision);
        let branch = name
            .strip_prefix(&format!("{remote}/"))
            .unwrap_or(name)
            .to_owned();
        let target = Target {
            remote: Some(remote),
            branch,
        };
        let exists =
            target.branch != "HEAD" && matches!(self.reference(&target.reference()), Ok(Some(_)));
        Ok(exists.then_some(target))
    }

    /// A git command that reaches `remote`, a name or a URL. Git reads a relative path from the
    /// top of whichever worktree it is in; here it is read from the main checkout.
    pub fn git_with_remote<'a>(
        &self,
        remote: &str,
        args: impl IntoIterator<Item = &'a str>,
    ) -> GitCommand {
        let mut command = self.git(args);
        let inherited = self.program().var("GIT_CONFIG_COUNT");
        let inherited = inherited.and_then(|count| count.to_str()?.parse().ok());
        // Unlike `-c`, these variables can hold a path with `=` in it.
        for (index, (url, path)) in (inherited.unwrap_or(0_usize)..).zip(self.relative_urls(remote))
        {
            command = command
                .env(
                    &format!("GIT_CONFIG_KEY_{index}"),
                    format!("url.{}.insteadOf", path.display()),
                )
                .env(&format!("GIT_CONFIG_VALUE_{index}"), url)
                .env("GIT_CONFIG_COUNT", (index + 1).to_string());
        }
        command
    }

    /// In a linked worktree, a remote's URLs that lead somewhere from the main checkout, and where.
    fn relative_urls(&self, remote: &str) -> Vec<(String, PathBuf)> {
        let is_linked = self.git_dir() != self.common_dir();
        let Some(Ok(main)) = is_linked.then(|| git2::Repository::open(self.common_dir())) else {
            return Vec::new();
        };
        let mut urls = self.config_values(&format!("remote.{remote}.url"));
        urls.extend(self.config_values(&format!("remote.{remote}.pushurl")));
        if urls.is_empty() {
            urls.push(remote.to_owned());
        }
        let top = main.workdir().unwrap_or(main.path());
        let located = |url: String| {
            let exists = ["", ".git"]
                .iter()
                .any(|end| top.join(format!("{url}{end}")).exists());
            let path = top.join(&url);
            (exists && Path::new(&url).is_relative()).then_some((url, path))
        };
        urls.into_iter().filter_map(located).collect()
    }

    fn config_values(&self, key: &str) -> Vec<String> {
        let mut values = Vec::new();
        // Git itself reports a configuration that cannot be read.
        let _ = self.inner.config().and_then(|config| {
            config.multivar(key, None)?.for_each(|entry| {
                let bytes = entry.has_value().then(|| entry.value_bytes());
                values.extend(bytes.map(|bytes| String::from_utf8_lossy(bytes).into_owned()));
            })
        });
        values
    }

    /// Asks a remote, by name or URL, for its default branch and the tips of `branches`.
    pub fn ask_remote(&self, remote: &str, branches: &[&str]) -> Result<RemoteView, GitError> {
        let wanted = branches.iter().map(|branch| format!("refs/heads/{branch}"));
        let listing = self
            .git_with_remote(remote, ["ls-remote", "--symref", "--", remote, "HEAD"])
            .args(wanted);
        let mut view = RemoteView::default();
        for (value, name) in listing
            .timeout(LISTING_LIMIT)
            .text()?
            .lines()
            .filter_map(|line| line.split_once('\t'))
        {
            match (value.strip_prefix("ref: "), name) {
                (Some(pointee), "HEAD") => {
                    view.default_branch = pointee.strip_prefix("refs/heads/").map(str::to_owned)
                }
                (Some(_), _) => {}
                (None, "HEAD") => view.branches.extend(
                    view.default_branch
                        .clone()
                        .map(|branch| (branch, value.into())),
                ),
                (None, _) => view.branches.extend(
                    name.strip_prefix("refs/heads/")
                        .map(|branch| (branch.to_owned(), value.into())),
                ),
            }
        }
        Ok(view)
    }

    /// Brings a target's local ref up to date.
    pub fn fetch(&self, target: &Target) -> Result<(), GitError> {
        self.fetch_command(target, &[])
            .map_or(Ok(()), GitCommand::run)
    }

    /// Records a remote's default branch, as a clone would, so that it is known offline.
    pub fn remember_default(&self, target: &Target) -> Result<(), GitError> {
        match &target.remote {
            Some(remote) if self.default_target().ok().as_ref() != Some(target) => self
                .git([
                    "symbolic-ref",
                    &format!("refs/remotes/{remote}/HEAD"),
                    &target.reference(),
                ])
                .run(),
            _ => Ok(()),
        }
    }

    /// The merge base of `head` and a target. A shallow clone is deepened until it shows one.
    pub fn base_with(
        &self,
        head: &CommitId,
        target: &Target,
    ) -> Result<Option<CommitId>, GitError> {
        let Some(tip) = self.reference(&target.reference())? else {
            return Ok(None);
        };
        if !self.is_shallow() {
            return self.merge_base(head, &tip);
        }
        let mut deeper = ["--deepen=50", "--deepen=1000", "--unshallow"].into_iter();
        loop {
            // libgit2 reads where history is cut only once, so ask the git program.
            if let Ok(base) = self.git(["merge-base", head.as_str(), tip.as_str()]).text() {
                return Ok(Some(base.into()));
            }
            match deeper
                .next()
                .and_then(|depth| self.fetch_command(target, &[depth]))
            {
                Some(fetch) if self.is_shallow() => fetch
                    .arg(head.as_str())
                    .run()
                    .or_else(|_| self.unshallow(target))?,
                _ => return Ok(None),
            }
        }
    }

    /// For a HEAD that the remote does not have, and so cannot deepen by name.
    fn unshallow(&self, target: &Target) -> Result<(), GitError> {
        self.fetch_command(target, &["--unshallow"])
            .map_or(Ok(()), GitCommand::run)
    }

    fn fetch_command(&self, target: &Target, options: &[&str]) -> Option<GitCommand> {
        let refspec = format!("+refs/heads/{}:{}", target.branch, target.reference());
        let remote = target.remote.as_ref()?;
        let fetch = self.git_with_remote(
            remote,
            [
                "fetch",
                "--quiet",
                "--no-auto-gc",
                "--no-write-fetch-head",
                "--no-recurse-submodules",
            ],
        );
        Some(
            fetch
                .args(options)
                .args(["--", remote, &refspec])
                .timeout(FETCH_LIMIT),
        )
    }
}
