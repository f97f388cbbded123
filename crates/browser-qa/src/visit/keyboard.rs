//! Tabs through a page with real key presses, while `page/src/keyboard.ts` follows the focus.

use ibni_evidence::qa::{Check, Severity};
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::page::Page;
use crate::browser::{BrowserError, Key};
use crate::fault::{Fault, Rect};

/// A date field or a video player keeps focus for several presses; nothing honest keeps it for this many.
const STUCK: usize = 12;
const MOST_STOPS: usize = 2000;
/// Beyond this many kinds of control, unchanged styles are proof enough.
const MOST_PICTURED: usize = 8;

#[derive(Deserialize)]
struct Progress {
    done: bool,
    stops: usize,
    idle: usize,
    steered: bool,
}

#[derive(Deserialize)]
struct Walked {
    faults: Vec<Fault>,
    suspects: usize,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "kebab-case")]
enum Ending {
    Complete,
    Trapped,
    CutShort,
}

pub(super) fn check(page: &mut Page) -> Result<Vec<Fault>, BrowserError> {
    let ending = match rush(page)? {
        Some(ending) => ending,
        None => {
            page.run("abandonWalk")?;
            walk(page)?
        }
    };
    let Walked {
        mut faults,
        suspects,
    } = page.call("endWalk", json!([ending]))?;
    let mut unseen = Vec::new();
    for suspect in 0..suspects {
        if suspect >= MOST_PICTURED || !focus_shows(page, suspect)? {
            unseen.push(suspect);
        }
    }
    if !unseen.is_empty() {
        faults.extend(page.call::<Vec<Fault>>("unseenFocusFaults", json!([unseen]))?);
    }
    if ending == Ending::CutShort {
        let message =
            format!("The page has over {MOST_STOPS} tab stops, and only those were checked.");
        faults.push(Fault::new(
            Check::Keyboard,
            "too-many-stops",
            Severity::Minor,
            message,
            "Show fewer controls at once.",
        ));
    }
    Ok(faults)
}

/// Sends the presses without waiting between them. That is sound only where no script has a say in
/// where focus goes, so anything unusual gives `None`.
fn rush(page: &mut Page) -> Result<Option<Ending>, BrowserError> {
    let mut presses = page.call::<usize>("beginWalk", json!([]))?.min(MOST_STOPS);
    loop {
        let progress = tab(page, presses)?;
        if progress.steered || (!progress.done && progress.idle >= STUCK) {
            return Ok(None);
        }
        if let Some(ending) = progress.ending() {
            return Ok(Some(ending));
        }
        presses = STUCK;
    }
}

/// Lets the page answer each press before the next.
fn walk(page: &mut Page) -> Result<Ending, BrowserError> {
    page.run("beginWalk")?;
    let mut escaped_at = None;
    loop {
        let progress = tab(page, 1)?;
        if let Some(ending) = progress.ending() {
            return Ok(ending);
        }
        if progress.idle < STUCK {
            continue;
        }
        if page.call("isInProperModal", json!([]))? {
            return Ok(Ending::Complete);
        }
        if escaped_at.replace(progress.stops) == Some(progress.stops) {
            return Ok(Ending::Trapped);
        }
        page.tab.press(&Key::named("Escape"), 1)?;
        if page.call("escaped", json!([]))? {
            return Ok(Ending::Complete);
        }
    }
}

impl Progress {
    fn ending(&self) -> Option<Ending> {
        let cut_short = (self.stops >= MOST_STOPS).then_some(Ending::CutShort);
        self.done.then_some(Ending::Complete).or(cut_short)
    }
}

fn tab(page: &mut Page, times: usize) -> Result<Progress, BrowserError> {
    page.tab.press(&Key::named("Tab"), times)?;
    page.call("walkProgress", json!([]))
}

/// Whether any pixel near a control differs between having focus and not.
fn focus_shows(page: &mut Page, suspect: usize) -> Result<bool, BrowserError> {
    let region = page
        .call::<Rect>("poseSuspect", json!([suspect, true]))?
        .pixels();
    let with_focus = page.tab.capture(region, true)?;
    page.call::<Rect>("poseSuspect", json!([suspect, false]))?;
    Ok(page.tab.capture(region, true)? != with_focus)
}
