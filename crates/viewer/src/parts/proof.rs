//! Each new test: its red beside its green.

use ibni_evidence::Run;
use ibni_evidence::proof::{Origin, Proof, Red, TestProof};
use maud::{Markup, html};

use super::cases::place;
use super::{badge, preformatted, section};
use crate::view::View;

pub(crate) fn report(view: &View<'_>, run: &Run, proof: &Proof) -> Markup {
    let uncaught: Vec<_> = proof.uncaught().collect();
    section(
        "New tests, and what each catches",
        html! {
            @if proof.tests.is_empty() { p.empty { "This change adds and alters no test." } }
            @for test in &proof.tests { (one(view, run, test)) }
            @if !uncaught.is_empty() {
                h3 { "Breaks that no test caught" }
                ul.card.rows { @for broken in uncaught { li.row.mono { (broken.edit) } } }
            }
            @if !proof.losses.is_empty() {
                h3 { "Existing tests that were weakened" }
                ul.card.rows { @for loss in &proof.losses { li.row { (badge(loss.kind)) span.grow { (loss.name) } span.quiet.mono { (loss.file) } } } }
            }
            @for note in &proof.notes { p.quiet { (note) } }
        },
    )
}

fn one(view: &View<'_>, run: &Run, test: &TestProof) -> Markup {
    html! {
        div.card.padded.stack {
            div.buttons { (badge(test.verdict)) strong.grow { (test.name) } (place(view, run, &test.file, test.line.map(|line| line as u32))) }
            @match &test.catches {
                Some(red) => (red_and_green(view, red)),
                None => p { (test.finding()) },
            }
        }
    }
}

fn red_and_green(view: &View<'_>, red: &Red) -> Markup {
    let code = match red.origin {
        Origin::EarlierRun => "in an earlier run",
        Origin::Base => "on the base's code",
        Origin::Break => "when ibni breaks the code",
        Origin::Patch => "under the author's own break",
    };
    html! {
        div.pair {
            div.red {
                p.label { "Fails " @match &red.run { Some(id) => a href=[view.run_link(id, "", &[])] { (code) }, None => (code) } }
                @if let Some(edit) = &red.edit { (preformatted(if edit.to.is_empty() { "(without these lines)" } else { &edit.to })) }
                div.quiet { (preformatted(&red.message)) }
            }
            div.green {
                p.label { "Passes on this change" }
                @if let Some(edit) = &red.edit { (preformatted(&edit.from)) p.quiet.mono { (edit.file) ":" (edit.line) } } @else { p.quiet { "The same test, with the change in place." } }
            }
        }
    }
}
