//! Two runs: which tests changed, and which code.

use ibni_evidence::{Run, counted};
use ibni_pipeline::Result;
use maud::{Markup, html};

use crate::parts::{badge, code, heading, section, timeline};
use crate::view::View;

const MOST_IN_A_GROUP: usize = 200;

pub(crate) fn page(view: &View<'_>, from: &Run, to: &Run) -> Result<Markup> {
    let cases = view
        .ibni
        .all_cases(from)?
        .zip(view.ibni.all_cases(to)?)
        .map(|(before, after)| ibni_verify::diff(&before, &after));
    let files = view
        .ibni
        .repository(&to.subject.repository)
        .and_then(|repository| repository.diff_trees(&from.subject.tree, &to.subject.tree));
    Ok(view.page("Two runs compared", html! {
        (heading(view, to, true, html! { "Two runs compared" }))
        (timeline(view, &[from.clone(), to.clone()], None))
        @if let Some(diff) = &cases {
            @for (title, group) in [("Broken", &diff.broken), ("Fixed", &diff.fixed), ("Added", &diff.added), ("Gone", &diff.gone), ("Ending another way", &diff.changed)] {
                @if !group.is_empty() {
                    (section(&format!("{title}: {}", group.len()), html! {
                        ul.card.rows { @for case in group.iter().take(MOST_IN_A_GROUP) {
                            li.row { span.grow { (case.name) } @if let Some(before) = case.before { (badge(before)) } "→" @if let Some(after) = case.after { (badge(after)) } }
                        } }
                    }))
                }
            }
            p.quiet { (counted(diff.same, "test")) " ended the same way in both." }
        }
        (section("What changed between them", html! {
            @match &files {
                Ok(files) if files.is_empty() => p.empty { "They ran on the same code." },
                Ok(files) => (code::diff(files, &[])),
                Err(_) => p.empty { "Their snapshots cannot be compared." },
            }
        }))
    }))
}
