//! What comes after a pull request is opened.

use std::time::Duration;

use ibni_pipeline::Result;
use ibni_pipeline::publish::CiOptions;
use ibni_pipeline::tasks::PrepareOptions;
use rmcp::model::CallToolResult;
use schemars::JsonSchema;
use serde::Deserialize;

use super::Tool;
use crate::call::{Call, Place, Wait};
use crate::reply;

/// How long a commit's checks get to appear.
const GRACE: Duration = Duration::from_secs(60);

/// Follow the CI checks of the published commit. While they are pending, call it again.
#[derive(Deserialize, JsonSchema)]
pub(super) struct CiWait {
    #[serde(flatten)]
    place: Place,
    #[serde(flatten)]
    wait: Wait,
}

impl Tool for CiWait {
    const NAME: &str = "ci_wait";
    const ONLY_READS: bool = true;

    fn call(self, call: &Call) -> Result<CallToolResult> {
        let options = CiOptions {
            timeout: self.wait.limit()?,
            grace: GRACE,
            cancel: call.cancel.clone(),
        };
        reply::object(
            &call
                .checkout(&self.place)?
                .ci_wait(&options, &mut |progress| call.report(progress))?,
        )
    }
}

/// Bring the target branch's new commits into the task.
#[derive(Deserialize, JsonSchema)]
pub(super) struct Sync {
    #[serde(flatten)]
    place: Place,
}

impl Tool for Sync {
    const NAME: &str = "sync";
    const GOES_ON: bool = true;

    fn call(self, call: &Call) -> Result<CallToolResult> {
        reply::object(&call.checkout(&self.place)?.sync()?)
    }
}

/// Find or rebuild the task of an open pull request, with its comments and checks.
#[derive(Deserialize, JsonSchema)]
pub(super) struct Resume {
    /// The pull request's address.
    url: String,
    #[serde(flatten)]
    place: Place,
}

impl Tool for Resume {
    const NAME: &str = "resume";
    const GOES_ON: bool = true;

    fn call(self, call: &Call) -> Result<CallToolResult> {
        let options = PrepareOptions {
            cancel: call.cancel.clone(),
            ..PrepareOptions::named("")
        };
        reply::object(&call.checkout(&self.place)?.resume(
            &self.url,
            &options,
            &mut |progress| call.report(progress),
        )?)
    }
}
