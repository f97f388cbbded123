//! Bringing in the target branch, and whatever others pushed to this one.

use std::path::PathBuf;

use ibni_evidence::{CommitId, Entry, Store};
use ibni_git::Target;
use ibni_publish::{SyncError, advance, fetch_pushed, merge_in, rejoined};
use serde::Serialize;

use crate::machine::read_if_present;
use crate::{Checkout, Error, Result};

/// A branch that is up to date.
#[derive(Clone, Debug, Serialize)]
pub struct Synced {
    /// The commit that it is at now.
    pub commit: CommitId,
    /// The branches that had something new.
    pub merged: Vec<String>,
    /// The next thing to do.
    pub next: String,
}

impl Checkout<'_> {
    /// Merges in the branch as the remote has it, and then the target. Nothing is rewritten.
    pub fn sync(&self) -> Result<Synced> {
        let branch = self.own_branch()?;
        // This refuses a merge that is still in conflict.
        self.snapshot()?;
        let local = self.target()?.filter(|target| target.remote.is_none());
        let mut sources = Vec::new();
        if local.is_none() {
            sources.extend(self.pushed_branch(&self.push_remote(&branch)?, &branch)?);
        }
        let head = self.repo.resolve("HEAD")?;
        if let Some(join) = sources
            .first()
            .map(|(_, tip)| self.join_published(&head, tip))
            .transpose()?
            .flatten()
        {
            advance(&self.repo, &branch, &head, &join)?;
        }
        let target = local.map_or_else(|| self.fetch_target(), Ok)?;
        sources.push((target.clone(), self.repo.resolve(&target.reference())?));

        let mut merged = Vec::new();
        for (source, tip) in sources {
            if self.merge_over_carried(&tip, &source)? {
                merged.push(source.to_string());
            }
        }
        Ok(Synced {
            commit: self.repo.resolve("HEAD")?,
            merged,
            next: self.status()?.next,
        })
    }

    /// Merges, letting committed settings replace the copy that `prepare` carried.
    fn merge_over_carried(&self, tip: &CommitId, source: &Target) -> Result<bool> {
        let aside = self.replaceable_settings(tip)?;
        for (file, _) in &aside {
            fs_err::remove_file(file)?;
        }
        let merged = merge_in(&self.repo, tip, &source.to_string());
        for (file, bytes) in aside.iter().filter(|(file, _)| !file.exists()) {
            fs_err::write(file, bytes)?;
        }
        Ok(merged?)
    }

    /// The carried settings that `tip` would overwrite with nothing lost, and what they hold.
    fn replaceable_settings(&self, tip: &CommitId) -> Result<Vec<(PathBuf, Vec<u8>)>> {
        let Some(task) = &self.task else {
            return Ok(Vec::new());
        };
        let ours = self.repo.tree_of(&self.repo.resolve("HEAD")?)?;
        let theirs = self.repo.tree_of(tip)?;
        let mut found = Vec::new();
        for carried in task.carried.iter().filter(|file| file.is_settings()) {
            let (path, file) = (&carried.path, self.repo.root().join(&carried.path));
            let both = read_if_present(&file)?.zip(self.repo.read(&theirs, path)?);
            if let Some((bytes, incoming)) = both
                && (carried.is_unchanged(&task.path) || bytes == incoming)
                && !self.repo.has_file(&ours, path)?
            {
                found.push((file, bytes));
            }
        }
        Ok(found)
    }

    /// A branch as a remote has it, freshly fetched.
    pub(super) fn pushed_branch(
        &self,
        remote: &str,
        branch: &str,
    ) -> Result<Option<(Target, CommitId)>> {
        let url = self
            .repo
            .push_urls(remote)?
            .into_iter()
            .next()
            .unwrap_or_else(|| remote.to_owned());
        let Some(tip) = self
            .repo
            .ask_remote(&url, &[branch])?
            .branches
            .remove(branch)
        else {
            return Ok(None);
        };
        let pushed = Target {
            remote: Some(remote.to_owned()),
            branch: branch.to_owned(),
        };
        if self.repo.reference(&pushed.reference())?.as_ref() != Some(&tip) {
            fetch_pushed(&self.repo, &url, &pushed)?;
        }
        Ok(Some((pushed, tip)))
    }

    /// `head` joined with what ibni last pushed, if it has replaced that and `tip` still holds it.
    pub(super) fn join_published(
        &self,
        head: &CommitId,
        tip: &CommitId,
    ) -> Result<Option<CommitId>> {
        // A push whose reply was lost left only a seal.
        let journal = self.ibni.store().journal(&self.work())?;
        let mut pushed = journal.0.iter().rev().filter_map(|entry| match entry {
            Entry::Published(publication) => Some(&publication.commit),
            Entry::Sealed(seal) if seal.commit == *tip => Some(&seal.commit),
            _ => None,
        });
        match pushed
            .next()
            .filter(|last| self.repo.is_ancestor(last, tip).unwrap_or(false))
        {
            Some(last) => Ok(rejoined(&self.repo, head, last)?),
            None => Ok(None),
        }
    }
}

impl From<SyncError> for Error {
    fn from(error: SyncError) -> Self {
        match error {
            SyncError::Git(error) => error.into(),
            SyncError::Conflict { .. } => Self::refused("conflict", error),
            SyncError::Refused { .. } => Self::refused("not_merged", error)
                .hint("commit your work or deal with what it says, then `ibni sync` again"),
        }
    }
}
