//! GitLab.

mod checks;

use ibni_evidence::CommitId;
use serde::Deserialize;
use serde_json::{Value, json};
use ureq::http::Method;

use super::error::if_available;
use super::http::{Client, Request, encoded};
use super::{
    Check, Comment, Connection, Forge, ForgeError, ForgeKind, Picture, Proposal, PullRequest,
    PullState, Status, StatusState, without_draft_prefix,
};

const DRAFT_PREFIXES: [&str; 3] = ["Draft:", "[Draft]", "(Draft)"];

pub(super) struct GitLab {
    pub(super) http: Client,
    pub(super) to: Connection,
}

#[derive(Deserialize)]
struct Project {
    id: u64,
    path_with_namespace: String,
    forked_from_project: Option<Box<Project>>,
}

#[derive(Deserialize)]
struct MergeRequest {
    iid: u64,
    web_url: String,
    title: String,
    description: Option<String>,
    state: String,
    source_branch: String,
    target_branch: String,
    source_project_id: Option<u64>,
    sha: Option<String>,
}

#[derive(Deserialize)]
struct Upload {
    url: String,
}

#[derive(Deserialize)]
struct Note {
    body: String,
    system: bool,
    author: Author,
    created_at: String,
    resolved: Option<bool>,
    position: Option<Position>,
}

#[derive(Deserialize)]
struct Author {
    username: String,
}

#[derive(Default, Deserialize)]
struct Position {
    new_path: Option<String>,
    new_line: Option<u64>,
}

impl GitLab {
    fn url_in(&self, project: &str, path: &str) -> String {
        format!("{}/projects/{}{path}", self.to.site.api, encoded(project))
    }

    fn url(&self, path: &str) -> String {
        self.url_in(&self.to.repository, path)
    }

    fn project(&self, name: &str) -> Result<Project, ForgeError> {
        self.http.get(self.url_in(name, ""))
    }
}

impl MergeRequest {
    fn read(self, source: Option<String>) -> PullRequest {
        let (title, draft) = without_draft_prefix(&self.title, &DRAFT_PREFIXES);
        PullRequest {
            number: self.iid,
            url: self.web_url,
            title: title.to_owned(),
            body: self.description.unwrap_or_default(),
            draft,
            state: match self.state.as_str() {
                "merged" => PullState::Merged,
                "closed" => PullState::Closed,
                _ => PullState::Open,
            },
            branch: self.source_branch,
            source,
            target: self.target_branch,
            head: self.sha.unwrap_or_default().into(),
            node: None,
        }
    }
}

/// GitLab obeys a line such as `/merge` in a description, even one that came from a template.
fn text_of(proposal: &Proposal<'_>) -> Value {
    let merges = |line: &str| {
        let line = line.to_ascii_lowercase();
        ["/merge", "/rebase", "/ship"]
            .iter()
            .any(|command| line.starts_with(command))
    };
    let lines = proposal.body.split_inclusive('\n');
    let description: String = lines
        .flat_map(|line| [if merges(line) { "\\" } else { "" }, line])
        .collect();
    json!({"title": proposal.title_with(DRAFT_PREFIXES[0]), "description": description})
}

impl Forge for GitLab {
    fn kind(&self) -> ForgeKind {
        ForgeKind::GitLab
    }

    fn parent(&self) -> Result<Option<String>, ForgeError> {
        let parent = self.project(&self.to.source)?.forked_from_project;
        Ok(parent.map(|parent| parent.path_with_namespace))
    }

    fn pull(&self, number: u64) -> Result<PullRequest, ForgeError> {
        let url = self.url(&format!("/merge_requests/{number}"));
        let request: MergeRequest = self.http.get(url)?;
        let source = match request.source_project_id {
            Some(id) => if_available(self.project(&id.to_string()))?,
            None => None,
        };
        Ok(request.read(source.map(|source| source.path_with_namespace)))
    }

    fn pulls_from(&self, branch: &str, open: bool) -> Result<Vec<PullRequest>, ForgeError> {
        let source = self.project(&self.to.source)?;
        let url = self.url(&format!(
            "/merge_requests?source_branch={}",
            encoded(branch)
        ));
        let requests = self.http.list::<MergeRequest>(url, None)?.into_iter();
        Ok(requests
            .filter(|request| request.source_project_id == Some(source.id))
            .map(|request| request.read(Some(source.path_with_namespace.clone())))
            .filter(|pull| (pull.state == PullState::Open) == open)
            .collect())
    }

    fn create(&self, proposal: &Proposal<'_>) -> Result<PullRequest, ForgeError> {
        let mut fields = text_of(proposal);
        fields["source_branch"] = proposal.branch.into();
        fields["target_branch"] = proposal.target.into();
        fields["target_project_id"] = self.project(&self.to.repository)?.id.into();
        let url = self.url_in(&self.to.source, "/merge_requests");
        let made: MergeRequest = self.http.ask(&Request::post(url).json(&fields).once())?;
        Ok(made.read(Some(self.to.source.clone())))
    }

    fn update(&self, pull: &PullRequest, proposal: &Proposal<'_>) -> Result<(), ForgeError> {
        let url = self.url(&format!("/merge_requests/{}", pull.number));
        self.http
            .tell(&Request::new(Method::PUT, url).json(&text_of(proposal)))
    }

    fn host(&self, _: &PullRequest, pictures: &[Picture]) -> Result<Vec<String>, ForgeError> {
        let upload = |picture: &Picture| match &picture.hosted {
            Some(url) => Ok(url.clone()),
            None => {
                let request = Request::post(self.url("/uploads")).form("file", picture);
                Ok(self.http.ask::<Upload>(&request)?.url)
            }
        };
        pictures.iter().map(upload).collect()
    }

    fn post_status(&self, status: &Status<'_>) -> Result<(), ForgeError> {
        // A status joins the commit's pipeline, which a pending one would hold open for ever.
        if status.state == StatusState::Pending {
            return Ok(());
        }
        let url = self.url_in(&self.to.source, &format!("/statuses/{}", status.commit));
        self.http.tell(&Request::post(url).json(&status.json()))
    }

    fn checks(&self, commit: &CommitId, pull: Option<u64>) -> Result<Vec<Check>, ForgeError> {
        checks::on(self, commit, pull)
    }

    fn log_tail(&self, check: &Check, bytes: usize) -> Result<Option<String>, ForgeError> {
        match &check.log {
            Some(url) => if_available(self.http.tail(url.clone(), bytes)),
            None => Ok(None),
        }
    }

    fn comments(&self, number: u64) -> Result<Vec<Comment>, ForgeError> {
        let url = self.url(&format!("/merge_requests/{number}/notes?sort=asc"));
        let notes = self.http.list::<Note>(url, None)?.into_iter();
        let comment = |note: Note| {
            let position = note.position.unwrap_or_default();
            Comment {
                author: note.author.username,
                body: note.body,
                file: position.new_path,
                line: position.new_line,
                requests_changes: false,
                resolved: note.resolved.unwrap_or(false),
                at: note.created_at,
            }
        };
        Ok(notes.filter(|note| !note.system).map(comment).collect())
    }
}
