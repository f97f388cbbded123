//! Worktrees that are built before anyone asks, at the path where they will stay.

use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use ibni_git::CommitId;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::disk::Lock;
use crate::event::OnEvent;
use crate::install::Receipt;
use crate::prepare::{Order, summarise};
use crate::site::{SPARE, Site};
use crate::{Event, Installer, Recipe, Result, Workshop, checkout, disk, record};

/// With less free space than this, nothing is built in advance.
const MIN_FREE_BYTES: u64 = 3 << 30;

/// The index of about 500 files.
const LARGE_INDEX_BYTES: u64 = 50_000;

/// A worktree that waits to become a task.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Spare {
    /// The top of its worktree.
    pub path: PathBuf,
    /// The commit that it was built at.
    pub base: CommitId,
    /// When it was ready.
    pub created_at: Timestamp,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Built {
    pub(crate) base: CommitId,
    created_at: Timestamp,
    shape: String,
    /// The files that were in place during its install.
    pub(crate) carried: Vec<String>,
    pub(crate) unignored: Vec<String>,
}

impl Workshop<'_> {
    /// The spares that are ready.
    pub fn spares(&self) -> Vec<Spare> {
        let describe = |(site, built): (Site, Built)| Spare {
            path: site.path,
            base: built.base,
            created_at: built.created_at,
        };
        self.built().map(describe).collect()
    }

    fn built(&self) -> impl Iterator<Item = (Site, Built)> {
        self.sites()
            .into_iter()
            .filter_map(|site| record::recall(&site.file(SPARE)).map(|built| (site, built)))
    }

    fn fits(&self, site: &Site, built: &Built, order: &Order) -> bool {
        let keeps_rules = || -> Result<bool> {
            let (from, to) = (
                self.repo.tree_of(&built.base)?,
                self.repo.tree_of(order.base)?,
            );
            Ok(!checkout::changes_rules(
                &self.repo.differences(Some(&from), &to)?,
            ))
        };
        built.shape == order.needs.shape
            && Receipt::of(site).meets(&order.needs, site)
            && self.is_unused(site, built)
            && keeps_rules().unwrap_or(false)
    }

    /// A spare shows in `git worktree list`, so somebody may have committed there.
    fn is_unused(&self, site: &Site, built: &Built) -> bool {
        let worktree = self
            .repo
            .open_checkout(&site.path)
            .ok()
            .filter(|worktree| worktree.root() == site.path);
        worktree.is_some_and(|worktree| matches!((worktree.branch(), worktree.head()), (Ok(None), Ok(Some(head))) if head == built.base))
    }

    /// Takes a spare that fits. It has no role from here on, so a crash discards it.
    pub(crate) fn take_spare(&self, order: &Order) -> Option<(Site, Lock, Built)> {
        self.built()
            .filter(|(site, built)| self.fits(site, built, order))
            .find_map(|(site, built)| {
                // Its builder may be just letting go.
                let soon = || {
                    site.is(SPARE)
                        .then(|| Lock::within(&site.state, Duration::from_millis(100)))?
                };
                let lock = Lock::take(&site.state).or_else(soon)?;
                std::fs::remove_file(site.file(SPARE)).ok()?;
                Some((site, lock, built))
            })
    }

    /// Warms a scratch copy, replaces the spares that no longer fit `base`, and builds until there
    /// are `count`. This is slow: call it in the background, at low priority.
    pub fn replenish(
        &self,
        base: &CommitId,
        recipe: &Recipe,
        count: usize,
        installer: &dyn Installer,
        on_event: &mut dyn FnMut(Event),
    ) -> Result<()> {
        // One call works and one waits, to replace whatever is taken meanwhile.
        let Some(waiting) = Lock::take(&self.area("locks/next")?) else {
            return Ok(());
        };
        let _working = Lock::wait(&self.area("locks/replenish")?)?;
        drop(waiting);
        self.recover()?;

        let order = self.order(base, recipe, installer, on_event)?;
        let count = if self.has_room() { count } else { 0 };
        // The task that was just made is about to be verified, so its copy comes first.
        let warmed = (count > 0).then(|| self.warm_scratch(base, recipe, installer, on_event));
        let mut kept = 0;
        for (site, built) in self.built() {
            if kept < count && self.fits(&site, &built, &order) {
                kept += 1;
            } else {
                self.retire(&site, SPARE)?;
            }
        }
        for _ in (kept..count).take_while(|_| self.has_room()) {
            let (mut site, _lock) = self.new_site("trees", &self.label())?;
            let built = self.build_spare(&mut site, &order, on_event);
            self.or_discard(&site, built)?;
        }
        self.settle_spares();
        warmed.unwrap_or(Ok(()))
    }

    fn build_spare(&self, site: &mut Site, order: &Order, on_event: OnEvent) -> Result<()> {
        self.reserve_ports(site)?;
        let checked_out = SystemTime::now();
        let worktree = checkout::add(self.repo, &site.path, order.base, on_event)?;
        let (carried, unignored) = self.furnish(site, &worktree, order, checked_out, on_event)?;
        // The install may have needed them, but the task gets them as they are when it starts.
        if summarise(&site.path, &carried) != summarise(self.repo.root(), &carried) {
            let mut receipt = Receipt::of(site);
            receipt.forget_source();
            receipt.save(site)?;
        }
        carried
            .iter()
            .try_for_each(|path| disk::remove(&site.path.join(path)))?;
        let built = Built {
            base: order.base.clone(),
            created_at: Timestamp::now(),
            shape: order.needs.shape.clone(),
            carried,
            unignored,
        };
        Ok(record::write(&site.file(SPARE), &built)?)
    }

    /// Git rereads every file that is as new as the index, which would slow the claim.
    fn settle_spares(&self) {
        for (site, _) in self.built() {
            let Some(git_dir) = checkout::git_dir_of(self.repo, &site.path) else {
                continue;
            };
            let index = git_dir.join("index");
            let is_as_new = disk::age(&site.path.join(".git")).saturating_sub(disk::age(&index))
                < Duration::from_secs(2);
            if is_as_new
                && index
                    .metadata()
                    .is_ok_and(|index| index.len() > LARGE_INDEX_BYTES)
            {
                std::thread::sleep(Duration::from_secs(1));
                if let Some(_lock) = Lock::take(&site.state).filter(|_| site.is(SPARE)) {
                    let _ = self
                        .repo
                        .program()
                        .command(&site.path, ["update-index", "-q", "--refresh"])
                        .output();
                }
            }
        }
    }

    /// Discards a spare or scratch copy, unless it is being used.
    pub(crate) fn retire(&self, site: &Site, role: &str) -> Result<()> {
        let Some(_lock) = Lock::take(&site.state).filter(|_| site.is(role)) else {
            return Ok(());
        };
        match record::recall::<Built>(&site.file(SPARE)) {
            // It is somebody's worktree now.
            Some(built)
                if site.path.join(".git").exists()
                    && checkout::git_dir_of(self.repo, &site.path).is_some()
                    && !self.is_unused(site, &built) =>
            {
                self.ports.release(&site.id);
                Ok(disk::remove(&site.state)?)
            }
            _ => self.discard(site),
        }
    }

    fn has_room(&self) -> bool {
        rustix::fs::statvfs(&self.state)
            .is_ok_and(|disk| disk.f_bavail.saturating_mul(disk.f_frsize) >= MIN_FREE_BYTES)
    }
}
