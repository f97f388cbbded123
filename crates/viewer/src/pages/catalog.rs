//! Every test that a task's managed runs have met, with its history.

use ibni_pipeline::Result;
use ibni_pipeline::browse::WorkRef;
use maud::{Markup, html};

use crate::parts::{search, table};
use crate::view::View;

const MOST: usize = 300;

pub(crate) fn page(view: &View<'_>, work: &WorkRef, query: &str) -> Result<Markup> {
    let tests = view.ibni.catalog(&work.id, query, MOST)?;
    let rows = html! {
        @for test in &tests {
            tr {
                td {
                    (test.name) br;
                    @if let Some((file, (run, _))) = test.file.as_ref().zip(test.history.first()) { a.mono.place href=[view.source_link(run, file, test.line)] { (file) } }
                }
                td { (test.kind) }
                td { div.history {
                    @for (run, outcome) in &test.history {
                        @let (tone, sign) = if outcome.is_failure() { ("bad", "✗") } else if outcome.is_pass() { ("good", "✓") } else { ("plain", "–") };
                        a.badge.(tone) href=[view.run_link(run, "", &[("q", &test.name)])] aria-label=(format!("{outcome} in {run}")) title=(outcome) { (sign) }
                    }
                } }
            }
        }
    };
    Ok(view.page("Tests", html! {
        nav.crumbs aria-label="Breadcrumb" { a href=[view.link("task", &[("work", &work.id)])] { (work.name) } }
        h1 { "Tests" }
        (search(view.link("tests", &[]), "Test or file name", query, &[("work", &work.id)]))
        @if !tests.is_empty() { (table("Tests", &["Test", "Suite", "History, newest first"], rows)) }
        @else if query.is_empty() { p.empty { "No managed run has reported a test yet. Try " code { "ibni tests run --kind unit" } "." } }
        @else { p.empty { "No test matches." } }
        @if tests.len() == MOST { p.quiet { "These are the first " (MOST) ". Search to find others." } }
    }))
}
