//! Chooses a scratch copy and brings it to the requested tree.

use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use ibni_git::{CommitId, Difference, TreeId};

use super::mirror::Mirror;
use super::{Holding, RETURNING, Scratch, ScratchRequest, clean, mirror_of};
use crate::disk::{self, Lock};
use crate::event::OnEvent;
use crate::install::{Installation, Needs, Receipt};
use crate::site::{SCRATCH, Site};
use crate::task::exact_pattern;
use crate::{
    CarriedFile, Event, Installer, Recipe, Result, Task, Workshop, WorktreeError, checkout, record,
};

/// How long to wait for a warm copy that is being given back, before making a cold one.
const PATIENCE: Duration = Duration::from_secs(3);

/// One loan in the making.
struct Loan<'a> {
    request: &'a ScratchRequest<'a>,
    needs: Needs,
    installer: &'a dyn Installer,
}

impl Workshop<'_> {
    /// Lends a copy of a tree, in which git works as in a clone. Nothing is added to the user's
    /// repository.
    pub fn scratch(
        &self,
        request: &ScratchRequest<'_>,
        installer: &dyn Installer,
        on_event: &mut dyn FnMut(Event),
    ) -> Result<Scratch> {
        let files: Vec<_> = request.files.iter().map(CarriedFile::summary).collect();
        let loan = Loan {
            request,
            needs: Needs::of(
                self.repo,
                request.tree,
                request.recipe,
                &files,
                installer.env(),
            )?,
            installer,
        };
        if let Some((site, lock, holding)) = self.free_copy(&loan.needs) {
            match self.refill(&site, Some(holding), &loan, on_event) {
                Ok(filled) => return Ok(self.lend(site, lock, filled, loan)),
                Err(error @ WorktreeError::Install { .. }) => return Err(error),
                // A run can wreck its copy in any way.
                Err(_) => self.discard(&site)?,
            }
        }
        self.recover()?;
        let (site, lock) = self.new_site("scratch", &self.label())?;
        let filled = self.refill(&site, None, &loan, on_event);
        let filled = self.or_discard(&site, filled)?;
        Ok(self.lend(site, lock, filled, loan))
    }

    /// Makes a first copy, if there is none, so that the first run need not.
    pub(crate) fn warm_scratch(
        &self,
        base: &CommitId,
        recipe: &Recipe,
        installer: &dyn Installer,
        on_event: OnEvent,
    ) -> Result<()> {
        let area = self.area("scratch")?;
        if self.sites().iter().any(|site| site.path.starts_with(&area)) {
            return Ok(());
        }
        let request = ScratchRequest {
            tree: &self.repo.tree_of(base)?,
            head: Some(base),
            recipe,
            files: &self.carried_files()?,
        };
        self.scratch(&request, installer, on_event)?.give_back()
    }

    fn lend(
        &self,
        site: Site,
        lock: Lock,
        (holding, placed): (Holding, Vec<PathBuf>),
        loan: Loan,
    ) -> Scratch {
        let mirror = mirror_of(&site, self.repo.program());
        Scratch {
            site,
            mirror,
            holding,
            detected: loan.needs.detected,
            placed,
            _lock: lock,
        }
    }

    /// The free copy that needs the least work.
    fn free_copy(&self, needs: &Needs) -> Option<(Site, Lock, Holding)> {
        let holding = |site: &Site| record::recall::<Holding>(&site.file(SCRATCH));
        let mut copies: Vec<_> = self
            .sites()
            .into_iter()
            .filter_map(|site| Some((holding(&site)?, site)))
            .collect();
        copies.sort_by_cached_key(|(held, site)| {
            (
                !Receipt::of(site).meets(needs, site),
                held.borrower != self.repo.root(),
                disk::age(&site.file(SCRATCH)),
            )
        });
        copies.into_iter().find_map(|(_, site)| {
            let is_returning = site.is(RETURNING) && disk::age(&site.file(RETURNING)) < PATIENCE;
            let lock = Lock::within(
                &site.state,
                if is_returning {
                    PATIENCE
                } else {
                    Duration::ZERO
                },
            )?;
            let held = holding(&site)?;
            Some((site, lock, held))
        })
    }

    fn refill(
        &self,
        site: &Site,
        before: Option<Holding>,
        loan: &Loan,
        on_event: OnEvent,
    ) -> Result<(Holding, Vec<PathBuf>)> {
        let Loan {
            request,
            needs,
            installer,
        } = loan;
        let mirror = mirror_of(site, self.repo.program());
        disk::remove(&site.file(RETURNING))?;
        mirror.reflect(self.repo, request.head)?;
        let before = before
            .map(|holding| self.make_clean(site, &mirror, holding, loan, on_event))
            .transpose()?
            .flatten();
        // If this process dies before the files are those of one known tree, the copy is discarded.
        disk::remove(&site.file(SCRATCH))?;

        let started = SystemTime::now();
        let installation = Installation::begin(self, site, needs)?;
        let known = before
            .as_ref()
            .filter(|_| !installation.pruned)
            .map(|holding| &holding.tree);
        let is_sparse = site.path.join(".git/info/sparse-checkout").exists();
        mirror.check_out(known.filter(|_| !is_sparse), request.tree)?;
        if is_sparse {
            self.add_files_outside_patterns(&mirror, request)?;
        }
        let mut holding = Holding {
            tree: request.tree.clone(),
            shape: needs.shape.clone(),
            borrower: self.repo.root().to_owned(),
            checked_out: SystemTime::now(),
            caches: needs.caches.clone(),
            submodules: Vec::new(),
            is_clean: false,
            tainted: Vec::new(),
        };
        mirror.hand_over()?;
        holding.submodules = mirror.check_out_submodules(self.repo, request.tree, &self.state)?;
        record::write(&site.file(SCRATCH), &holding)?;

        let mut placed = Vec::new();
        for file in request.files {
            placed.extend(file.place(&site.path)?.then(|| PathBuf::from(&file.path)));
        }
        let receipt = installation.finish(&|| mirror.git([]), *installer, on_event);
        let receipt = receipt.inspect_err(|_| {
            placed
                .iter()
                .for_each(|path| drop(disk::remove(&site.path.join(path))))
        })?;
        if before.is_none() {
            needs
                .caches
                .warm(&site.path, &self.cache_sources(), started, on_event);
        }
        let ours = [
            needs.caches.paths(),
            needs.caches.build_records(&site.path),
            placed.clone(),
        ]
        .concat();
        mirror.exclude(
            ours.iter()
                .chain(receipt.products())
                .map(|path| exact_pattern(&path.to_string_lossy())),
        )?;
        Ok((holding, placed))
    }

    /// Clears away what the last run left. If git could not take the files from there to the new
    /// tree, it empties the copy and returns nothing.
    fn make_clean(
        &self,
        site: &Site,
        mirror: &Mirror,
        mut holding: Holding,
        loan: &Loan,
        on_event: OnEvent,
    ) -> Result<Option<Holding>> {
        let differences = self
            .repo
            .differences(Some(&holding.tree), loan.request.tree)?;
        let loses_submodule = |change: &Difference| {
            !change.is_submodule()
                && holding
                    .submodules
                    .iter()
                    .any(|path| path == Path::new(&change.path))
        };
        if holding.shape != loan.needs.shape
            || differences
                .iter()
                .any(|change| checkout::changes_attributes(change) || loses_submodule(change))
        {
            disk::remove(&site.file(SCRATCH))?;
            Receipt::default().save(site)?;
            let everything = disk::children(&site.path)
                .into_iter()
                .filter(|path| !path.ends_with(".git"));
            everything
                .chain([mirror.index.clone()])
                .try_for_each(|path| self.throw_away(&path))?;
            return Ok(None);
        }
        // Caches that the new tree does not have are leftovers like any other.
        if !holding.is_clean || holding.caches != loan.needs.caches {
            holding.caches = loan.needs.caches.clone();
            clean(site, mirror, &mut holding)?;
        }
        holding
            .tainted
            .iter()
            .for_each(|path| on_event(Event::Tainted(path.display().to_string())));
        if !differences.is_empty() {
            holding
                .caches
                .before_checkout(&site.path, holding.checked_out)?;
        }
        Ok(Some(holding))
    }

    /// A change must be checked even where it lies outside the sparse patterns.
    fn add_files_outside_patterns(&self, mirror: &Mirror, request: &ScratchRequest) -> Result<()> {
        let start = Task::at(self.repo)?
            .map(|task| task.start)
            .or(request.head.cloned());
        let start: Option<TreeId> = start.map(|commit| self.repo.tree_of(&commit)).transpose()?;
        let changes = self.repo.differences(start.as_ref(), request.tree)?;
        let is_missing = |change: &&Difference| {
            change.new.is_some()
                && !disk::exists(&mirror.root.join(&change.path))
                && disk::exists(&self.repo.root().join(&change.path))
        };
        let paths: String = changes
            .iter()
            .filter(is_missing)
            .map(|change| format!("{}\0", change.path))
            .collect();
        if !paths.is_empty() {
            mirror
                .git([
                    "checkout-index",
                    "--ignore-skip-worktree-bits",
                    "-z",
                    "--stdin",
                ])
                .stdin(paths)
                .run()?;
        }
        Ok(())
    }
}
