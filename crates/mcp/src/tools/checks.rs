//! Tools that start runs.

use ibni_evidence::Step;
use ibni_pipeline::Result;
use ibni_pipeline::check::{CheckEvent, CheckOptions};
use ibni_pipeline::verify::VerifyOptions;
use rmcp::model::CallToolResult;
use schemars::JsonSchema;
use serde::Deserialize;

use super::Tool;
use crate::call::{Call, Place, Wait};
use crate::reply;

/// Run every step that this change needs and has not passed, side by side. If some are still
/// running when the wait ends, call it again: it joins them.
#[derive(Deserialize, JsonSchema)]
pub(super) struct Check {
    /// Only these steps: baseline, verify, tests, prove, qa, review.
    #[serde(default)]
    #[schemars(with = "Vec<String>")]
    only: Vec<Step>,
    #[serde(flatten)]
    place: Place,
    #[serde(flatten)]
    wait: Wait,
}

impl Tool for Check {
    const NAME: &str = "check";

    fn call(self, call: &Call) -> Result<CallToolResult> {
        let mut report = |event: CheckEvent<'_>| match event {
            CheckEvent::Progress(step, progress) => call.report(format_args!("{step}: {progress}")),
            CheckEvent::Finished(step, run) => {
                call.report(format_args!("{step}: {}", run.headline))
            }
        };
        let options = CheckOptions { only: self.only };
        reply::object(&call.checkout(&self.place)?.check(
            &options,
            &call.waiting(&self.wait)?,
            &mut report,
        )?)
    }
}

/// Run the project's verify command on a clean copy of what is on disk. On an untouched task this
/// is the baseline.
#[derive(Deserialize, JsonSchema)]
pub(super) struct Verify {
    /// Run on the base instead.
    #[serde(default)]
    base: bool,
    /// Run even if an earlier pass could be reused.
    #[serde(default)]
    rerun: bool,
    #[serde(flatten)]
    place: Place,
    #[serde(flatten)]
    wait: Wait,
}

impl Tool for Verify {
    const NAME: &str = "verify";

    fn call(self, call: &Call) -> Result<CallToolResult> {
        let options = VerifyOptions {
            base: self.base,
            rerun: self.rerun,
        };
        call.follow(&self.wait, || call.checkout(&self.place)?.verify(options))
    }
}
