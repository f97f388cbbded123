//! The seam between ibni and GitHub, GitLab or Gitea. Nothing here can merge, or move a branch
//! that holds code.

mod address;
mod error;
mod gitea;
mod github;
mod gitlab;
mod http;
mod locate;
mod token;
mod types;

pub use address::{Address, ForgeKind, Site};
pub use error::ForgeError;
pub use http::Patience;
pub(crate) use http::sleep;
pub use locate::Locator;
pub use types::{
    Check, CheckState, Comment, Picture, Proposal, PullRequest, PullState, Status, StatusState,
};

use ibni_evidence::CommitId;
use ibni_process::{Cancel, Env};

/// The name of the commit status that ibni posts. It never counts as CI.
pub const STATUS_NAME: &str = "ibni/evidence";

/// One repository on a forge, with the fork that branches are pushed to if there is one.
pub trait Forge: Send {
    /// Which forge it is.
    fn kind(&self) -> ForgeKind;

    /// The repository that branches are pushed to is a fork of this one.
    fn parent(&self) -> Result<Option<String>, ForgeError>;

    /// One pull request.
    fn pull(&self, number: u64) -> Result<PullRequest, ForgeError>;

    /// The open pull requests from a branch, or else its recent closed and merged ones.
    fn pulls_from(&self, branch: &str, open: bool) -> Result<Vec<PullRequest>, ForgeError>;

    /// Opens a pull request. It is asked once: after a lost reply, look before asking again.
    fn create(&self, proposal: &Proposal<'_>) -> Result<PullRequest, ForgeError>;

    /// Gives a pull request this title, description and readiness.
    fn update(&self, pull: &PullRequest, proposal: &Proposal<'_>) -> Result<(), ForgeError>;

    /// Puts pictures where the repository's readers can see them, and returns their addresses.
    fn host(&self, pull: &PullRequest, pictures: &[Picture]) -> Result<Vec<String>, ForgeError>;

    /// Sets ibni's status on a commit.
    fn post_status(&self, status: &Status<'_>) -> Result<(), ForgeError>;

    /// The newest attempt of each check on a commit, which may be the head of `pull`.
    fn checks(&self, commit: &CommitId, pull: Option<u64>) -> Result<Vec<Check>, ForgeError>;

    /// At most the last `bytes` of a check's log, if the forge keeps it.
    fn log_tail(&self, check: &Check, bytes: usize) -> Result<Option<String>, ForgeError>;

    /// What people have said on a pull request.
    fn comments(&self, number: u64) -> Result<Vec<Comment>, ForgeError>;
}

/// Everything needed to talk to a forge.
#[derive(Clone)]
pub struct Connection {
    /// The server.
    pub site: Site,
    /// The repository that takes pull requests, as `owner/name`.
    pub repository: String,
    /// The repository that branches are pushed to: the same, or a fork of it.
    pub source: String,
    /// Sent to the site's own addresses and nowhere else.
    pub token: String,
    /// How long to bear with a forge that is failing or busy.
    pub patience: Patience,
    /// Ends a wait.
    pub cancel: Cancel,
}

impl Connection {
    /// A connection to one repository, with no fork.
    pub fn new(site: Site, repository: &str, token: &str) -> Self {
        Self {
            site,
            repository: repository.to_owned(),
            source: repository.to_owned(),
            token: token.to_owned(),
            patience: Patience::default(),
            cancel: Cancel::new(),
        }
    }

    /// The forge. Nothing is sent yet. `env` is read for its proxy variables.
    pub fn open(self, env: &Env) -> Box<dyn Forge> {
        let http = http::Client::new(&self, env);
        match self.site.kind {
            ForgeKind::GitHub => Box::new(github::GitHub { http, to: self }),
            ForgeKind::GitLab => Box::new(gitlab::GitLab { http, to: self }),
            ForgeKind::Gitea => Box::new(gitea::Gitea { http, to: self }),
        }
    }

    fn source_owner(&self) -> &str {
        self.source.split('/').next().unwrap_or_default()
    }

    fn is_source(&self, repository: &str) -> bool {
        repository.eq_ignore_ascii_case(&self.source)
    }
}

/// A title without the prefix that marks a draft, and whether it had one.
fn without_draft_prefix<'a>(title: &'a str, prefixes: &[&str]) -> (&'a str, bool) {
    let rest = prefixes.iter().find_map(|prefix| {
        let (start, rest) = title.split_at_checked(prefix.len())?;
        start.eq_ignore_ascii_case(prefix).then_some(rest)
    });
    (rest.unwrap_or(title).trim(), rest.is_some())
}
