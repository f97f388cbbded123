//! Gets a change reviewed by someone who has not seen the builder's reasoning.
//!
//! [`plan`] looks at a [`Request`] and the reports so far. Either the last word stands, or it
//! gives a [`Round`]: a brief for each part of the diff. A [`Reviewer`] answers them, and the
//! checked answers make the next [`Report`]. The first round reads the whole change; later ones
//! read the open findings and what changed since.
//!
//! ```
//! use ibni_evidence::{ChangedFile, FileKind};
//! use ibni_process::{Cancel, Containment, Env, Redactor, Scope};
//! use ibni_review::{Agent, Plan, Program, Request, plan};
//! # let world = ibni_testkit::World::new();
//! # let shop = world.project("shop", &[("price.js", "250\n")]);
//! # shop.write("price.js", "300\n").commit("Raise the price");
//! # let env: Env = world.vars().collect();
//! # let repo = ibni_git::Repo::discover(&ibni_git::Git::new(world.vars()), shop.path())?;
//! # let base = repo.tree_of(&repo.resolve("HEAD~")?)?;
//! # let tree = repo.tree_of(&repo.resolve("HEAD")?)?;
//! # let (copy, state) = (shop.path(), world.path("state"));
//!
//! let request = Request {
//!     repo: &repo,
//!     base: &base,
//!     tree: &tree,
//!     code: tree.as_str(),
//!     files: &[ChangedFile::new("price.js", FileKind::Source, 2)],
//!     criteria: &["The price is 300".into()],
//!     evidence: &[],
//!     redactor: &Redactor::new(&env),
//! };
//! let Plan::Ask(round) = plan(&request, &[])? else { unreachable!() };
//!
//! let program = Program::Shell(r#"echo '{"findings": []}'"#.into());
//! let scope = Scope::open(state.join("scopes"), Containment::ProcessGroup)?;
//! let report = round.ask(&Agent::new(program, copy, &env, &scope, &Cancel::new()), &state)?;
//! assert!(report.passed());
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod agent;
mod answer;
mod brief;
mod decline;
mod fold;
mod plan;
mod reviewer;
mod round;
mod rules;
mod split;

pub use agent::{Agent, Program};
pub use answer::{InvalidAnswer, schema};
pub use decline::{DeclineError, decline};
pub use ibni_evidence::review::Report;
pub use plan::{Plan, PlanError, Request, plan};
pub use reviewer::{Failure, Reply, Reviewer};
pub use round::{Round, SubmitError};
pub use split::split;
