//! The steps that an agent also runs one at a time.

use ibni_evidence::Kind;
use ibni_pipeline::Result;
use ibni_pipeline::prove::ProveOptions;
use ibni_pipeline::qa::QaOptions;
use ibni_pipeline::suites::TestOptions;
use rmcp::model::CallToolResult;
use schemars::JsonSchema;
use serde::Deserialize;

use super::Tool;
use crate::call::{Call, Place, Wait};

/// Run a test suite in a fresh environment with its services, and see which assertion fails.
#[derive(Deserialize, JsonSchema)]
pub(super) struct Tests {
    kind: Suite,
    /// Only these files, from the suite's directory.
    #[serde(default)]
    files: Vec<String>,
    /// Only the test files that this change touches.
    #[serde(default)]
    changed: bool,
    #[serde(flatten)]
    place: Place,
    #[serde(flatten)]
    wait: Wait,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[schemars(inline)]
enum Suite {
    Unit,
    Integration,
    Playwright,
}

impl Tool for Tests {
    const NAME: &str = "tests";

    fn call(self, call: &Call) -> Result<CallToolResult> {
        let kind = match self.kind {
            Suite::Unit => Kind::Unit,
            Suite::Integration => Kind::Integration,
            Suite::Playwright => Kind::Playwright,
        };
        let options = TestOptions {
            kind,
            files: self.files,
            changed: self.changed,
        };
        call.follow(&self.wait, || {
            call.checkout(&self.place)?.run_tests(&options)
        })
    }
}

/// See each new test fail without the change, then pass with it.
#[derive(Deserialize, JsonSchema)]
pub(super) struct Prove {
    /// Unified diffs that each break the code in a way that a new test should catch.
    #[serde(default)]
    breaks: Vec<String>,
    /// Tests that cannot be made to fail. The pull request shows each reason.
    #[serde(default)]
    unproven: Vec<Unproven>,
    #[serde(flatten)]
    place: Place,
    #[serde(flatten)]
    wait: Wait,
}

#[derive(Deserialize, JsonSchema)]
#[schemars(inline)]
struct Unproven {
    test: String,
    why: String,
}

impl Tool for Prove {
    const NAME: &str = "prove";

    fn call(self, call: &Call) -> Result<CallToolResult> {
        let options = ProveOptions {
            breaks: (1..)
                .map(|number| format!("break {number}"))
                .zip(self.breaks)
                .collect(),
            unproven: self
                .unproven
                .into_iter()
                .map(|unproven| (unproven.test, unproven.why))
                .collect(),
            ..ProveOptions::default()
        };
        call.follow(&self.wait, || call.checkout(&self.place)?.prove(&options))
    }
}

/// Start the app and check its pages in a browser at each viewport. Then look at the pictures
/// with `screenshot`.
#[derive(Deserialize, JsonSchema)]
pub(super) struct Qa {
    /// Only these paths, such as `/orders`. The gate counts only a run over every page.
    #[serde(default)]
    pages: Vec<String>,
    /// Check these addresses of an app that is already running, instead of the task's.
    #[serde(default)]
    urls: Vec<String>,
    #[serde(flatten)]
    place: Place,
    #[serde(flatten)]
    wait: Wait,
}

impl Tool for Qa {
    const NAME: &str = "qa";

    fn call(self, call: &Call) -> Result<CallToolResult> {
        let options = QaOptions {
            pages: self.pages,
            ..QaOptions::default()
        };
        call.follow(&self.wait, || match self.urls.is_empty() {
            true => call.checkout(&self.place)?.qa(&options),
            false => call.ibni.qa_of(&self.urls, &options),
        })
    }
}

/// Decline a reviewer's finding that is wrong. The pull request shows the reason, and declining a
/// blocker or a major leaves the merge to the person's decision.
#[derive(Deserialize, JsonSchema)]
pub(super) struct Decline {
    /// The finding's id.
    id: String,
    /// Why it is wrong.
    why: String,
    #[serde(flatten)]
    place: Place,
    #[serde(flatten)]
    wait: Wait,
}

impl Tool for Decline {
    const NAME: &str = "decline_finding";

    fn call(self, call: &Call) -> Result<CallToolResult> {
        call.follow(&self.wait, || {
            call.checkout(&self.place)?
                .decline_finding(&self.id, &self.why)
        })
    }
}
