//! A user's checkout on `main`, a plain worktree on `side`, and a task.

use std::cell::Cell;
use std::path::{Path, PathBuf};

use ibni_git::{Git, Repo};
use ibni_guard::{Action, Guard, Refusal, RepoFacts, Repository, Task};
use ibni_testkit::{Folder, World};

pub(crate) struct Shop {
    pub(crate) checkout: Folder,
    pub(crate) task: Task,
    pub(crate) side: PathBuf,
    pub(crate) state: PathBuf,
    pub(crate) opened: Cell<usize>,
}

impl Shop {
    pub(crate) fn new() -> Self {
        let world = World::new();
        let checkout = world.project("shop", &[("price.txt", "250")]);
        let (state, side) = (world.path("state"), world.path("side"));
        let worktree = state.join("worktrees/cart");
        for (branch, dir) in [("ibni/cart", &worktree), ("side", &side)] {
            checkout.git(&["worktree", "add", "-b", branch, dir.to_str().unwrap()]);
        }
        let task = Task {
            name: "cart".into(),
            branch: "ibni/cart".into(),
            target: "main".into(),
            worktree,
            checkout: checkout.path().to_owned(),
        };
        Self {
            checkout,
            task,
            side,
            state,
            opened: Cell::new(0),
        }
    }

    pub(crate) fn act(&self, cwd: &Path, action: Action<'_>) -> Option<Refusal> {
        let vars = [
            ("HOME", self.state.parent().unwrap()),
            ("SHOP", self.checkout.path()),
            ("TASK", &self.task.worktree),
            ("SIDE", &self.side),
            ("STATE", &self.state),
        ];
        Guard::new(self)
            .with_state(&self.state)
            .with_vars(vars.map(|(name, path)| (name.to_owned(), path.display().to_string())))
            .judge(cwd, action)
    }

    pub(crate) fn judge(&self, cwd: &Path, command: &str) -> Option<Refusal> {
        self.act(cwd, Action::Shell(command))
    }
}

impl RepoFacts for Shop {
    fn task_at(&self, path: &Path) -> Option<Task> {
        path.starts_with(&self.task.worktree)
            .then(|| self.task.clone())
    }

    fn tasks(&self, _: &Path) -> Vec<Task> {
        vec![self.task.clone()]
    }

    fn repository(&self, dir: &Path) -> Option<Repository> {
        self.opened.set(self.opened.get() + 1);
        let git = Git::new(self.checkout.world().vars());
        Some(Repository::read(&Repo::discover(&git, dir).ok()?).unwrap())
    }
}
