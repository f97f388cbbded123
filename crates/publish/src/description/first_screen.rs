//! What a person reads in their minute: the change, the call, their part and the evidence.

use ibni_evidence::gate::StepVerdict;
use ibni_evidence::{Acceptance, Concern, Kind, MergeCall, Outcome, Run, Step, StepState, counted};

use super::summary::{LEAD, Part};
use super::{Description, bullets, paragraphs};

const MOST_REASONS: usize = 12;

pub(super) fn write(of: &Description<'_>) -> String {
    let lead = of
        .summary
        .lead()
        .map(|lead| of.pen().prose(lead.text(), LEAD));
    let raised: Vec<_> = of.facts.journal.raised(&of.facts.subject.tree).collect();
    let (asked, found): (Vec<_>, Vec<_>) =
        (of.gate.concerns.iter()).partition(|concern| raised.contains(concern));
    paragraphs([
        // In a quotation, the author's words cannot be taken for ibni's.
        lead.map(|lead| format!("> {lead}")).unwrap_or_default(),
        merge_call(of, &found),
        your_part(of, &asked),
        evidence(of),
    ])
}

fn merge_call(of: &Description<'_>, concerns: &[&Concern]) -> String {
    let call = of.gate.merge_call;
    let heading = match call {
        MergeCall::Safe => "🟢 Safe to merge",
        MergeCall::SafeOnce if concerns.is_empty() => "🟡 Safe once you do your part",
        MergeCall::SafeOnce => "🟡 Safe once you…",
        MergeCall::NeedsDecision => "🔴 Needs your decision",
    };
    let reason = |concern: &&Concern| match concern.call == call {
        true => of.pen().text(&concern.reason),
        false => format!("also {}", of.pen().text(&concern.reason)),
    };
    let reasons = match concerns {
        [] => "Every step that this change needs has passed, and no check was loosened.".into(),
        _ => bullets(concerns.iter().map(reason), MOST_REASONS),
    };
    format!("### {heading}\n\n{reasons}")
}

fn your_part(of: &Description<'_>, asked: &[&Concern]) -> String {
    let point = |label: &str, text: &str| format!("**{label}:** {}", of.pen().prose(text, LEAD));
    let asked = asked.iter().map(|concern| match concern.call {
        MergeCall::NeedsDecision => point("Decide", &concern.reason),
        _ => point("Before merging", &concern.reason),
    });
    let steps: Vec<_> = of.summary.points(Part::Try).collect();
    let to_try = (!steps.is_empty()).then(|| point("Try", &steps.join(" ")));
    match bullets(asked.chain(to_try), MOST_REASONS) {
        list if list.is_empty() => list,
        list => format!("### Your part\n\n{list}"),
    }
}

pub(super) fn evidence(of: &Description<'_>) -> String {
    let (idle, needed): (Vec<_>, Vec<_>) =
        (of.gate.steps.iter()).partition(|(_, verdict)| verdict.state == StepState::NotNeeded);
    let lines = needed
        .iter()
        .map(|(step, verdict)| line(of, **step, verdict));
    let accepted = match of.facts.journal.acceptance(&of.facts.subject.tree) {
        (Acceptance::Accepted, "") => Some("✅ **accepted** by a person".to_owned()),
        (Acceptance::Accepted, comment) => Some(format!(
            "✅ **accepted** by a person: {}",
            of.pen().text(comment)
        )),
        // A request for changes is among the reasons for the call.
        _ => None,
    };
    let idle: Vec<_> = idle.iter().map(|(step, _)| step.as_str()).collect();
    let idle =
        (!idle.is_empty()).then(|| format!("➖ not needed, so not run: {}", idle.join(", ")));
    format!(
        "### Evidence\n\n{}",
        bullets(lines.chain(accepted).chain(idle), usize::MAX)
    )
}

fn line(of: &Description<'_>, step: Step, verdict: &StepVerdict) -> String {
    let (mark, state) = match verdict.state {
        StepState::Passed if step == Step::Done => ("✅", " criteria"),
        StepState::Passed if step == Step::Baseline => ("✅", " passed before the change"),
        StepState::Passed => ("✅", " passed"),
        StepState::Failed => ("❌", " failed"),
        StepState::Waived => ("⚠️", ""),
        StepState::Running => ("⏳", " has not ended"),
        _ => ("⚠️", " is missing"),
    };
    let failures = match earlier_failures(of, verdict) {
        0 => String::new(),
        count => format!(", after {} on the same code", counted(count, "failed run")),
    };
    let detail = detail(of, verdict);
    format!("{mark} **{step}**{state}: {detail}{failures}")
}

/// Verify's headline opens with its command, which is code from end to end.
fn detail(of: &Description<'_>, verdict: &StepVerdict) -> String {
    let deciding = (of.facts.runs.iter()).filter(|run| verdict.runs.contains(&run.id));
    let mut commands = deciding.filter_map(|run| run.command.as_deref());
    let opening =
        commands.find_map(|command| Some((command, verdict.detail.strip_prefix(command)?)));
    match opening {
        Some((command, "")) => of.pen().code(command),
        Some((command, rest)) if rest.starts_with(' ') => {
            format!("{} {}", of.pen().code(command), of.pen().text(rest))
        }
        _ => of.pen().text(&verdict.detail),
    }
}

/// How often the runs that passed a step had failed before, with nothing changed.
fn earlier_failures(of: &Description<'_>, verdict: &StepVerdict) -> usize {
    let runs = &of.facts.runs;
    let passed = || (runs.iter()).filter(|run| run.passed() && verdict.runs.contains(&run.id));
    let failed = (runs.iter()).filter(|run| {
        run.whole && matches!(run.outcome, Some(Outcome::Failed | Outcome::TimedOut))
    });
    let same = |a: &Run, b: &Run| {
        (a.kind, &a.subject.tree, &a.recipe) == (b.kind, &b.subject.tree, &b.recipe)
            // A proof that was given a break or a reason is another question, not a retry.
            && (a.kind != Kind::Prove || a.key == b.key)
    };
    failed
        .filter(|run| passed().any(|pass| same(pass, run)))
        .count()
}
