//! Slots and their queue, ports, and the environments of recent runs.

use ibni_evidence::RunQuery;
use ibni_pipeline::Result;
use ibni_process::Ticket;
use jiff::Timestamp;
use maud::{Markup, html};

use crate::parts::{ago, badge, section, services, standing};
use crate::view::View;

const RECENT_RUNS: usize = 60;
const ENVIRONMENTS: usize = 10;

pub(crate) fn page(view: &View<'_>) -> Result<Markup> {
    let (count, slots) = view.ibni.slots()?;
    let recent = view.ibni.records(&RunQuery::default().limit(RECENT_RUNS))?;
    let environments: Vec<_> = recent
        .iter()
        .filter_map(|run| Some((run, services::of(view, run)?)))
        .take(ENVIRONMENTS)
        .collect();
    let tasks: Vec<_> = view
        .ibni
        .projects()?
        .into_iter()
        .flat_map(|project| project.tasks)
        .collect();
    let ticket = |state: &str, ticket: &Ticket| {
        html! { li.row { span.state { (badge(state)) } span.grow { (ticket.label) } span.quiet { (ago(Timestamp::from_second(ticket.since as i64).unwrap_or_default())) } } }
    };
    Ok(view.page("Machine", html! {
        h1 { "This machine" }
        (section(&format!("Slots: {} of {count} in use", slots.holders.len()), html! {
            @if slots.holders.is_empty() && slots.queue.is_empty() { p.empty { "Nothing is running. Heavy commands take turns here, first come, first served." } }
            @else { ol.card.rows { @for holder in &slots.holders { (ticket("running", holder)) } @for waiter in &slots.queue { (ticket("queued", waiter)) } } }
        }))
        (section("Environments", html! {
            @if environments.is_empty() { p.empty { "No recent run started a service. Name them under " code { "services" } " in " code { ".mexxi.json" } "." } }
            @for (run, table) in environments {
                p.buttons {
                    a.place href=[view.run_link(&run.id, "", &[])] { (run.kind) " of " (run.subject.task.as_deref().unwrap_or("a checkout")) }
                    (standing(run)) span.quiet { "cleanup" } (badge(run.cleanup.state)) span.quiet { (ago(run.requested_at)) }
                }
                (table)
            }
        }))
        (section("Ports", html! {
            @if tasks.is_empty() { p.empty { "No task holds ports." } }
            @else { ul.card.rows { @for task in &tasks { @if let Some((first, last)) = task.ports.first().zip(task.ports.last()) {
                li { a.row href=[view.link("task", &[("work", &task.id)])] { span.grow { (task.name) } span.mono { (first) "–" (last) } } }
            } } } }
        }))
    }))
}
