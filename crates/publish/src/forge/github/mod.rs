//! GitHub and GitHub Enterprise.

mod checks;
mod pictures;
pub(super) mod wire;

use ibni_evidence::CommitId;
use serde_json::{Value, json};
use ureq::http::Method;

use super::error::if_available;
use super::http::{Client, Request, encoded};
use super::{
    Check, Comment, Connection, Forge, ForgeError, ForgeKind, Picture, Proposal, PullRequest,
    Status, without_draft_prefix,
};

/// Marks a draft in a repository whose plan has no drafts.
const DRAFT_PREFIX: &str = "Draft:";

pub(super) struct GitHub {
    pub(super) http: Client,
    pub(super) to: Connection,
}

impl GitHub {
    fn url(&self, path: &str) -> String {
        format!("{}/repos/{}{path}", self.to.site.api, self.to.repository)
    }

    fn source_url(&self, path: &str) -> String {
        format!("{}/repos/{}{path}", self.to.site.api, self.to.source)
    }

    fn post_pull(&self, proposal: &Proposal<'_>, native: bool) -> Result<PullRequest, ForgeError> {
        let mut pull = json!({
            "title": if native { proposal.title.to_owned() } else { proposal.title_with(DRAFT_PREFIX) },
            "body": proposal.body,
            "head": format!("{}:{}", self.to.source_owner(), proposal.branch),
            "base": proposal.target,
            "draft": proposal.draft && native,
        });
        if !self.to.is_source(&self.to.repository) {
            pull["head_repo"] = self.to.source.as_str().into();
        }
        let request = Request::post(self.url("/pulls")).json(&pull).once();
        self.http.ask(&request).map(read)
    }

    /// REST cannot change whether a pull request is a draft.
    fn set_draft(&self, pull: &PullRequest, draft: bool) -> Result<(), ForgeError> {
        let mutation = match draft {
            true => "convertPullRequestToDraft",
            false => "markPullRequestReadyForReview",
        };
        let query = format!(
            "mutation($id: ID!) {{ {mutation}(input: {{pullRequestId: $id}}) {{ pullRequest {{ isDraft }} }} }}"
        );
        let url = format!("{}/graphql", self.to.site.api.trim_end_matches("/v3"));
        let request =
            Request::post(url).json(&json!({"query": query, "variables": {"id": pull.node}}));
        match self.http.ask::<Value>(&request)?["errors"][0]["message"].as_str() {
            Some(message) => Err(request.unexpected(message)),
            None => Ok(()),
        }
    }
}

fn read(pull: wire::Pull) -> PullRequest {
    let pull = PullRequest::from(pull);
    let (title, prefixed) = without_draft_prefix(&pull.title, &[DRAFT_PREFIX]);
    PullRequest {
        title: title.to_owned(),
        draft: pull.draft || prefixed,
        ..pull
    }
}

fn lacks_drafts(error: &ForgeError) -> bool {
    (error.to_string().to_lowercase()).contains("draft pull requests are not supported")
}

impl Forge for GitHub {
    fn kind(&self) -> ForgeKind {
        ForgeKind::GitHub
    }

    fn parent(&self) -> Result<Option<String>, ForgeError> {
        let source: wire::Repository = self.http.get(self.source_url(""))?;
        Ok(source.parent.map(|parent| parent.full_name))
    }

    fn pull(&self, number: u64) -> Result<PullRequest, ForgeError> {
        self.http
            .get(self.url(&format!("/pulls/{number}")))
            .map(read)
    }

    fn pulls_from(&self, branch: &str, open: bool) -> Result<Vec<PullRequest>, ForgeError> {
        let head = encoded(&format!("{}:{branch}", self.to.source_owner()));
        let state = if open { "open" } else { "closed" };
        let url = self.url(&format!("/pulls?head={head}&state={state}"));
        let pulls = self.http.list(url, None)?.into_iter().map(read);
        // GitHub ignores a filter that it cannot resolve.
        Ok(pulls.filter(|pull| pull.branch == branch).collect())
    }

    fn create(&self, proposal: &Proposal<'_>) -> Result<PullRequest, ForgeError> {
        match self.post_pull(proposal, true) {
            Err(error) if lacks_drafts(&error) => self.post_pull(proposal, false),
            other => other,
        }
    }

    fn update(&self, pull: &PullRequest, proposal: &Proposal<'_>) -> Result<(), ForgeError> {
        let patch = |edit: Value| {
            let url = self.url(&format!("/pulls/{}", pull.number));
            let request = Request::new(Method::PATCH, url).json(&edit);
            self.http.ask::<wire::Pull>(&request).map(PullRequest::from)
        };
        if patch(json!({"title": proposal.title, "body": proposal.body}))?.draft == proposal.draft {
            return Ok(());
        }
        match self.set_draft(pull, proposal.draft) {
            Err(_) if proposal.draft => {
                patch(json!({"title": proposal.title_with(DRAFT_PREFIX)})).map(drop)
            }
            other => other,
        }
    }

    fn host(&self, _: &PullRequest, pictures: &[Picture]) -> Result<Vec<String>, ForgeError> {
        pictures::host(self, pictures)
    }

    fn post_status(&self, status: &Status<'_>) -> Result<(), ForgeError> {
        let url = self.url(&format!("/statuses/{}", status.commit));
        self.http.tell(&Request::post(url).json(&status.json()))
    }

    fn checks(&self, commit: &CommitId, _: Option<u64>) -> Result<Vec<Check>, ForgeError> {
        checks::on(self, commit)
    }

    fn log_tail(&self, check: &Check, bytes: usize) -> Result<Option<String>, ForgeError> {
        let Some(job) = &check.log else {
            return Ok(None);
        };
        let url = self.url(&format!("/actions/jobs/{job}/logs"));
        if_available(self.http.tail(url, bytes))
    }

    fn comments(&self, number: u64) -> Result<Vec<Comment>, ForgeError> {
        let mut remarks = Vec::new();
        for (kind, list) in [
            ("issues", "comments"),
            ("pulls", "reviews"),
            ("pulls", "comments"),
        ] {
            let url = self.url(&format!("/{kind}/{number}/{list}"));
            remarks.extend(self.http.list(url, None)?);
        }
        Ok(wire::comments(remarks))
    }
}
