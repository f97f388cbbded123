//! GitHub's JSON for repositories, pull requests and comments. Gitea's is modelled on it.

use serde::Deserialize;

use crate::forge::{Comment, PullRequest, PullState};

#[derive(Deserialize)]
pub(in crate::forge) struct Repository {
    pub(super) id: u64,
    pub(super) default_branch: String,
    pub(in crate::forge) parent: Option<Named>,
}

#[derive(Deserialize)]
pub(in crate::forge) struct Named {
    pub(in crate::forge) full_name: String,
}

#[derive(Deserialize)]
pub(in crate::forge) struct Pull {
    number: u64,
    node_id: Option<String>,
    html_url: String,
    title: String,
    body: Option<String>,
    draft: Option<bool>,
    state: String,
    merged_at: Option<String>,
    pub(in crate::forge) head: End,
    base: End,
}

#[derive(Deserialize)]
pub(in crate::forge) struct End {
    #[serde(rename = "ref")]
    branch: String,
    pub(in crate::forge) label: Option<String>,
    sha: String,
    repo: Option<Named>,
}

impl From<Pull> for PullRequest {
    fn from(pull: Pull) -> Self {
        Self {
            number: pull.number,
            url: pull.html_url,
            title: pull.title,
            body: pull.body.unwrap_or_default(),
            draft: pull.draft.unwrap_or(false),
            state: match pull.state.as_str() {
                "open" => PullState::Open,
                _ if pull.merged_at.is_some() => PullState::Merged,
                _ => PullState::Closed,
            },
            branch: pull.head.branch,
            source: pull.head.repo.map(|repo| repo.full_name),
            target: pull.base.branch,
            head: pull.head.sha.into(),
            node: pull.node_id,
        }
    }
}

/// A comment, a review, or a review's comment on a line.
#[derive(Deserialize)]
pub(in crate::forge) struct Remark {
    pub(in crate::forge) id: u64,
    user: Option<User>,
    body: Option<String>,
    state: Option<String>,
    path: Option<String>,
    pub(in crate::forge) line: Option<u64>,
    original_line: Option<u64>,
    pub(in crate::forge) position: Option<u64>,
    pub(in crate::forge) comments_count: Option<u64>,
    resolver: Option<User>,
    created_at: Option<String>,
    submitted_at: Option<String>,
}

#[derive(Deserialize)]
struct User {
    login: String,
}

impl Remark {
    /// Whether it is a review that its author has not sent yet.
    pub(in crate::forge) fn is_unsent(&self) -> bool {
        self.state.as_deref() == Some("PENDING")
    }
}

/// The remarks that say something, oldest first.
pub(in crate::forge) fn comments(remarks: Vec<Remark>) -> Vec<Comment> {
    let sent = remarks.into_iter().filter(|remark| !remark.is_unsent());
    let mut comments: Vec<_> = sent
        .map(|remark| Comment {
            author: remark.user.map(|user| user.login).unwrap_or_default(),
            body: remark.body.unwrap_or_default(),
            file: remark.path,
            line: remark.line.or(remark.original_line),
            requests_changes: matches!(
                remark.state.as_deref(),
                Some("CHANGES_REQUESTED" | "REQUEST_CHANGES")
            ),
            resolved: remark.resolver.is_some(),
            at: (remark.created_at.or(remark.submitted_at)).unwrap_or_default(),
        })
        .filter(|comment| comment.requests_changes || !comment.body.trim().is_empty())
        .collect();
    comments.sort_by(|one, other| one.at.cmp(&other.at));
    comments
}
