//! Pushing the commit that the gate cleared, opening its pull request, and what follows.

mod ci;
mod forge;
mod judge;
mod remotes;
mod reports;
mod resume;
mod sync;
mod words;

pub use ci::{CheckedInCi, CiOptions, CiView};
use ibni_evidence::gate::Readiness;
use ibni_evidence::{CommitId, Concern, Entry, Publication};
use ibni_git::Target;
pub use ibni_publish::forge::{CheckState, Comment};
use ibni_publish::forge::{Forge, Patience, PullRequest};
pub use ibni_publish::{CiState, Declared, Reported};
use ibni_publish::{
    Description, Destination, PushError, Record, Submission, SubmitError, Summary, advance,
    check_push, open_pull, push, template_in,
};
pub use judge::Sealed;
use judge::{Judged, naming_uncommitted};
pub use resume::Resumed;
use serde::Serialize;
pub use sync::Synced;
use words::Words;

use crate::{Checkout, Error, Result};

/// How to publish.
#[derive(Clone, Debug, Default)]
pub struct PublishOptions {
    /// Go ahead with only verify passed, listing what is missing.
    pub draft: bool,
    /// The title; by default the last one given, else the first commit's subject.
    pub title: Option<String>,
    /// What changed and why.
    pub summary: Option<String>,
    /// What the person should do or decide, which lowers the merge call.
    pub concerns: Vec<Concern>,
    /// Make every check and write the body, but send nothing.
    pub dry_run: bool,
    /// Only push, as if there were no forge.
    pub no_pull_request: bool,
}

/// A push, or with `dry_run` the push that would be made.
#[derive(Clone, Debug, Serialize)]
pub struct Published {
    /// What was judged.
    #[serde(flatten)]
    pub sealed: Sealed,
    /// The remote.
    pub remote: String,
    /// The branch.
    pub branch: String,
    /// Whether it is a draft.
    pub draft: bool,
    /// Whether anything was sent.
    pub pushed: bool,
    /// The pull request; none without a forge.
    pub url: Option<String>,
    /// Its title.
    pub title: String,
    /// The evidence, as Markdown.
    pub body: String,
    /// Things worth knowing, such as that the pictures could not be attached.
    pub notes: Vec<String>,
}

/// All that is settled before anything is sent.
struct Plan {
    remote: String,
    branch: String,
    target: Target,
    /// HEAD, which is not what is pushed if it must first be joined to what was published.
    head: CommitId,
    judged: Judged,
    words: Words,
    summary: Summary,
    forge: Option<Box<dyn Forge>>,
    open: Option<PullRequest>,
}

