//! Bounding the store by age and size.

use std::collections::{HashMap, HashSet};
use std::path::Path;
use std::time::Duration;

use ibni_evidence::{Run, RunQuery, Store, TreeId};
use jiff::Timestamp;
use serde::Serialize;

use crate::{Checkout, Ibni, Result};

const DAY: Duration = Duration::from_secs(86_400);

/// How much to keep.
#[derive(Clone, Copy, Debug)]
pub struct GcOptions {
    /// Runs older than this go.
    pub days: u32,
    /// Then the oldest go, until the rest's files fit in this.
    pub megabytes: u32,
    /// Only count.
    pub dry_run: bool,
}

impl Default for GcOptions {
    fn default() -> Self {
        Self {
            days: 30,
            megabytes: 2000,
            dry_run: false,
        }
    }
}

/// What was deleted, and what stays.
#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct Collected {
    /// The number of runs that went.
    pub runs: usize,
    /// The size of their files.
    pub bytes: u64,
    /// The number of runs that stay.
    pub kept_runs: usize,
    /// The size of their files.
    pub kept_bytes: u64,
}

/// The runs on one tree. They go together or not at all, so that a pass never outlives a failure.
#[derive(Default)]
struct Group<'a> {
    runs: Vec<&'a Run>,
    bytes: u64,
}

impl Ibni {
    /// Deletes old runs with their logs, pictures and snapshots, and tidies every repository.
    /// Whatever bears on an open task stays, even past the limits.
    pub fn gc(&self, options: &GcOptions) -> Result<Collected> {
        let repositories = self.repositories();
        let runs = self.store().runs(&RunQuery::default())?;
        let needed = needed_trees(&repositories, &runs)?;
        let mut groups = HashMap::<_, Group>::new();
        for run in &runs {
            let group = groups.entry(&run.subject.tree).or_default();
            group.bytes += if run.reused.is_none() {
                size_of(self.runs.folder(run).path())
            } else {
                0
            };
            group.runs.push(run);
        }
        let mut collected = Collected {
            kept_runs: runs.len(),
            kept_bytes: groups.values().map(|group| group.bytes).sum(),
            ..Collected::default()
        };
        let mut groups: Vec<_> = groups.into_iter().collect();
        groups.sort_by_key(|(_, group)| group.runs[0].requested_at);

        let oldest_kept =
            Timestamp::now().as_second() - i64::from(options.days) * DAY.as_secs() as i64;
        let mut kept = Vec::new();
        for (tree, group) in groups {
            let is_due = group.runs[0].requested_at.as_second() <= oldest_kept
                || collected.kept_bytes > u64::from(options.megabytes) * 1_000_000;
            if needed.contains(tree) || !is_due {
                kept.push(tree);
                continue;
            }
            if !options.dry_run {
                self.forget(&group.runs)?;
            }
            collected.runs += group.runs.len();
            collected.kept_runs -= group.runs.len();
            collected.bytes += group.bytes;
            collected.kept_bytes -= group.bytes;
        }
        for checkout in repositories.iter().filter(|_| !options.dry_run) {
            checkout.workshop()?.tidy()?;
            // A snapshot is taken before its run is recorded.
            checkout.repo.prune_private(&kept, DAY)?;
            for folder in ["changes", "logs"] {
                delete_old(&checkout.state.join(folder), "", options)?;
            }
        }
        delete_old(&self.home.state.join("viewer"), ".html", options)?;
        Ok(collected)
    }

    fn forget(&self, runs: &[&Run]) -> Result<()> {
        self.store()
            .forget(&runs.iter().map(|run| run.id.clone()).collect::<Vec<_>>())?;
        for run in runs.iter().filter(|run| run.reused.is_none()) {
            let folder = self.runs.folder(run);
            if folder.path().exists() {
                fs_err::remove_dir_all(folder.path())?;
            }
        }
        Ok(())
    }
}

/// The trees of the runs that an open task's gate could read, or that are still going.
fn needed_trees(repositories: &[Checkout<'_>], runs: &[Run]) -> Result<HashSet<TreeId>> {
    let mut trees = HashSet::new();
    let mut open = HashSet::new();
    for checkout in repositories {
        let tasks = checkout.workshop()?.tasks()?;
        let on_disk = checkout
            .ibni
            .read_each(&tasks, |task| Ok(task.snapshot()?.tree))?;
        trees.extend(on_disk.into_iter().flatten());
        for task in tasks {
            trees.extend(checkout.repo.tree_of(&task.start).ok());
            open.insert(task.id);
        }
    }
    // A repository may be on a disk that is not mounted now.
    let is_reachable = |run: &Run| {
        repositories
            .iter()
            .any(|checkout| checkout.repository == run.subject.repository)
    };
    let is_open = |run: &&Run| {
        run.outcome.is_none()
            || open.contains(&run.subject.work)
            || (run.subject.task.is_some() && !is_reachable(run) && run.subject.checkout.exists())
    };
    let changes: HashSet<_> = runs
        .iter()
        .filter(is_open)
        .map(|run| &run.subject.code)
        .collect();
    trees.extend(
        runs.iter()
            .filter(|run| changes.contains(&run.subject.code))
            .map(|run| run.subject.tree.clone()),
    );
    let originals: HashSet<_> = runs
        .iter()
        .filter_map(|run| {
            run.reused
                .as_ref()
                .filter(|_| trees.contains(&run.subject.tree))
        })
        .map(|reuse| &reuse.run)
        .collect();
    trees.extend(
        runs.iter()
            .filter(|run| originals.contains(&run.id))
            .map(|run| run.subject.tree.clone()),
    );
    Ok(trees)
}

/// Deletes a folder's old files whose names have this ending. All of them can be made again.
fn delete_old(folder: &Path, ending: &str, options: &GcOptions) -> Result<()> {
    for entry in folder
        .read_dir()
        .into_iter()
        .flatten()
        .flatten()
        .filter(|_| !options.dry_run)
    {
        let about = entry.metadata()?;
        let is_old = about
            .modified()?
            .elapsed()
            .is_ok_and(|age| age > DAY * options.days.max(1));
        if about.is_file() && is_old && entry.file_name().to_string_lossy().ends_with(ending) {
            fs_err::remove_file(entry.path())?;
        }
    }
    Ok(())
}

fn size_of(folder: &Path) -> u64 {
    let entries = folder.read_dir().into_iter().flatten().flatten();
    entries
        .filter_map(|entry| {
            entry.metadata().ok().map(|about| {
                if about.is_dir() {
                    size_of(&entry.path())
                } else {
                    about.len()
                }
            })
        })
        .sum()
}
