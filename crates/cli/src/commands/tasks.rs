//! `prepare`, `list`, `path` and `remove`.

use clap::{Args, Subcommand};
use ibni_pipeline::Result;
use ibni_pipeline::tasks::{PrepareOptions, Prepared, TaskList};
use ibni_process::become_subreaper;

use crate::context::{Context, WaitLimit};
use crate::reply::Reply;
use crate::terminal::Ticker;
use crate::text::{Text, Tone, age};

#[derive(Subcommand)]
pub(crate) enum Command {
    /// Make a ready task: a worktree and branch with their own ports, env files and dependencies
    ///
    /// It starts from the default branch, freshly fetched. Your checkout is only read, and may be
    /// dirty or on any branch. Work in the folder that it prints.
    Prepare(Prepare),
    /// The tasks of this repository
    List,
    /// Print a task's folder
    Path {
        /// The task
        name: String,
    },
    /// Remove a task, unless that would lose work; its evidence stays
    Remove {
        /// The task
        name: String,
        /// Remove it all the same: its commits get a rescue ref, and its files a week in the trash
        #[arg(long)]
        force: bool,
    },
}

#[derive(Args)]
pub(crate) struct Prepare {
    /// The task's name; its branch will be agent/NAME
    #[arg(required_unless_present = "pr")]
    name: Option<String>,
    /// Resume, or rebuild, this pull request's task, and list its comments and failed checks
    #[arg(long, value_name = "URL", conflicts_with_all = ["name", "base"])]
    pr: Option<String>,
    /// Something that must be true when the work is finished; may be repeated
    #[arg(long, value_name = "TEXT")]
    done: Vec<String>,
    /// Start here instead. A branch of the remote also becomes the target
    #[arg(long, value_name = "REF")]
    base: Option<String>,
}

impl Command {
    pub(crate) fn run(self, context: &Context) -> Result<Reply> {
        let checkout = context.checkout()?;
        match self {
            Self::Prepare(Prepare {
                name,
                pr,
                done,
                base,
            }) => {
                let cancel = WaitLimit { timeout: None }.waiting()?.cancel;
                let options = PrepareOptions {
                    name: name.unwrap_or_default(),
                    done,
                    base,
                    containment: become_subreaper(),
                    cancel,
                };
                if let Some(url) = pr {
                    return super::publish::resume(context, &url, &options);
                }
                let ticker = Ticker::start();
                let task = checkout.prepare(&options, &mut |progress| ticker.show(progress))?;
                let reply = Reply::new(&task, |text| write_prepared(text, &task))?;
                Ok(reply.notes(&task.notes).next(Some(task.next)))
            }
            Self::List => {
                let list = checkout.tasks()?;
                Reply::new(&list, |text| write_list(text, &list))
            }
            Self::Path { name } => {
                let task = checkout.task_named(&name)?;
                Reply::new(
                    &serde_json::json!({ "task": task.name, "path": task.path }),
                    |text| {
                        text.line(task.path.display());
                    },
                )
            }
            Self::Remove { name, force } => {
                let removal = checkout.remove(&name, force)?;
                Reply::new(&removal, |text| {
                    text.line(format!("Removed {}", removal.task));
                    for rescue in &removal.rescue_refs {
                        text.field("commits", rescue);
                    }
                    if let Some(trash) = &removal.trash {
                        text.field("files", format!("{}, for a week", trash.display()));
                    }
                })
            }
        }
    }
}

pub(crate) fn write_prepared(text: &mut Text, task: &Prepared) {
    text.toned(Tone::Good, format!("Task {} is ready", task.task))
        .line("");
    text.field("path", task.path.display())
        .field("branch", &task.branch);
    text.field(
        "base",
        format!("{}, for {}", task.base.short(), task.target),
    )
    .field("ports", range(&task.ports));
}

fn range(ports: &[u16]) -> String {
    ports
        .first()
        .zip(ports.last())
        .map(|(first, last)| format!("{first}-{last}"))
        .unwrap_or_default()
}

fn write_list(text: &mut Text, list: &TaskList) {
    if list.tasks.is_empty() {
        text.line("No tasks. Make one with `ibni prepare NAME`.");
        return;
    }
    let rows: Vec<_> = (list.tasks.iter())
        .map(|row| {
            let gate =
                row.gate
                    .as_ref()
                    .map_or("unreadable".into(), |gate| match gate.unmet().next() {
                        Some((step, verdict)) => format!("{step} {}", verdict.state),
                        None => "open".into(),
                    });
            [
                row.task.clone(),
                row.branch.clone(),
                gate,
                range(&row.ports),
                age(row.created_at),
                row.url.clone().unwrap_or_default(),
            ]
        })
        .collect();
    text.table(
        ["TASK", "BRANCH", "GATE", "PORTS", "AGE", "PULL REQUEST"],
        &rows,
    );
}
