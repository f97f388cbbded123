//! The rules, which each see one program and its arguments.

mod files;
mod forge;
mod git;
mod person;
mod push;
mod refspecs;
mod repositories;

use std::cell::OnceCell;
use std::path::{Path, PathBuf};
use std::rc::Rc;

pub(crate) use forge::judge_tool;
use repositories::Repositories;

use crate::args::{UNKNOWN, among};
use crate::{Guard, Refusal, Task};

/// One program that a command would start.
#[derive(Clone, Copy)]
pub(crate) struct Call<'a> {
    pub(crate) program: &'a str,
    pub(crate) args: &'a [String],
    pub(crate) stdin: Option<&'a str>,
    pub(crate) cwd: Option<&'a Path>,
    pub(crate) var: &'a dyn Fn(&str) -> Option<String>,
    /// What the same command has written to a file.
    pub(crate) file: &'a dyn Fn(&str) -> Option<Rc<str>>,
    pub(crate) fake_terminal: bool,
}

/// The rules, and what they have learnt while judging one tool call.
pub(crate) struct Rules<'a> {
    pub(crate) guard: &'a Guard<'a>,
    start: Option<PathBuf>,
    starting_task: OnceCell<Option<Task>>,
    repositories: Repositories<'a>,
}

pub(crate) fn is_judged(program: &str) -> bool {
    ["git ibni", forge::PROGRAMS, files::PROGRAMS]
        .iter()
        .any(|names| among(program, names))
}

impl<'a> Rules<'a> {
    pub(crate) fn new(guard: &'a Guard<'a>, start: Option<PathBuf>) -> Self {
        Self {
            guard,
            start,
            starting_task: OnceCell::new(),
            repositories: Repositories::new(guard.facts),
        }
    }

    /// Returns any script that the program would run in turn.
    pub(crate) fn judge(&mut self, call: &Call<'_>) -> Result<Option<String>, Refusal> {
        let first = call.args.first().map_or("", String::as_str);
        match call.program {
            "git" => return self.git(call),
            "hub" if first != "api" => return self.git(call),
            "ibni" => person::judge(call)?,
            // A program named by a variable is known by its subcommand.
            name if name.starts_with(UNKNOWN) && among(first, "push pr") => {
                let program = if first == "push" { "git" } else { "gh" };
                return self.judge(&Call { program, ..*call });
            }
            name if among(name, forge::PROGRAMS) => self.forge(call)?,
            _ => {}
        }
        self.files(call).map(|()| None)
    }

    /// What a command that asks for the branch, the root or a task's folder would print.
    pub(crate) fn answer(
        &mut self,
        cwd: Option<&Path>,
        program: &str,
        args: &[String],
    ) -> Option<String> {
        let path = match (program, args) {
            ("git", [_, _] | [_, _, _]) => match args.join(" ").as_str() {
                "branch --show-current"
                | "rev-parse --abbrev-ref HEAD"
                | "symbolic-ref --short HEAD" => {
                    return self.repositories.at(cwd).head.clone();
                }
                "rev-parse --show-toplevel" => cwd?
                    .ancestors()
                    .find(|dir| dir.join(".git").exists())?
                    .to_owned(),
                _ => return None,
            },
            ("ibni", [command, task]) if command == "path" => self.worktree_of(cwd, task)?,
            _ => return None,
        };
        path.into_os_string().into_string().ok()
    }

    pub(crate) fn worktree_of(&self, cwd: Option<&Path>, name: &str) -> Option<PathBuf> {
        let mut tasks = self.guard.facts.tasks(cwd?).into_iter();
        tasks
            .find(|task| task.name == name)
            .map(|task| task.worktree)
    }

    /// The task that the agent is working in: where the call began, or else where it has got to.
    fn task(&self, cwd: Option<&Path>) -> Option<Task> {
        let at = |dir: Option<&Path>| self.guard.facts.task_at(dir?);
        let start = self.start.as_deref();
        let starting = self.starting_task.get_or_init(|| at(start));
        starting
            .clone()
            .or_else(|| at(cwd.filter(|_| cwd != start)))
    }
}
