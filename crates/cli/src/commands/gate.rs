//! `done`, `status` and `check`.

use std::collections::BTreeMap;

use clap::Subcommand;
use ibni_evidence::{Step, StepState};
use ibni_pipeline::Result;
use ibni_pipeline::check::{CheckEvent, CheckOptions, Checked};

use crate::context::{Context, WaitLimit};
use crate::render;
use crate::reply::{FAILED, NEEDS_PERSON, Reply, STILL_RUNNING};
use crate::terminal::Ticker;
use crate::text::{Text, Tone};

#[derive(Subcommand)]
pub(crate) enum Command {
    /// Record what done means, a criterion to an argument
    ///
    /// Write them before the code: the pull request marks any that came later, or were dropped.
    Done {
        /// Something that must be true when the work is finished
        #[arg(required = true)]
        text: Vec<String>,
        /// Replace the criteria so far instead of adding to them
        #[arg(long)]
        replace: bool,
    },
    /// Show the gate and the next step; runs nothing
    Status,
    /// Another name for `ibni status`
    #[command(subcommand, hide = true)]
    Workspace(Workspace),
    /// Run every step that this change needs and has not passed, side by side
    ///
    /// It works in any checkout, not only a task's. In CI: ibni check --base origin/main
    Check {
        /// Compare with this revision, and take the rules from it. `publish` never does
        #[arg(long, value_name = "REF")]
        base: Option<String>,
        /// Only these steps: done, baseline, verify, tests, prove, qa, review
        #[arg(long, value_name = "STEP", value_delimiter = ',')]
        only: Vec<Step>,
        #[command(flatten)]
        limit: WaitLimit,
    },
}

#[derive(Subcommand)]
pub(crate) enum Workspace {
    /// Show the gate and the next step; runs nothing
    Status,
}

impl Command {
    pub(crate) fn run(self, context: &Context) -> Result<Reply> {
        match self {
            Self::Done { text, replace } => {
                let status = context.checkout()?.done(&text, replace)?;
                let reply = Reply::new(&status, |text| {
                    for criterion in &status.done {
                        text.line(format!(
                            "- {}{}",
                            criterion.text,
                            if criterion.late {
                                " (written after code existed)"
                            } else {
                                ""
                            }
                        ));
                    }
                })?;
                Ok(reply.next(Some(status.next)))
            }
            Self::Status | Self::Workspace(Workspace::Status) => {
                render::status(&context.checkout()?.status()?)
            }
            Self::Check { base, only, limit } => {
                check(context, base.as_deref(), &CheckOptions { only }, limit)
            }
        }
    }
}

fn check(
    context: &Context,
    base: Option<&str>,
    options: &CheckOptions,
    limit: WaitLimit,
) -> Result<Reply> {
    let checkout = context.checkout()?.compared_with(base)?;
    let ticker = Ticker::start();
    let checked = checkout.check(options, &limit.waiting()?, &mut check_progress(&ticker))?;
    let is_running = checked.status.gate.unmet().any(|(step, verdict)| {
        verdict.state == StepState::Running && !checked.not_checked.contains(&step)
    });
    let exit = match checked.passed {
        true => 0,
        false if !checked.awaiting_approval.is_empty() => NEEDS_PERSON,
        false if is_running => STILL_RUNNING,
        false => FAILED,
    };
    let reply = Reply::new(&checked, |text| write_checked(text, &checked))?;
    Ok(reply
        .exit(exit)
        .notes(&checked.status.notes)
        .next(Some(&checked.status.next)))
}

/// Keeps a line for each step that ends, and one live line for the rest.
pub(crate) fn check_progress(ticker: &Ticker) -> impl FnMut(CheckEvent<'_>) {
    let mut doing = BTreeMap::new();
    move |event| {
        match event {
            CheckEvent::Progress(step, progress) => {
                drop(doing.insert(step, format!("{step}: {progress}")))
            }
            CheckEvent::Finished(step, run) => {
                doing.remove(&step);
                let mut line = Text::default();
                render::write_headline(&mut line, step.as_str(), run);
                ticker.keep(&line);
            }
        }
        if ticker.is_live() {
            ticker.show(&doing.values().cloned().collect::<Vec<_>>().join(" | "));
        } else {
            doing.values().for_each(|line| ticker.show(line));
        }
    }
}

pub(crate) fn write_checked(text: &mut Text, checked: &Checked) {
    for failure in checked.failures.iter().chain(&checked.awaiting_approval) {
        render::write_run(text, failure);
        text.line("");
    }
    for stuck in &checked.not_started {
        let hint = stuck
            .error
            .hint
            .as_ref()
            .map(|hint| format!("; {hint}"))
            .unwrap_or_default();
        text.toned(Tone::Bad, format!("{} could not start: ", stuck.step))
            .line(format!("{}{hint}\n", stuck.error.message));
    }
    render::write_status(text, &checked.status);
    if !checked.not_checked.is_empty() {
        text.line(format!(
            "Not checked: {}",
            checked
                .not_checked
                .iter()
                .map(|step| step.as_str())
                .collect::<Vec<_>>()
                .join(", ")
        ));
    }
}
