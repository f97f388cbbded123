//! A run as front ends show it: the record, plus what is only true now.

use std::path::PathBuf;

use ibni_evidence::case::Case;
use ibni_evidence::{Acceptance, Freshness, Kind, Outcome, Run, RunId, State, Store, Subject};
use ibni_process::{plain, tail};
use serde::Serialize;
use serde_json::{Map, Value};

use crate::situation::Situation;
use crate::{Checkout, Ibni, Result};

/// The attachment that holds a run's [`Case`]s.
pub(crate) const CASES: &str = "cases";
/// The attachment that holds a run's own report: an object, whose fields join the run's.
pub(crate) const REPORT: &str = "report";
/// The attachment that holds the lines an agent should read first, about 2 KB at most.
pub(crate) const SUMMARY: &str = "summary";

/// With the summary, this keeps a failure to about 4 KB.
const LOG_TAIL: usize = 1800;

/// A run in a list.
#[derive(Clone, Debug, Serialize)]
pub struct RunRow {
    /// The record.
    #[serde(flatten)]
    pub run: Run,
    /// Whether its snapshot is still what is on disk.
    pub freshness: Freshness,
    /// A person's opinion of its snapshot.
    pub acceptance: Acceptance,
    /// How long it ran, not counting its wait.
    pub duration_ms: Option<u64>,
}

/// A run with its reports.
#[derive(Clone, Debug, Serialize)]
pub struct RunView {
    /// The run.
    #[serde(flatten)]
    pub row: RunRow,
    /// Each test's result; none where no report was read.
    pub cases: Option<Vec<Case>>,
    /// What its kind adds, such as `findings`.
    #[serde(flatten)]
    pub report: Map<String, Value>,
    /// What to read first.
    pub summary: Vec<String>,
    /// The viewer's page for it.
    pub url: Option<String>,
    /// The file that holds its log.
    pub log: Option<PathBuf>,
    /// The end of the log, if the run did not pass and has no findings that say why.
    pub log_tail: Option<String>,
    /// Things worth knowing about the checkout that it came from.
    pub notes: Vec<String>,
    /// The next thing to do there.
    pub next: Option<String>,
}

impl std::ops::Deref for RunView {
    type Target = RunRow;

    fn deref(&self) -> &RunRow {
        &self.row
    }
}

impl Ibni {
    /// A run, judged against what its checkout holds now.
    pub(crate) fn view(&self, run: Run) -> Result<RunView> {
        match self.present(&run.subject) {
            Some((checkout, situation)) => checkout.view(run, &situation),
            None => self.view_against(run, None),
        }
    }

    /// The checkout that a subject came from, if it is still there and can be read.
    pub(super) fn present(&self, subject: &Subject) -> Option<(Checkout<'_>, Situation)> {
        let checkout = self
            .checkout_of(subject)
            .ok()
            .filter(|checkout| checkout.work() == subject.work)?;
        let situation = checkout.situation().ok()?;
        Some((checkout, situation))
    }

    pub(super) fn row(&self, run: Run, now: Option<&Subject>) -> Result<RunRow> {
        let is_fresh = now.is_some_and(|now| now.tree == run.subject.tree);
        Ok(RunRow {
            freshness: if is_fresh {
                Freshness::Fresh
            } else {
                Freshness::Stale
            },
            acceptance: self
                .store()
                .journal(&run.subject.work)?
                .acceptance(&run.subject.tree)
                .0,
            duration_ms: run.duration().map(|duration| duration.as_millis() as u64),
            run,
        })
    }

    /// One run with its reports but not its cases, of which there can be very many.
    pub fn run_outline(&self, id: &RunId) -> Result<RunView> {
        let run = self.runs.get(id)?;
        let now = self.present(&run.subject);
        self.outline(run, now.as_ref().map(|(_, situation)| situation.subject()))
    }

    pub(crate) fn view_against(&self, run: Run, now: Option<&Subject>) -> Result<RunView> {
        let cases = self.all_cases(&run)?;
        Ok(RunView {
            cases,
            ..self.outline(run, now)?
        })
    }

    pub(crate) fn outline(&self, run: Run, now: Option<&Subject>) -> Result<RunView> {
        let needs_person = run.state == State::AwaitingApproval;
        let url = self.link_to(&run.id, needs_person);
        let folder = self.runs.folder(&run);
        let log = Some(folder.log()).filter(|log| log.exists());
        // These fail by their findings. Their logs end with a deliberate break, or an install.
        let is_explained =
            matches!(run.kind, Kind::Prove | Kind::Qa) && run.outcome == Some(Outcome::Failed);
        let log_tail = log
            .as_ref()
            .filter(|_| run.is_finished() && !run.passed() && !is_explained)
            .map(|log| tail(log, LOG_TAIL));
        Ok(RunView {
            cases: None,
            report: folder.attachment(REPORT)?.unwrap_or_default(),
            summary: folder.attachment(SUMMARY)?.unwrap_or_default(),
            log_tail: log_tail.transpose()?.map(|tail| plain(&tail)),
            log,
            notes: Vec::new(),
            next: (!run.is_finished()).then(|| waiting_for(&run, url.as_deref())),
            url,
            row: self.row(run, now)?,
        })
    }
}

impl Checkout<'_> {
    /// A run, judged against a situation that was just read, which saves a second snapshot.
    pub(crate) fn view(&self, run: Run, situation: &Situation) -> Result<RunView> {
        let view = self.ibni.view_against(run, Some(situation.subject()))?;
        let status = self.status_of(&self.refreshed(situation.clone())?)?;
        let is_fresh_suite = view.cases.is_some() && view.freshness == Freshness::Fresh;
        let next = match view.run.outcome.filter(|_| is_fresh_suite) {
            Some(Outcome::Failed) => {
                "make these tests pass without weakening them, then `ibni check`".into()
            }
            Some(Outcome::NoTests) => {
                "check the files and names that were given; `ibni tests list` shows what the suite holds".into()
            }
            _ => status.next,
        };
        Ok(RunView {
            notes: status.notes,
            next: view.next.or(Some(next)),
            ..view
        })
    }
}

/// What to do about a run that has not finished.
pub(crate) fn waiting_for(run: &Run, url: Option<&str>) -> String {
    let id = &run.id;
    match (run.state, url) {
        (State::AwaitingApproval, Some(url)) => format!(
            "ask a person to approve it at {url} or with `ibni approve {id}`, then `ibni runs wait {id}`"
        ),
        (State::AwaitingApproval, None) => {
            format!("ask a person to run `ibni approve {id}`, then `ibni runs wait {id}`")
        }
        _ => format!("`ibni runs wait {id}`"),
    }
}
