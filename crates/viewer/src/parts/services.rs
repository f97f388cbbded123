//! The services that a run started or relied on.

use ibni_evidence::Run;
use maud::{Markup, html};
use serde::Deserialize;

use super::{badge, millis, table};
use crate::view::View;

#[derive(Deserialize)]
struct Report {
    services: Vec<Service>,
}

#[derive(Deserialize)]
struct Service {
    name: String,
    mode: String,
    state: String,
    url: Option<String>,
    ready_ms: Option<u64>,
    log: Option<String>,
}

/// None if the run had no services.
pub(crate) fn of(view: &View<'_>, run: &Run) -> Option<Markup> {
    let services = view
        .ibni
        .report::<Report>(run)
        .map(|report| report.services)
        .filter(|services| !services.is_empty())?;
    Some(table(
        &format!("Services of {}", run.id),
        &["Service", "Mode", "State", "Address", "Ready in"],
        html! {
            @for service in services {
                tr {
                    td { a href=[service.log.as_ref().and_then(|log| view.run_link(&run.id, "/log", &[("file", log)]))] { (service.name) } }
                    td { (badge(service.mode)) }
                    td { (badge(service.state)) }
                    td.mono { (service.url.unwrap_or_default()) }
                    td { (service.ready_ms.map(millis).unwrap_or_default()) }
                }
            }
        },
    ))
}
