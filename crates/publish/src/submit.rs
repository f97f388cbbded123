//! Opening or updating the one pull request of a branch. Each step can be repeated, so a publish
//! that failed anywhere is finished by the next.

use std::path::Path;

use ibni_evidence::{MergeCall, listed};

use crate::description::{Description, Hosted, Record, TooLong};
use crate::forge::{
    Forge, ForgeError, Picture, Proposal, PullRequest, PullState, Status, StatusState,
};

/// Gitea takes no more by default than this.
const MAX_PICTURE_BYTES: u64 = 4 << 20;

/// Why a pull request could not be brought up to date.
#[derive(Debug, thiserror::Error)]
pub enum SubmitError {
    /// A person has dealt with exactly this commit.
    #[error("this commit's pull request was already {}: {url}", if *merged { "merged" } else { "closed; reopen it, or commit a change" })]
    Settled {
        /// The pull request.
        url: String,
        /// Whether it was merged.
        merged: bool,
    },
    /// The pull request is meant for another branch than the evidence is.
    #[error(
        "{url} is meant for `{theirs}`, but the change was judged against `{ours}`; change its target back, or close it"
    )]
    OtherTarget {
        /// The pull request.
        url: String,
        /// Its target.
        theirs: String,
        /// The task's.
        ours: String,
    },
    /// The description cannot be made to fit.
    #[error(transparent)]
    TooLong(#[from] TooLong),
    /// The forge failed.
    #[error(transparent)]
    Forge(#[from] ForgeError),
}

/// A pull request as it should be.
pub struct Submission<'a> {
    /// Where it goes.
    pub forge: &'a dyn Forge,
    /// The branch that it comes from.
    pub branch: &'a str,
    /// The branch that it is meant for.
    pub target: &'a str,
    /// Whether it is a draft.
    pub draft: bool,
    /// What it says.
    pub description: Description<'a>,
    /// The QA run's folder of pictures.
    pub pictures: Option<&'a Path>,
}

/// A pull request that is up to date.
#[derive(Clone, Debug)]
pub struct Submitted {
    /// Its page.
    pub url: String,
    /// Its description.
    pub body: String,
    /// Whether it is new.
    pub created: bool,
    /// What the token was not allowed to do.
    pub notes: Vec<String>,
}

