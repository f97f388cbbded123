//! One task: what done means, the gate, what the checks saw, the diff and every run.

use ibni_evidence::review::Report;
use ibni_evidence::{Kind, MergeCall, Run, RunQuery, Step, StepState, TreeId, listed};
use ibni_pipeline::browse::WorkRef;
use ibni_pipeline::status::Status;
use ibni_pipeline::{Checkout, Ibni, Result};
use maud::{Markup, html};

use super::run::findings;
use crate::parts::{badge, cases, code, review, section, timeline};
use crate::view::View;

const TIMELINE: usize = 60;

/// A task's page as one file with no script. It shows committed code only: the diff is of HEAD,
/// and only runs on HEAD's tree are quoted.
pub fn export(ibni: &Ibni, checkout: &Checkout<'_>) -> Result<String> {
    Ok(draw(
        &View { ibni, root: None },
        &checkout.work_ref(),
        Some(checkout),
    )?
    .into_string())
}

pub(crate) fn page(view: &View<'_>, work: &WorkRef) -> Result<Markup> {
    let checkout = work
        .dir
        .as_ref()
        .and_then(|dir| view.ibni.checkout(dir, None).ok());
    draw(view, work, checkout.as_ref())
}

fn draw(view: &View<'_>, work: &WorkRef, checkout: Option<&Checkout<'_>>) -> Result<Markup> {
    let runs = view.ibni.records(
        &RunQuery {
            work: Some(work.id.clone()),
            ..RunQuery::default()
        }
        .limit(TIMELINE),
    )?;
    let status = checkout.map(Checkout::status).transpose();
    let present = status.as_ref().ok().and_then(Option::as_ref);
    let repository = view.ibni.repository(&work.repository).ok();

    // A task that is gone is shown as its last run saw it.
    let last = runs
        .iter()
        .find(|run| run.subject.head != run.subject.base)
        .or(runs.first())
        .map(|run| &run.subject);
    let base = present.map_or(last.and_then(|last| last.base.as_ref()), |status| {
        status.base.as_ref()
    });
    let tree = match (present, checkout) {
        (Some(status), Some(checkout)) if view.is_export() => status
            .head
            .as_ref()
            .map(|head| checkout.tree_of(head))
            .transpose()?,
        _ if view.is_export() => None,
        _ => present
            .map(|status| status.tree.clone())
            .or(last.map(|last| last.tree.clone())),
    };
    let deciding = deciding_runs(view, present, &runs, tree.as_ref());
    let reviewed = deciding
        .iter()
        .filter(|run| run.kind == Kind::Review)
        .find_map(|run| view.ibni.report::<Report>(run));
    let remarks = reviewed
        .map(|report| review::shown(view, &report))
        .unwrap_or_default();
    let files = checkout
        .or(repository.as_ref())
        .zip(base.zip(tree.as_ref()))
        .and_then(|(place, (base, tree))| place.diff(base, tree).ok());

    Ok(view.page(&work.name, html! {
        h1 { (work.name) }
        @match &status {
            Ok(Some(status)) => (standing(view, work, status)),
            Ok(None) => p.quiet { "This task has been removed. Its evidence is kept." },
            Err(error) => p.empty { (error.message) " " (error.hint.as_deref().unwrap_or_default()) },
        }
        (criteria(view, work)?)
        @for run in &deciding {
            (findings(view, run))
            @if view.is_export() { (cases::list(view, run, "", 0)?) }
        }
        (section("The change", html! {
            @match &files {
                Some(files) if files.is_empty() => p.empty { "Nothing differs from the base yet." },
                Some(files) => (code::diff(files, &remarks)),
                None => p.empty { "The change cannot be read." },
            }
        }))
        (section("Runs", html! {
            @if runs.is_empty() { p.empty { "Nothing has run yet. " code { "ibni check" } " runs what this change needs." } }
            @else { (timeline(view, &runs, tree.as_ref())) }
        }))
    }))
}