impl Checkout<'_> {
    /// Pushes HEAD, if the gate clears it by the rules that the remote's target branch has now, and
    /// opens or updates its pull request.
    pub fn publish(&self, options: &PublishOptions) -> Result<Published> {
        let target = self.fetch_target()?;
        let checkout = self.for_publishing()?;
        let plan = checkout.plan(target, options)?;
        checkout.carry_out(&plan, options)
    }

    /// The branch that HEAD is on.
    fn own_branch(&self) -> Result<String> {
        let detached = || {
            Error::input(
                "no_branch",
                "HEAD is on no branch; make one with `git switch -c NAME`",
            )
        };
        let branch = self.repo.branch()?.ok_or_else(detached)?;
        match self.target()?.is_some_and(|target| target.branch == branch) {
            true => Err(PushError::DefaultBranch(branch).into()),
            false => Ok(branch),
        }
    }

    fn plan(&self, target: Target, options: &PublishOptions) -> Result<Plan> {
        let branch = self.own_branch()?;
        let (remote, head) = (self.push_remote(&branch)?, self.repo.resolve("HEAD")?);
        let pushed = self.pushed_branch(&remote, &branch)?;
        let join = pushed
            .map(|(_, tip)| self.join_published(&head, &tip))
            .transpose()?
            .flatten();
        // The gate speaks first: a refusal needs no token, and costs the forge nothing.
        self.judge_for_push(options, &Summary::default(), join.clone(), &target)?;

        let forge = match options.dry_run || options.no_pull_request {
            true => None,
            false => self
                .forge_for(&branch, Patience::default())
                .map_err(or_push_alone)?,
        };
        let open = forge
            .as_deref()
            .map(|forge| open_pull(forge, &branch, &target.branch))
            .transpose()?
            .flatten();
        let words = self.words(
            &branch,
            &target,
            options,
            open.as_ref().and_then(|pull| Record::of(&pull.body)),
        )?;
        let summary = Summary::parse(&words.summary);
        let judged = self.judge_for_push(options, &summary, join, &target)?;
        Ok(Plan {
            remote,
            branch,
            target,
            head,
            judged,
            words,
            summary,
            forge,
            open,
        })
    }

    fn judge_for_push(
        &self,
        options: &PublishOptions,
        summary: &Summary,
        join: Option<CommitId>,
        target: &Target,
    ) -> Result<Judged> {
        let readiness = if options.draft {
            Readiness::Draft
        } else {
            Readiness::Ready
        };
        let concerns = [options.concerns.clone(), summary.concerns()].concat();
        let judged = self.judge_head(readiness, &concerns, join)?;
        if judged.situation.position.base.as_ref() == Some(judged.cleared.commit()) {
            let uncommitted = naming_uncommitted(&judged.sealed.uncommitted);
            let message = format!("this branch has no commit that {target} lacks{uncommitted}");
            return Err(
                Error::refused("nothing_to_publish", message).hint("commit the change first")
            );
        }
        Ok(judged)
    }

    fn carry_out(&self, plan: &Plan, options: &PublishOptions) -> Result<Published> {
        let Judged {
            cleared,
            situation,
            sealed,
        } = &plan.judged;
        let (reports, pictures) = self.reports(cleared.gate(), &situation.facts)?;
        let target_tree = self
            .repo
            .tree_of(&self.repo.resolve(&plan.target.reference())?)?;
        let template = template_in(&self.repo, &target_tree)?;
        let description = Description {
            title: &plan.words.title,
            summary: &plan.summary,
            commit: cleared.commit(),
            gate: cleared.gate(),
            facts: &situation.facts,
            reports: &reports,
            template: template.as_deref(),
            redactor: &self.for_strangers(self.secrets()?.redactor),
        };
        let submission = plan.forge.as_deref().map(|forge| Submission {
            forge,
            branch: &plan.branch,
            target: &plan.target.branch,
            draft: options.draft,
            description,
            pictures: pictures.as_deref(),
        });
        submission
            .iter()
            .try_for_each(|submission| submission.check(plan.open.as_ref()))?;
        let mut notes = self.push(plan, options.dry_run)?;
        if description.leaves_template_blank() {
            notes.push("the repository's pull request template is not filled in; `--summary FILE` fills each of its headings that FILE has too".into());
        }
        let (url, body) = match submission {
            Some(submission) => {
                let sent = submission.send().map_err(after_the_push)?;
                notes.extend(sent.notes);
                (Some(sent.url), sent.body)
            }
            None => (None, description.markdown()),
        };
        let (branch, draft) = (plan.branch.clone(), options.draft);
        if !options.dry_run {
            self.record(&Entry::Published(Publication {
                commit: sealed.commit.clone(),
                branch: branch.clone(),
                draft,
                url: url.clone(),
            }))?;
        }
        Ok(Published {
            sealed: sealed.clone(),
            remote: plan.remote.clone(),
            branch,
            draft,
            pushed: !options.dry_run,
            url,
            title: description.title(),
            body,
            notes,
        })
    }

    /// Pushes, or with `dry_run` only checks that it could. Returns anything worth knowing.
    fn push(&self, plan: &Plan, dry_run: bool) -> Result<Vec<String>> {
        let (cleared, secrets) = (&plan.judged.cleared, self.secrets()?);
        let to = Destination {
            remote: &plan.remote,
            branch: &plan.branch,
            target: &plan.target.branch,
            private_files: &secrets.files,
        };
        check_push(&self.repo, cleared, &to).map_err(|error| secrets.mask(error.into()))?;
        if dry_run {
            return Ok(Vec::new());
        }
        let mut notes = Vec::new();
        if cleared.commit() != &plan.head {
            advance(&self.repo, &plan.branch, &plan.head, cleared.commit())?;
            notes.push("this branch replaced commits that were published, so a merge that changes no file joined them back in".into());
        }
        self.seal(&plan.judged)?;
        push(&self.repo, cleared, &to).map_err(|error| secrets.mask(error.into()))?;
        self.keep_words(&plan.branch, &plan.words)?;
        Ok(notes)
    }
}

fn or_push_alone(error: Error) -> Error {
    let hint = error
        .hint
        .map(|fix| format!("{fix}; or push with no pull request, with --no-pr"));
    Error { hint, ..error }
}

fn after_the_push(error: SubmitError) -> Error {
    Error::from(error)
        .hint("the commit is pushed, and `ibni publish` again finishes the pull request")
}

impl From<SubmitError> for Error {
    fn from(error: SubmitError) -> Self {
        match error {
            SubmitError::Forge(error) => error.into(),
            SubmitError::TooLong(_) => Self::input("body_too_long", error),
            SubmitError::Settled { .. } => Self::refused("pull_request_settled", error),
            SubmitError::OtherTarget { .. } => Self::refused("other_target", error),
        }
    }
}

impl From<PushError> for Error {
    fn from(error: PushError) -> Self {
        match error {
            PushError::Git(error) => error.into(),
            PushError::NotThere(_) => Self::environment("push_lost", error)
                .hint("look for a hook on the remote that moves branches"),
            PushError::Rejected(_) => Self::refused("push_rejected", error)
                .hint("deal with what it says, then `ibni publish` again"),
            PushError::DefaultBranch(_) => Self::refused("default_branch", error),
            PushError::Diverged { .. } => Self::refused("diverged", error)
                .hint("`ibni sync` brings them in; then `ibni check` and `ibni publish`"),
            PushError::PrivateFiles(_) => Self::refused("private_files", error),
            PushError::OtherTree(_) => Self::refused("gate_shut", error),
        }
    }
}
