//! Tools that read or stop a run.

use ibni_pipeline::Result;
use rmcp::model::CallToolResult;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use super::Tool;
use crate::call::{Call, Wait};
use crate::reply;

const LOG_PAGE: usize = 16_000;

/// A run's result, waiting for it if it has not finished. It starts nothing.
#[derive(Deserialize, JsonSchema)]
pub(super) struct Run {
    /// The run's id.
    id: String,
    #[serde(flatten)]
    wait: Wait,
}

impl Tool for Run {
    const NAME: &str = "run";
    const ONLY_READS: bool = true;

    fn call(self, call: &Call) -> Result<CallToolResult> {
        call.follow(&self.wait, || call.ibni.run(&self.id.into()))
    }
}

/// A page of a run's log: its end, unless `from` is given.
#[derive(Deserialize, JsonSchema)]
pub(super) struct Log {
    /// The run's id.
    id: String,
    /// The byte to start at, such as 0 or an earlier page's `to`.
    from: Option<usize>,
}

impl Tool for Log {
    const NAME: &str = "log";
    const ONLY_READS: bool = true;

    fn call(self, call: &Call) -> Result<CallToolResult> {
        let log = ibni_process::plain(&call.ibni.log(&self.id.into())?.log);
        let from = log.ceil_char_boundary(self.from.unwrap_or(log.len().saturating_sub(LOG_PAGE)));
        let to = log.ceil_char_boundary(from + LOG_PAGE);
        reply::object(&json!({ "log": log[from..to], "from": from, "to": to, "length": log.len() }))
    }
}

/// Cancel a run, and return when all that it started has stopped.
#[derive(Deserialize, JsonSchema)]
pub(super) struct Cancel {
    /// The run's id.
    id: String,
}

impl Tool for Cancel {
    const NAME: &str = "cancel";

    fn call(self, call: &Call) -> Result<CallToolResult> {
        reply::run(call.ibni.cancel(&self.id.into())?)
    }
}
