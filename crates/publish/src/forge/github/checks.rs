//! GitHub's three accounts of CI, as one list: check runs, workflow runs and statuses.

use ibni_evidence::CommitId;
use serde::Deserialize;
use serde::de::IgnoredAny;

use super::GitHub;
use crate::forge::error::if_available;
use crate::forge::{Check, CheckState, ForgeError};

/// The events whose workflows check out the commit that they are shown on.
const EXACT_EVENTS: [&str; 4] = ["push", "merge_group", "schedule", "workflow_dispatch"];

#[derive(Deserialize)]
struct CheckRun {
    id: u64,
    name: String,
    status: String,
    conclusion: Option<String>,
    html_url: Option<String>,
    output: Option<Output>,
    check_suite: Option<Suite>,
    app: Option<App>,
    #[serde(default)]
    pull_requests: Vec<IgnoredAny>,
}

#[derive(Deserialize)]
struct Output {
    title: Option<String>,
    summary: Option<String>,
}

#[derive(Deserialize)]
struct Suite {
    id: u64,
}

#[derive(Deserialize)]
struct App {
    slug: Option<String>,
}

#[derive(Deserialize)]
struct Workflow {
    id: u64,
    workflow_id: u64,
    check_suite_id: Option<u64>,
    name: Option<String>,
    event: String,
    status: Option<String>,
    conclusion: Option<String>,
    html_url: String,
}

#[derive(Deserialize)]
struct CommitStatus {
    context: String,
    state: String,
    description: Option<String>,
    target_url: Option<String>,
}

pub(super) fn on(github: &GitHub, commit: &CommitId) -> Result<Vec<Check>, ForgeError> {
    let GitHub { http, .. } = github;
    let url = github.url(&format!("/actions/runs?head_sha={commit}"));
    let workflows: Vec<Workflow> =
        if_available(http.list(url, Some("workflow_runs")))?.unwrap_or_default();
    let url = github.url(&format!("/commits/{commit}/check-runs?filter=latest"));
    let runs: Vec<CheckRun> = http.list(url, Some("check_runs"))?;
    let url = github.url(&format!("/commits/{commit}/status"));
    let statuses: Vec<CommitStatus> = http.list(url, Some("statuses"))?;

    let is_current = |workflow: &Workflow| !workflows.iter().any(|other| other.replaces(workflow));
    let mut checks = Vec::new();
    for run in &runs {
        let workflow = workflows.iter().find(|workflow| workflow.has(run));
        if workflow.is_none_or(is_current) {
            checks.push(run.check(workflow));
        }
    }
    // A workflow says what its jobs cannot: that more are to come, or that none could start.
    for workflow in workflows.iter().filter(|workflow| is_current(workflow)) {
        let check = workflow.check();
        let repeats = |run: &CheckRun| workflow.has(run) && run.state() == check.state;
        if !runs.iter().any(repeats) {
            checks.push(check);
        }
    }
    checks.extend(statuses.into_iter().map(CommitStatus::check));
    Ok(checks)
}

fn state(status: Option<&str>, conclusion: Option<&str>) -> CheckState {
    match conclusion {
        _ if status != Some("completed") => CheckState::Pending,
        Some("success") => CheckState::Passed,
        Some("skipped" | "neutral") => CheckState::Skipped,
        Some("cancelled" | "stale") => CheckState::Cancelled,
        _ => CheckState::Failed,
    }
}

impl CheckRun {
    fn state(&self) -> CheckState {
        state(Some(&self.status), self.conclusion.as_deref())
    }

    fn check(&self, workflow: Option<&Workflow>) -> Check {
        let slug = self.app.as_ref().and_then(|app| app.slug.as_deref());
        let of_actions = workflow.is_some() || slug == Some("github-actions");
        let output = self.output.as_ref();
        Check {
            name: self.name.clone(),
            state: self.state(),
            url: self.html_url.clone(),
            summary: output.and_then(|said| said.summary.clone().or(said.title.clone())),
            exact: match workflow {
                Some(workflow) => EXACT_EVENTS.contains(&workflow.event.as_str()),
                None => !of_actions && self.pull_requests.is_empty(),
            },
            log: of_actions.then(|| self.id.to_string()),
        }
    }
}

impl Workflow {
    fn has(&self, run: &CheckRun) -> bool {
        let suite = run.check_suite.as_ref();
        suite.is_some_and(|suite| Some(suite.id) == self.check_suite_id)
    }

    fn replaces(&self, other: &Self) -> bool {
        self.workflow_id == other.workflow_id && self.event == other.event && self.id > other.id
    }

    fn check(&self) -> Check {
        Check {
            name: format!("workflow {}", self.name.as_deref().unwrap_or_default()),
            state: state(self.status.as_deref(), self.conclusion.as_deref()),
            url: Some(self.html_url.clone()),
            summary: self.conclusion.clone(),
            exact: false,
            log: None,
        }
    }
}

impl CommitStatus {
    fn check(self) -> Check {
        Check {
            state: match self.state.as_str() {
                "success" => CheckState::Passed,
                "pending" => CheckState::Pending,
                _ => CheckState::Failed,
            },
            name: self.context,
            url: self.target_url,
            summary: self.description,
            exact: true,
            log: None,
        }
    }
}
