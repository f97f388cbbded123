//! Clean copies of a snapshot, kept warm and lent to one run at a time.

mod lend;
mod mirror;
mod submodules;

use std::env::{join_paths, split_paths};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use ibni_ecosystem::{Detected, is_rewritten_by_builds};
use ibni_git::{CommitId, Git, TreeId};
use ibni_process::Env;
use serde::{Deserialize, Serialize};

use crate::caches::Caches;
use crate::disk::{self, Lock};
use crate::install::{Receipt, environment};
use crate::site::{SCRATCH, Site, empty_rubbish};
use crate::{CarriedFile, Recipe, Result, record};
use mirror::Mirror;

/// While this file exists, the copy will be free in a moment and is worth waiting for.
const RETURNING: &str = "returning";

/// The copy to lend.
#[derive(Clone, Copy, Debug)]
pub struct ScratchRequest<'a> {
    /// Its files.
    pub tree: &'a TreeId,
    /// Its HEAD; none before the first commit.
    pub head: Option<&'a CommitId>,
    /// How to make it ready.
    pub recipe: &'a Recipe,
    /// The ignored files to place in it.
    pub files: &'a [CarriedFile],
}

/// What a copy holds.
#[derive(Clone, Debug, Serialize, Deserialize)]
struct Holding {
    tree: TreeId,
    shape: String,
    /// The checkout that borrowed it last.
    borrower: PathBuf,
    checked_out: SystemTime,
    caches: Caches,
    submodules: Vec<PathBuf>,
    /// Whether all that the last run left has been cleared away.
    is_clean: bool,
    /// What the last run altered of its install.
    tainted: Vec<PathBuf>,
}

/// A checkout of one tree with ibni's own install, known caches and nothing else.
#[derive(Debug)]
pub struct Scratch {
    site: Site,
    mirror: Mirror,
    holding: Holding,
    detected: Detected,
    placed: Vec<PathBuf>,
    _lock: Lock,
}

impl Scratch {
    /// The top of the checkout.
    pub fn path(&self) -> &Path {
        &self.site.path
    }

    /// What was detected in its tree.
    pub fn detected(&self) -> &Detected {
        &self.detected
    }

    /// `inherited`, with the changes that commands need here.
    pub fn env(&self, inherited: &Env) -> Env {
        let mut env = environment(&self.detected, self.path(), inherited);
        let mut roots = self.detected.import_roots(self.path());
        if !roots.is_empty() {
            roots.extend(env.get("PYTHONPATH").into_iter().flat_map(split_paths));
            env.set("PYTHONPATH", join_paths(roots).unwrap_or_default());
        }
        env
    }

    /// The tracked files that differ from the tree now. Call it when the run has ended.
    pub fn altered(&self) -> Result<Vec<String>> {
        fs_err::write(self.site.file(RETURNING), "")?;
        let mut altered = self.mirror.altered()?;
        for path in &self.holding.submodules {
            let inside = self.mirror.submodule(path).altered()?;
            altered.extend(
                inside
                    .iter()
                    .map(|file| format!("{}/{file}", path.display())),
            );
        }
        altered.retain(|path| !is_rewritten_by_builds(path));
        Ok(altered)
    }

    /// Clears away what the run left, so that the next borrower need not. Call it once the run's
    /// result is out; a copy that is only dropped is just as safe.
    pub fn give_back(mut self) -> Result<()> {
        fs_err::write(self.site.file(RETURNING), "")?;
        clean(&self.site, &self.mirror, &mut self.holding)?;
        let workshop = workshop_of(&self.site).to_owned();
        drop(self);
        Ok(empty_rubbish(&workshop)?)
    }
}

impl Drop for Scratch {
    /// Secrets should not wait for the next cleaning.
    fn drop(&mut self) {
        for path in &self.placed {
            let _ = disk::remove(&self.site.path.join(path));
        }
    }
}

fn workshop_of(site: &Site) -> &Path {
    site.state.ancestors().nth(2).unwrap_or(&site.state)
}

fn mirror_of(site: &Site, git: &Git) -> Mirror {
    Mirror {
        git: git.clone(),
        root: site.path.clone(),
        index: site.file("index"),
    }
}

/// Undoes a run: restores the tracked files, checks the install against its seal, and deletes
/// everything else but caches.
fn clean(site: &Site, mirror: &Mirror, holding: &mut Holding) -> Result<()> {
    // A killed git leaves its lock, and nobody else uses this index.
    disk::remove(&mirror.index.with_added_extension("lock"))?;
    let mut receipt = Receipt::of(site);
    let caches = [
        holding.caches.paths(),
        holding.caches.build_records(&site.path),
    ]
    .concat();
    let tainted = receipt.inspect(site, &caches)?;
    receipt.save(site)?;
    // Refreshing also stops git from rereading the files that are as new as the index.
    let refresh = mirror.git(["update-index", "--ignore-submodules", "--refresh"]);
    let is_altered = refresh.output()?.code != Some(0);
    if is_altered {
        mirror.check_out(None, &holding.tree)?;
        holding.checked_out = SystemTime::now();
    }
    let mut kept = holding
        .caches
        .after_run(&site.path, is_altered || !tainted.is_empty())?;
    let records = kept.clone();
    kept.extend(receipt.products().cloned());
    let staying = mirror.clean(&kept, workshop_of(site))?;
    // Output that the install generated stays, and so may the record of it.
    let is_generated = |path: &Path| {
        receipt.products().any(|product| path.starts_with(product))
            && !receipt.installed().any(|own| path.starts_with(own))
    };
    for record in records
        .iter()
        .filter(|path| staying.iter().any(|stays| path.starts_with(stays)) && !is_generated(path))
    {
        Caches::forget_output(&site.path, record)?;
    }
    holding.tainted.extend(tainted);
    holding.is_clean = true;
    Ok(record::write(&site.file(SCRATCH), holding)?)
}
