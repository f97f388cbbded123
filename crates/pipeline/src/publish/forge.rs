//! Which forge takes a branch's pull request, and what it is asked outside a publish.

use ibni_evidence::{CommitId, Store};
use ibni_process::{Containment, Scope};
use ibni_publish::forge::{
    Address, Connection, Forge, ForgeError, ForgeKind, Locator, Patience, PullRequest, PullState,
};

use crate::doctor::{Diagnosis, Health};
use crate::{Checkout, Error, Result};

impl Checkout<'_> {
    pub(super) fn locating<T>(
        &self,
        kind: Option<ForgeKind>,
        ask: impl FnOnce(&Locator<'_>) -> Result<T>,
    ) -> Result<T> {
        let scope = Scope::open(self.ibni.runs.scope_ledger(), Containment::ProcessGroup)?;
        ask(&Locator {
            env: &self.ibni.env,
            scope: &scope,
            kind,
        })
    }

    /// The forge of the `target` remote, for branches that are pushed to `source`.
    pub(super) fn connection(&self, target: &str, source: &str) -> Result<Option<Connection>> {
        let url = self.url_of(target, false)?;
        if Address::of_remote(&url).is_none() {
            return Ok(None);
        }
        let pushed_to = self.url_of(source, true)?;
        self.locating(self.forge_setting()?, |locator| {
            let Some(mut connection) = locator.connect(&url)? else {
                return Ok(None);
            };
            let same_forge = Locator {
                kind: Some(connection.site.kind),
                ..*locator
            };
            if let Some((_, repository)) = same_forge.locate(&pushed_to)? {
                connection.source = repository;
            }
            Ok(Some(connection))
        })
    }

    /// The forge that takes a branch's pull request.
    pub(super) fn forge_for(
        &self,
        branch: &str,
        patience: Patience,
    ) -> Result<Option<Box<dyn Forge>>> {
        let connection = self.connection(&self.remote()?, &self.push_remote(branch)?)?;
        Ok(connection.map(|connection| {
            Connection {
                patience,
                ..connection
            }
            .open(&self.ibni.env)
        }))
    }

    /// The kind that settings name: the target branch's, else those that are on disk.
    fn forge_setting(&self) -> Result<Option<ForgeKind>> {
        let rules = self.situation()?.rules;
        let named = [rules.target, rules.branch]
            .into_iter()
            .flatten()
            .find_map(|settings| settings.forge);
        Ok(named.map(|forge| match forge {
            ibni_settings::Forge::Github => ForgeKind::GitHub,
            ibni_settings::Forge::Gitlab => ForgeKind::GitLab,
            ibni_settings::Forge::Gitea => ForgeKind::Gitea,
        }))
    }

    /// The pull request at a URL, and the remote of its repository. The URL itself is never
    /// contacted, so it cannot draw a token to another server.
    pub(super) fn pull_at(&self, url: &str) -> Result<(String, Connection, PullRequest)> {
        let bad_url = || {
            Error::input("bad_url", "that is not the address of a pull request")
                .hint("copy it from the browser, as in https://github.com/OWNER/NAME/pull/12")
        };
        let (wanted, number) = Address::of_pull(url).ok_or_else(bad_url)?;
        for remote in self.repo.remotes()? {
            if self
                .address_of(&remote)?
                .is_some_and(|own| own.host == wanted.host && wanted.names(&own.path))
            {
                let connection = self.connection(&remote, &remote)?.ok_or_else(no_forge)?;
                let pull = connection.clone().open(&self.ibni.env).pull(number)?;
                return Ok((remote, connection, pull));
            }
        }
        Err(Error::input(
            "other_repository",
            format!("no remote here is {}/{}", wanted.host, wanted.path),
        )
        .hint("run this in a clone of that repository"))
    }

    /// The heads of the tasks' merged pull requests, and a note if the forge could not be asked.
    pub(crate) fn merged_heads(&self) -> (Vec<CommitId>, Vec<String>) {
        let mut heads = Vec::new();
        let asked = self.find_merged(&mut heads);
        (
            heads,
            asked
                .err()
                .map(|error| format!("the forge was not asked what merged: {error}"))
                .into_iter()
                .collect(),
        )
    }

    fn find_merged(&self, heads: &mut Vec<CommitId>) -> Result<()> {
        let mut forges = std::collections::HashMap::new();
        for task in self.workshop()?.tasks()? {
            let (Some(remote), Ok(checkout)) = (&task.target.remote, self.open_task(&task)) else {
                continue;
            };
            let route = (remote.clone(), checkout.push_remote(&task.branch)?);
            if !forges.contains_key(&route) {
                forges.insert(
                    route.clone(),
                    checkout.forge_for(&task.branch, Patience::NONE)?,
                );
            }
            let Some(forge) = &forges[&route] else {
                continue;
            };
            let pulls = match pull_number(self.ibni.store().journal(&task.id)?.publication()) {
                Some(number) => vec![forge.pull(number)?],
                None => forge.pulls_from(&task.branch, false)?,
            };
            heads.extend(
                pulls
                    .into_iter()
                    .filter(|pull| pull.state == PullState::Merged)
                    .map(|pull| pull.head),
            );
        }
        Ok(())
    }

    pub(crate) fn diagnose_forge(&self) -> Vec<Diagnosis> {
        let Ok(remote) = self.remote() else {
            return Vec::new();
        };
        let look = || {
            let Some(connection) = self.connection(&remote, &remote)? else {
                return Ok(
                    "none behind this remote, so `publish` pushes and prints the evidence"
                        .to_owned(),
                );
            };
            let found = format!(
                "{} at {}, logged in for {}",
                connection.site.kind,
                connection.site.authority(),
                connection.repository
            );
            let parent = Connection {
                patience: Patience::NONE,
                ..connection
            }
            .open(&self.ibni.env)
            .parent()?;
            Ok(found
                + &parent
                    .map(|parent| format!(", a fork of {parent}"))
                    .unwrap_or_default())
        };
        vec![Diagnosis::of("forge", Health::Warning, look())]
    }
}

pub(super) fn pull_number(publication: Option<&ibni_evidence::Publication>) -> Option<u64> {
    Some(Address::of_pull(publication?.url.as_ref()?)?.1)
}

pub(super) fn no_forge() -> Error {
    Error::input(
        "no_forge",
        "ibni sees no GitHub, GitLab or Gitea behind this remote",
    )
    .hint("if it is one, name its kind with `forge` in .mexxi.json")
}

impl From<ForgeError> for Error {
    fn from(error: ForgeError) -> Self {
        match error {
            ForgeError::NoToken { .. } | ForgeError::BadToken(_) => {
                Self::environment("no_token", error)
            }
            ForgeError::RateLimited { .. } => Self::environment("rate_limited", error),
            ForgeError::Cancelled => Self::refused("cancelled", error),
            _ => Self::environment("forge", error),
        }
    }
}
