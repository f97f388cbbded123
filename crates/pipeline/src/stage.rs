//! Where a run's commands happen: a scratch copy of a tree, with ports of its own.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Mutex;

use ibni_evidence::{Subject, TreeId};
use ibni_ports::Lease;
use ibni_process::{Env, Log, Redactor};
use ibni_runs::Site;
use ibni_settings::Project;
use ibni_worktree::{CarriedFile, Hold, Recipe, Scratch, ScratchRequest};
use serde::{Deserialize, Serialize};

use crate::installer::ScopedInstaller;
use crate::{Checkout, Home, Ibni, Result};

/// What every kind of run fixes when it is requested.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Inputs {
    home: Home,
    pub(crate) subject: Subject,
    pub(crate) recipe: Recipe,
    /// Names for offsets in the block of ports.
    pub(crate) ports: BTreeMap<String, u8>,
    /// The ignored files that the run may see.
    pub(crate) files: Vec<CarriedFile>,
    /// Every env file's content, to be masked whether or not the run sees it.
    env_files: Vec<Vec<u8>>,
    /// Copies to clean once the result is out.
    #[serde(skip)]
    used: Mutex<Vec<Scratch>>,
}

/// Which of the checkout's env files a run may see.
#[derive(Clone, Copy)]
pub(crate) enum EnvFiles<'a> {
    All,
    /// Those with these paths from the project. Others may point at a real database.
    Named(&'a [String]),
}

/// A ready copy, lent to one run.
pub(crate) struct Stage {
    pub(crate) scratch: Scratch,
    /// The project's folder in it.
    pub(crate) dir: PathBuf,
    /// The environment for commands there, with the ports.
    pub(crate) env: Env,
    /// The run's log, writing the checkout's path wherever the copy's appears.
    pub(crate) log: Log,
    _ports: Lease,
    _task: Option<Hold>,
}

impl Checkout<'_> {
    pub(crate) fn inputs(
        &self,
        subject: &Subject,
        settings: &Project,
        env_files: EnvFiles<'_>,
    ) -> Result<Inputs> {
        let mut files = self.workshop()?.carried_files()?;
        let contents = files
            .iter()
            .filter(|file| file.is_env())
            .map(|file| file.bytes.clone())
            .collect();
        if let EnvFiles::Named(names) = env_files {
            let named = self.globs(names)?;
            files.retain(|file| !file.is_env() || named.is_match(&file.path));
        }
        Ok(Inputs {
            home: self.ibni.home.clone(),
            subject: subject.clone(),
            recipe: self.recipe(settings),
            ports: settings.ports.clone(),
            files,
            env_files: contents,
            used: Mutex::default(),
        })
    }

    pub(crate) fn recipe(&self, settings: &Project) -> Recipe {
        Recipe {
            project: self.project.clone(),
            setup: settings.setup.clone(),
            caches: settings.caches.clone(),
        }
    }
}

impl Inputs {
    /// For a run that is about no repository, and so stages nothing.
    pub(crate) fn without_checkout(home: &Home, subject: &Subject) -> Self {
        Self {
            home: home.clone(),
            subject: subject.clone(),
            recipe: Recipe::default(),
            ports: BTreeMap::new(),
            files: Vec::new(),
            env_files: Vec::new(),
            used: Mutex::default(),
        }
    }

    pub(crate) fn redactor(&self, env: &Env) -> Redactor {
        self.env_files
            .iter()
            .fold(Redactor::new(env), Redactor::dotenv)
    }

    /// The machine, as the worker sees it. [`Ibni::checkout_of`] finds the checkout again.
    pub(crate) fn open(&self, site: &Site<'_>) -> Result<Ibni> {
        Ibni::open(self.home.clone(), site.env.clone())
    }

    /// Borrows a copy of the run's own snapshot.
    pub(crate) fn stage(&self, site: &Site<'_>) -> Result<Stage> {
        self.stage_of(site, &self.subject.tree, &self.files)
    }

