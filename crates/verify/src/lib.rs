//! Runs a project's tests and reads what each one did.
//!
//! A [`Suite`] is a shell command in a folder of a checkout. Running it finds each call of a known
//! [`TestRunner`] in that command, looking through package scripts and wrappers, and has the call
//! write a report into a new folder. The reports become [`Case`](ibni_evidence::case::Case)s, with
//! secrets masked and paths relative to the checkout. A pass needs exit 0, a whole report and at
//! least one test that ran. A command with no known runner passes on exit 0, with no cases.
//!
//! ```
//! use ibni_evidence::Outcome;
//! use ibni_process::{Cancel, Containment, Env, Log, Redactor, Scope};
//! use ibni_verify::{Context, Selection, Suite};
//!
//! let (checkout, state) = (tempfile::tempdir()?, tempfile::tempdir()?);
//! std::fs::write(checkout.path().join("a.test.js"), "require('node:test').skip('later')")?;
//!
//! let env = Env::from_iter(std::env::vars_os());
//! let context = Context {
//!     scope: &Scope::open(state.path().join("scopes"), Containment::ProcessGroup)?,
//!     log: &Log::create(state.path().join("log"), Redactor::new(&env))?,
//!     env: &env,
//!     cancel: &Cancel::new(),
//!     temporary: state.path(),
//!     attachments: &state.path().join("attachments"),
//! };
//! let report = Suite::new(checkout.path(), "node --test").run(&Selection::default(), &context)?;
//! assert_eq!(report.outcome, Outcome::NoTests);
//! assert_eq!(report.headline, "no test ran: 1 skipped");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

/// A regular expression that is compiled once.
macro_rules! regex {
    ($pattern:expr) => {{
        static COMPILED: std::sync::LazyLock<regex::Regex> =
            std::sync::LazyLock::new(|| regex::Regex::new($pattern).expect("a valid pattern"));
        &*COMPILED
    }};
}

mod args;
mod cases;
mod checkout;
mod console;
mod detect;
mod diff;
mod follow;
mod judge;
mod junit;
mod package_script;
mod plan;
mod reporting;
mod runners;
mod shell;
mod suite;
mod summary;
mod text;

pub use args::{Args, Word};
pub use cases::Cases;
pub use console::{LogFailure, failure_in_log};
pub use detect::detect_unit_command;
pub use diff::{CaseChange, CaseDiff, diff};
pub use runners::{Call, Chosen, Invocation, Runner, TestRunner, Unreadable};
pub use suite::{Context, Selection, Suite, SuiteError, SuiteReport};
pub use summary::{SUMMARY_BYTES, Tally, describe, summarise};
pub use text::clip;
