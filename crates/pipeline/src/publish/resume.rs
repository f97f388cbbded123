//! Taking up a pull request again, here or on another machine.

use ibni_evidence::{CommitId, Entry, Publication, Store};
use ibni_process::plain;
use ibni_publish::forge::{Comment, Connection, PullRequest, PullState};
use ibni_publish::{Ci, CiState, Declared, Record, Reported};
use ibni_verify::clip;
use ibni_worktree::Task;
use serde::Serialize;

use crate::tasks::{PrepareOptions, Prepared};
use crate::{Checkout, Error, Result};

/// In bytes.
const LONGEST_COMMENT: usize = 16_000;

/// A pull request's task, and what has happened to the pull request.
#[derive(Clone, Debug, Serialize)]
pub struct Resumed {
    /// The task.
    #[serde(flatten)]
    pub task: Prepared,
    /// The pull request.
    pub url: String,
    /// Whether the task had to be made again.
    pub rebuilt: bool,
    /// What people have said, oldest first.
    pub comments: Vec<Comment>,
    /// Where CI stands.
    pub ci: CiState,
    /// Its checks, failed ones first.
    pub checks: Vec<Reported>,
    /// What the author last declared to `prove`.
    pub declared: Declared,
}

impl Checkout<'_> {
    /// Finds or rebuilds the task of an open pull request. `options` need not name the task.
    pub fn resume(
        &self,
        url: &str,
        options: &PrepareOptions,
        on_progress: &mut dyn FnMut(&str),
    ) -> Result<Resumed> {
        let (remote, connection, pull) = self.pull_at(url)?;
        must_be_open(&pull)?;
        let (source, tip) = self.own_source(&remote, &pull)?;
        let forge = Connection {
            source,
            ..connection
        }
        .open(&self.ibni.env);
        let redactor = self.secrets()?.redactor;
        let ci = Ci {
            forge: &*forge,
            commit: &tip,
            pull: Some(pull.number),
        }
        .report(&redactor)?;
        let mut comments = forge.comments(pull.number)?;
        for comment in &mut comments {
            comment.body = clip(&plain(&redactor.redact(&comment.body)), LONGEST_COMMENT);
        }

        let record = Record::of(&pull.body).unwrap_or_default();
        let known = self
            .workshop()?
            .tasks()?
            .into_iter()
            .find(|task| task.branch == pull.branch);
        let rebuilt = known.is_none();
        let mut task = match known {
            Some(task) => self.catch_up(task, &tip)?,
            None => self.rebuild(&remote, &pull, &tip, options, on_progress)?,
        };
        self.open_task(&self.task_named(&task.task)?)?.adopt(
            &pull,
            &record,
            &tip,
            &options.done,
        )?;
        task.next = format!(
            "work in {}: deal with the comments and failed checks, commit, `ibni check`, then `ibni publish`",
            task.path.display()
        );
        Ok(Resumed {
            task,
            url: pull.url,
            rebuilt,
            comments,
            ci: ci.state,
            checks: ci.checks,
            declared: record.declared,
        })
    }

    /// The repository that a pull request comes from, and its branch's tip. Preparing runs the
    /// branch's install scripts, so a stranger's fork is refused.
    fn own_source(&self, remote: &str, pull: &PullRequest) -> Result<(String, CommitId)> {
        let PullRequest { url, branch, .. } = pull;
        let own = self.push_remote_for(remote, branch)?;
        let is_own = |source: &String| self.pushes_to(&own, source).unwrap_or(false);
        let Some(source) = pull.source.clone().filter(is_own) else {
            let message =
                format!("{url} comes from another repository than `{own}`, where you push");
            return Err(Error::input("other_fork", message).hint(
                "if that fork is yours, add it as a remote and name it with `git config remote.pushDefault`",
            ));
        };
        let Some((_, tip)) = self.pushed_branch(&own, branch)? else {
            let message =
                format!("{own} has no branch `{branch}`; restore it from the pull request's page");
            return Err(Error::input("no_branch", message));
        };
        Ok((source, tip))
    }

    /// Takes in what others pushed, where that needs no merge.
    fn catch_up(&self, task: Task, tip: &CommitId) -> Result<Prepared> {
        let repo = self.open_task(&task)?.repo;
        let head = repo.resolve("HEAD")?;
        let may_follow =
            repo.branch()?.as_ref() == Some(&task.branch) && repo.is_ancestor(&head, tip)?;
        let is_current = repo.is_ancestor(tip, &head)?
            || (may_follow && ibni_publish::merge_in(&repo, tip, &task.branch).is_ok());
        let note = (!is_current).then(|| {
            "the pull request has commits that this task lacks; `ibni sync` brings them in"
                .to_owned()
        });
        Ok(Prepared::of(task, note.into_iter().collect()))
    }

    fn rebuild(
        &self,
        remote: &str,
        pull: &PullRequest,
        tip: &CommitId,
        options: &PrepareOptions,
        on_progress: &mut dyn FnMut(&str),
    ) -> Result<Prepared> {
        let Some(name) = pull.branch.strip_prefix("agent/") else {
            let message = format!(
                "`{}` is no task's branch, which would start with agent/",
                pull.branch
            );
            return Err(Error::input("not_a_task", message).hint(
                "check it out yourself: `ibni check` and `ibni publish` work in any checkout",
            ));
        };
        self.workshop()?.check_name(name)?;
        let target = self.fetch_branch(remote, Some(&pull.target))?;
        let unrelated = || {
            Error::input(
                "no_base",
                format!(
                    "{} shares no history with {target}; start again from the target",
                    pull.branch
                ),
            )
        };
        let base = self.repo.base_with(tip, &target)?.ok_or_else(unrelated)?;
        // Made at the tip, so that its dependencies are the branch's.
        let options = PrepareOptions {
            name: name.to_owned(),
            done: Vec::new(),
            base: Some(tip.to_string()),
            ..options.clone()
        };
        let notes = self.prepare(&options, on_progress)?.notes;
        Ok(Prepared::of(
            self.workshop()?
                .set_origin(&self.task_named(name)?, &target, &base)?,
            notes,
        ))
    }

    /// Records what the pull request knows and this machine does not.
    fn adopt(
        &self,
        pull: &PullRequest,
        record: &Record,
        tip: &CommitId,
        more_done: &[String],
    ) -> Result<()> {
        let journal = self.ibni.store().journal(&self.work())?;
        if journal.criteria().is_empty() && !record.criteria.is_empty() {
            self.record(&Entry::Done {
                criteria: record.criteria.clone(),
            })?;
        }
        if !record.title.is_empty() {
            self.keep_words(&pull.branch, &record.clone().into())?;
        }
        if !more_done.is_empty() {
            self.done(more_done, false)?;
        }
        if journal.publication().is_none() {
            let commit = record
                .commit
                .clone()
                .filter(|commit| commit.as_str().bytes().all(|byte| byte.is_ascii_hexdigit()))
                .unwrap_or_else(|| tip.clone());
            self.record(&Entry::Published(Publication {
                commit,
                branch: pull.branch.clone(),
                draft: pull.draft,
                url: Some(pull.url.clone()),
            }))?;
        }
        Ok(())
    }
}

fn must_be_open(pull: &PullRequest) -> Result<()> {
    let (code, words) = match pull.state {
        PullState::Open => return Ok(()),
        PullState::Merged => (
            "pull_request_merged",
            "merged; prepare a new task for further work",
        ),
        PullState::Closed => (
            "pull_request_closed",
            "closed; have a person reopen it, or prepare a new task",
        ),
    };
    Err(Error::input(code, format!("{} is {words}", pull.url)))
}
