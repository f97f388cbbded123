//! Deletes what has outlived its use.

use std::time::Duration;

use crate::site::{SCRATCH, SPARE, empty_rubbish};
use crate::{Result, Task, Workshop, disk};

const DAY: Duration = Duration::from_secs(86_400);
const IDLE_DAYS: u32 = 14;
const TRASH_DAYS: u32 = 7;
const WARM_SCRATCH_COPIES: usize = 4;

impl Workshop<'_> {
    /// Whether [`Workshop::tidy`] has folders to delete, or a sweep could find a merged task.
    /// It is quick, and errs towards yes.
    pub fn needs_upkeep(&self) -> Result<bool> {
        let has_moved = |reference: &str, task: &Task| {
            self.repo
                .reference(reference)
                .is_ok_and(|tip| tip.is_some_and(|tip| tip != task.start))
        };
        let may_be_merged = |task: &Task| {
            has_moved(&format!("refs/heads/{}", task.branch), task)
                && has_moved(&task.target.reference(), task)
        };
        let is_old = |path: &std::path::PathBuf| disk::age(path) > DAY * TRASH_DAYS;
        Ok(!disk::children(&self.state.join("rubbish")).is_empty()
            || disk::children(&self.state.join("trash")).iter().any(is_old)
            || self
                .sites()
                .iter()
                .any(|site| disk::age(&site.file(SCRATCH)) > DAY * IDLE_DAYS)
            || self.tasks()?.iter().any(may_be_merged))
    }

    /// Clears up after killed processes, and deletes spares and scratch copies that were idle for
    /// 14 days, trash that is a week old, and removed tasks' dependencies. This can take seconds.
    pub fn tidy(&self) -> Result<()> {
        self.recover()?;
        for (role, most) in [(SPARE, usize::MAX), (SCRATCH, WARM_SCRATCH_COPIES)] {
            let sites = self.sites().into_iter().filter(|site| site.is(role));
            let mut sites: Vec<_> = sites
                .map(|site| (disk::age(&site.file(role)), site))
                .collect();
            sites.sort_by_key(|(idle, _)| *idle);
            for (rank, (idle, site)) in sites.iter().enumerate() {
                if *idle > DAY * IDLE_DAYS || (rank >= most && *idle > DAY / 24) {
                    self.retire(site, role)?;
                }
            }
        }
        for (area, days) in [
            ("trash", TRASH_DAYS),
            ("ignored", IDLE_DAYS),
            ("names", IDLE_DAYS),
        ] {
            let old = disk::children(&self.state.join(area))
                .into_iter()
                .filter(|path| disk::age(path) > DAY * days);
            for path in old {
                disk::Lock::take(&path).map_or(Ok(()), |_lock| self.throw_away(&path))?;
            }
        }
        Ok(empty_rubbish(&self.state)?)
    }
}