/// The runs that the gate rests on, then the newest of any other kind that ran on this tree.
fn deciding_runs(
    view: &View<'_>,
    status: Option<&Status>,
    runs: &[Run],
    tree: Option<&TreeId>,
) -> Vec<Run> {
    let is_on_tree = |run: &Run| Some(&run.subject.tree) == tree;
    let steps = status.iter().flat_map(|status| &status.gate.steps);
    let current = steps
        .filter(|(step, verdict)| **step != Step::Baseline && verdict.state != StepState::Stale);
    let stored = current
        .flat_map(|(_, verdict)| &verdict.runs)
        .filter_map(|id| view.ibni.record(id).ok());
    let mut deciding: Vec<Run> = stored
        .filter(|run| !view.is_export() || is_on_tree(run))
        .collect();
    for run in runs.iter().filter(|run| is_on_tree(run)) {
        if deciding.iter().all(|known| known.kind != run.kind) {
            deciding.push(run.clone());
        }
    }
    deciding
}

fn standing(view: &View<'_>, work: &WorkRef, status: &Status) -> Markup {
    let gate = &status.gate;
    let unmet = gate
        .unmet()
        .map(|(step, _)| step.as_str())
        .collect::<Vec<_>>()
        .join(",");
    let tone = match gate.merge_call {
        _ if !gate.open => "plain",
        MergeCall::Safe => "good",
        MergeCall::SafeOnce => "wary",
        MergeCall::NeedsDecision => "bad",
    };
    // Verdicts on uncommitted code can quote it.
    let may_quote = !view.is_export() || status.uncommitted.is_empty();
    let own = [("work", work.id.as_str())];
    html! {
        p.quiet.buttons {
            span { span.mono { (status.branch.as_deref().unwrap_or("no branch")) } " for " span.mono { (status.target.as_deref().unwrap_or("no target")) } ", tree " span.mono { (status.tree.short()) } }
            @if let Some(url) = status.published.as_ref().and_then(|last| last.url.as_ref()).filter(|url| url.starts_with("http")) { a.place href=(url) rel="noreferrer" { "Pull request" } }
            @if !view.is_export() { a.place href=[view.link("tests", &own)] { "Tests" } a.place href=[view.link("settings", &own)] { "Project settings" } }
        }
        div.card.padded.stack.call.(tone) {
            h2 { @if gate.open { (gate.merge_call.label()) } @else { "Not ready yet" } }
            @if may_quote && !gate.concerns.is_empty() { ul { @for concern in &gate.concerns { li { (concern.reason) } } } }
            @if !status.uncommitted.is_empty() { p.quiet { "Not committed: " (listed(&status.uncommitted)) } }
            @if status.acceptance != ibni_evidence::Acceptance::Pending { p { (badge(status.acceptance)) " " (status.comment.as_deref().unwrap_or_default()) } }
        }
        (section("The gate", html! {
            ol.card.rows {
                @for (step, verdict) in &gate.steps {
                    li { a.row href=[verdict.runs.first().and_then(|id| view.run_link(id, "", &[]))] {
                        span.name { (step) } span.state { (badge(verdict.state)) }
                        span.grow { @if verdict.state == StepState::NotNeeded || !may_quote { span.quiet { (verdict.why) } } @else { (verdict.detail) } }
                    } }
                }
            }
        }))
        @if !view.is_export() {
            (section("Your part", html! { div.card.padded.acts data-fill=[view.link("acts", &[own[0], ("tree", status.tree.as_str()), ("unmet", &unmet)])] {} }))
        }
    }
}

fn criteria(view: &View<'_>, work: &WorkRef) -> Result<Markup> {
    let journal = view.ibni.journal(&work.id)?;
    Ok(section(
        "What done means",
        html! {
            @if journal.criteria().is_empty() { p.empty { "Nothing is written down yet. " code { "ibni done TEXT" } " records it." } }
            @else {
                ul.card.rows {
                    @for criterion in journal.criteria() { li.row { span.grow { (criterion.text) } @if criterion.late { (badge("written after code existed")) } } }
                    @for dropped in journal.dropped_criteria() { li.row { span.grow.quiet { (dropped) } (badge("dropped")) } }
                }
            }
        },
    ))
}
