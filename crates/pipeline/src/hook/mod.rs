//! What ibni says inside an agent: the guard, the loop breaker, and reminders of where a task stands.
//!
//! This runs before every tool call, so it opens the store only when a turn starts or ends, and a
//! repository only for a push.

mod facts;
mod memory;

use std::path::{Path, PathBuf};

use ibni_guard::{Action, Guard, RepoFacts};
use ibni_hosts::HostId;
use ibni_hosts::hook::{Ending, Event, Input, Tool};
use ibni_process::Env;
use memory::Memory;
pub use memory::{Incident, Trouble, incidents};

use self::facts::DiskFacts;
use crate::status::Status;
use crate::{Error, Home, Ibni, Result};

/// Answers what a host sent to its hook, in the host's format. `None` means print nothing.
///
/// `set_up_git` is called before a repository is opened, so that most calls never pay for it.
pub fn answer(host: HostId, sent: &[u8], env: &Env, set_up_git: fn()) -> Result<Option<String>> {
    let input = Input::read(host, sent).map_err(|error| Error::input("bad_hook_input", error))?;
    // With nowhere to keep state there is none to protect, and the other rules still hold.
    let home = Home::from_env(env).ok();
    let hook = Hook {
        cwd: std::path::absolute(Path::new(".").join(&input.cwd))?,
        memory: Memory::of(home.as_ref(), host, &input),
        facts: DiskFacts::new(env, set_up_git),
        input: &input,
        home: home.as_ref(),
        env,
    };
    let message = match &input.event {
        Event::Before(tool) => hook.guard(tool),
        Event::After { command, ending } => hook.break_loop(command, ending),
        Event::Stop { again } => hook.end_turn(*again),
        Event::Start => hook.orient(),
        Event::Other => None,
    };
    Ok(message.map(|message| input.answer(&message)))
}

struct Hook<'a> {
    input: &'a Input,
    cwd: PathBuf,
    env: &'a Env,
    home: Option<&'a Home>,
    facts: DiskFacts<'a>,
    memory: Memory<'a>,
}

impl Hook<'_> {
    fn guard(&self, tool: &Tool) -> Option<String> {
        let text = |(name, value): (&std::ffi::OsStr, &std::ffi::OsStr)| {
            Some((name.to_str()?.to_owned(), value.to_str()?.to_owned()))
        };
        let mut guard = Guard::new(&self.facts).with_vars(self.env.iter().filter_map(text));
        if let Some(home) = self.home {
            guard = guard.with_state(&home.state).with_state(&home.settings);
        }
        self.facts.task_at(&self.cwd);
        let refusal = match tool {
            Tool::Shell(command) => guard.judge(&self.cwd, Action::Shell(command)),
            Tool::Other(name) => guard.judge(&self.cwd, Action::Tool(name)),
            Tool::Edit(files) => {
                let files: Vec<_> = files
                    .iter()
                    .map(|file| self.cwd.join(file).to_string_lossy().into_owned())
                    .collect();
                let working_in = if self.input.cwd_follows_agent {
                    None
                } else {
                    self.worktree()
                };
                guard.judge(
                    working_in.as_ref().unwrap_or(&self.cwd),
                    Action::Edit(&files),
                )
            }
        };
        if let Some(task) = self.facts.last_task() {
            self.memory
                .update(|conversation| conversation.worktree = Some(task.worktree.clone()));
        }
        let refusal = refusal?;
        self.record(Trouble::Refusal { rule: refusal.rule });
        Some(refusal.to_string())
    }

    fn break_loop(&self, command: &str, ending: &Ending) -> Option<String> {
        let Ending::Failed(output) = ending else {
            self.memory
                .update(|conversation| conversation.failures.passed(command));
            return None;
        };
        let stuck = self
            .memory
            .update(|conversation| conversation.failures.failed(command, output))??;
        self.record(Trouble::Loop {
            failures: stuck.failures,
        });
        Some(stuck.to_string())
    }

    fn end_turn(&self, again: bool) -> Option<String> {
        let reminder = if again { None } else { self.reminder() };
        if reminder.is_none() {
            // The user's next request may have nothing to do with this task.
            self.memory
                .update(|conversation| conversation.worktree = None);
        }
        reminder
    }

    fn reminder(&self) -> Option<String> {
        let (status, is_changed) = self.standing()?;
        if status.gate.open || !is_changed {
            return None;
        }
        let is_first = self
            .memory
            .update(|conversation| conversation.remind(&status.tree))?;
        is_first.then(|| {
            format!(
                "{} If you mean to stop here, tell the user what is unmet.",
                in_words(&status)
            )
        })
    }

    fn orient(&self) -> Option<String> {
        self.memory.forget_old_conversations();
        self.standing().map(|(status, _)| in_words(&status))
    }

    /// The task's status, and whether it has changes. A reminder is not worth an error.
    fn standing(&self) -> Option<(Status, bool)> {
        let worktree = self.worktree()?;
        (self.facts.set_up_git)();
        let ibni = Ibni::open(self.home?.clone(), self.env.clone()).ok()?;
        let checkout = ibni.checkout(&worktree, None).ok()?;
        let situation = checkout.situation().ok()?;
        Some((
            checkout.status_of(&situation).ok()?,
            !situation.facts.change.files.is_empty(),
        ))
    }

    /// The task that the agent is in, or else the one that it has worked in during this turn.
    fn worktree(&self) -> Option<PathBuf> {
        let remembered = || self.facts.task_at(&self.memory.recall().worktree?);
        self.facts
            .task_at(&self.cwd)
            .or_else(remembered)
            .map(|task| task.worktree)
    }

    fn record(&self, trouble: Trouble) {
        let task = self
            .worktree()
            .and_then(|worktree| self.facts.task_at(&worktree));
        self.memory
            .record(trouble, &self.cwd, task.map(|task| task.name));
    }
}

fn in_words(status: &Status) -> String {
    let unmet: Vec<_> = status
        .gate
        .unmet()
        .map(|(step, verdict)| format!("{step} is {}", verdict.state))
        .collect();
    let gate = if unmet.is_empty() {
        "is open".to_owned()
    } else {
        format!("is closed: {}", unmet.join(", "))
    };
    let task = status.task.as_deref().unwrap_or_default();
    format!(
        "ibni: the gate of task {task}, in {}, {gate}. Next: {}.",
        status.path.display(),
        status.next
    )
}
