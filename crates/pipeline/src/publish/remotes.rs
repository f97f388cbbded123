//! Which remote a task starts from, and which its branch is pushed to.

use ibni_publish::forge::Address;

use crate::{Checkout, Result};

/// What a fork's checkout usually calls the repository that it was forked from, and the fork.
const UPSTREAM: &str = "upstream";
const ORIGIN: &str = "origin";

impl Checkout<'_> {
    /// The remote that a new task starts from. In a fork that is `upstream`.
    pub(crate) fn starting_remote(&self) -> Result<Option<String>> {
        match self.repo.config("checkout.defaultRemote").is_none() && self.is_fork()? {
            true => Ok(Some(UPSTREAM.into())),
            false => Ok(self.repo.main_remote()?),
        }
    }

    /// The remote that a branch is pushed to: the one that git is told to use, else a fork's own.
    pub(super) fn push_remote(&self, branch: &str) -> Result<String> {
        self.push_remote_for(&self.remote()?, branch)
    }

    /// The same, for work that is meant for the remote `target`.
    pub(super) fn push_remote_for(&self, target: &str, branch: &str) -> Result<String> {
        let chosen = self
            .repo
            .config(&format!("branch.{branch}.pushRemote"))
            .or_else(|| self.repo.config("remote.pushDefault"));
        Ok(match chosen {
            Some(remote) => remote,
            None if target == UPSTREAM && self.is_fork()? => ORIGIN.into(),
            None => target.into(),
        })
    }

    /// Whether `origin` and `upstream` are two repositories of one name on one host.
    fn is_fork(&self) -> Result<bool> {
        let remotes = self.repo.remotes()?;
        if ![ORIGIN, UPSTREAM]
            .iter()
            .all(|name| remotes.iter().any(|remote| remote == name))
        {
            return Ok(false);
        }
        let name = |address: &Address| address.path.rsplit('/').next().map(str::to_lowercase);
        let both = self.address_of(ORIGIN)?.zip(self.address_of(UPSTREAM)?);
        Ok(both.is_some_and(|(own, other)| {
            own.host == other.host && !own.names(&other.path) && name(&own) == name(&other)
        }))
    }

    /// A remote's URL as git rewrites it, unless that makes it a folder, such as a mirror's.
    pub(super) fn url_of(&self, remote: &str, for_push: bool) -> Result<String> {
        let url = self
            .repo
            .git(["remote", "get-url"])
            .args(for_push.then_some("--push"))
            .args(["--", remote])
            .text()?;
        let written = self.repo.config(&format!("remote.{remote}.url"));
        Ok(written
            .filter(|_| Address::of_remote(&url).is_none())
            .unwrap_or(url))
    }

    pub(super) fn address_of(&self, remote: &str) -> Result<Option<Address>> {
        let url = self.url_of(remote, false)?;
        self.locating(None, |locator| Ok(locator.resolve(&url)))
    }

    /// Whether pushes to `remote` go to the repository that a forge calls `repository`.
    pub(super) fn pushes_to(&self, remote: &str, repository: &str) -> Result<bool> {
        Ok(Address::of_remote(&self.url_of(remote, true)?)
            .is_some_and(|address| address.names(repository)))
    }
}
