//! Pushing a commit that the gate cleared, and writing its evidence for a reviewer.
//!
//! [`push`] takes a [`Cleared`](ibni_evidence::Cleared), which only the gate can make. It never
//! forces and never writes to the default branch. [`Body`] turns the gate's verdict into Markdown.
//! Every fact in it comes from the record; the author's text stays text.
//!
//! ```
//! use ibni_evidence::{Facts, Policy, Subject, gate};
//! use ibni_publish::Body;
//!
//! let facts = Facts::new(Subject::new("repository", "/src/shop", "4b825dc6".into()));
//! let gate = gate::judge(&Policy::verified_by("npm test"), &facts);
//! let body = Body { summary: "Fix the total.", commit: &"9d905d54".into(), gate: &gate, facts: &facts };
//! assert!(body.markdown().contains("Needs your decision"));
//! ```

mod body;
mod markdown;
mod push;

pub use body::Body;
pub use push::{Destination, PushError, check_push, push};
