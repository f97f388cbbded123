//! Makes a task, from a spare or from nothing.

use std::collections::BTreeSet;
use std::path::Path;
use std::time::SystemTime;

use ibni_git::{CommitId, Repo, Target};

use crate::error::some_of;
use crate::event::OnEvent;
use crate::install::{Installation, Needs, Receipt};
use crate::shield::Shield;
use crate::site::{CLAIM, Claim, Site, TASK};
use crate::spare::Built;
use crate::task::{POINTER, SETTINGS};
use crate::{
    Carried, Event, Installer, Recipe, Result, Task, TreeFiles, Workshop, WorktreeError, checkout,
    disk, name, record,
};

/// The task to make.
#[derive(Clone, Copy, Debug)]
pub struct Request<'a> {
    /// Its name. Its branch will be `agent/NAME`.
    pub name: &'a str,
    /// The branch that it is meant for.
    pub target: &'a Target,
    /// The commit to start from.
    pub base: &'a CommitId,
    /// How to make it ready.
    pub recipe: &'a Recipe,
}

/// All that goes into a ready worktree.
pub(crate) struct Order<'a> {
    pub(crate) base: &'a CommitId,
    pub(crate) needs: Needs,
    pub(crate) to_carry: BTreeSet<String>,
    pub(crate) installer: &'a dyn Installer,
}

impl Workshop<'_> {
    /// Makes a ready task. The user's checkout is only read. A failure leaves nothing behind, and
    /// after a kill the next call clears up.
    pub fn prepare(
        &self,
        request: &Request<'_>,
        installer: &dyn Installer,
        on_event: &mut dyn FnMut(Event),
    ) -> Result<Task> {
        let _name = self.claim_name(request.name)?;
        let order = self.order(request.base, request.recipe, installer, on_event)?;
        if let Some((site, _lock, spare)) = self.take_spare(&order) {
            on_event(Event::TookSpare);
            match self.or_discard(
                &site,
                self.make_from_spare(&site, spare, request, &order, on_event),
            ) {
                // Only the project's own commands would fail again in a new worktree.
                Err(error) if !matches!(error, WorktreeError::Install { .. }) => {}
                made => return made,
            }
        }
        let (mut site, _lock) = self.new_site("trees", &name::slug(request.name))?;
        let made = self.make_anew(&mut site, request, &order, on_event);
        self.or_discard(&site, made)
    }

    pub(crate) fn or_discard<T>(&self, site: &Site, result: Result<T>) -> Result<T> {
        // If undoing fails too, the site stays without a role and is cleared up later.
        result.inspect_err(|_| {
            drop(
                self.discard(site)
                    .and_then(|()| Ok(crate::site::empty_rubbish(&self.state)?)),
            )
        })
    }

    pub(crate) fn order<'a>(
        &self,
        base: &'a CommitId,
        recipe: &Recipe,
        installer: &'a dyn Installer,
        on_event: OnEvent,
    ) -> Result<Order<'a>> {
        let tree = self.repo.tree_of(base)?;
        if TreeFiles::with(self.repo, &tree, |files| files.entry(&recipe.project))?.is_none() {
            return Err(WorktreeError::NoProject(recipe.project.clone()));
        }
        let mut to_carry = self.paths_to_carry(on_event)?;
        let settings = Path::new(&recipe.project)
            .join(SETTINGS)
            .to_string_lossy()
            .into_owned();
        to_carry.extend(
            self.repo
                .root()
                .join(&settings)
                .is_file()
                .then_some(settings),
        );
        TreeFiles::with(self.repo, &tree, |files| {
            to_carry.retain(|path| files.entry(path).is_none())
        })?;
        let needs = Needs::of(
            self.repo,
            &tree,
            recipe,
            &summarise(self.repo.root(), &to_carry),
            installer.env(),
        )?;
        Ok(Order {
            base,
            needs,
            to_carry,
            installer,
        })
    }

    fn make_anew(
        &self,
        site: &mut Site,
        request: &Request,
        order: &Order,
        on_event: OnEvent,
    ) -> Result<Task> {
        self.reserve_ports(site)?;
        let checked_out = SystemTime::now();
        let worktree = checkout::add(self.repo, &site.path, order.base, on_event)?;
        start_branch(site, &worktree, request)?;
        let (carried, unignored) = self.furnish(site, &worktree, order, checked_out, on_event)?;
        finish(site, &worktree, request, &carried, unignored, on_event)
    }

    /// All that follows the checkout of a new worktree. Returns what was carried, and what git
    /// does not ignore.
    pub(crate) fn furnish(
        &self,
        site: &Site,
        worktree: &Repo,
        order: &Order,
        checked_out: SystemTime,
        on_event: OnEvent,
    ) -> Result<(Vec<String>, Vec<String>)> {
        checkout::set_up_submodules(worktree, self.repo, on_event)?;
        let carried = self.carry_to(&site.path, &order.to_carry)?;
        let installation = Installation::begin(self, site, &order.needs)?;
        let receipt = install(installation, site, worktree, order, on_event)?;
        order
            .needs
            .caches
            .warm(&site.path, &self.cache_sources(), checked_out, on_event);
        Ok((
            carried,
            hide_from_git(worktree, &receipt, &order.needs, on_event)?,
        ))
    }

    fn make_from_spare(
        &self,
        site: &Site,
        spare: Built,
        request: &Request,
        order: &Order,
        on_event: OnEvent,
    ) -> Result<Task> {
        let worktree = self.repo.open_checkout(&site.path)?;
        let installation = Installation::begin(self, site, &order.needs)?;
        installation.checking_meanwhile(|| checkout::reset(&worktree, order.base))?;
        let has_moved = spare.base != *order.base;
        if has_moved {
            checkout::run_hook(&worktree, spare.base.as_str(), order.base, on_event)?;
        }
        start_branch(site, &worktree, request)?;
        let carried = self.carry_to(&site.path, &order.to_carry)?;
        let must_look_again = has_moved || installation.has_work() || carried != spare.carried;
        let receipt = install(installation, site, &worktree, order, on_event)?;
        let unignored = if must_look_again {
            hide_from_git(&worktree, &receipt, &order.needs, on_event)?
        } else {
            spare.unignored
        };
        finish(site, &worktree, request, &carried, unignored, on_event)
    }

    /// The checkouts whose caches may be copied, best first.
    pub(crate) fn cache_sources(&self) -> Vec<&Path> {
        let mut sources = Vec::from_iter(
            [self.repo.root()]
                .into_iter()
                .chain(self.repo.main_checkout()),
        );
        sources.dedup();
        sources
    }
}

