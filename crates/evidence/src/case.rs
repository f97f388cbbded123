//! One test's result, as its runner reported it.

use serde::{Deserialize, Serialize};

/// How one test ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum CaseOutcome {
    /// It ran and passed.
    Passed,
    /// One of its assertions did not hold.
    AssertionFailed,
    /// It raised something other than a failed assertion.
    Errored,
    /// Its set-up failed, or its file did not load.
    SetupError,
    /// It did not run.
    Skipped,
    /// It failed, then passed on a retry.
    Flaky,
}

/// One test in one run.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Case {
    /// Its suites and its own title, joined by ` > `.
    pub name: String,
    /// The file that holds it, relative to the repository's root.
    pub file: Option<String>,
    /// How it ended.
    pub outcome: CaseOutcome,
}