    /// Borrows a copy of any tree of the repository, with these ignored files in it.
    pub(crate) fn stage_of(
        &self,
        site: &Site<'_>,
        tree: &TreeId,
        files: &[CarriedFile],
    ) -> Result<Stage> {
        let ibni = self.open(site)?;
        let checkout = ibni.checkout_of(&self.subject)?;
        let task = checkout.task.as_ref().map(|task| task.hold()).transpose()?;
        let ports = ibni.ports()?.lease()?;
        let inherited = with_ports(
            &checkout.without_own_paths(&site.env),
            &ports.ports(),
            &self.ports,
        );

        let installer = ScopedInstaller {
            env: &inherited,
            scope: site.scope,
            log: site.log,
            cancel: site.cancel,
            names: &self.ports,
        };
        let request = ScratchRequest {
            tree,
            head: self.subject.head.as_ref(),
            recipe: &self.recipe,
            files,
        };
        let scratch = checkout
            .workshop()?
            .scratch(&request, &installer, &mut |event| {
                site.doing(event.to_string())
            })?;
        let log = site.log.rewriting(
            scratch.path().to_string_lossy(),
            self.subject.checkout.to_string_lossy(),
        );
        let dir = scratch.path().join(&self.subject.project);
        Ok(Stage {
            env: scratch.env(&inherited),
            dir,
            log,
            _ports: ports,
            scratch,
            _task: task,
        })
    }

    /// Is done with a copy. It is cleaned after the run's result is recorded.
    pub(crate) fn release(&self, stage: Stage) {
        self.used
            .lock()
            .unwrap_or_else(std::sync::PoisonError::into_inner)
            .push(stage.scratch);
    }

    /// A copy that could not be cleaned now is cleaned by its next borrower.
    pub(crate) fn clean_up(&self) {
        let used = std::mem::take(
            &mut *self
                .used
                .lock()
                .unwrap_or_else(std::sync::PoisonError::into_inner),
        );
        used.into_iter()
            .for_each(|scratch| drop(scratch.give_back()));
    }
}

impl Checkout<'_> {
    /// `env` without the search paths through which a copy would load this checkout's code.
    fn without_own_paths(&self, env: &Env) -> Env {
        let is_own = |entry: &PathBuf| {
            [Some(self.repo.root()), self.repo.main_checkout()]
                .into_iter()
                .flatten()
                .any(|root| entry.starts_with(root))
        };
        let mut env = env.clone();
        for name in ["PATH", "NODE_PATH", "PYTHONPATH"] {
            let is_foreign = |entry: &PathBuf| {
                !is_own(entry) || (name == "PATH" && !entry.ends_with("node_modules/.bin"))
            };
            let kept = env.get(name).and_then(|list| {
                std::env::join_paths(std::env::split_paths(list).filter(is_foreign)).ok()
            });
            if let Some(kept) = kept {
                env.set(name, kept);
            }
        }
        env
    }
}

/// `PORT`, `MEXXI_PORT_0` and so on, and the names that settings give to offsets.
pub(crate) fn port_variables(ports: &[u16], names: &BTreeMap<String, u8>) -> Vec<(String, String)> {
    let numbered = (0..ports.len()).map(|offset| (format!("MEXXI_PORT_{offset}"), offset));
    let named = names
        .iter()
        .map(|(name, offset)| (name.clone(), usize::from(*offset)));
    let offsets = [("PORT".to_owned(), 0)]
        .into_iter()
        .chain(numbered)
        .chain(named);
    offsets
        .filter_map(|(name, offset)| Some((name, ports.get(offset)?.to_string())))
        .collect()
}

pub(crate) fn with_ports(env: &Env, ports: &[u16], names: &BTreeMap<String, u8>) -> Env {
    let mut env = env.clone();
    env.extend(port_variables(ports, names));
    env
}
