use std::collections::BTreeSet;
use std::sync::{Arc, Mutex};

use ibni_git::{Git, Repo};
use ibni_process::Env;
use ibni_testkit::{Folder, Ran, World};
use ibni_worktree::{
    BoxError, Event, Install, Installer, Ports, Recipe, Request, Scratch, ScratchRequest,
    SweepOptions, Swept, Task, Workshop, WorktreeError,
};

/// Runs installs for real, and notes what it was told.
#[derive(Default)]
pub(crate) struct Host {
    env: Env,
    events: Mutex<Vec<Event>>,
    pub(crate) port_owners: Mutex<BTreeSet<String>>,
}

impl Installer for Host {
    fn env(&self) -> &Env {
        &self.env
    }

    fn run(&self, job: &Install<'_>) -> Result<(), BoxError> {
        let ran = shell(job.command, job.dir, job.env);
        (ran.code == Some(0))
            .then_some(())
            .ok_or(ran.to_string().into())
    }
}

impl Ports for Host {
    fn reserve(&self, owner: &str) -> Result<Vec<u16>, BoxError> {
        self.port_owners.lock().unwrap().insert(owner.to_owned());
        Ok(vec![20000])
    }

    fn release(&self, owner: &str) {
        self.port_owners.lock().unwrap().remove(owner);
    }
}

fn shell(command: &str, dir: &std::path::Path, env: &Env) -> Ran {
    Ran::of(
        std::process::Command::new("sh")
            .args(["-ec", command])
            .current_dir(dir)
            .env_clear()
            .envs(env.iter()),
    )
}

pub(crate) fn run_in(scratch: &Scratch, shop: &Shop, command: &str) -> Ran {
    shell(
        command,
        &scratch.path().join(&shop.recipe.project),
        &scratch.env(&shop.host.env),
    )
}

/// A checkout, with the workshop of its repository.
#[derive(Clone)]
pub(crate) struct Shop {
    folder: Folder,
    pub(crate) recipe: Recipe,
    pub(crate) host: Arc<Host>,
}

impl std::ops::Deref for Shop {
    type Target = Folder;

    fn deref(&self) -> &Folder {
        &self.folder
    }
}

impl Shop {
    pub(crate) fn new(files: &[(&str, &str)]) -> Self {
        Self::at(World::new().project("shop", files))
    }

    pub(crate) fn at(folder: Folder) -> Self {
        let host = Host {
            env: folder.world().vars().collect(),
            ..Host::default()
        };
        Self {
            folder,
            recipe: Recipe::default(),
            host: Arc::new(host),
        }
    }

    pub(crate) fn with_setup(mut self, setup: &str) -> Self {
        self.recipe.setup = Some(setup.to_owned());
        self
    }

    pub(crate) fn repo(&self) -> Repo {
        let repo = Repo::discover(&Git::new(self.world().vars()), self.path()).unwrap();
        repo.with_private_objects(&self.world().path("state/objects"))
            .unwrap()
    }

    pub(crate) fn workshop<T>(&self, act: impl FnOnce(&Workshop, &Repo) -> T) -> T {
        let repo = self.repo();
        act(
            &Workshop::open(&self.world().path("state"), &repo, &*self.host).unwrap(),
            &repo,
        )
    }

    fn note(&self) -> impl FnMut(Event) {
        self.host.events.lock().unwrap().clear();
        |event| self.host.events.lock().unwrap().push(event)
    }

    /// What the last operation reported, a line each.
    pub(crate) fn said(&self) -> String {
        self.host
            .events
            .lock()
            .unwrap()
            .iter()
            .map(|event| format!("{event}\n"))
            .collect()
    }

    pub(crate) fn try_prepare(&self, name: &str) -> Result<Task, WorktreeError> {
        self.workshop(|workshop, repo| {
            let target = repo.default_target().unwrap();
            let request = Request {
                name,
                base: &repo.resolve(&target.reference()).unwrap(),
                target: &target,
                recipe: &self.recipe,
            };
            workshop.prepare(&request, &*self.host, &mut self.note())
        })
    }

