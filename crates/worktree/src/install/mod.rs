//! Brings a checkout's install up to date with as little work as is safe.
//!
//! Each step of the plan has a key over all that decides its result. A [`Receipt`] says which
//! steps a checkout has been through, on which source, and what each left behind.

mod copy;
mod needs;
mod receipt;
mod seal;
mod untracked;

use std::path::PathBuf;

use ibni_ecosystem::Step;
use ibni_git::GitCommand;

use crate::event::OnEvent;
use crate::site::Site;
use crate::{Event, Install, Installer, Result, Workshop, WorktreeError, disk};

pub use needs::Recipe;
pub(crate) use needs::{Needs, environment};
pub(crate) use receipt::Receipt;
use receipt::{Done, RECEIPT};
use seal::Seal;
use untracked::Untracked;

/// One checkout's way from its receipt to its needs.
pub(crate) struct Installation<'a> {
    workshop: &'a Workshop<'a>,
    site: &'a Site,
    needs: &'a Needs,
    /// Each step of the plan, with what still stands of it.
    steps: Vec<(Step<'a>, Option<Done>)>,
    /// Whether anything was deleted.
    pub(crate) pruned: bool,
}

impl<'a> Installation<'a> {
    /// Deletes what no longer stands. Do this before the checkout changes, since a new tracked
    /// file may lie where a product was.
    pub(crate) fn begin(
        workshop: &'a Workshop<'a>,
        site: &'a Site,
        needs: &'a Needs,
    ) -> Result<Self> {
        let mut old = Receipt::of(site).steps;
        let mut steps = Vec::new();
        let mut stale = Vec::new();
        let mut follows_new_install = false;
        for (step, key) in needs.plan().into_iter().zip(&needs.keys) {
            let is_current = |done: &Done| done.source.as_ref() == Some(&needs.source);
            // A plain install's other products can only be had from installing again.
            let stands = |done: &Done| {
                done.key == *key
                    && (done.source.is_some()
                        || step.refresh.is_some()
                        || done.generated.is_empty())
            };
            let mut done = old.iter().position(stands).map(|index| old.remove(index));
            match &mut done {
                Some(done)
                    if step.refresh.is_some() && (!is_current(done) || follows_new_install) =>
                {
                    done.source = None;
                    stale.append(&mut done.generated);
                }
                Some(done) => done.source = Some(needs.source.clone()),
                None => follows_new_install = true,
            }
            steps.push((step, done));
        }
        stale.extend(
            old.into_iter()
                .flat_map(|done| [done.installed, done.generated])
                .flatten(),
        );
        let installation = Self {
            workshop,
            site,
            needs,
            steps,
            pruned: !stale.is_empty(),
        };
        if installation.pruned || installation.has_work() {
            // Until the work is done, nothing here may be trusted or copied.
            disk::remove(&site.file(RECEIPT))?;
        }
        stale
            .iter()
            .try_for_each(|path| workshop.throw_away(&site.path.join(path)))?;
        Ok(installation)
    }

    fn standing(&self) -> impl Iterator<Item = &PathBuf> {
        let done = self.steps.iter().filter_map(|(_, done)| done.as_ref());
        done.flat_map(Done::products)
    }

    /// Does `work` while checking that nobody has edited or deleted any of what still stands.
    pub(crate) fn checking_meanwhile(&self, work: impl FnOnce() -> Result<()>) -> Result<()> {
        let (site, products): (_, Vec<_>) = (self.site, self.standing().cloned().collect());
        let mut is_untouched = products.is_empty();
        rayon::in_place_scope(|scope| {
            scope.spawn(|_| {
                is_untouched |=
                    Seal::read(site).is_some_and(|seal| seal.holds(&site.path, &products));
            });
            work()
        })?;
        match is_untouched {
            true => Ok(()),
            false => Err(copy::altered().into()),
        }
    }

    pub(crate) fn has_work(&self) -> bool {
        self.steps
            .iter()
            .any(|(_, done)| done.as_ref().is_none_or(|done| done.source.is_none()))
    }

