//! What a tool has to work with, and the arguments that several tools share.

use std::fmt::Display;
use std::path::PathBuf;
use std::time::Duration;

use ibni_pipeline::runs::{RunView, Waiting};
use ibni_pipeline::{Checkout, Error, Ibni, Result};
use ibni_process::Cancel;
use rmcp::model::CallToolResult;
use schemars::JsonSchema;
use serde::Deserialize;
use tokio::sync::mpsc::UnboundedSender;

use crate::reply;

/// Codex ends a call after a minute.
const USUAL_WAIT: u64 = 45;
const LONGEST_WAIT: u64 = 600;

pub(crate) struct Call {
    pub(crate) ibni: Ibni,
    pub(crate) dir: PathBuf,
    pub(crate) cancel: Cancel,
    pub(crate) progress: UnboundedSender<String>,
}

#[derive(Deserialize, JsonSchema)]
pub(crate) struct Place {
    /// The task's name. Without it, the checkout itself.
    task: Option<String>,
    /// A folder in the repository. Default: where the server was started.
    path: Option<PathBuf>,
}

#[derive(Deserialize, JsonSchema)]
pub(crate) struct Wait {
    /// Seconds to wait (default 45, at most 600). The work goes on afterwards.
    wait: Option<u64>,
}

impl Wait {
    pub(crate) fn limit(&self) -> Result<Duration> {
        match self.wait.unwrap_or(USUAL_WAIT) {
            seconds @ ..=LONGEST_WAIT => Ok(Duration::from_secs(seconds)),
            _ => Err(Error::input(
                "usage",
                format!("`wait` is over the limit of {LONGEST_WAIT} seconds"),
            )
            .hint("wait less, and ask again")),
        }
    }
}

impl Call {
    pub(crate) fn checkout(&self, place: &Place) -> Result<Checkout<'_>> {
        let mut dir = self.dir.clone();
        dir.extend(&place.path);
        self.ibni.checkout(&dir, place.task.as_deref())
    }

    pub(crate) fn report(&self, progress: impl Display) {
        // Nobody listens once the client has left.
        let _ = self.progress.send(progress.to_string());
    }

    pub(crate) fn waiting(&self, wait: &Wait) -> Result<Waiting> {
        Ok(Waiting {
            timeout: Some(wait.limit()?),
            cancel: self.cancel.clone(),
        })
    }

    /// Starts a run, waits for it as `wait` says, and shows it.
    pub(crate) fn follow(
        &self,
        wait: &Wait,
        start: impl FnOnce() -> Result<RunView>,
    ) -> Result<CallToolResult> {
        let waiting = self.waiting(wait)?;
        let mut view = start()?;
        if !view.run.is_finished() {
            self.report(format_args!("{} {}", view.run.kind, view.run.id));
            view = self.ibni.wait(&view.run.id, &waiting, &mut |progress| {
                self.report(progress)
            })?;
        }
        reply::run(view)
    }
}
