//! Pushing a commit that the gate cleared, writing its pull request and following its CI.
//!
//! [`push`] takes a [`Cleared`](ibni_evidence::Cleared), which only the gate can make. It never
//! forces and never writes to the default branch. A [`Description`] turns the gate's verdict into
//! Markdown: every fact in it comes from the record, and other people's text stays text. A
//! [`Submission`] puts it on a [`Forge`](forge::Forge), and [`Ci`] reads what happens next.
//!
//! ```
//! use ibni_evidence::{Facts, Policy, Subject, gate};
//! use ibni_publish::{Description, Reports, Summary};
//!
//! let facts = Facts::new(Subject::new("repository", "/src/shop", "4b825dc6".into()));
//! let description = Description {
//!     title: "Fix the total",
//!     summary: &Summary::parse("Totals now include tax. All tests pass!"),
//!     commit: &"9d905d54".into(),
//!     gate: &gate::judge(&Policy::verified_by("npm test"), &facts),
//!     facts: &facts,
//!     reports: &Reports::default(),
//!     template: None,
//!     redactor: &Default::default(),
//! };
//! assert!(description.markdown().contains("**verify** is missing"));
//! ```

mod ci;
mod description;
mod excerpt;
pub mod forge;
mod markdown;
mod push;
mod submit;
mod sync;

pub use ci::{Ci, CiReport, CiState, Reported, Waiting};
pub use description::{Declared, Description, Record, Reports, Summary, TooLong, template_in};
pub use push::{Destination, PushError, check_push, push};
pub use submit::{Submission, SubmitError, Submitted, open_pull};
pub use sync::{SyncError, advance, fetch_pushed, merge_in, rejoined};
