//! Sealing the gate's verdict on a commit, and pushing it.

use ibni_evidence::gate::{Readiness, clear};
use ibni_evidence::{Cleared, CommitId, Concern, Entry, MergeCall, Publication, TreeId, listed};
use ibni_git::Snapshot;
use ibni_publish::{Body, Destination, PushError, check_push, push};
use serde::Serialize;

use crate::situation::Situation;
use crate::{Checkout, Error, Result};

/// How to publish.
#[derive(Clone, Debug, Default)]
pub struct PublishOptions {
    /// Go ahead with only verify passed, listing what is missing.
    pub draft: bool,
    /// The title; by default the commit's subject.
    pub title: Option<String>,
    /// What changed and why.
    pub summary: Option<String>,
    /// What the person should do or decide, which lowers the merge call.
    pub concerns: Vec<Concern>,
    /// Make every check and write the body, but send nothing.
    pub dry_run: bool,
}

/// The gate's verdict on a commit.
#[derive(Clone, Debug, Serialize)]
pub struct Sealed {
    /// The commit.
    pub commit: CommitId,
    /// Its tree.
    pub tree: TreeId,
    /// The advice to whoever merges.
    pub merge_call: MergeCall,
    /// Files on disk that differ from the commit, and are not part of the verdict.
    pub uncommitted: Vec<String>,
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
}

/// HEAD, as the gate let it through.
struct Judged {
    cleared: Cleared,
    situation: Situation,
    sealed: Sealed,
}

impl Checkout<'_> {
    /// Seals the gate's verdict on HEAD, if the gate is open.
    pub fn record_evidence(&self) -> Result<Sealed> {
        let checkout = self.for_publishing()?;
        let judged = checkout.judge_head(Readiness::Ready, &[])?;
        checkout.seal(&judged)?;
        Ok(judged.sealed)
    }

    /// Pushes HEAD, if the gate clears it by the rules that the remote's target branch has now.
    pub fn publish(&self, options: &PublishOptions) -> Result<Published> {
        let remote = self.remote()?;
        let detached = || {
            Error::input(
                "no_branch",
                "HEAD is on no branch; make one with `git switch -c NAME`",
            )
        };
        let branch = self.repo.branch()?.ok_or_else(detached)?;
        let target = self.fetch_target()?;
        if branch == target.branch {
            return Err(PushError::DefaultBranch(branch).into());
        }
        let checkout = self.for_publishing()?;
        let judged = checkout.judge_head(
            if options.draft {
                Readiness::Draft
            } else {
                Readiness::Ready
            },
            &options.concerns,
        )?;
        let Judged {
            cleared,
            situation,
            sealed,
        } = &judged;
        if situation.position.base.as_ref() == Some(cleared.commit()) {
            let uncommitted = naming_uncommitted(&sealed.uncommitted);
            return Err(Error::refused(
                "nothing_to_publish",
                format!("this branch has no commit that {target} lacks{uncommitted}"),
            )
            .hint("commit the change first"));
        }

        let secrets = checkout.secrets()?;
        let title = options
            .title
            .clone()
            .map_or_else(|| self.repo.subject_of(cleared.commit()), Ok)?;
        let body = Body {
            summary: options.summary.as_deref().unwrap_or(&title),
            commit: cleared.commit(),
            gate: cleared.gate(),
            facts: &situation.facts,
        };
        let body = secrets.redactor.redact(&body.markdown());
        let to = Destination {
            remote: &remote,
            branch: &branch,
            target: &target.branch,
            private_files: &secrets.files,
        };
        if options.dry_run {
            check_push(&self.repo, cleared, &to)?;
        } else {
            checkout.seal(&judged)?;
            push(&self.repo, cleared, &to).map_err(|error| secrets.mask(error.into()))?;
            let publication = Publication {
                commit: sealed.commit.clone(),
                branch: branch.clone(),
                draft: options.draft,
                url: None,
            };
            checkout.record(&Entry::Published(publication))?;
        }
        let title = secrets.redactor.redact(&title);
        Ok(Published {
            sealed: judged.sealed,
            remote,
            branch,
            draft: options.draft,
            pushed: !options.dry_run,
            url: None,
            title,
            body,
        })
    }

    fn judge_head(&self, readiness: Readiness, concerns: &[Concern]) -> Result<Judged> {
        let on_disk = self.snapshot()?;
        let commit = on_disk
            .head
            .clone()
            .ok_or_else(|| Error::input("no_commit", "there is no commit yet; make one first"))?;
        let tree = self.repo.tree_of(&commit)?;
        let uncommitted = self.uncommitted(Some(&commit), &on_disk.tree)?;
        let mut situation = self.situation_of(Snapshot {
            tree: tree.clone(),
            head: on_disk.head,
        })?;
        let outside = situation.facts.change.paths(|file| !self.holds(&file.path));
        let outside = (!outside.is_empty()).then(|| {
            Concern::decision(format!(
                "only {} was checked, but the change also edits {}",
                self.project,
                listed(outside)
            ))
        });
        let raised = concerns
            .iter()
            .cloned()
            .chain(outside)
            .map(|concern| Entry::Raised {
                tree: tree.clone(),
                concern,
            });
        situation.facts.journal.0.extend(raised);

        match clear(
            &situation.rules.policy,
            &situation.facts,
            commit.clone(),
            readiness,
        ) {
            Ok(cleared) => {
                let sealed = Sealed {
                    commit,
                    tree,
                    merge_call: cleared.gate().merge_call,
                    uncommitted,
                };
                Ok(Judged {
                    cleared,
                    situation,
                    sealed,
                })
            }
            Err(refusal) => {
                let hint = match uncommitted.is_empty() {
                    true => self.status_of(&situation)?.next,
                    false => "only commits are published: commit or remove those files, then `ibni check`".into(),
                };
                let message = format!(
                    "commit {} cannot go: {refusal}{}",
                    commit.short(),
                    naming_uncommitted(&uncommitted)
                );
                Err(Error::refused("gate_shut", message).hint(hint))
            }
        }
    }

    /// Records the verdict, and the concerns raised with it, unless they are already on record.
    fn seal(&self, judged: &Judged) -> Result<()> {
        let known = ibni_evidence::Store::journal(self.ibni.store(), &self.work())?;
        let seal = Entry::Sealed(judged.cleared.seal());
        let entries = judged.situation.facts.journal.0.iter().chain([&seal]);
        entries
            .filter(|entry| !known.0.contains(entry))
            .try_for_each(|entry| self.record(entry))
    }
}

fn naming_uncommitted(files: &[String]) -> String {
    if files.is_empty() {
        String::new()
    } else {
        format!(". Not committed: {}", listed(files))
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
            PushError::Diverged { .. } => Self::refused("diverged", error),
            PushError::PrivateFiles(_) => Self::refused("private_files", error),
            PushError::OtherTree(_) => Self::refused("gate_shut", error),
        }
    }
}

impl Checkout<'_> {
    /// A finished run that cites CI's pass on the base, in place of `baseline`.
    pub(crate) fn cite_ci(
        &self,
        _situation: &Situation,
        _baseline: &ibni_evidence::Run,
    ) -> Option<ibni_evidence::Run> {
        None
    }

    pub(crate) fn diagnose_forge(&self) -> Vec<crate::doctor::Diagnosis> {
        Vec::new()
    }
}
