//! Reading and following runs. Nothing here runs anything.

mod view;

use std::collections::HashMap;
use std::time::Duration;

use ibni_evidence::{Kind, Run, RunId, RunQuery, Store};
use ibni_process::{Cancel, read_log};
pub use ibni_runs::Progress;
use ibni_runs::Watch;
use serde::Serialize;
pub(crate) use view::{CASES, REPORT, SUMMARY, waiting_for};
pub use view::{RunRow, RunView};

use crate::{Checkout, Ibni, Result};

/// What a job reports doing when its commands have ended.
pub(crate) const WRAPPING_UP: &str = "checking that no tracked file changed";

/// How to wait for a run.
#[derive(Clone, Debug, Default)]
pub struct Waiting {
    /// Stop waiting after this long. The run goes on.
    pub timeout: Option<Duration>,
    /// Cancel the run when this is raised, as Ctrl-C does.
    pub cancel: Cancel,
}

/// Some of the record.
#[derive(Clone, Debug, Serialize)]
pub struct RunList {
    /// The runs, newest first.
    pub runs: Vec<RunRow>,
    /// Whether there are older ones.
    pub more: bool,
}

/// A run's log.
#[derive(Clone, Debug, Serialize)]
pub struct RunLog {
    /// The run.
    pub id: RunId,
    /// What its commands printed, with secrets masked.
    pub log: String,
}

impl Ibni {
    /// One run, with its reports.
    pub fn run(&self, id: &RunId) -> Result<RunView> {
        self.view(self.runs.get(id)?)
    }

    /// Waits for a run. It is still unfinished if the time ran out.
    pub fn wait(
        &self,
        id: &RunId,
        waiting: &Waiting,
        on_progress: &mut dyn FnMut(&Progress),
    ) -> Result<RunView> {
        let watch = Watch {
            timeout: waiting.timeout,
            until: Some(waiting.cancel.clone()),
        };
        let Run { subject, kind, .. } = self.runs.get(id)?;
        let strays = (kind == Kind::Verify).then(|| self.checkout_of(&subject).ok()?.stray_edits());
        let mut present = None;
        let run = self.runs.wait(id, &watch, &mut |progress| match progress {
            // The worker is reading its copy, so the checkout is read meanwhile rather than after.
            Progress::Doing(what) if what == WRAPPING_UP => present = self.present(&subject),
            progress => on_progress(progress),
        })?;
        let mut view = match present {
            _ if waiting.cancel.is_cancelled() => self.cancel(id),
            Some((checkout, situation)) => checkout.view(run, &situation),
            None => self.view(run),
        }?;
        view.notes.extend(strays.flatten());
        Ok(view)
    }

    /// Cancels a run, and returns when all that it started has stopped.
    pub fn cancel(&self, id: &RunId) -> Result<RunView> {
        self.view(self.runs.cancel(id)?)
    }

    /// A run's log so far.
    pub fn log(&self, id: &RunId) -> Result<RunLog> {
        let file = self.runs.folder(&self.runs.get(id)?).log();
        Ok(RunLog {
            id: id.clone(),
            log: if file.exists() {
                read_log(file)?
            } else {
                String::new()
            },
        })
    }

    /// The newest runs that match, at most `query.limit` of them.
    pub fn list_runs(&self, query: &RunQuery) -> Result<RunList> {
        let limit = query.limit.unwrap_or(usize::MAX);
        let mut runs = self
            .store()
            .runs(&query.clone().limit(limit.saturating_add(1)))?;
        let more = runs.len() > limit;
        runs.truncate(limit);
        let mut present = HashMap::new();
        let row = |run: Run| {
            let whose = (run.subject.work.clone(), run.subject.project.clone());
            let now = present
                .entry(whose)
                .or_insert_with(|| self.present(&run.subject));
            self.row(run, now.as_ref().map(|(_, situation)| situation.subject()))
        };
        Ok(RunList {
            runs: runs.into_iter().map(row).collect::<Result<_>>()?,
            more,
        })
    }
}

impl Checkout<'_> {
    /// The id of the newest run that was asked for here.
    pub fn newest_run(&self, kind: Option<Kind>) -> Result<Option<RunId>> {
        let query = RunQuery {
            work: Some(self.work()),
            kind,
            ..RunQuery::default()
        };
        Ok(self
            .ibni
            .store()
            .runs(&query.limit(1))?
            .pop()
            .map(|run| run.id))
    }

    /// The newest runs of this task; of the whole repository, if this is no task or with `all`.
    pub fn runs(&self, kind: Option<Kind>, all: bool, limit: usize) -> Result<RunList> {
        let query = match self.task.is_some() && !all {
            true => RunQuery {
                work: Some(self.work()),
                ..RunQuery::default()
            },
            false => RunQuery {
                repository: Some(self.repository.clone()),
                ..RunQuery::default()
            },
        };
        self.ibni.list_runs(&RunQuery {
            kind,
            ..query.limit(limit)
        })
    }
}
