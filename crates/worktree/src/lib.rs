//! Tasks and their worktrees, scratch copies for runs, and clean-up that loses nothing.
//!
//! A [`Workshop`] is one repository's share of the state folder. It holds three kinds of checkout:
//! a [`Task`]'s worktree, a [`Spare`] that waits to become one, and a [`Scratch`] copy that is
//! lent to one run at a time. All three are installed the same way, and each install is sealed:
//! while its files are untouched, the next checkout can copy them instead of installing.
//!
//! ```
//! use ibni_git::{Git, Repo};
//! use ibni_process::Env;
//! use ibni_worktree::{BoxError, Install, Installer, NoPorts, Recipe, Request, Workshop};
//!
//! struct Shell(Env);
//! impl Installer for Shell {
//!     fn env(&self) -> &Env {
//!         &self.0
//!     }
//!     fn run(&self, job: &Install) -> Result<(), BoxError> {
//!         let mut shell = std::process::Command::new("sh");
//!         let status = shell.args(["-c", job.command]).current_dir(job.dir).envs(job.env.iter()).status()?;
//!         status.success().then_some(()).ok_or(status.to_string().into())
//!     }
//! }
//!
//! # let world = ibni_testkit::World::new();
//! # let (shop, state, vars) = (world.project("shop", &[("a", "")]), world.path("state"), || world.vars());
//! let repo = Repo::discover(&Git::new(vars()), shop.path())?;
//! let workshop = Workshop::open(&state, &repo, &NoPorts)?;
//! let target = repo.default_target()?;
//! let recipe = Recipe { setup: Some("touch ready".into()), ..Recipe::default() };
//! let request = Request { name: "fix-cart", base: &repo.resolve("main")?, target: &target, recipe: &recipe };
//! let task = workshop.prepare(&request, &Shell(vars().collect()), &mut |event| eprintln!("{event}"))?;
//! assert!(task.path.join("ready").exists());
//! # Ok::<(), BoxError>(())
//! ```

mod caches;
mod carry;
mod checkout;
mod disk;
mod error;
mod event;
mod ignored;
mod install;
mod name;
mod prepare;
mod record;
mod removal;
mod scratch;
mod seams;
mod shield;
mod site;
mod spare;
mod task;
mod tidy;
mod tree_files;
mod workshop;

pub use carry::{CarriedFile, is_env_file};
pub use error::WorktreeError;
pub use event::Event;
pub use install::Recipe;
pub use prepare::Request;
pub use removal::{Kept, Merged, Reason, Removed, SweepOptions, Swept};
pub use scratch::{Scratch, ScratchRequest};
pub use seams::{BoxError, Install, Installer, NoPorts, Ports};
pub use spare::Spare;
pub use task::{Carried, Hold, Task};
pub use tree_files::TreeFiles;
pub use workshop::Workshop;

type Result<T, E = WorktreeError> = std::result::Result<T, E>;
