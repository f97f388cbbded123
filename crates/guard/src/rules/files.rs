//! Writes to ibni's state, and to the user's checkout from a task.

use std::path::Path;

use super::{Call, Rules};
use crate::args::Args;
use crate::paths::{self, LastLink};
use crate::{Refusal, Rule, Task};

pub(super) const PROGRAMS: &str = "rm rmdir unlink mv cp install ln rsync tee touch mkdir truncate shred chmod chown sed dd sqlite3 patch tar unzip";

impl Rules<'_> {
    pub(super) fn files(&self, call: &Call<'_>) -> Result<(), Refusal> {
        let (written, removed) = touched(call);
        written
            .iter()
            .try_for_each(|file| self.write(call.cwd, file))?;
        removed
            .iter()
            .try_for_each(|file| self.remove(call.cwd, file))
    }

    pub(crate) fn write(&self, cwd: Option<&Path>, file: &str) -> Result<(), Refusal> {
        if file.starts_with("/dev/") {
            return Ok(());
        }
        paths::enter(cwd, file).map_or(Ok(()), |path| {
            self.change(cwd, &path, |kept| path.starts_with(kept))
        })
    }

    /// Removing a folder also takes whatever is below it.
    pub(super) fn remove(&self, cwd: Option<&Path>, file: &str) -> Result<(), Refusal> {
        let file = file
            .strip_suffix('*')
            .filter(|dir| dir.ends_with('/'))
            .unwrap_or(file);
        let last = if file.ends_with('/') {
            LastLink::Follow
        } else {
            LastLink::Keep
        };
        let path = paths::resolve(cwd, file.as_ref(), last).filter(|_| !file.is_empty());
        path.map_or(Ok(()), |path| {
            self.change(cwd, &path, |kept| {
                path.starts_with(kept) || kept.starts_with(&path)
            })
        })
    }

    fn change(
        &self,
        cwd: Option<&Path>,
        path: &Path,
        reaches: impl Fn(&Path) -> bool,
    ) -> Result<(), Refusal> {
        let in_state = self.guard.state.iter().any(|state| reaches(state));
        let task = self.task(cwd);
        let own = task
            .as_ref()
            .is_some_and(|task| path.starts_with(&task.worktree));
        let intruder = task.filter(|task| reaches(&task.checkout));
        if own || !(in_state || intruder.is_some()) || self.guard.facts.task_at(path).is_some() {
            return Ok(());
        }
        match intruder {
            Some(task) if !in_state => refuse_in_checkout(&task, path),
            _ => Rule::State.refuse(
                format!("it changes {}, which holds ibni's own state", path.display()),
                "Only ibni writes there: use its commands, such as `ibni check`, `ibni settings patch` or `ibni remove`",
            ),
        }
    }
}

pub(super) fn refuse_in_checkout(task: &Task, path: &Path) -> Result<(), Refusal> {
    let within = path.strip_prefix(&task.checkout).unwrap_or("".as_ref());
    Rule::UsersCheckout.refuse(
        format!(
            "it changes {}, in the user's own checkout, from the task {}",
            path.display(),
            task.name
        ),
        format!(
            "Work on the task's copy: {}",
            task.worktree.join(within).display()
        ),
    )
}

/// The paths that a program writes, and those that it removes.
fn touched<'a>(call: &Call<'a>) -> (Vec<&'a str>, Vec<&'a str>) {
    let read = |valued| Args::read(call.args, valued);
    let written = match call.program {
        "rm" | "rmdir" | "unlink" => return (Vec::new(), read("").operands),
        "mv" | "cp" | "install" | "ln" | "rsync" => return copied(call),
        "tee" | "shred" => read("n s").operands,
        "touch" | "mkdir" | "truncate" => read("d m r s t reference size").operands,
        "chmod" | "chown" => read("").operands.into_iter().skip(1).collect(),
        "sed" => {
            let args = read("e f expression file");
            let script = usize::from(!args.has("e f expression file"));
            let in_place = args.has("i in-place");
            let files = args
                .operands
                .into_iter()
                .filter(|file| in_place && !file.is_empty());
            files.skip(script).collect()
        }
        "dd" => call
            .args
            .iter()
            .filter_map(|arg| arg.strip_prefix("of="))
            .collect(),
        "sqlite3" if !call.args.iter().any(|arg| arg.ends_with("-readonly")) => {
            read("").operands.into_iter().take(1).collect()
        }
        "curl" => read("o output H d X u").values("o output").collect(),
        "wget" => read("O P").values("O P").collect(),
        "patch" => vec![read("d p i directory").value("d directory").unwrap_or(".")],
        "unzip" => read("d").values("d").collect(),
        "tar" => {
            let args = read("C f directory file");
            let extracts = args.has("x extract")
                || call.args.first().is_some_and(|mode| mode.starts_with('x'));
            Vec::from_iter(extracts.then(|| args.value("C directory").unwrap_or(".")))
        }
        _ => Vec::new(),
    };
    (written, Vec::new())
}

fn copied<'a>(call: &Call<'a>) -> (Vec<&'a str>, Vec<&'a str>) {
    let valued = match call.program {
        "rsync" => "e exclude include filter",
        _ => "t S m o g target-directory suffix",
    };
    let args = Args::read(call.args, valued);
    let target = args.value("t target-directory");
    let mut sources = args.operands;
    let destination = match target {
        None if sources.len() > 1 => sources.pop(),
        target => target,
    };
    if call.program != "mv" {
        sources.clear();
    }
    (Vec::from_iter(destination), sources)
}
