//! Brings a checkout's install up to date with as little work as is safe.
//!
//! Each step of the plan has a key over all that decides its result. A [`Receipt`] says which
//! steps a checkout has been through, on which source, and what each left behind.

mod copy;
mod needs;
mod seal;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use ibni_ecosystem::Step;
use ibni_git::GitCommand;
use serde::{Deserialize, Serialize};

use crate::event::OnEvent;
use crate::site::Site;
use crate::{Event, Install, Installer, Result, Workshop, WorktreeError, disk, record};

pub use needs::Recipe;
pub(crate) use needs::{Needs, environment};
use seal::Seal;

const RECEIPT: &str = "receipt.json";

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Receipt {
    steps: Vec<Done>,
    /// The checkout's caches, which are no part of any step.
    pub(crate) caches: Vec<PathBuf>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
struct Done {
    key: String,
    /// The source that the project's own scripts last ran on; none if they must run again.
    source: Option<String>,
    /// The dependencies that it installed.
    installed: Vec<PathBuf>,
    /// Whatever else it left behind.
    generated: Vec<PathBuf>,
    /// Whether `installed` is known to hold no path of the checkout that it was made in.
    portable: bool,
}

impl Receipt {
    pub(crate) fn of(site: &Site) -> Self {
        record::recall(&site.file(RECEIPT)).unwrap_or_default()
    }

    pub(crate) fn save(&self, site: &Site) -> std::io::Result<()> {
        record::write(&site.file(RECEIPT), self)
    }

    /// Whether every step that is needed has been done, and what it made is still there.
    pub(crate) fn meets(&self, needs: &Needs, site: &Site) -> bool {
        self.steps.iter().map(|done| &done.key).eq(&needs.keys)
            && self
                .products()
                .all(|path| disk::exists(&site.path.join(path)))
    }

    pub(crate) fn installed(&self) -> impl Iterator<Item = &PathBuf> {
        self.steps.iter().flat_map(|done| &done.installed)
    }

    pub(crate) fn products(&self) -> impl Iterator<Item = &PathBuf> {
        self.steps
            .iter()
            .flat_map(|done| done.installed.iter().chain(&done.generated))
    }

    /// Makes the project's own scripts run again, whatever the source.
    pub(crate) fn forget_source(&mut self) {
        self.steps.iter_mut().for_each(|done| done.source = None);
    }

    /// Deletes what was added to the products since they were sealed, apart from `caches`. Returns
    /// those that were altered, and notes that they must be made again.
    pub(crate) fn inspect(&mut self, site: &Site, caches: &[PathBuf]) -> Result<Vec<PathBuf>> {
        let products: Vec<_> = self.products().cloned().collect();
        let altered = match Seal::read(site) {
            Some(seal) => seal.restore(&site.path, &products, caches)?,
            None => products,
        };
        for done in &mut self.steps {
            if done.installed.iter().any(|path| altered.contains(path)) {
                done.key.clear();
            } else if done.generated.iter().any(|path| altered.contains(path)) {
                done.source = None;
            }
        }
        Ok(altered)
    }
}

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
        let has_work = self.has_work();
        let Self { site, needs, .. } = self;
        let untracked = || -> Result<BTreeSet<PathBuf>> {
            let listing = git()
                .args(["ls-files", "-z", "--others", "--directory"])
                .bytes()?;
            Ok(disk::listed_paths(&listing).map(Path::to_owned).collect())
        };
        let mut known = if has_work {
            untracked()?
        } else {
            BTreeSet::new()
        };
        let (installed, caches) = (needs.detected.installed(), needs.caches.paths());
        let mut receipt = Receipt {
            steps: Vec::new(),
            caches: caches.clone(),
        };
        for ((step, done), key) in self.steps.iter().zip(&needs.keys) {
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
                let now = untracked()?;
                for path in now.difference(&known).filter(|path| !caches.contains(path)) {
                    let is_dependency = installed
                        .iter()
                        .any(|own| path.starts_with(own) || Path::new(own).starts_with(path));
                    if is_dependency {
                        &mut done.installed
                    } else {
                        &mut done.generated
                    }
                    .push(path.clone());
                }
                done.source = Some(needs.source.clone());
                known = now;
            }
            receipt.steps.push(done);
        }
        if has_work {
            Seal::of(&site.path, receipt.products(), &caches)?.write(site)?;
        }
        receipt.save(site)?;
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
