//! Task names, and the branches that could be in their way.

use crate::disk::Lock;
use crate::{Result, Workshop, WorktreeError, record};

const MAX_BYTES: usize = 100;

pub(crate) fn branch_for(name: &str) -> String {
    format!("agent/{name}")
}

/// A name as part of a folder's name that every tool can cope with.
pub(crate) fn slug(name: &str) -> String {
    let plain: String = name
        .chars()
        .take(40)
        .map(|c| if c.is_ascii_alphanumeric() { c } else { '-' })
        .collect();
    Some(plain.trim_matches('-'))
        .filter(|slug| !slug.is_empty())
        .unwrap_or("task")
        .to_owned()
}

fn fault(name: &str) -> Option<&'static str> {
    let is_refused = |part: &str| {
        part.is_empty()
            || part.starts_with('.')
            || part.ends_with('.')
            || part.ends_with(".lock")
            || part.contains("..")
    };
    if name.is_empty() {
        Some("it is empty")
    } else if name.len() > MAX_BYTES {
        Some("it is longer than 100 bytes")
    } else if !name
        .chars()
        .all(|c| c.is_alphanumeric() || "-_./".contains(c))
    {
        Some("it has a space or a special character")
    } else if name.starts_with('-') {
        Some("it would be taken for an option")
    } else if name.split('/').any(is_refused) {
        Some("git does not allow it in a branch's name")
    } else {
        None
    }
}

impl Workshop<'_> {
    /// Fails if `name` is not fit for a task, or a task or branch is in its way.
    pub fn check_name(&self, name: &str) -> Result<()> {
        self.claim_name(name).map(drop)
    }

    /// Checks a name, and keeps others from it while the lock lives.
    pub(crate) fn claim_name(&self, name: &str) -> Result<Lock> {
        if let Some(why) = fault(name) {
            return Err(WorktreeError::BadName {
                name: name.to_owned(),
                why,
            });
        }
        let folder = self.area(&format!(
            "names/{}",
            &record::digest(&name.to_lowercase())[..16]
        ))?;
        let lock =
            Lock::take(&folder).ok_or_else(|| WorktreeError::BeingPrepared(name.to_owned()))?;
        self.recover()?;
        if let Some(task) = self.tasks()?.into_iter().find(|task| task.name == name) {
            return Err(WorktreeError::TaskExists {
                name: task.name,
                path: task.path,
            });
        }
        let wanted = branch_for(name);
        // Git keeps branches as files, so `a` and `a/b` clash, and on macOS so do `a` and `A`.
        let folded = |branch: &str| format!("{}/", branch.to_lowercase());
        let clashes = |branch: &&str| {
            folded(branch).starts_with(&folded(&wanted))
                || folded(&wanted).starts_with(&folded(branch))
        };
        let branches = self.repo.references("refs/heads/agent")?;
        match branches
            .iter()
            .filter_map(|full| full.strip_prefix("refs/heads/"))
            .find(clashes)
        {
            Some(existing) => Err(WorktreeError::BranchClash {
                existing: existing.to_owned(),
                wanted,
            }),
            None => Ok(lock),
        }
    }
}
