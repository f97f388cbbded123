//! `prepare`, `list`, `path`, `remove`, `sweep` and `gc`.

use clap::{Args, Subcommand};
use ibni_pipeline::Result;
use ibni_pipeline::tasks::{GcOptions, PrepareOptions, Prepared, Removal, Sweep, TaskList};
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
    /// Fetch, and remove the tasks whose work was merged and that hold nothing else
    ///
    /// It gives the reason for each task that it keeps. A removed task's commits get a rescue ref,
    /// its files stay in a trash for a week, and its evidence is kept.
    Sweep {
        /// Only say what would happen
        #[arg(long)]
        dry_run: bool,
    },
    /// Delete old runs and idle copies on this machine; an open task's evidence always stays
    Gc {
        /// Delete runs older than this
        #[arg(long, value_name = "DAYS", default_value_t = GcOptions::default().days)]
        older_than: u32,
        /// Then delete the oldest until the runs' files fit in this many megabytes
        #[arg(long, value_name = "MB", default_value_t = GcOptions::default().megabytes)]
        max_size: u32,
        /// Only say what would happen
        #[arg(long)]
        dry_run: bool,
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
                let task = context
                    .checkout()?
                    .prepare(&options, &mut |progress| ticker.show(progress))?;
                let reply = Reply::new(&task, |text| write_prepared(text, &task))?;
                Ok(reply.notes(&task.notes).next(Some(task.next)))
            }
            Self::List => {
                let list = context.checkout()?.tasks()?;
                Reply::new(&list, |text| {
                    write_list(text, &list);
                    for spare in &list.spares {
                        text.line(format!(
                            "A spare worktree is ready, at {}, age {}",
                            spare.base.short(),
                            age(spare.created_at)
                        ));
                    }
                })
            }
            Self::Path { name } => {
                let task = context.checkout()?.task_named(&name)?;
                Reply::new(
                    &serde_json::json!({ "task": task.name, "path": task.path }),
                    |text| {
                        text.line(task.path.display());
                    },
                )
            }
            Self::Remove { name, force } => {
                let removal = context.checkout()?.remove(&name, force)?;
                Reply::new(&removal, |text| write_removal(text, &removal, "Removed"))
            }
            Self::Sweep { dry_run } => {
                let sweep = context.checkout()?.sweep(dry_run)?;
                Ok(Reply::new(&sweep, |text| write_sweep(text, &sweep))?.notes(&sweep.notes))
            }
            Self::Gc {
                older_than,
                max_size,
                dry_run,
            } => {
                let collected = context.ibni()?.gc(&GcOptions {
                    days: older_than,
                    megabytes: max_size,
                    dry_run,
                })?;
                Reply::new(&collected, |text| {
                    let verb = if dry_run { "Would delete" } else { "Deleted" };
                    let megabytes = |bytes: u64| bytes as f64 / 1e6;
                    text.line(format!(
                        "{verb} {} of {} runs, {:.1} MB; {:.1} MB stay",
                        collected.runs,
                        collected.runs + collected.kept_runs,
                        megabytes(collected.bytes),
                        megabytes(collected.kept_bytes)
                    ));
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

fn write_removal(text: &mut Text, removal: &Removal, verb: &str) {
    let why = removal
        .reason
        .as_ref()
        .map(|reason| format!(": {reason}"))
        .unwrap_or_default();
    text.line(format!("{verb} {}{why}", removal.task));
    for rescue in &removal.rescue_refs {
        text.field("commits", rescue);
    }
    if let Some(trash) = &removal.trash {
        text.field("files", format!("{}, for a week", trash.display()));
    }
}

fn write_sweep(text: &mut Text, sweep: &Sweep) {
    for removal in &sweep.removed {
        write_removal(
            text,
            removal,
            if sweep.dry_run {
                "Would remove"
            } else {
                "Removed"
            },
        );
    }
    for kept in &sweep.kept {
        text.line(format!("Kept {}: {}", kept.task, kept.reason));
    }
    if sweep.removed.is_empty() && sweep.kept.is_empty() {
        text.line("No tasks.");
    }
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
                        None if row.changed == Some(0) => "no change".into(),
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