    /// Runs, or copies the result of, each step that is due. `git` makes a command for the checkout.
    pub(crate) fn finish(
        self,
        git: &dyn Fn() -> GitCommand,
        installer: &dyn Installer,
        on_event: OnEvent,
    ) -> Result<Receipt> {
        let mut receipt = Receipt {
            steps: Vec::new(),
            caches: self.needs.caches.paths(),
        };
        let mut untracked =
            Untracked::new(&self.site.path, git, self.standing().chain(&receipt.caches));
        if self.has_work() {
            untracked.note_present()?;
        }
        for ((step, done), key) in self.steps.iter().zip(&self.needs.keys) {
            let is_new = done.is_none();
            let mut done = done.clone().unwrap_or_else(|| Done {
                key: key.clone(),
                ..Done::default()
            });
            if done.source.is_none() {
                let copied = is_new && self.copy_from_another(step, key, on_event)?;
                done.portable = (copied || done.portable) && step.refresh.is_none();
                if let Some(command) = if is_new && !copied {
                    Some(step.command)
                } else {
                    step.refresh
                } {
                    self.run(step, command, installer, on_event)?;
                }
                done.add(untracked.new_paths()?, &self.needs.detected.installed());
                done.source = Some(self.needs.source.clone());
            }
            receipt.steps.push(done);
        }
        if self.has_work() {
            Seal::of(&self.site.path, receipt.products(), &receipt.caches)?.write(self.site)?;
        }
        receipt.save(self.site)?;
        Ok(receipt)
    }

    fn run(
        &self,
        step: &Step,
        command: &str,
        installer: &dyn Installer,
        on_event: OnEvent,
    ) -> Result<()> {
        let dir = self.site.path.join(step.folder);
        // A sparse checkout may leave a package out.
        if !dir.is_dir() {
            return Ok(());
        }
        on_event(Event::Installing(command.to_owned()));
        let env = environment(&self.needs.detected, &self.site.path, installer.env());
        let job = Install {
            dir: &dir,
            command,
            env: &env,
            ports: &self.site.ports,
        };
        installer.run(&job).map_err(|cause| WorktreeError::Install {
            command: command.to_owned(),
            cause,
        })
    }

    /// Copies a step's dependencies from any other site where they are untouched.
    fn copy_from_another(&self, step: &Step, key: &str, on_event: OnEvent) -> Result<bool> {
        let Some(unit) = step.unit.filter(|unit| unit.survives_move) else {
            return Ok(false);
        };
        let donor = |site: Site| {
            Some((
                Receipt::of(&site)
                    .steps
                    .into_iter()
                    .find(|done| done.key == key)?,
                site,
            ))
        };
        let mut donors: Vec<_> = self
            .workshop
            .sites()
            .into_iter()
            .filter_map(donor)
            .collect();
        // A task is the likeliest to have been edited.
        donors.sort_by_key(|(done, site)| {
            (
                site.is(crate::site::TASK),
                !done.portable,
                disk::age(&site.file(RECEIPT)),
            )
        });
        for (done, donor) in donors {
            let is_blocked = done
                .installed
                .iter()
                .any(|path| disk::exists(&self.site.path.join(path)));
            // What else it made cannot be had by copying, unless a script will make it again.
            if is_blocked || (step.refresh.is_none() && !done.generated.is_empty()) {
                continue;
            }
            let Some(seal) = Seal::read(&donor) else {
                continue;
            };
            let Err(fault) = copy::sealed(
                &seal,
                &done.installed,
                &donor.path,
                &self.site.path,
                !done.portable,
            ) else {
                on_event(Event::CopiedInstall(unit.ecosystem.clone()));
                return Ok(true);
            };
            done.installed
                .iter()
                .try_for_each(|path| self.workshop.throw_away(&self.site.path.join(path)))?;
            // Every other install of these inputs would name its own folder too.
            if fault.kind() == copy::NOT_PORTABLE {
                break;
            }
        }
        Ok(false)
    }
}
