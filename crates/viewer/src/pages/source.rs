//! A file as a run saw it.

use ibni_evidence::Run;
use ibni_pipeline::Result;
use maud::{Markup, html};

use crate::parts::{code, heading};
use crate::view::View;

pub(crate) fn page(view: &View<'_>, run: &Run, path: &str, line: usize) -> Result<Markup> {
    let repository = view.ibni.repository(&run.subject.repository)?;
    Ok(view.page(path, html! {
        (heading(view, run, true, html! { span.mono { (path) } }))
        p.quiet { "As it was captured, in tree " code { (run.subject.tree.short()) } "." }
        div.card { (code::listing(Some(&repository), &run.subject.tree, path, 1..=usize::MAX, line)) }
    }))
}
