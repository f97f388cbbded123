//! From the faults of every view to one finding per cause, each new or old.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use ibni_evidence::qa::{Check, Finding, Pin};

use crate::Survey;
use crate::fault::Fault;
use crate::survey::View;

/// One fault where it was seen.
#[derive(Clone, Copy)]
pub(crate) struct Sighting<'a> {
    pub view: &'a View,
    pub fault: &'a Fault,
    new: bool,
}

/// Each finding, new and severe ones first, with the sighting that shows it best.
pub(crate) fn findings<'a>(
    after: &'a Survey,
    before: Option<&Survey>,
) -> Vec<(Finding, Sighting<'a>)> {
    let base_of = |view: &View| {
        before?
            .view(&view.at)
            .filter(|base| same_destination(base, view))
    };
    let sightings: Vec<_> = after
        .views
        .iter()
        .flat_map(|view| judge(view, base_of(view)))
        .collect();
    // An element that is new at one viewport is one finding, not a new one and an old one.
    let element = |sighting: &Sighting<'a>| (&sighting.view.at.page, key(sighting.fault));
    let new: HashSet<_> = sightings
        .iter()
        .filter(|sighting| sighting.new)
        .map(element)
        .collect();
    let mut causes = BTreeMap::<_, Vec<_>>::new();
    for sighting in &sightings {
        let Sighting { view, fault, .. } = sighting;
        let cause = (
            &view.at.page,
            fault.check,
            &fault.rule,
            &fault.cause,
            new.contains(&element(sighting)),
        );
        causes.entry(cause).or_default().push(*sighting);
    }
    let mut findings: Vec<_> = causes
        .into_iter()
        .filter_map(|((.., new), seen)| merge(&seen, new))
        .collect();
    findings.sort_by_key(|(finding, _)| (!finding.new, finding.severity, finding.check));
    findings
}

/// Whether two views ended on one page, give or take its ids and its query.
fn same_destination(a: &View, b: &View) -> bool {
    let shape = |view: &View| -> Vec<String> {
        let path = view.ended_at.split('?').next().unwrap_or_default();
        let named = path
            .split('/')
            .filter(|segment| !segment.contains(|letter: char| letter.is_ascii_digit()));
        named.map(String::from).collect()
    };
    shape(a) == shape(b)
}

fn key(fault: &Fault) -> (Check, &str, &str) {
    // These checks' rules are degrees of one fault, and a better degree is not a new fault.
    let by_degree = matches!(fault.check, Check::TouchTarget | Check::Overflow);
    (
        fault.check,
        if by_degree { "" } else { &fault.rule },
        &fault.identity,
    )
}

/// Each of the base's faults excuses one of the same element that is no worse.
fn judge<'a>(view: &'a View, base: Option<&View>) -> Vec<Sighting<'a>> {
    let worst_first = |a: &Fault, b: &Fault| {
        a.severity
            .cmp(&b.severity)
            .then(b.amount.total_cmp(&a.amount))
    };
    let mut excuses = HashMap::<_, Vec<&Fault>>::new();
    for fault in base.into_iter().flat_map(|base| &base.faults) {
        excuses.entry(key(fault)).or_default().push(fault);
    }
    excuses
        .values_mut()
        .for_each(|faults| faults.sort_by(|a, b| worst_first(b, a)));
    let mut faults: Vec<_> = view.faults.iter().collect();
    faults.sort_by(|a, b| worst_first(a, b));
    let sight = |fault: &'a Fault| {
        let excuse = excuses
            .get_mut(&key(fault))
            .and_then(|olds| olds.pop_if(|old| !is_worse(fault, old)));
        Sighting {
            view,
            fault,
            new: excuse.is_none() || fault.is_unrendered(),
        }
    };
    faults.into_iter().map(sight).collect()
}

fn is_worse(now: &Fault, before: &Fault) -> bool {
    let noise = match now.check {
        Check::Overflow => 1.0,
        Check::LayoutShift => 0.05,
        _ => 0.01,
    };
    now.severity < before.severity || now.amount > before.amount + noise
}

fn merge<'a>(seen: &[Sighting<'a>], new: bool) -> Option<(Finding, Sighting<'a>)> {
    let shown = *seen
        .iter()
        .min_by_key(|sighting| (!sighting.new, sighting.fault.severity))?;
    let Sighting { view, fault, .. } = shown;
    let viewports: BTreeSet<_> = seen
        .iter()
        .map(|sighting| sighting.view.at.viewport)
        .collect();
    let per_view = seen.chunk_by(|a, b| a.view.at == b.view.at);
    let finding = Finding {
        check: fault.check,
        rule: fault.rule.clone(),
        severity: fault.severity,
        page: view.at.page.clone(),
        state: view.at.state.clone(),
        viewports: viewports.into_iter().collect(),
        selector: fault.selector.clone(),
        count: per_view.map(<[_]>::len).max()?,
        message: fault.message.clone(),
        fix: fault.fix.clone(),
        picture: None,
        pin: fault.region.map(|rect| Pin {
            viewport: view.at.viewport,
            region: rect.pixels(),
        }),
        new,
    };
    Some((finding, shown))
}
