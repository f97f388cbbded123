//! Which of a branch's settings count before it is merged: those that can only add a check.

use ibni_settings::{Project, Qa, Suite};

pub(super) fn merge(target: Option<&Project>, branch: Option<&Project>) -> Project {
    let Some(branch) = branch else {
        return target.cloned().unwrap_or_default();
    };
    let mut merged = target.cloned().unwrap_or_else(|| first_settings(branch));
    for (name, offset) in &branch.ports {
        merged.ports.entry(name.clone()).or_insert(*offset);
    }
    for (name, service) in &branch.services {
        merged
            .services
            .entry(name.clone())
            .or_insert_with(|| service.clone());
    }
    add_suite(&mut merged.tests.unit, branch.tests.unit.as_ref());
    add_suite(
        &mut merged.tests.integration,
        branch.tests.integration.as_ref(),
    );
    add_suite(
        &mut merged.tests.playwright,
        branch.tests.playwright.as_ref(),
    );
    add_qa(&mut merged.qa, &branch.qa);
    merged.review.lines = merged.review.lines.min(branch.review.lines);
    add_missing(&mut merged.review.paths, &branch.review.paths);
    merged
}

/// With none on the target, the branch's file says how to run things but relaxes no default.
fn first_settings(branch: &Project) -> Project {
    let defaults = Project::default();
    Project {
        verify_in_place: defaults.verify_in_place,
        ci_check: defaults.ci_check,
        review: defaults.review,
        prove: defaults.prove,
        ..branch.clone()
    }
}

fn add_suite(kept: &mut Option<Suite>, added: Option<&Suite>) {
    if let Some(added) = added {
        kept.get_or_insert_with(|| added.clone()).required |= added.required;
    }
}

fn add_qa(kept: &mut Qa, added: &Qa) {
    // An empty list means "detect", which naming a few would narrow.
    for (kept, added) in [
        (&mut kept.pages, &added.pages),
        (&mut kept.paths, &added.paths),
    ] {
        if !kept.is_empty() {
            add_missing(kept, added);
        }
    }
    for (name, steps) in &added.flows {
        kept.flows
            .entry(name.clone())
            .or_insert_with(|| steps.clone());
    }
    if kept.service.is_none() {
        kept.service.clone_from(&added.service);
    }
    if kept.login.is_empty() {
        kept.login.clone_from(&added.login);
    }
    kept.dark |= added.dark;
    kept.max_pages = kept.max_pages.max(added.max_pages);
}

fn add_missing(kept: &mut Vec<String>, added: &[String]) {
    for item in added {
        if !kept.contains(item) {
            kept.push(item.clone());
        }
    }
}
