//! One run: its four facts, and all that it saw.

use ibni_evidence::{Kind, Run, RunQuery, State};
use ibni_pipeline::Result;
use ibni_pipeline::runs::RunView;
use maud::{Markup, html};

use super::log;
use crate::parts::{
    ago, badge, cases, code, heading, millis, preformatted, proof, review, screens, section,
    services, standing,
};
use crate::view::View;

pub(crate) fn page(view: &View<'_>, run: &Run, query: &str, skip: usize) -> Result<Markup> {
    let outline = view.ibni.run_outline(&run.id)?;
    let run = &outline.run;
    let (cases, findings) = (cases::list(view, run, query, skip)?, findings(view, run));
    Ok(view.page(&format!("{} {}", run.kind, run.id), html! {
        (heading(view, run, false, html! { (run.kind) " " span.quiet.mono { (run.id) } }))
        @if !run.headline.is_empty() { p.lead { (run.headline) } }
        (facts(view, &outline)?)
        @if run.state == State::AwaitingApproval { (approval(view, run)?) }
        @if cases.0.is_empty() && findings.0.is_empty() && !outline.summary.is_empty() { (section("What went wrong", html! { div.card.padded { (preformatted(&outline.summary.join("\n"))) } })) }
        (findings)
        (cases)
        @if let Some(services) = services::of(view, run) { (section("Services", services)) }
        (section("Log", html! {
            (log::following(view, run, "", log::TAIL)?)
            p.buttons { a.button href=[view.run_link(&run.id, "/log", &[])] { "Search the whole log" } }
        }))
    }))
}

/// What a run of prove, qa or review found.
pub(crate) fn findings(view: &View<'_>, run: &Run) -> Markup {
    let drawn = match run.kind {
        Kind::Prove => view
            .ibni
            .report(run)
            .map(|report| proof::report(view, run, &report)),
        Kind::Qa => view
            .ibni
            .report(run)
            .map(|report| screens::report(view, run, &report)),
        Kind::Review => view
            .ibni
            .report(run)
            .map(|report| review::report(view, run, &report)),
        _ => None,
    };
    drawn.unwrap_or_default()
}

fn facts(view: &View<'_>, outline: &RunView) -> Result<Markup> {
    let run = &outline.run;
    let same_kind = view.ibni.records(&RunQuery {
        kind: Some(run.kind),
        ..RunQuery::of(&run.subject).limit(200)
    })?;
    let earlier = same_kind
        .iter()
        .skip_while(|other| other.id != run.id)
        .nth(1);
    Ok(html! {
        dl.facts {
            div.card { dt { "Outcome" } dd { (standing(run)) } }
            div.card { dt { "Freshness" } dd { (badge(outline.freshness)) } }
            div.card { dt { "Cleanup" } dd { (badge(run.cleanup.state)) @if run.cleanup.stopped > 0 { span.quiet { " stopped " (run.cleanup.stopped) } } } }
            div.card { dt { "Acceptance" } dd { (badge(outline.acceptance)) } }
        }
        dl.about {
            @if let Some(command) = &run.command { dt { "Command" } dd { code { (command) } @if let Some(source) = &run.command_source { span.quiet { " from " (source) } } } }
            dt { "Source" } dd { "tree " code { (run.subject.tree.short()) } " of " code { (run.subject.checkout.display()) } }
            dt { "Requested" } dd { (ago(run.requested_at)) @if let Some(ms) = outline.duration_ms { ", and took " (millis(ms)) } }
            @if let Some(reuse) = &run.reused { dt { "Reused from" } dd { a.place href=[view.run_link(&reuse.run, "", &[])] { (reuse.run) } } }
            @if !run.labels.is_empty() { dt { "Note" } dd { (run.labels.join("; ")) } }
            @if let Some(earlier) = earlier {
                dt { "Before this" } dd { a.place href=[view.link("compare", &[("from", earlier.id.as_str()), ("to", run.id.as_str())])] { "Compare with " (earlier.id) ", which " (earlier.standing()) } }
            }
        }
    })
}

fn approval(view: &View<'_>, run: &Run) -> Result<Markup> {
    let repository = view.ibni.repository(&run.subject.repository).ok();
    let files = repository
        .zip(run.subject.base.as_ref())
        .and_then(|(repository, base)| repository.diff(base, &run.subject.tree).ok());
    Ok(html! {
        (section("Let this run?", html! {
            p { "Nothing has been installed or started. Exactly what is shown here will run, whatever happens to the worktree. Approving does not accept the code." }
            @for (covered, request) in view.ibni.covered_with(run)? {
                details.card open {
                    summary { strong { (covered.kind) } code.grow { (covered.command.as_deref().unwrap_or_default()) } }
                    div.padded.stack {
                        p { "Ignored files that it will see: " @if request.files.is_empty() { "none" } @else { code { (request.files.join(", ")) } } }
                        (values(&request.inputs))
                    }
                }
            }
            div.card.padded.acts.attention data-fill=[view.link("acts", &[("run", run.id.as_str())])] {}
        }))
        @if let Some(files) = files.filter(|files| !files.is_empty()) { (section("The source that will run, against its base", code::diff(&files, &[]))) }
    })
}

/// Captured inputs as nested lists, without what is not set.
fn values(value: &serde_json::Value) -> Markup {
    use serde_json::Value;
    fn is_set(value: &Value) -> bool {
        match value {
            Value::Null | Value::Bool(false) => false,
            Value::Array(items) => !items.is_empty(),
            Value::Object(fields) => fields.values().any(is_set),
            _ => true,
        }
    }
    html! {
        @match value {
            Value::Object(fields) => dl.about { @for (name, field) in fields.iter().filter(|(_, field)| is_set(field)) { dt { (name) } dd { (values(field)) } } },
            Value::Array(items) => @for item in items { div { (values(item)) } },
            Value::String(text) => code { (text) },
            other => code { (other) },
        }
    }
}
