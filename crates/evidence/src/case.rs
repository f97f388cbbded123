//! One test's result, as its runner reported it.

use std::fmt;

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

impl CaseOutcome {
    /// Whether it fails its run.
    pub fn is_failure(self) -> bool {
        matches!(
            self,
            Self::AssertionFailed | Self::Errored | Self::SetupError
        )
    }

    /// Whether it passed in the end.
    pub fn is_pass(self) -> bool {
        matches!(self, Self::Passed | Self::Flaky)
    }
}

impl fmt::Display for CaseOutcome {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Passed => "passed",
            Self::AssertionFailed => "assertion failed",
            Self::Errored => "errored",
            Self::SetupError => "set-up error",
            Self::Skipped => "skipped",
            Self::Flaky => "flaky",
        })
    }
}

/// One test in one run.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Case {
    /// Its suites and its own title, joined by ` > `. Rust's keep their `::`.
    pub name: String,
    /// The file that holds it, relative to the repository's root.
    pub file: Option<String>,
    /// How it ended.
    pub outcome: CaseOutcome,
    /// The line where it starts.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub line: Option<u32>,
    /// How long it took.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub duration_ms: Option<u64>,
    /// Why it failed; for a flaky test, why its first attempt did.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub failure: Option<Box<Failure>>,
    /// What it did, in order.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub steps: Vec<CaseStep>,
    /// The screenshots, traces and videos that it made.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub attachments: Vec<Attachment>,
}

impl Case {
    /// A case of which nothing more is known.
    pub fn new(name: impl Into<String>, file: Option<String>, outcome: CaseOutcome) -> Self {
        Self {
            name: name.into(),
            file,
            outcome,
            line: None,
            duration_ms: None,
            failure: None,
            steps: Vec::new(),
            attachments: Vec::new(),
        }
    }

    /// Whether this stands for a file that did not load or compile, rather than for a test.
    pub fn did_not_load(&self) -> bool {
        self.failure
            .as_ref()
            .is_some_and(|failure| failure.did_not_load)
    }
}

/// Why a test failed.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Failure {
    /// The runner's message.
    pub message: String,
    /// The type of what was raised, such as `TypeError`, or `panic`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub exception: Option<String>,
    /// The innermost of the repository's own files that it came from.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub file: Option<String>,
    /// The line in that file.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub line: Option<u32>,
    /// What the assertion wanted. For Rust, its right-hand side.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub expected: Option<String>,
    /// What the assertion got. For Rust, its left-hand side.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub actual: Option<String>,
    /// The stack trace or failure output, as the runner gave it.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub trace: String,
    /// The calls that led to it in the repository's own files, innermost first.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub frames: Vec<Frame>,
    /// Whether a file did not load or compile, so that its tests never ran.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub did_not_load: bool,
}

/// A place in a stack trace.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Frame {
    /// The file, relative to the repository's root.
    pub file: String,
    /// The line, counted from 1.
    pub line: u32,
}

/// One thing that a test did.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct CaseStep {
    /// What it was.
    pub title: String,
    /// How many steps it is inside.
    pub depth: u32,
    /// How long it took.
    pub duration_ms: u64,
    /// Whether it raised an error.
    pub failed: bool,
}

/// A file that a test made.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Attachment {
    /// What the test or its runner called it, such as `screenshot` or `trace`.
    pub name: String,
    /// Its media type.
    pub content_type: String,
    /// Where it is, relative to the folder that holds the run's attachments.
    pub path: String,
    /// The size of the browser's viewport, such as `390x844`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub viewport: Option<String>,
}
