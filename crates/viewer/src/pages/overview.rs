//! Every project and task, with what waits for a person first.

use ibni_evidence::{Acceptance, StepState};
use ibni_pipeline::Result;
use ibni_pipeline::browse::WorkRef;
use maud::{Markup, html};

use crate::parts::{ago, badge, section};
use crate::view::View;

pub(crate) fn page(view: &View<'_>) -> Result<Markup> {
    let (waiting, projects) = (view.ibni.awaiting_approval()?, view.ibni.projects()?);
    Ok(view.page("Tasks", html! {
        h1 { "Tasks" }
        @if !waiting.is_empty() {
            (section("Waiting for your approval", html! {
                ul.card.rows.attention {
                    @for run in &waiting {
                        li { a.row href=[view.run_link(&run.id, "", &[])] {
                            span.name { (run.kind) }
                            span.grow { (run.subject.task.as_deref().unwrap_or_default()) " " span.quiet.mono { (run.command.as_deref().unwrap_or_default()) } }
                            span.quiet { (ago(run.requested_at)) }
                        } }
                    }
                }
            }))
        }
        @if projects.is_empty() { p.empty { "Nothing has run yet. In a repository, " code { "ibni prepare NAME" } " makes a task and " code { "ibni check" } " checks it." } }
        @for project in &projects {
            section {
                h2 { (project.path.file_name().unwrap_or_default().to_string_lossy()) " " span.quiet.mono { (project.path.display()) } }
                ul.card.rows.ranked { @for work in project.tasks.iter().chain(&project.others) { (row(view, work)) } }
                p { a.place href=[view.link("retro", &[("repository", &project.id)])] { "Retrospective" } }
            }
        }
    }))
}

/// A gate takes a snapshot, so each row asks for its own once the page is up.
fn row(view: &View<'_>, work: &WorkRef) -> Markup {
    html! {
        li { a.row href=[view.link("task", &[("work", &work.id)])] {
            strong.grow { (work.name) }
            @if work.dir.is_some() { span.gate data-fill=[view.link("gate", &[("work", &work.id)])] {} } @else { span.quiet { "removed; its evidence is kept" } }
        } }
    }
}

pub(crate) fn gate(view: &View<'_>, work: &WorkRef) -> Markup {
    let status = work.dir.as_ref().and_then(|dir| {
        view.ibni
            .checkout(dir, None)
            .and_then(|checkout| checkout.status())
            .ok()
    });
    let Some(status) = status else {
        return badge("unreadable");
    };
    let failed = status
        .gate
        .unmet()
        .find(|(_, verdict)| verdict.state == StepState::Failed);
    let has_work = status.head != status.base || !status.uncommitted.is_empty();
    html! {
        @match failed.or_else(|| status.gate.unmet().next()) {
            _ if status.acceptance != Acceptance::Pending => (badge(status.acceptance)),
            Some((step, verdict)) => { span.quiet { (step) " " } (badge(verdict.state)) },
            None if has_work => { span.quiet.yours { "ready for you " } (badge("gate open")) },
            None => span.quiet { "no change yet" },
        }
    }
}
