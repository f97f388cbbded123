//! Judges a coding agent's tool call: no objection, or a refusal that names the fix.
//!
//! A shell command is parsed and then followed as a shell would follow it, through `cd`,
//! variables, functions, wrappers and nested shells, with nothing run. Each program that it would
//! start is put to the rules. What only a repository knows, such as where a bare `git push` lands,
//! comes through [`RepoFacts`], which is asked only when a rule needs it.
//!
//! ```
//! use ibni_guard::{Action, Guard, NoRepository, Rule};
//!
//! let guard = Guard::new(&NoRepository);
//! let judge = |command| guard.judge("/shop".as_ref(), Action::Shell(command));
//!
//! assert_eq!(judge("git commit -m 'Never git push --force'"), None);
//! let refusal = judge("sh -c 'git -C api push origin +fix'").unwrap();
//! assert_eq!(refusal.rule, Rule::ForcePush);
//! ```
//!
//! [`Failures`] is the loop breaker: it notices one command failing in one way again and again.

mod args;
mod facts;
mod guard;
mod loops;
mod paths;
mod refusal;
mod rules;
mod shell;

pub use facts::{NoRepository, RepoFacts, Repository, Task};
pub use guard::{Action, Guard};
pub use loops::{Failures, Loop};
pub use refusal::{Refusal, Rule};
