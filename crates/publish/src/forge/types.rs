//! What forges have in common.

use ibni_evidence::CommitId;
use serde::Serialize;

/// Where a pull request stands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum PullState {
    /// It awaits review.
    Open,
    /// It was closed unmerged.
    Closed,
    /// A person merged it, by any method.
    Merged,
}

/// A pull request, or GitLab's merge request.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PullRequest {
    /// Its number in its repository.
    pub number: u64,
    /// Its page.
    pub url: String,
    /// Its title, without a draft's prefix.
    pub title: String,
    /// Its description.
    pub body: String,
    /// Whether it is a draft.
    pub draft: bool,
    /// Where it stands.
    pub state: PullState,
    /// The branch that it comes from.
    pub branch: String,
    /// The repository that holds that branch; none if it was deleted.
    pub source: Option<String>,
    /// The branch that it is meant for.
    pub target: String,
    /// Its newest commit.
    pub head: CommitId,
    /// GitHub's id for it in GraphQL.
    pub node: Option<String>,
}

/// What a pull request should say.
#[derive(Clone, Copy, Debug)]
pub struct Proposal<'a> {
    /// The branch that it comes from.
    pub branch: &'a str,
    /// The branch that it is meant for.
    pub target: &'a str,
    /// Its title.
    pub title: &'a str,
    /// Its description.
    pub body: &'a str,
    /// Whether it is a draft.
    pub draft: bool,
}

impl Proposal<'_> {
    pub(super) fn title_with(&self, draft_prefix: &str) -> String {
        match self.draft {
            true => format!("{draft_prefix} {}", self.title),
            false => self.title.to_owned(),
        }
    }
}

/// A PNG file for a description.
#[derive(Clone, Debug)]
pub struct Picture {
    /// A name that follows from its content.
    pub name: String,
    /// Its content.
    pub bytes: Vec<u8>,
    /// Where an earlier publish put it.
    pub hosted: Option<String>,
}

impl Picture {
    /// A picture that is not hosted yet.
    pub fn new(bytes: Vec<u8>) -> Self {
        let digest = blake3::hash(&bytes).to_hex();
        Self {
            name: format!("ibni-{}.png", &digest[..16]),
            bytes,
            hosted: None,
        }
    }

    /// Whether a file has a name that ibni gave it.
    pub(super) fn is_name(name: &str) -> bool {
        let digest = name
            .strip_prefix("ibni-")
            .and_then(|rest| rest.strip_suffix(".png"));
        digest.is_some_and(|hex| hex.len() == 16 && hex.bytes().all(|b| b.is_ascii_hexdigit()))
    }
}

/// What ibni's status says.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StatusState {
    /// The gate is open.
    Success,
    /// Steps are missing.
    Pending,
}

/// ibni's status on a commit.
#[derive(Clone, Copy, Debug)]
pub struct Status<'a> {
    /// The commit.
    pub commit: &'a CommitId,
    /// The pull request that it is the head of.
    pub pull: &'a PullRequest,
    /// Whether the gate is open.
    pub state: StatusState,
    /// A few words.
    pub description: &'a str,
}

impl Status<'_> {
    /// The request, which all three forges spell alike.
    pub(super) fn json(&self) -> serde_json::Value {
        serde_json::json!({
            "context": super::STATUS_NAME,
            "description": self.description,
            "target_url": self.pull.url,
            "state": match self.state {
                StatusState::Success => "success",
                StatusState::Pending => "pending",
            },
        })
    }
}

/// Where a check stands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum CheckState {
    /// It has not ended.
    Pending,
    /// It ran and succeeded.
    Passed,
    /// It failed or timed out.
    Failed,
    /// Someone stopped it.
    Cancelled,
    /// It was skipped, was neutral, or was allowed to fail.
    Skipped,
}

/// One job or status of CI.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Check {
    /// Its name.
    pub name: String,
    /// Where it stands.
    pub state: CheckState,
    /// Its page.
    pub url: Option<String>,
    /// What it says of itself.
    pub summary: Option<String>,
    /// Whether it ran on the commit itself, rather than on a merge made for a pull request.
    #[serde(skip)]
    pub exact: bool,
    /// How its forge finds its log.
    #[serde(skip)]
    pub log: Option<String>,
}

/// Something said on a pull request.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Comment {
    /// Who said it.
    pub author: String,
    /// What they said.
    pub body: String,
    /// The file that it is about.
    pub file: Option<String>,
    /// The line that it is about.
    pub line: Option<u64>,
    /// Whether it is a review that asks for changes.
    pub requests_changes: bool,
    /// Whether it is marked resolved, where the forge says.
    pub resolved: bool,
    /// When, as the forge wrote it.
    pub at: String,
}
