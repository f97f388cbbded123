//! Runs and the gate, as people read them.

use ibni_evidence::{CleanupState, MergeCall, Outcome, Run, State, StepState, counted, listed};
use ibni_pipeline::Result;
use ibni_pipeline::runs::RunView;
use ibni_pipeline::status::Status;

use crate::reply::{COULD_NOT, FAILED, NEEDS_PERSON, Reply, STILL_RUNNING};
use crate::text::{Text, Tone, age, span};

/// The exit status of a command that waited for this run.
pub(crate) fn exit_for(run: &Run) -> u8 {
    match (run.state, run.outcome) {
        (State::AwaitingApproval, _) => NEEDS_PERSON,
        (_, None) => STILL_RUNNING,
        (_, Some(Outcome::Passed)) => 0,
        (_, Some(Outcome::SetupError | Outcome::Interrupted)) => COULD_NOT,
        (_, Some(_)) => FAILED,
    }
}

pub(crate) fn run(view: &RunView) -> Result<Reply> {
    Ok(Reply::new(view, |text| write_run(text, view))?
        .notes(&view.notes)
        .next(view.next.as_ref()))
}

pub(crate) fn write_headline(text: &mut Text, name: &str, run: &Run) {
    let tone = match run.outcome {
        Some(Outcome::Passed) => Tone::Good,
        Some(outcome) if !outcome.was_stopped() => Tone::Bad,
        _ => Tone::Wary,
    };
    text.toned(tone, format!("{name} {}", run.standing()));
    match (&run.reused, run.duration()) {
        (Some(reuse), _) => text.put(format!(
            " (reused from {}, {} ago)",
            reuse.run,
            age(reuse.finished_at)
        )),
        (None, Some(duration)) => text.put(format!(" in {}", span(duration.as_secs_f64()))),
        (None, None) => text,
    };
    text.line(if run.headline.is_empty() {
        String::new()
    } else {
        format!(": {}", run.headline)
    });
}

pub(crate) fn write_run(text: &mut Text, view: &RunView) {
    let run = &view.run;
    write_headline(text, run.kind.as_str(), run);
    text.field(
        "run",
        format!(
            "{} on tree {} ({})",
            run.id,
            run.subject.tree.short(),
            view.freshness
        ),
    );
    if let Some((command, source)) = run.command.as_ref().zip(run.command_source.as_ref()) {
        text.field("command", format!("{command}  (from {source})"));
    }
    if let Some(url) = &view.url {
        text.field("view", url);
    }
    if !run.labels.is_empty() {
        text.field("note", run.labels.join("; "));
    }
    if run.cleanup.state == CleanupState::Failed {
        text.field(
            "cleanup",
            "failed: something that it started is still there",
        );
    } else if run.cleanup.stopped > 0 {
        text.field(
            "cleanup",
            format!(
                "stopped {} of its processes that were left running",
                run.cleanup.stopped
            ),
        );
    }
    for line in &view.summary {
        text.line(line);
    }
    if let Some(tail) = view
        .log_tail
        .as_ref()
        .filter(|tail| !tail.trim().is_empty())
    {
        text.toned(
            Tone::Quiet,
            format!(
                "--- end of the log; `ibni runs logs {}` has the rest ---",
                run.id
            ),
        );
        text.line("").line(tail.trim_end());
    }
}

pub(crate) fn status(status: &Status) -> Result<Reply> {
    Ok(Reply::new(status, |text| write_status(text, status))?
        .notes(&status.notes)
        .next(Some(&status.next)))
}

pub(crate) fn write_status(text: &mut Text, status: &Status) {
    let name = status
        .task
        .clone()
        .unwrap_or_else(|| status.path.join(&status.project).display().to_string());
    let branch = status.branch.as_deref().unwrap_or("no branch");
    let target = status
        .target
        .as_ref()
        .map(|target| format!(" for {target}"))
        .unwrap_or_default();
    text.toned(Tone::Strong, name)
        .line(format!("  {branch}{target}, tree {}", status.tree.short()));
    for (step, verdict) in &status.gate.steps {
        let (tone, about) = match verdict.state {
            StepState::Passed => (Tone::Good, verdict.detail.clone()),
            StepState::NotNeeded => (Tone::Quiet, verdict.why.clone()),
            StepState::Failed => (Tone::Bad, verdict.detail.clone()),
            _ => (Tone::Wary, format!("{} ({})", verdict.detail, verdict.why)),
        };
        text.put(format!("  {step:<9} "))
            .toned(
                tone,
                format!("{:<11}", verdict.state.as_str().replace('_', " ")),
            )
            .line(about);
    }
    if !status.uncommitted.is_empty() {
        text.line(format!(
            "{} not committed: {}",
            counted(status.uncommitted.len(), "file"),
            listed(&status.uncommitted)
        ));
    }
    if let Some(comment) = &status.comment {
        text.line(format!(
            "A person says ({}): {comment}",
            status.acceptance.as_str().replace('_', " ")
        ));
    }
    if !status.gate.open {
        text.toned(Tone::Wary, "The gate is shut.").line("");
        return;
    }
    if status.changed == 0 {
        text.line("Nothing has changed yet.");
        return;
    }
    let tone = if status.merge_call == MergeCall::Safe {
        Tone::Good
    } else {
        Tone::Wary
    };
    text.toned(Tone::Good, "The gate is open. ")
        .toned(tone, status.merge_call.label())
        .line("");
    for concern in &status.gate.concerns {
        text.line(format!("  - {}", concern.reason));
    }
}
