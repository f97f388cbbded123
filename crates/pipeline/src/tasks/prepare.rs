//! Making a ready task.

use std::path::PathBuf;

use ibni_evidence::{CommitId, Entry};
use ibni_git::Target;
use ibni_process::{Cancel, Containment, Log, Scope, plain, tail};
use ibni_settings::Project;
use ibni_worktree::{Event, Request, Task, WorktreeError};
use serde::Serialize;

use crate::digest::digest;
use crate::installer::ScopedInstaller;
use crate::status::check_criteria;
use crate::{Checkout, Error, Result};

/// The task to make.
#[derive(Clone, Debug)]
pub struct PrepareOptions {
    /// Its name. Its branch will be `agent/NAME`.
    pub name: String,
    /// What done means.
    pub done: Vec<String>,
    /// Where to start, instead of the default branch. A branch of the remote becomes the target.
    pub base: Option<String>,
    /// How well the calling process can hold on to what the install starts.
    pub containment: Containment,
    /// Stops the install when raised.
    pub cancel: Cancel,
}

impl PrepareOptions {
    /// A task with this name, from the default branch.
    pub fn named(name: impl Into<String>) -> Self {
        Self {
            name: name.into(),
            done: Vec::new(),
            base: None,
            containment: Containment::ProcessGroup,
            cancel: Cancel::new(),
        }
    }
}

/// A ready task.
#[derive(Clone, Debug, Serialize)]
pub struct Prepared {
    /// Its name.
    pub task: String,
    /// The top of its worktree.
    pub path: PathBuf,
    /// Its project's folder within that.
    pub project: String,
    /// Its branch.
    pub branch: String,
    /// The commit that it starts from.
    pub base: CommitId,
    /// The branch that it is meant for.
    pub target: String,
    /// Its block of ports.
    pub ports: Vec<u16>,
    /// The untracked files that were copied into it.
    pub carried: Vec<String>,
    /// Things worth knowing, such as that the base may be out of date.
    pub notes: Vec<String>,
    /// The next thing to do.
    pub next: String,
}

impl Prepared {
    pub(crate) fn of(task: Task, notes: Vec<String>) -> Self {
        Self {
            carried: task.carried.into_iter().map(|file| file.path).collect(),
            target: task.target.to_string(),
            task: task.name,
            path: task.path,
            project: task.project,
            branch: task.branch,
            ports: task.ports,
            base: task.start,
            notes,
            next: String::new(),
        }
    }
}

impl Checkout<'_> {
    /// Fetches, then makes a worktree and branch with ports and dependencies of their own.
    pub fn prepare(
        &self,
        options: &PrepareOptions,
        on_progress: &mut dyn FnMut(&str),
    ) -> Result<Prepared> {
        check_criteria(&options.done)?;
        self.workshop()?.check_name(&options.name)?;
        let mut notes = Vec::new();
        let (target, base) = self.starting_point(options.base.as_deref(), &mut notes)?;
        let settings = self
            .branch_settings(&self.repo.tree_of(&base)?)?
            .unwrap_or_default();
        let request = Request {
            name: &options.name,
            target: &target,
            base: &base,
            recipe: &self.recipe(&settings),
        };
        let task = self.build(&request, &settings, options, &mut |event| match event {
            Event::Warning(warning) => notes.push(warning),
            event => on_progress(&event.to_string()),
        })?;
        let checkout = self.open_task(&task)?;
        checkout.record(&Entry::Prepared {
            task: task.name.clone(),
            repository: self.repository.clone(),
            settings: digest(&settings),
        })?;
        if !options.done.is_empty() {
            checkout.record_done(&options.done, false, false)?;
        }
        self.stock_up(&base, &settings);
        let first = if options.done.is_empty() {
            "`ibni done \"what must be true\"` and "
        } else {
            ""
        };
        Ok(Prepared {
            next: format!(
                "work in {}, starting with {first}`ibni verify`",
                task.path
                    .join(&task.project)
                    .components()
                    .as_path()
                    .display()
            ),
            ..Prepared::of(task, notes)
        })
    }

    /// The target, freshly fetched if that can be done, and the commit to start from.
    fn starting_point(
        &self,
        revision: Option<&str>,
        notes: &mut Vec<String>,
    ) -> Result<(Target, CommitId)> {
        let Some(remote) = self.starting_remote()? else {
            let target = self.repo.default_target()?;
            notes.push(format!(
                "there is no remote, so the target is the local branch {target}"
            ));
            let base = self.repo.resolve(revision.unwrap_or(&target.reference()))?;
            return Ok((target, base));
        };
        // Another task's branch has not been reviewed, so its settings must not become the rules.
        let wanted = revision
            .map(|name| name.strip_prefix(&format!("{remote}/")).unwrap_or(name))
            .filter(|name| !name.starts_with("agent/") && *name != "HEAD");
        let named = match wanted {
            Some(branch) => self
                .fetch_branch(&remote, Some(branch))
                .ok()
                .or(self.repo.remote_branch(branch)?),
            None => None,
        };
        let target = match named
            .clone()
            .map_or_else(|| self.fetch_branch(&remote, None), Ok)
        {
            Ok(target) => target,
            Err(error) => {
                let target = self.repo.default_target()?;
                let cause = self.secrets()?.mask(error).message;
                notes.push(format!(
                    "could not fetch, so {target} may be out of date: {}",
                    cause.lines().next().unwrap_or_default()
                ));
                target
            }
        };
        let base = self.repo.resolve(
            revision
                .filter(|_| named.is_none())
                .unwrap_or(&target.reference()),
        )?;
        Ok((target, base))
    }

    fn build(
        &self,
        request: &Request<'_>,
        settings: &Project,
        options: &PrepareOptions,
        on_event: &mut dyn FnMut(Event),
    ) -> Result<Task> {
        let file = self
            .state
            .join("logs")
            .join(format!("prepare-{}.log", options.name.replace('/', "+")));
        let log = Log::create(&file, self.secrets()?.redactor)?;
        let scope = Scope::open(self.ibni.runs.scope_ledger(), options.containment)?;
        let installer = ScopedInstaller {
            env: &self.ibni.env,
            scope: &scope,
            log: &log,
            cancel: &options.cancel,
            names: &settings.ports,
        };
        let made = self.workshop()?.prepare(request, &installer, on_event);
        // The task is whole even if its log is not.
        let _ = log.finish();
        made.map_err(|error| match error {
            WorktreeError::Install { .. } => {
                let last_words = plain(&tail(&file, 1500).unwrap_or_default());
                let message = log.redactor().redact(&format!("{error}\n{}", last_words.trim_end()));
                Error::environment("setup_failed", message).hint(format!("no task was made. {} has the whole log; fix the cause, or set `setup` in .mexxi.json", file.display()))
            }
            other => other.into(),
        })
    }
}
