//! Build and test caches: which may be copied from the user's checkout, and which may stay in a
//! scratch copy between runs. A cache is only ever a saving, so one that cannot be copied is left.

mod cargo;
mod typescript;

use std::io;
use std::path::{Component, Path, PathBuf};
use std::time::{Duration, SystemTime};

use ibni_ecosystem::{Cache, CacheKind, Detected};
use serde::{Deserialize, Serialize};

use crate::event::OnEvent;
use crate::{Event, Recipe, TreeFiles, disk};

/// Whether `path` holds installed dependencies or Cargo's output, which are never carried.
pub(crate) fn is_dependencies(root: &Path, path: &Path) -> bool {
    let holds = |name: &str| root.join(path).join(name).exists();
    path.ends_with("node_modules")
        || holds("pyvenv.cfg")
        || (path.ends_with("target") && holds("../Cargo.toml"))
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Caches(Vec<Cache>);

impl Caches {
    pub(crate) fn of(detected: &Detected, recipe: &Recipe, tracked: &TreeFiles) -> Self {
        let stays_inside = |path: &&String| {
            Path::new(path).components().all(|part| {
                matches!(part, Component::Normal(name) if name != ".git")
                    || part == Component::CurDir
            })
        };
        let named = recipe
            .caches
            .iter()
            .filter(stays_inside)
            .filter_map(|path| {
                let path: PathBuf = Path::new(&recipe.project)
                    .join(path)
                    .components()
                    .filter(|part| *part != Component::CurDir)
                    .collect();
                Some(Cache {
                    path: path.to_str()?.to_owned(),
                    kind: CacheKind::Content,
                })
            });
        let mut caches: Vec<_> = detected.caches().cloned().collect();
        // A known cache keeps its own rules, and dependencies are no cache.
        let installed = detected.installed();
        let is_spoken_for = |cache: &Cache| {
            installed.contains(&cache.path)
                || detected
                    .caches()
                    .any(|known| known.path == cache.path && known.kind == CacheKind::CargoTarget)
        };
        caches.extend(named.filter(|cache| !is_spoken_for(cache)));
        caches.retain(|cache| {
            cache.kind == CacheKind::TypeScript || tracked.entry(&cache.path).is_none()
        });
        Self(caches)
    }

    /// The files and folders that are caches through and through.
    pub(crate) fn paths(&self) -> Vec<PathBuf> {
        self.0
            .iter()
            .filter(|cache| cache.kind != CacheKind::TypeScript)
            .map(|cache| PathBuf::from(&cache.path))
            .collect()
    }

    /// Copies each cache that `root` lacks from the first of `sources` that has it. `checked_out`
    /// is when the files in `root` began to be written.
    pub(crate) fn warm(
        &self,
        root: &Path,
        sources: &[&Path],
        checked_out: SystemTime,
        on_event: OnEvent,
    ) {
        for cache in &self.0 {
            let path = Path::new(&cache.path);
            let is_whole = cache.kind != CacheKind::TypeScript;
            if is_whole && disk::exists(&root.join(path)) {
                continue;
            }
            for source in sources
                .iter()
                .filter(|source| **source != root && disk::exists(&source.join(path)))
            {
                let copied = match cache.kind {
                    CacheKind::Local => Ok(false),
                    CacheKind::Content => copy_older(source, root, path, None),
                    CacheKind::Seconds => copy_older(
                        source,
                        root,
                        path,
                        Some(checked_out - Duration::from_secs(1)),
                    ),
                    CacheKind::TypeScript => typescript::copy(source, root, path),
                    CacheKind::CargoTarget => cargo::copy(source, root, path),
                };
                if copied.is_err() && is_whole {
                    let _ = disk::remove(&root.join(path));
                }
                if copied.unwrap_or(false) {
                    on_event(Event::WarmedCache(if is_whole {
                        cache.path.clone()
                    } else {
                        path.join("*.tsbuildinfo").display().to_string()
                    }));
                    break;
                }
            }
        }
    }

    /// Makes what a run left in the caches safe for the next, and returns the paths to keep.
    /// After a run that altered its source or dependencies, no cached result can be believed.
    pub(crate) fn after_run(&self, root: &Path, is_tainted: bool) -> io::Result<Vec<PathBuf>> {
        let mut kept = Vec::new();
        for cache in &self.0 {
            let path = Path::new(&cache.path);
            match cache.kind {
                _ if !root
                    .join(path)
                    .canonicalize()
                    .is_ok_and(|real| real == root.join(path)) =>
                {
                    continue;
                }
                CacheKind::TypeScript => {
                    kept.extend(typescript::build_records(root, path));
                    continue;
                }
                CacheKind::CargoTarget => cargo::trim(&root.join(path))?,
                CacheKind::Local if is_tainted => disk::remove(&root.join(path))?,
                _ => {}
            }
            kept.push(path.to_owned());
        }
        Ok(kept)
    }

    /// The build records of TypeScript that are in `root` now.
    pub(crate) fn build_records(&self, root: &Path) -> Vec<PathBuf> {
        let folders = self
            .0
            .iter()
            .filter(|cache| cache.kind == CacheKind::TypeScript);
        folders
            .flat_map(|cache| typescript::build_records(root, Path::new(&cache.path)))
            .collect()
    }

    /// Tells TypeScript that the output it wrote is gone.
    pub(crate) fn forget_output(root: &Path, untracked: &Path) -> io::Result<()> {
        typescript::forget_output(&root.join(untracked))
    }

    /// Drops the caches that could not tell a file written now from one written at `last`.
    pub(crate) fn before_checkout(&self, root: &Path, last: SystemTime) -> io::Result<()> {
        let is_too_soon = !last.elapsed().is_ok_and(|gap| gap > Duration::from_secs(1));
        let mut coarse = self
            .0
            .iter()
            .filter(|cache| is_too_soon && cache.kind == CacheKind::Seconds);
        coarse.try_for_each(|cache| disk::remove(&root.join(&cache.path)))
    }
}

/// Copies a cache, unless part of it was written after `limit`.
fn copy_older(
    source: &Path,
    root: &Path,
    path: &Path,
    limit: Option<SystemTime>,
) -> io::Result<bool> {
    let files = disk::files_below(source, path)?;
    let is_recent = |about: &std::fs::Metadata| {
        limit.is_some_and(|limit| about.modified().is_ok_and(|time| time > limit))
    };
    if files.iter().any(|(_, about)| is_recent(about)) {
        return Ok(false);
    }
    copy_files(source, root, &files)
}

/// Copies files with their times. A link that is absolute would lead back to the source.
fn copy_files(
    source: &Path,
    root: &Path,
    files: &[(PathBuf, std::fs::Metadata)],
) -> io::Result<bool> {
    disk::in_parallel(files, |batch| {
        batch.iter().try_for_each(|(path, about)| {
            disk::make_parents(root, path)?;
            match source.join(path).read_link() {
                Ok(target) if target.is_relative() => {
                    std::os::unix::fs::symlink(target, root.join(path))
                }
                Ok(_) => Err(io::ErrorKind::Unsupported.into()),
                Err(_) => disk::copy_file(&source.join(path), &root.join(path), about.modified()?),
            }
        })
    })?;
    Ok(!files.is_empty())
}