impl Submission<'_> {
    /// Before the push: fails if [`send`](Self::send) could not work. It only reads.
    pub fn check(&self, open: Option<&PullRequest>) -> Result<(), SubmitError> {
        match open {
            Some(pull) if pull.target != self.target => Err(SubmitError::OtherTarget {
                url: pull.url.clone(),
                theirs: pull.target.clone(),
                ours: self.target.to_owned(),
            }),
            Some(pull) => self.body(&pull.body, &Hosted::default()).map(drop),
            None => {
                let earlier = self.forge.pulls_from(self.branch, false)?;
                match earlier.iter().find(|p| &p.head == self.description.commit) {
                    Some(pull) => Err(SubmitError::Settled {
                        url: pull.url.clone(),
                        merged: pull.state == PullState::Merged,
                    }),
                    None => self.body("", &Hosted::default()).map(drop),
                }
            }
        }
    }

    /// After the push: opens or updates the pull request, with its pictures and status.
    pub fn send(&self) -> Result<Submitted, SubmitError> {
        let (pull, created) = match open_pull(self.forge, self.branch, self.target)? {
            Some(pull) => (pull, false),
            None => (self.create()?, true),
        };
        let mut notes = Vec::new();
        let (hosted, failure) = match self.host(&pull, &mut notes) {
            Ok(hosted) => (hosted, Ok(())),
            Err(error) => (Hosted::default(), Err(error)),
        };
        // A person may have written in it while the pictures went up.
        let pull = self.forge.pull(pull.number)?;
        let body = self.body(&pull.body, &hosted)?;
        let title = self.description.title();
        let renamed_by_author = Record::of(&pull.body).is_some_and(|last| last.title != title);
        let title = if renamed_by_author {
            &title
        } else {
            &pull.title
        };
        if (title, &body, self.draft) != (&pull.title, &pull.body, pull.draft) {
            self.forge.update(&pull, &self.proposal(title, &body))?;
        }
        excuse(failure, "the pictures were not attached", &mut notes)?;
        excuse(
            self.post_status(&pull),
            "no commit status was set",
            &mut notes,
        )?;
        Ok(Submitted {
            url: pull.url,
            body,
            created,
            notes,
        })
    }

    fn body(&self, existing: &str, hosted: &Hosted) -> Result<String, SubmitError> {
        let limit = self.forge.kind().description_limit();
        Ok(self.description.with_pictures(existing, hosted, limit)?)
    }

    fn proposal<'a>(&'a self, title: &'a str, body: &'a str) -> Proposal<'a> {
        Proposal {
            branch: self.branch,
            target: self.target,
            title,
            body,
            draft: self.draft,
        }
    }

    fn create(&self) -> Result<PullRequest, SubmitError> {
        let (title, body) = (self.description.title(), self.body("", &Hosted::default())?);
        let mut tries_left = 2;
        loop {
            tries_left -= 1;
            let error = match self.forge.create(&self.proposal(&title, &body)) {
                Ok(pull) => return Ok(pull),
                Err(error) if error.is_transient() || error.has_status(&[409, 422]) => error,
                Err(error) => return Err(error.into()),
            };
            // The request may have been carried out, or another publish may have come first.
            match open_pull(self.forge, self.branch, self.target)? {
                Some(pull) => return Ok(pull),
                None if error.is_transient() && tries_left > 0 => {}
                None => return Err(error.into()),
            }
        }
    }

    fn host(&self, pull: &PullRequest, notes: &mut Vec<String>) -> Result<Hosted, ForgeError> {
        let known = Record::of(&pull.body).unwrap_or_default().pictures;
        let (mut pictures, mut names) = (Vec::<Picture>::new(), Vec::new());
        for path in self.description.pictures() {
            let Some(mut picture) = self.pictures.and_then(|folder| load(&folder.join(path)))
            else {
                notes.push(format!(
                    "the picture {path} is gone or over 4 MiB, and was left out"
                ));
                continue;
            };
            names.push((path.to_owned(), picture.name.clone()));
            if pictures.iter().all(|other| other.name != picture.name) {
                picture.hosted = known.get(&picture.name).cloned();
                pictures.push(picture);
            }
        }
        let mut hosted = Hosted::default();
        if !(pictures.is_empty() && known.is_empty()) {
            let urls = self.forge.host(pull, &pictures)?;
            hosted.by_name = pictures.into_iter().map(|one| one.name).zip(urls).collect();
        }
        let url = |(path, name)| Some((path, hosted.by_name.get::<String>(&name)?.clone()));
        hosted.by_path = names.into_iter().filter_map(url).collect();
        Ok(hosted)
    }

    fn post_status(&self, pull: &PullRequest) -> Result<(), ForgeError> {
        let gate = self.description.gate;
        let unmet = listed(gate.unmet().map(|(step, _)| step.as_str()));
        let (state, description) = match gate.merge_call {
            _ if !gate.open => (StatusState::Pending, &*format!("Not passed yet: {unmet}")),
            MergeCall::Safe => (StatusState::Success, "Safe to merge"),
            MergeCall::SafeOnce => (StatusState::Success, "Safe once you do what it lists"),
            MergeCall::NeedsDecision => (StatusState::Success, "Checked; needs your decision"),
        };
        self.forge.post_status(&Status {
            commit: self.description.commit,
            pull,
            state,
            description,
        })
    }
}

/// The open pull request from a branch: the one for `target` if there are several.
pub fn open_pull(
    forge: &dyn Forge,
    branch: &str,
    target: &str,
) -> Result<Option<PullRequest>, ForgeError> {
    let pulls = forge.pulls_from(branch, true)?.into_iter();
    Ok(pulls.min_by_key(|pull| pull.target != target))
}

fn load(path: &Path) -> Option<Picture> {
    let fits = path.metadata().ok()?.len() <= MAX_PICTURE_BYTES;
    fits.then(|| std::fs::read(path).ok().map(Picture::new))?
}

/// Turns a refusal that no retry would mend into a note. A fork's token meets these.
fn excuse(
    result: Result<(), ForgeError>,
    what: &str,
    notes: &mut Vec<String>,
) -> Result<(), ForgeError> {
    match result {
        Err(ForgeError::Refused {
            status: 400..500,
            message,
            ..
        }) => {
            notes.push(format!("{what}; the forge said: {message}"));
            Ok(())
        }
        other => other,
    }
}
