//! The jobs of a commit's newest pipelines.

use ibni_evidence::CommitId;
use serde::Deserialize;

use super::GitLab;
use crate::forge::error::if_available;
use crate::forge::{Check, CheckState, ForgeError, STATUS_NAME};

#[derive(Deserialize)]
struct Pipeline {
    id: u64,
    project_id: u64,
    sha: String,
    #[serde(rename = "ref")]
    reference: String,
    status: String,
    source: Option<String>,
    web_url: String,
}

/// A job, a trigger of another pipeline, or an outside service's status.
#[derive(Deserialize)]
struct Job {
    id: u64,
    pipeline_id: Option<u64>,
    name: String,
    status: String,
    allow_failure: Option<bool>,
    description: Option<String>,
    target_url: Option<String>,
}

#[derive(Deserialize)]
struct Commit {
    parent_ids: Vec<String>,
}

pub(super) fn on(
    gitlab: &GitLab,
    commit: &CommitId,
    pull: Option<u64>,
) -> Result<Vec<Check>, ForgeError> {
    let project = match pull {
        Some(_) => &gitlab.to.source,
        None => &gitlab.to.repository,
    };
    let url = gitlab.url_in(project, &format!("/pipelines?sha={commit}"));
    let mut pipelines: Vec<Pipeline> = gitlab.http.list(url, None)?;
    if let Some(number) = pull {
        pipelines.extend(of_merge_request(gitlab, number, commit)?);
    }
    pipelines.sort_by(|a, b| (&a.reference, &a.source, b.id).cmp(&(&b.reference, &b.source, a.id)));
    pipelines.dedup_by(|a, b| a.reference == b.reference && a.source == b.source);
    let mut checks = Vec::new();
    for pipeline in &pipelines {
        checks.extend(jobs(gitlab, pipeline, commit)?);
    }
    Ok(checks)
}

/// The merge request's newest pipeline, if it ran on the commit or on a trial merge of it.
fn of_merge_request(
    gitlab: &GitLab,
    number: u64,
    commit: &CommitId,
) -> Result<Option<Pipeline>, ForgeError> {
    let url = gitlab.url(&format!("/merge_requests/{number}/pipelines"));
    let pipelines = gitlab.http.get::<Vec<Pipeline>>(url)?.into_iter();
    let own = pipelines.filter(|one| one.reference.starts_with("refs/merge-requests/"));
    let Some(newest) = own.max_by_key(|pipeline| pipeline.id) else {
        return Ok(None);
    };
    if newest.sha == commit.as_str() {
        return Ok(Some(newest));
    }
    let path = format!("/repository/commits/{}", newest.sha);
    let url = gitlab.url_in(&newest.project_id.to_string(), &path);
    let merge = if_available(gitlab.http.get::<Commit>(url))?;
    let merges_it = merge.is_some_and(|merge| merge.parent_ids.contains(&commit.to_string()));
    Ok((merges_it && newest.reference.ends_with("/merge")).then_some(newest))
}

fn jobs(gitlab: &GitLab, pipeline: &Pipeline, commit: &CommitId) -> Result<Vec<Check>, ForgeError> {
    let url = |path: String| gitlab.url_in(&pipeline.project_id.to_string(), &path);
    let Pipeline { id, sha, .. } = pipeline;
    let list = url(format!(
        "/repository/commits/{sha}/statuses?pipeline_id={id}"
    ));
    let jobs = gitlab.http.list::<Job>(list, None)?.into_iter();
    let mut checks: Vec<_> = jobs
        .filter(|job| job.pipeline_id.is_none_or(|own| own == *id) && job.name != STATUS_NAME)
        .map(|job| Check {
            state: state(&job.status, job.allow_failure.unwrap_or(false)),
            log: Some(url(format!("/jobs/{}/trace", job.id))),
            url: job.target_url.or_else(|| Some(pipeline.web_url.clone())),
            name: job.name,
            summary: job.description,
            exact: sha == commit.as_str(),
        })
        .collect();
    // A pipeline says what its jobs cannot: that more are to come, or that none could start.
    let whole = state(&pipeline.status, false);
    if whole != CheckState::Passed && checks.iter().all(|check| check.state != whole) {
        checks.push(Check {
            name: format!("pipeline {id}"),
            state: whole,
            url: Some(pipeline.web_url.clone()),
            summary: Some(pipeline.status.clone()),
            exact: false,
            log: None,
        });
    }
    Ok(checks)
}

fn state(status: &str, may_fail: bool) -> CheckState {
    match status {
        "success" => CheckState::Passed,
        "skipped" => CheckState::Skipped,
        "failed" | "canceled" | "manual" if may_fail => CheckState::Skipped,
        "failed" => CheckState::Failed,
        "canceled" => CheckState::Cancelled,
        _ => CheckState::Pending,
    }
}
