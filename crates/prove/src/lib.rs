//! Shows that each new test can fail, and names the break that it catches.
//!
//! [`prove`] finds the tests that a [`Change`] adds or alters, sees them pass, and then looks for
//! other code on which each fails an assertion: an [`Earlier`] run's, the base's source, the
//! author's [`Patch`], or a small break in the changed lines. Every such tree is built as git
//! objects, so no file of the user's is touched. A [`Trial`] runs the tests; this crate never knows
//! how. The result is an [`ibni_evidence::proof::Proof`].
//!
//! [`alters_tests`] answers, with no run, whether an edit needs any of this:
//!
//! ```
//! use ibni_prove::alters_tests;
//!
//! let old = b"test('adds', () => { assert.equal(add(1, 2), 3) })";
//! let renamed = b"test(\"sums\", () => {\n  assert.equal(add(1, 2), 3);\n});";
//! let weakened = b"test('adds', () => { add(1, 2) })";
//! assert!(!alters_tests("add.test.js", Some(old), Some(renamed)));
//! assert!(alters_tests("add.test.js", Some(old), Some(weakened)));
//! ```

mod bind;
mod breaks;
mod compare;
mod error;
mod find;
mod judge;
mod search;
mod survey;
mod syntax;
mod trees;
mod trial;

pub use compare::alters_tests;
pub use error::ProveError;
pub use search::{Options, check, prove};
pub use survey::{Change, Role};
pub use trees::Patch;
pub use trial::{Earlier, Exit, Purpose, Ran, Request, Selection, Trial, TrialError};
