//! Gitea and Forgejo.

mod checks;

use ibni_evidence::CommitId;
use serde::Deserialize;
use serde_json::json;
use ureq::http::Method;

use super::error::if_available;
use super::github::wire::{self, Remark};
use super::http::{Client, Request};
use super::{
    Check, Comment, Connection, Forge, ForgeError, ForgeKind, Picture, Proposal, PullRequest,
    Status, without_draft_prefix,
};

const DRAFT_PREFIXES: [&str; 2] = ["WIP:", "[WIP]"];

pub(super) struct Gitea {
    pub(super) http: Client,
    pub(super) to: Connection,
}

#[derive(Deserialize)]
struct Asset {
    id: u64,
    name: String,
    browser_download_url: String,
}

impl Gitea {
    fn url(&self, path: &str) -> String {
        format!("{}/repos/{}{path}", self.to.site.api, self.to.repository)
    }
}

fn read(mut pull: wire::Pull) -> PullRequest {
    // Once the branch is deleted, only the label still has its name.
    let label = pull.head.label.take();
    let pull = PullRequest::from(pull);
    let (title, draft) = without_draft_prefix(&pull.title, &DRAFT_PREFIXES);
    PullRequest {
        title: title.to_owned(),
        draft,
        branch: label.unwrap_or(pull.branch),
        ..pull
    }
}

impl Forge for Gitea {
    fn kind(&self) -> ForgeKind {
        ForgeKind::Gitea
    }

    fn parent(&self) -> Result<Option<String>, ForgeError> {
        let url = format!("{}/repos/{}", self.to.site.api, self.to.source);
        let source: wire::Repository = self.http.get(url)?;
        Ok(source.parent.map(|parent| parent.full_name))
    }

    fn pull(&self, number: u64) -> Result<PullRequest, ForgeError> {
        self.http
            .get(self.url(&format!("/pulls/{number}")))
            .map(read)
    }

    fn pulls_from(&self, branch: &str, open: bool) -> Result<Vec<PullRequest>, ForgeError> {
        // The list cannot be filtered by branch, so of the closed ones only the newest are read.
        let pulls = match open {
            true => self.http.list(self.url("/pulls?state=open"), None)?,
            false => (self.http).get(self.url("/pulls?state=closed&sort=recentupdate&limit=50"))?,
        };
        let ours = |pull: &PullRequest| {
            let source = pull.source.as_deref();
            pull.branch == branch && source.is_some_and(|source| self.to.is_source(source))
        };
        Ok(pulls.into_iter().map(read).filter(ours).collect())
    }

    fn create(&self, proposal: &Proposal<'_>) -> Result<PullRequest, ForgeError> {
        let head = match self.to.is_source(&self.to.repository) {
            true => proposal.branch.to_owned(),
            false => format!("{}:{}", self.to.source_owner(), proposal.branch),
        };
        let pull = json!({
            "title": proposal.title_with(DRAFT_PREFIXES[0]),
            "body": proposal.body,
            "head": head,
            "base": proposal.target,
        });
        let request = Request::post(self.url("/pulls")).json(&pull).once();
        self.http.ask(&request).map(read)
    }

    fn update(&self, pull: &PullRequest, proposal: &Proposal<'_>) -> Result<(), ForgeError> {
        let edit = json!({"title": proposal.title_with(DRAFT_PREFIXES[0]), "body": proposal.body});
        let url = self.url(&format!("/pulls/{}", pull.number));
        self.http
            .tell(&Request::new(Method::PATCH, url).json(&edit))
    }

    fn host(&self, pull: &PullRequest, pictures: &[Picture]) -> Result<Vec<String>, ForgeError> {
        let url = self.url(&format!("/issues/{}/assets", pull.number));
        let attached: Vec<Asset> = self.http.get::<Option<_>>(url.clone())?.unwrap_or_default();
        let mut urls = Vec::new();
        for picture in pictures {
            urls.push(match attached.iter().find(|one| one.name == picture.name) {
                Some(asset) => asset.browser_download_url.clone(),
                None => {
                    let request = Request::post(url.clone()).form("attachment", picture);
                    self.http.ask::<Asset>(&request)?.browser_download_url
                }
            });
        }
        // Gitea lists every attachment under the description, so old pictures would mislead.
        for asset in attached {
            if Picture::is_name(&asset.name) && !urls.contains(&asset.browser_download_url) {
                let request = Request::new(Method::DELETE, format!("{url}/{}", asset.id));
                if_available(self.http.tell(&request))?;
            }
        }
        Ok(urls)
    }

    fn post_status(&self, status: &Status<'_>) -> Result<(), ForgeError> {
        let url = self.url(&format!("/statuses/{}", status.commit));
        self.http.tell(&Request::post(url).json(&status.json()))
    }

    fn checks(&self, commit: &CommitId, _: Option<u64>) -> Result<Vec<Check>, ForgeError> {
        checks::on(self, commit)
    }

    fn log_tail(&self, check: &Check, bytes: usize) -> Result<Option<String>, ForgeError> {
        checks::log_tail(self, check, bytes)
    }

    fn comments(&self, number: u64) -> Result<Vec<Comment>, ForgeError> {
        let url = self.url(&format!("/issues/{number}/comments"));
        let mut remarks: Vec<Remark> = self.http.get(url)?;
        let url = self.url(&format!("/pulls/{number}/reviews"));
        for review in self.http.list::<Remark>(url.clone(), None)? {
            let on_lines: Vec<Remark> = match review.comments_count {
                Some(1..) if !review.is_unsent() => {
                    self.http.get(format!("{url}/{}/comments", review.id))?
                }
                _ => Vec::new(),
            };
            remarks.push(review);
            remarks.extend(on_lines.into_iter().map(|mut remark| {
                remark.line = remark.position.filter(|line| *line > 0);
                remark
            }));
        }
        Ok(wire::comments(remarks))
    }
}
