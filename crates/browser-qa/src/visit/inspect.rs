//! Every check, on the page as it is now.

use ibni_evidence::qa::{Check, Severity};
use serde::Deserialize;
use serde_json::json;
use url::Url;

use super::arrival::{self, Source};
use super::page::Page;
use super::{Context, camera, keyboard};
use crate::QaError;
use crate::browser::{BrowserError, Screen};
use crate::fault::{Fault, Rect};
use crate::survey::{Place, View};

/// How often a page may reload under the checks before that is its fault.
const ATTEMPTS: usize = 3;

/// What `measure` in `page/src/index.ts` returns.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Measures {
    url: String,
    pub status: u16,
    is_html: bool,
    pub viewport: (u32, u32),
    pub page: Rect,
    pub asks_for_password: bool,
    links: Vec<String>,
    fingerprint: String,
    measures_shifts: bool,
    reduces_motion: bool,
    is_dark: bool,
    pub has_live_pixels: bool,
    restless: Vec<Rect>,
    faults: Vec<Fault>,
}

/// One of axe's faults, with its element's place in document order.
#[derive(Clone, Deserialize)]
pub(super) struct Verdict {
    index: usize,
    #[serde(flatten)]
    fault: Fault,
}

pub(super) struct Inspected {
    pub view: View,
    pub links: Vec<String>,
    pub is_html: bool,
}

/// Waits for the page and checks it. `asked` is the address that was opened, outside a flow.
pub(super) fn inspect(
    context: &Context,
    page: &mut Page,
    at: &Place,
    screen: Screen,
    asked: Option<(&Url, Source)>,
) -> Result<Inspected, QaError> {
    for _ in 1..ATTEMPTS {
        match attempt(context, page, at, screen, asked) {
            Err(QaError::Browser(BrowserError::Navigated)) if !page.is_looping() => {}
            result => return result,
        }
    }
    attempt(context, page, at, screen, asked)
}

fn attempt(
    context: &Context,
    page: &mut Page,
    at: &Place,
    screen: Screen,
    asked: Option<(&Url, Source)>,
) -> Result<Inspected, QaError> {
    let busy = page.settle()?;
    let arguments = json!([at.viewport.has_touch(), busy.is_none()]);
    let mut measures: Measures = page.call("measure", arguments)?;
    let ended =
        Url::parse(&measures.url).map_err(|error| BrowserError::Refused(error.to_string()))?;
    if !context.secrets.is_empty() && ended.origin() == context.plan.app.origin() {
        page.call::<()>("conceal", json!([context.secrets]))?;
    }
    let mut view = View::empty(at);
    view.ended_at = context.name_of(&ended);
    view.measured = measures.viewport;
    view.restless = measures.restless.iter().map(|rect| rect.pixels()).collect();

    let astray = arrival::judge(&measures, &ended, asked, context.plan);
    let is_the_page = astray.is_none();
    view.faults = astray.map_or_else(|| std::mem::take(&mut measures.faults), |fault| vec![fault]);
    let is_checkable = is_the_page && view.rendered();
    if is_checkable {
        note_limits(context, &measures, screen, &mut view);
        view.faults.extend(busy.map(unsettled));
        view.faults
            .extend(accessibility(context, page, &measures.fingerprint)?);
    }
    camera::photograph(context, page, &measures, &mut view)?;
    // Last, since it moves focus and scrolls.
    if is_checkable {
        view.faults.extend(keyboard::check(page)?);
    }
    // The journal was last read when the page settled, so how long the checks took plays no part.
    let logged = page.journal.take_faults();
    view.faults
        .extend(logged.into_iter().filter(|_| is_the_page));
    let links = if is_checkable {
        measures.links
    } else {
        Vec::new()
    };
    Ok(Inspected {
        view,
        links,
        is_html: measures.is_html || !is_the_page,
    })
}

fn unsettled(busy: String) -> Fault {
    let fix = "If it should come to rest, find what keeps it busy. Its picture may differ from run to run.";
    Fault::new(
        Check::Render,
        "unsettled",
        Severity::Minor,
        format!("The page never settled: {busy}."),
        fix,
    )
}

/// Reports the checks whose conditions this browser did not set up, and drops what they found.
fn note_limits(context: &Context, measures: &Measures, screen: Screen, view: &mut View) {
    let browser = context.surveyor.browser.name();
    let (wanted, got) = (screen.viewport.size().0, measures.viewport.0);
    let limits = [
        (
            Check::LayoutShift,
            !measures.measures_shifts,
            "measure layout shifts".into(),
        ),
        (
            Check::Motion,
            !measures.reduces_motion,
            "ask for reduced motion".into(),
        ),
        (
            Check::Render,
            screen.dark && !measures.is_dark,
            "ask for a dark colour scheme".into(),
        ),
        (
            Check::Overflow,
            wanted.abs_diff(got) > 1,
            format!("show a page {wanted} px wide (it used {got})"),
        ),
    ];
    for (check, _, what) in limits
        .into_iter()
        .filter(|(_, applies, _): &(_, bool, String)| *applies)
    {
        context.skip(
            check,
            format!("{browser} cannot {what}; use Chrome, Chromium or Edge"),
        );
        view.faults
            .retain(|fault| fault.check != check || check == Check::Overflow);
    }
}

fn accessibility(
    context: &Context,
    page: &mut Page,
    fingerprint: &str,
) -> Result<Vec<Fault>, BrowserError> {
    if context.surveyor.axe.is_err() {
        return Ok(Vec::new());
    }
    let known = context.shared().verdicts.get(fingerprint).cloned();
    let Some(verdicts) = known else {
        let verdicts: Vec<Verdict> = page.call("accessibilityFaults", json!([]))?;
        context
            .shared()
            .verdicts
            .insert(fingerprint.into(), verdicts.clone());
        return Ok(verdicts.into_iter().map(|verdict| verdict.fault).collect());
    };
    if verdicts.is_empty() {
        return Ok(Vec::new());
    }
    let indexes: Vec<_> = verdicts.iter().map(|verdict| verdict.index).collect();
    let regions: Vec<Option<Rect>> = page.call("regionsAt", json!([indexes]))?;
    Ok(verdicts
        .into_iter()
        .zip(regions)
        .map(|(verdict, region)| Fault {
            region,
            ..verdict.fault
        })
        .collect())
}