    #[track_caller]
    pub(crate) fn prepare(&self, name: &str) -> Self {
        let task = self
            .try_prepare(name)
            .unwrap_or_else(|error| panic!("{error}"));
        Self {
            folder: self.world().folder(task.path),
            ..self.clone()
        }
    }

    pub(crate) fn replenish(&self, count: usize) {
        self.workshop(|workshop, repo| {
            workshop.replenish(
                &repo.resolve("origin/main").unwrap(),
                &self.recipe,
                count,
                &*self.host,
                &mut self.note(),
            )
        })
        .unwrap();
    }

    pub(crate) fn task(&self) -> Task {
        Task::at(&self.repo()).unwrap().unwrap()
    }

    /// Borrows a copy of what is on disk.
    #[track_caller]
    pub(crate) fn scratch(&self) -> Scratch {
        let lent = self.workshop(|workshop, repo| {
            let excludes = Task::at(repo)
                .unwrap()
                .map(|task| task.excludes())
                .unwrap_or_default();
            let snapshot = repo.snapshot_ignoring(&excludes).unwrap();
            let files = workshop.carried_files().unwrap();
            let request = ScratchRequest {
                tree: &snapshot.tree,
                head: snapshot.head.as_ref(),
                recipe: &self.recipe,
                files: &files,
            };
            workshop.scratch(&request, &*self.host, &mut self.note())
        });
        lent.unwrap_or_else(|error| panic!("{error}"))
    }

    /// Runs a command on a copy of what is on disk.
    #[track_caller]
    pub(crate) fn check(&self, command: &str) -> Ran {
        let scratch = self.scratch();
        let ran = run_in(&scratch, self, command);
        scratch.give_back().unwrap();
        ran
    }

    /// Runs the detected verify command there.
    #[track_caller]
    pub(crate) fn verify(&self) -> Ran {
        let scratch = self.scratch();
        let ran = run_in(
            &scratch,
            self,
            &scratch.detected().verify().unwrap().command,
        );
        assert_eq!(scratch.altered().unwrap(), [""; 0]);
        scratch.give_back().unwrap();
        ran
    }

    pub(crate) fn sweep(&self) -> Swept {
        self.workshop(|workshop, _| workshop.sweep(&SweepOptions::default()))
            .unwrap()
    }

    pub(crate) fn push(&self) {
        self.commit("Move on");
        self.git(&["push", "--quiet", "origin", "main"]);
    }

    pub(crate) fn status(&self) -> String {
        self.git(&["status", "--porcelain"])
    }
}

#[track_caller]
pub(crate) fn fails(ran: &Ran) {
    assert_ne!(ran.code, Some(0), "{ran}");
}

/// A package whose one dependency is a tarball in the repository, and which `install` locks.
pub(crate) fn node_shop(install: &str, more_scripts: &str) -> Shop {
    let manifest = format!(
        r#"{{"name": "shop", "version": "1.0.0", "dependencies": {{"tax": "file:./tax-1.0.0.tgz"}}, "scripts": {{"test": "node check.js"{more_scripts}}}}}"#
    );
    let shop = Shop::new(&[
        ("package.json", &manifest),
        ("price.js", "module.exports = 250;"),
        (
            "check.js",
            "require('assert').equal(require('./price') + require('tax'), 275);",
        ),
        (
            ".gitignore",
            "node_modules\n.env\ngenerated\n.pnp.*\n.yarn\n",
        ),
    ]);
    let tax = shop.world().folder("package");
    tax.write(
        "package.json",
        r#"{"name": "tax", "version": "1.0.0", "bin": {"tax": "cli.js"}}"#,
    )
    .write("index.js", "module.exports = 25;")
    .script("cli.js", "echo taxed");
    shop.sh(&format!("tar czf tax-1.0.0.tgz -C .. package; {install}"));
    shop.push();
    shop
}

pub(crate) const NPM_INSTALL: &str = "npm install --no-audit --no-fund";
