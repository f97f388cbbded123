//! A commit's statuses, and the logs of those that Actions posted.

use std::collections::BTreeMap;

use ibni_evidence::CommitId;
use serde::Deserialize;
use url::Url;

use super::Gitea;
use crate::forge::error::if_available;
use crate::forge::{Check, CheckState, ForgeError};

const RUNS: &str = "/actions/runs/";

#[derive(Deserialize)]
struct CommitStatus {
    id: u64,
    context: String,
    status: String,
    description: String,
    target_url: String,
}

#[derive(Deserialize)]
struct WorkflowRun {
    id: u64,
}

#[derive(Deserialize)]
struct Job {
    id: u64,
    html_url: String,
}

pub(super) fn on(gitea: &Gitea, commit: &CommitId) -> Result<Vec<Check>, ForgeError> {
    let url = gitea.url(&format!("/commits/{commit}/statuses"));
    let mut history: Vec<CommitStatus> = gitea.http.list(url, None)?;
    history.sort_by_key(|status| status.id);
    let newest: BTreeMap<_, _> = (history.into_iter())
        .map(|status| (status.context.clone(), check(gitea, commit, status)))
        .collect();
    Ok(newest.into_values().collect())
}

fn check(gitea: &Gitea, commit: &CommitId, status: CommitStatus) -> Check {
    // Actions give their pages with no host.
    let page = Some(status.target_url.as_str()).filter(|page| !page.is_empty());
    let page = page.and_then(|page| Url::parse(&gitea.to.site.web).ok()?.join(page).ok());
    let runs = || gitea.url(&format!("/actions/runs?head_sha={commit}"));
    Check {
        state: match (status.status.as_str(), status.description.as_str()) {
            (_, "Has been skipped") | ("skipped" | "warning", _) => CheckState::Skipped,
            (_, "Has been cancelled") => CheckState::Cancelled,
            ("success", _) => CheckState::Passed,
            ("pending", _) => CheckState::Pending,
            _ => CheckState::Failed,
        },
        // Actions name a status `workflow / job (event)`.
        exact: !status.context.contains("(pull_request"),
        log: status.target_url.contains(RUNS).then(runs),
        name: status.context,
        url: page.map(String::from),
        summary: Some(status.description).filter(|text| !text.is_empty()),
    }
}

pub(super) fn log_tail(
    gitea: &Gitea,
    check: &Check,
    bytes: usize,
) -> Result<Option<String>, ForgeError> {
    let page = check.url.as_deref().and_then(within_runs);
    let Some((runs, page)) = check.log.as_ref().zip(page) else {
        return Ok(None);
    };
    // Only an owner may list runs. For anyone else the page's number has to be the run's id,
    // which it is in newer versions.
    let listed = if_available(gitea.http.list(runs.clone(), Some("workflow_runs")))?;
    let numbered = page.split('/').next().and_then(|id| id.parse().ok());
    let runs = listed.unwrap_or_else(|| Vec::from_iter(numbered.map(|id| WorkflowRun { id })));
    for run in runs {
        let url = gitea.url(&format!("{RUNS}{}/jobs", run.id));
        let jobs: Vec<Job> = if_available(gitea.http.list(url, Some("jobs")))?.unwrap_or_default();
        // A status names its job only by its page.
        if let Some(job) = (jobs.iter()).find(|job| within_runs(&job.html_url) == Some(page)) {
            let url = gitea.url(&format!("/actions/jobs/{}/logs", job.id));
            return if_available(gitea.http.tail(url, bytes));
        }
    }
    Ok(None)
}

/// The end of a job's page, such as `7/jobs/0`.
fn within_runs(page: &str) -> Option<&str> {
    Some(page.rsplit_once(RUNS)?.1)
}
