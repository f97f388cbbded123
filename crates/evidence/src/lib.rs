//! What ran, on which code, with what result; and whether that is enough to push it.
//!
//! A [`Run`] is one execution of one [`Kind`] on one git tree. The [`gate`] is a pure function of
//! a [`Policy`], a [`Change`] and the runs so far. It is the only source of a [`Cleared`] commit,
//! which is what a push takes. A [`Store`] keeps the runs; the `sqlite` feature, on by default,
//! provides one. Without that feature this crate does no I/O.
//!
//! ```
//! use ibni_evidence::{Facts, Kind, Outcome, Policy, Run, Subject, gate};
//!
//! let subject = Subject::new("my-repository", "/src/shop", "4b825dc6".into());
//! let policy = Policy::verified_by("npm test");
//! let mut facts = Facts::new(subject.clone());
//! assert!(!gate::judge(&policy, &facts).open);
//!
//! let mut run = Run::new(Kind::Verify, subject, "npm test");
//! run.finish(Outcome::Passed);
//! facts.runs.push(run);
//! assert!(gate::judge(&policy, &facts).open);
//! ```

pub mod case;
mod change;
pub mod flow;
pub mod gate;
mod ids;
mod journal;
mod policy;
pub mod proof;
pub mod qa;
pub mod review;
mod run;
mod store;
mod words;

pub use change::{Change, ChangedFile, FileKind};
pub use gate::{Cleared, Concern, Facts, Gate, MergeCall, Next, Step, StepState};
pub use ids::{CommitId, RunId, TreeId};
pub use journal::{Acceptance, Criterion, Entry, Journal, Publication, Seal};
pub use policy::{Policy, Suite};
pub use run::{Cleanup, CleanupState, Freshness, Kind, Outcome, Reuse, Run, State, Subject};
#[cfg(feature = "sqlite")]
pub use store::SqliteStore;
pub use store::{RunQuery, Store, StoreError};
pub use words::{UnknownWord, counted, listed, one_line, span};