fn install(
    installation: Installation,
    site: &Site,
    worktree: &Repo,
    order: &Order,
    on_event: OnEvent,
) -> Result<Receipt> {
    let shield = Shield::new(order.installer, worktree, site);
    let receipt = installation.finish(&|| worktree.git::<&str>([]), &shield, on_event)?;
    shield.lift(on_event)?;
    Ok(receipt)
}

pub(crate) fn summarise<'a>(
    root: &Path,
    paths: impl IntoIterator<Item = &'a String>,
) -> Vec<Carried> {
    paths
        .into_iter()
        .filter_map(|path| {
            Some(Carried {
                path: path.clone(),
                digest: record::digest_file(&root.join(path))?,
            })
        })
        .collect()
}

/// The branch tracks nothing, so no push can land on the target, and no configuration is written.
fn start_branch(site: &Site, worktree: &Repo, request: &Request) -> Result<()> {
    let branch = name::branch_for(request.name);
    let reference = format!("refs/heads/{branch}");
    let library = worktree.library();
    let start = library.revparse_single(request.base.as_str())?.id();
    record::write(
        &site.file(CLAIM),
        &Claim {
            branch,
            start: request.base.clone(),
        },
    )?;
    if let Err(error) = library.reference(
        &reference,
        start,
        false,
        &format!("branch: Created from {}", request.target),
    ) {
        // Somebody else's branch may have appeared meanwhile.
        disk::remove(&site.file(CLAIM))?;
        return Err(error.into());
    }
    library.reference_symbolic("HEAD", &reference, true, "ibni: prepare")?;
    Ok(())
}

fn finish(
    site: &Site,
    worktree: &Repo,
    request: &Request,
    carried: &[String],
    unignored: Vec<String>,
    on_event: OnEvent,
) -> Result<Task> {
    if !carried.is_empty() {
        on_event(Event::Carried(carried.to_vec()));
    }
    checkout::warn_of_missing_hooks(worktree, on_event);
    let task = Task {
        id: site.id.clone(),
        name: request.name.to_owned(),
        path: site.path.clone(),
        branch: name::branch_for(request.name),
        target: request.target.clone(),
        start: request.base.clone(),
        project: request.recipe.project.clone(),
        ports: site.ports.clone(),
        carried: summarise(&site.path, carried),
        created_at: jiff::Timestamp::now(),
        state: site.state.clone(),
        unignored,
    };
    record::write(&worktree.git_dir().join(POINTER), &site.state)?;
    record::write(&site.file(TASK), &task)?;
    Ok(task)
}

/// Makes each folder of dependencies or caches that git does not ignore ignore itself, and returns
/// the other untracked files.
fn hide_from_git(
    worktree: &Repo,
    receipt: &Receipt,
    needs: &Needs,
    on_event: OnEvent,
) -> Result<Vec<String>> {
    let root = worktree.root();
    let status = [
        "status",
        "--porcelain",
        "-z",
        "--no-renames",
        "--untracked-files=normal",
        "--ignore-submodules",
    ];
    let entries = worktree
        .git(status)
        .config("core.fsmonitor=false")
        .fields()?;
    let (untracked, changed): (Vec<_>, Vec<_>) =
        entries.iter().partition(|entry| entry.starts_with("??"));
    if !changed.is_empty() {
        let paths: Vec<_> = changed.iter().map(|entry| entry[3..].to_owned()).collect();
        on_event(Event::Warning(format!(
            "setting up changed {}; commit that on the target branch, or every run will count as invalidated",
            some_of(&paths)
        )));
    }
    let ours: Vec<_> = receipt
        .installed()
        .cloned()
        .chain(needs.caches.paths())
        .collect();
    let mut unignored = Vec::new();
    for entry in untracked {
        disk::walk(
            root,
            Path::new(entry[3..].trim_end_matches('/')),
            &mut |path, about| {
                let rules = root.join(path).join(".gitignore");
                let is_ours = ours.iter().any(|own| own == path)
                    || disk::name_of(path).ends_with(".egg-info");
                if about.is_dir() && is_ours && !disk::exists(&rules) {
                    fs_err::write(rules, "*\n")?;
                } else if is_ours || !about.is_dir() {
                    unignored.push(path.to_string_lossy().into_owned());
                }
                Ok(!is_ours)
            },
        )?;
    }
    Ok(unignored)
}
