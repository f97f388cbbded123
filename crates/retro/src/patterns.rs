//! What keeps happening, by name.

use std::collections::{BTreeMap, HashSet};

use ibni_evidence::{Kind, Outcome, Run, RunId};
use serde::Serialize;

use crate::{Records, RunRecord};

const LONGEST_LIST: usize = 10;

/// One kind of thing that keeps happening.
#[derive(Clone, Debug, Serialize)]
pub struct Patterns {
    /// A stable name for programs.
    pub key: &'static str,
    /// A name for people.
    pub label: &'static str,
    /// The ten most frequent.
    pub items: Vec<Pattern>,
}

/// One such thing.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Pattern {
    /// What it is.
    pub name: String,
    /// How often it happened.
    pub count: usize,
    /// A run that shows it.
    pub run: Option<RunId>,
}

type Sighting<'a> = (&'a str, Option<&'a RunId>);

pub(crate) fn find(records: &Records) -> Vec<Patterns> {
    let incidents = records
        .incidents
        .iter()
        .map(|incident| (incident.refused.as_deref().unwrap_or("loop"), None));
    let all = [
        ranked("flaky_tests", "Flaky tests", flaky(&records.runs), 1),
        ranked(
            "recurring_qa_findings",
            "QA findings in more than one task",
            broken_rules(&records.runs),
            2,
        ),
        ranked(
            "incidents",
            "Refusals and broken loops",
            incidents.collect(),
            1,
        ),
    ];
    all.into_iter()
        .filter(|patterns| !patterns.items.is_empty())
        .collect()
}

/// Tests that passed on a retry, or failed on code that passed the same check another time.
fn flaky(records: &[RunRecord]) -> Vec<Sighting<'_>> {
    fn check(run: &Run) -> (&str, &str, &str, &str) {
        (
            run.kind.as_str(),
            run.subject.tree.as_str(),
            &run.subject.project,
            &run.recipe,
        )
    }
    let runs = records.iter().map(|record| &record.run);
    let passed: HashSet<_> = runs
        .filter(|run| run.passed() && run.whole)
        .map(check)
        .collect();
    let mut sightings = Vec::new();
    for RunRecord {
        run, failed, flaky, ..
    } in records
    {
        let mut names: Vec<&str> = flaky.iter().map(String::as_str).collect();
        if run.outcome == Some(Outcome::Failed) && passed.contains(&check(run)) {
            names.extend(failed.iter().map(String::as_str));
            names.extend(
                (failed.is_empty() && run.kind == Kind::Verify).then_some("the verify command"),
            );
        }
        sightings.extend(names.into_iter().map(|name| (name, Some(&run.id))));
    }
    sightings
}

/// Each rule counts once for each task that broke it.
fn broken_rules(records: &[RunRecord]) -> Vec<Sighting<'_>> {
    let mut seen = HashSet::new();
    let mut sightings = Vec::new();
    for RunRecord {
        run, broken_rules, ..
    } in records.iter().filter(|record| !record.on_base)
    {
        let fresh = broken_rules
            .iter()
            .filter(|rule| seen.insert((*rule, &run.subject.work)));
        sightings.extend(fresh.map(|rule| (rule.as_str(), Some(&run.id))));
    }
    sightings
}

fn ranked(
    key: &'static str,
    label: &'static str,
    sightings: Vec<Sighting<'_>>,
    fewest: usize,
) -> Patterns {
    let mut by_name = BTreeMap::new();
    for (name, run) in sightings {
        by_name
            .entry(name)
            .or_insert_with(|| Pattern {
                name: name.to_owned(),
                count: 0,
                run: run.cloned(),
            })
            .count += 1;
    }
    let mut items: Vec<_> = by_name
        .into_values()
        .filter(|pattern| pattern.count >= fewest)
        .collect();
    items.sort_by_key(|pattern| std::cmp::Reverse(pattern.count));
    items.truncate(LONGEST_LIST);
    Patterns { key, label, items }
}
