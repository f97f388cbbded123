//! `runs …`: reading the record.

mod inspect;

use clap::{Args, Subcommand};
use ibni_evidence::{Kind, RunId};
use ibni_pipeline::runs::RunList;
use ibni_pipeline::{Error, Result};

use crate::context::{Context, WaitArgs, WaitLimit};
use crate::render;
use crate::reply::Reply;
use crate::text::{Text, age};

#[derive(Subcommand)]
pub(crate) enum Command {
    /// Read, wait for or cancel runs; reading never runs anything
    #[command(subcommand)]
    Runs(Runs),
}

#[derive(Subcommand)]
pub(crate) enum Runs {
    /// The newest runs of this task; outside a task, of the repository
    List {
        /// Only this kind: verify, unit, integration, playwright, prove, qa or review
        #[arg(long)]
        kind: Option<Kind>,
        /// Every task's, even inside one
        #[arg(long)]
        all: bool,
        /// At most this many
        #[arg(long, default_value_t = 100)]
        limit: usize,
    },
    /// One run: its outcome, freshness, cleanup and what failed
    Show(Which),
    /// Why a run failed, in about 4 KB: each failure with its place, reason and code
    Context {
        #[command(flatten)]
        which: Which,
        /// All of one case, with its trace and steps; any part of its name will do
        #[arg(long, value_name = "NAME")]
        case: Option<String>,
    },
    /// A file as a run saw it, whatever has happened to it since
    #[command(allow_missing_positional = true)]
    Source {
        #[command(flatten)]
        which: Which,
        /// The file, from the project's folder or the repository's root
        file: String,
    },
    /// The cases that were fixed, broken, added or gone between two runs
    Diff {
        /// The earlier run
        #[arg(value_name = "ID")]
        before: String,
        /// The later run
        #[arg(value_name = "ID")]
        after: String,
    },
    /// Everything that a run's commands printed, with secrets masked
    Logs(Which),
    /// Wait for a run, and exit as the command that started it would have
    Wait {
        #[command(flatten)]
        which: Which,
        #[command(flatten)]
        limit: WaitLimit,
    },
    /// Stop a run and everything that it started
    Cancel(Which),
}

/// Names one run.
#[derive(Args)]
pub(crate) struct Which {
    /// The run [default: this checkout's newest]
    #[arg(value_name = "ID", conflicts_with = "id")]
    pub(crate) run: Option<String>,
    /// The run, as an option
    #[arg(long)]
    pub(crate) id: Option<String>,
    /// With no id, the newest run of this kind
    #[arg(long)]
    pub(crate) kind: Option<Kind>,
}

impl Which {
    pub(crate) fn resolve(self, context: &Context) -> Result<RunId> {
        if let Some(id) = self.run.or(self.id) {
            return Ok(id.into());
        }
        let newest = context.checkout()?.newest_run(self.kind)?;
        newest.ok_or_else(|| {
            Error::input(
                "unknown_run",
                "no such run has been made here; give an id from `ibni runs list`",
            )
        })
    }
}

impl Command {
    pub(crate) fn run(self, context: &Context) -> Result<Reply> {
        let Self::Runs(command) = self;
        let ibni = context.ibni()?;
        match command {
            Runs::List { kind, all, limit } => {
                let list = context.checkout()?.runs(kind, all, limit)?;
                let more = list
                    .more
                    .then_some("there are older runs; raise --limit to see them");
                Ok(Reply::new(&list, |text| write_list(text, &list))?.next(more))
            }
            Runs::Show(which) => render::run(&ibni.run(&which.resolve(context)?)?),
            Runs::Context { which, case } => {
                let found = ibni.run_context(&which.resolve(context)?, case.as_deref())?;
                Reply::new(&found, |text| inspect::write_context(text, &found))
            }
            Runs::Source { which, file } => {
                let source = ibni.run_source(&which.resolve(context)?, &file)?;
                Reply::new(&source, |text| {
                    text.put(&source.content);
                })
            }
            Runs::Diff { before, after } => {
                let diff = ibni.diff_runs(&before.into(), &after.into())?;
                Ok(Reply::new(&diff, |text| inspect::write_diff(text, &diff))?.notes(&diff.notes))
            }
            Runs::Logs(which) => {
                let log = ibni.log(&which.resolve(context)?)?;
                Reply::new(&log, |text| {
                    text.put(&log.log);
                })
            }
            Runs::Wait { which, limit } => context.follow(
                WaitArgs {
                    detach: false,
                    limit,
                },
                || ibni.run(&which.resolve(context)?),
            ),
            Runs::Cancel(which) => render::run(&ibni.cancel(&which.resolve(context)?)?),
        }
    }
}

fn write_list(text: &mut Text, list: &RunList) {
    if list.runs.is_empty() {
        text.line("No runs yet.");
        return;
    }
    let rows: Vec<_> = (list.runs.iter())
        .map(|row| {
            let run = &row.run;
            let reused = if run.reused.is_some() {
                " (reused)"
            } else {
                ""
            };
            [
                run.id.to_string(),
                run.kind.to_string(),
                format!("{}{reused}", run.standing()),
                run.subject.task.clone().unwrap_or_default(),
                format!("{} {}", run.subject.tree.short(), row.freshness),
                age(run.requested_at),
            ]
        })
        .collect();
    text.table(["RUN", "KIND", "OUTCOME", "TASK", "TREE", "AGE"], &rows);
}
