//! Settings, with where each value came from. They cannot be changed here.

use ibni_pipeline::Result;
use ibni_pipeline::browse::WorkRef;
use ibni_pipeline::settings::{Settings, Source};
use ibni_process::Redactor;
use maud::{Markup, html};

use crate::parts::{section, table};
use crate::view::View;

pub(crate) fn page(view: &View<'_>, work: Option<&WorkRef>) -> Result<Markup> {
    let checkout = work
        .and_then(|work| work.dir.as_ref())
        .map(|dir| view.ibni.checkout(dir, None))
        .transpose()?;
    Ok(view.page("Settings", html! {
        h1 { "Settings" }
        @if let Some((work, checkout)) = work.zip(checkout.as_ref()) { (values(&format!("Project, in {}", work.name), Settings::Project(checkout))) }
        (values("Machine", Settings::Machine(view.ibni)))
        p.quiet { "Edit the file, or use " code { "ibni settings patch" } "." @if work.is_none() { " A project's settings are linked from each of its tasks." } }
    }))
}

fn values(title: &str, settings: Settings<'_>) -> Markup {
    section(
        title,
        html! {
            p.quiet.mono { (settings.path().display()) }
            @match settings.get() {
                Err(error) => p.empty { (error.message) " " (error.hint.unwrap_or_default()) },
                Ok(described) => (table(title, &["Key", "Value", "From"], html! {
                    @for entry in &described.entries {
                        tr {
                            td.mono { (entry.key.trim_start_matches('/').replace('/', ".")) }
                            td.mono { (Redactor::default().redact(&entry.value.to_string())) }
                            td { @match entry.source { Source::File { line } => { "line " (line) }, Source::Detected => "detected", Source::Default => span.quiet { "default" } } }
                        }
                    }
                })),
            }
        },
    )
}
