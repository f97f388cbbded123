//! A task, from its start to its pull request.

use std::path::PathBuf;

use ibni_evidence::Concern;
use ibni_pipeline::Result;
use ibni_pipeline::publish::PublishOptions;
use ibni_pipeline::tasks::PrepareOptions;
use rmcp::model::CallToolResult;
use schemars::JsonSchema;
use serde::Deserialize;

use super::Tool;
use crate::call::{Call, Place};
use crate::reply;

/// Make a task: a worktree and branch with their own ports and dependencies. Work in the path that
/// it returns.
#[derive(Deserialize, JsonSchema)]
pub(super) struct Prepare {
    /// A short name, such as `edit-quantity`.
    name: String,
    /// What must be true when the task is finished, a sentence each.
    #[serde(default)]
    done: Vec<String>,
    /// Where to start, instead of the default branch.
    base: Option<String>,
    /// A folder in the repository. Default: where the server was started.
    #[serde(default)]
    path: PathBuf,
}

impl Tool for Prepare {
    const NAME: &str = "prepare";
    const GOES_ON: bool = true;

    fn call(self, call: &Call) -> Result<CallToolResult> {
        let options = PrepareOptions {
            done: self.done,
            base: self.base,
            cancel: call.cancel.clone(),
            ..PrepareOptions::named(self.name)
        };
        let checkout = call.ibni.checkout(&call.dir.join(self.path), None)?;
        reply::object(&checkout.prepare(&options, &mut |progress| call.report(progress))?)
    }
}

/// The repository's tasks, each with its path and its gate.
#[derive(Deserialize, JsonSchema)]
pub(super) struct List {
    #[serde(flatten)]
    place: Place,
}

impl Tool for List {
    const NAME: &str = "list";
    const ONLY_READS: bool = true;

    fn call(self, call: &Call) -> Result<CallToolResult> {
        reply::object(&call.checkout(&self.place)?.tasks()?)
    }
}

/// The gate's verdict on what is on disk, and the next thing to do. It runs nothing.
#[derive(Deserialize, JsonSchema)]
pub(super) struct Status {
    #[serde(flatten)]
    place: Place,
}

impl Tool for Status {
    const NAME: &str = "status";
    const ONLY_READS: bool = true;

    fn call(self, call: &Call) -> Result<CallToolResult> {
        reply::object(&call.checkout(&self.place)?.status()?)
    }
}

/// Record what done means for a task.
#[derive(Deserialize, JsonSchema)]
pub(super) struct Done {
    /// What must be true, a sentence each.
    criteria: Vec<String>,
    /// Replace the criteria so far, instead of adding to them.
    #[serde(default)]
    replace: bool,
    #[serde(flatten)]
    place: Place,
}

impl Tool for Done {
    const NAME: &str = "done";

    fn call(self, call: &Call) -> Result<CallToolResult> {
        reply::object(
            &call
                .checkout(&self.place)?
                .done(&self.criteria, self.replace)?,
        )
    }
}

/// Push exactly the commit that passed, and open or update its pull request with the evidence. It
/// never forces and never merges.
#[derive(Deserialize, JsonSchema)]
pub(super) struct Publish {
    /// Default: the commit's subject.
    title: Option<String>,
    /// What changed and why, in Markdown. ibni writes the results itself.
    summary: Option<String>,
    /// Go ahead with only verify passed, and list what is missing.
    #[serde(default)]
    draft: bool,
    /// What the person must do before merging, in words that follow "Safe once you".
    #[serde(default)]
    safe_once: Vec<String>,
    /// What the person must decide.
    #[serde(default)]
    decisions: Vec<String>,
    /// Make every check and return the body, but send nothing.
    #[serde(default)]
    dry_run: bool,
    #[serde(flatten)]
    place: Place,
}

impl Tool for Publish {
    const NAME: &str = "publish";
    const GOES_ON: bool = true;

    fn call(self, call: &Call) -> Result<CallToolResult> {
        let Self {
            title,
            summary,
            draft,
            safe_once,
            decisions,
            dry_run,
            place,
        } = self;
        let concerns = safe_once
            .into_iter()
            .map(Concern::safe_once)
            .chain(decisions.into_iter().map(Concern::decision));
        let options = PublishOptions {
            draft,
            title,
            summary,
            concerns: concerns.collect(),
            dry_run,
            no_pull_request: false,
        };
        reply::object(&call.checkout(&place)?.publish(&options)?)
    }
}
