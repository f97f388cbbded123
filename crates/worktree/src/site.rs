//! A checkout that ibni made, with the folder of records that goes with it.
//!
//! A site gains the record of its role only once it is whole. So one that has no role, and whose
//! lock is free, was left by a process that died.

use std::hash::{BuildHasher, RandomState};
use std::path::{Path, PathBuf};

use ibni_git::CommitId;
use serde::{Deserialize, Serialize};

use crate::disk::{self, Lock};
use crate::{Result, Workshop, checkout, record};

const SITE: &str = "site.json";
pub(crate) const TASK: &str = "task.json";
pub(crate) const SPARE: &str = "spare.json";
pub(crate) const SCRATCH: &str = "scratch.json";
/// Names the branch that was made for a task that is not whole yet.
pub(crate) const CLAIM: &str = "claim.json";

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Site {
    pub(crate) id: String,
    /// Its records.
    pub(crate) state: PathBuf,
    /// Its checkout.
    pub(crate) path: PathBuf,
    pub(crate) ports: Vec<u16>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Claim {
    pub(crate) branch: String,
    pub(crate) start: CommitId,
}

impl Site {
    pub(crate) fn file(&self, name: &str) -> PathBuf {
        self.state.join(name)
    }

    pub(crate) fn is(&self, role: &str) -> bool {
        self.file(role).exists()
    }

    fn has_role(&self) -> bool {
        [TASK, SPARE, SCRATCH].iter().any(|role| self.is(role))
    }
}

pub(crate) fn random_id() -> String {
    format!(
        "{:012x}",
        RandomState::new().hash_one(std::process::id()) >> 16
    )
}

impl Workshop<'_> {
    /// A new site, locked, whose checkout will be in a folder named after `label`.
    pub(crate) fn new_site(&self, area: &str, label: &str) -> Result<(Site, Lock)> {
        self.refuse_nesting()?;
        let id = random_id();
        let path = self.area(area)?.join(format!("{label}-{}", &id[..8]));
        let site = Site {
            state: self.area("sites")?.join(&id),
            id,
            path,
            ports: Vec::new(),
        };
        fs_err::create_dir(&site.state)?;
        let lock = Lock::wait(&site.state)?;
        record::write(&site.file(SITE), &site)?;
        Ok((site, lock))
    }

    pub(crate) fn reserve_ports(&self, site: &mut Site) -> Result<()> {
        site.ports = self
            .ports
            .reserve(&site.id)
            .map_err(crate::WorktreeError::Ports)?;
        Ok(record::write(&site.file(SITE), site)?)
    }

    pub(crate) fn sites(&self) -> Vec<Site> {
        let folders = disk::children(&self.state.join("sites"));
        let read = |folder: &PathBuf| {
            record::recall(&folder.join(SITE)).filter(|site: &Site| site.state == *folder)
        };
        folders.iter().filter_map(read).collect()
    }

    /// Clears away what killed processes left half made.
    pub fn recover(&self) -> Result<()> {
        for site in self.sites().iter().filter(|site| !site.has_role()) {
            if let Some(_lock) = Lock::take(&site.state).filter(|_| !site.has_role()) {
                self.discard(site)?;
            }
        }
        Ok(())
    }

    /// Undoes a site that holds nobody's work. The caller holds its lock.
    pub(crate) fn discard(&self, site: &Site) -> Result<()> {
        for role in [SPARE, SCRATCH] {
            disk::remove(&site.file(role))?;
        }
        self.throw_away(&site.path)?;
        if let Some(git_dir) = checkout::git_dir_of(self.repo, &site.path) {
            let _lock = Lock::wait(self.repo.common_dir())?;
            disk::remove(&git_dir)?;
        }
        if let Some(Claim { branch, start }) = record::recall(&site.file(CLAIM)) {
            self.delete_branch(&branch, &start)?;
        }
        self.ports.release(&site.id);
        Ok(disk::remove(&site.state)?)
    }

    /// Deletes a branch if it is still at `tip`. Git refuses if it is checked out somewhere.
    pub(crate) fn delete_branch(&self, branch: &str, tip: &CommitId) -> Result<()> {
        if self
            .repo
            .reference(&format!("refs/heads/{branch}"))?
            .as_ref()
            == Some(tip)
        {
            let _lock = Lock::wait(self.repo.common_dir())?;
            let delete = self.repo.program().command(
                self.repo.common_dir(),
                ["--git-dir=.", "branch", "-D", "--", branch],
            );
            delete.output()?;
        }
        Ok(())
    }

    /// Takes a file or folder out of the way at once; [`Workshop::tidy`] deletes it.
    pub(crate) fn throw_away(&self, path: &Path) -> std::io::Result<()> {
        throw_away(&self.state, path)
    }
}

pub(crate) fn throw_away(workshop: &Path, path: &Path) -> std::io::Result<()> {
    let rubbish = workshop.join("rubbish");
    let moved = || {
        std::fs::create_dir_all(&rubbish)
            .and_then(|()| std::fs::rename(path, rubbish.join(random_id())))
    };
    if disk::is_folder(path) && moved().is_ok() {
        return Ok(());
    }
    disk::remove(path)
}

/// Deletes what was thrown away, leaving alone what another process is deleting.
pub(crate) fn empty_rubbish(workshop: &Path) -> std::io::Result<()> {
    let rubbish = disk::children(&workshop.join("rubbish"));
    rubbish
        .iter()
        .try_for_each(|path| Lock::take(path).map_or(Ok(()), |_lock| disk::remove(path)))
}
