//! The private retrospective: gathers one repository's records for [`ibni_retro`].

use std::collections::HashSet;
use std::path::Path;

use ibni_evidence::case::{Case, CaseOutcome};
use ibni_evidence::proof::{Proof, Verdict};
use ibni_evidence::qa::QaReport;
use ibni_evidence::{Entry, Kind, Run, RunQuery, Store, review};
pub use ibni_retro::{FEWEST_SAMPLES, Measure, Patterns, Retro, Summary, Trend};
use ibni_retro::{Incident, Records, RunRecord, look_back};
use jiff::Timestamp;
use jiff::civil::Date;
use jiff::tz::Offset;

use crate::hook::{Trouble, incidents};
use crate::runs::CASES;
use crate::{Checkout, Error, Result};

impl Checkout<'_> {
    /// Measures how work in this repository went. `split` is a date or a time to compare before
    /// and after; without one, the last change of settings is used, if there was one.
    pub fn retro(&self, split: Option<&str>) -> Result<Retro> {
        let split = split.map(moment).transpose()?;
        let records = self.retro_records()?;
        Ok(look_back(
            &records,
            split.or_else(|| records.last_change_of_settings()),
        ))
    }

    fn retro_records(&self) -> Result<Records> {
        let store = self.ibni.store();
        let mut runs = store.runs(&RunQuery {
            repository: Some(self.repository.clone()),
            ..RunQuery::default()
        })?;
        runs.retain(Run::is_finished);
        let mut entries = store.dated_entries()?;
        let mut works: HashSet<String> = runs.iter().map(|run| run.subject.work.clone()).collect();
        for (work, _, entry) in &entries {
            if matches!(entry, Entry::Prepared { repository, .. } if *repository == self.repository)
            {
                works.insert(work.clone());
            }
        }
        entries.retain(|(work, ..)| works.contains(work));

        let listed = self
            .repo
            .git(["worktree", "list", "--porcelain", "-z"])
            .fields()?;
        let checkouts = listed
            .iter()
            .filter_map(|field| field.strip_prefix("worktree "))
            .map(Path::new);
        let mut folders: HashSet<&Path> = checkouts.collect();
        // A task that has been removed is known only by its runs.
        folders.extend(runs.iter().map(|run| run.subject.checkout.as_path()));
        let is_here = |dir: &Path| dir.ancestors().any(|folder| folders.contains(folder));
        let incidents = incidents(&self.ibni.home)?
            .into_iter()
            .filter(|incident| is_here(&incident.cwd));
        Ok(Records {
            entries,
            incidents: incidents.map(for_retro).collect(),
            conversations: ibni_hosts::transcripts::read(&self.ibni.env, &is_here),
            runs: runs.into_iter().map(|run| self.with_reports(run)).collect(),
        })
    }

    /// A report that has been cleared away, or cannot be read, is no sample.
    fn with_reports(&self, run: Run) -> RunRecord {
        let base = run
            .subject
            .base
            .as_ref()
            .and_then(|base| self.repo.tree_of(base).ok());
        let mut record = RunRecord {
            on_base: base.as_ref() == Some(&run.subject.tree),
            ..RunRecord::of(run)
        };
        let (ibni, run) = (self.ibni, &record.run);
        match run.kind {
            _ if run.reused.is_some() => {}
            Kind::Prove => {
                let unproven = |proof: Proof| {
                    proof
                        .tests
                        .iter()
                        .filter(|test| test.new && test.verdict != Verdict::Proven)
                        .count()
                };
                record.unproven = ibni.report(run).map(unproven);
            }
            Kind::Review => {
                record.review = ibni
                    .report(run)
                    .map(|report: review::Report| (report.passes.len(), report.findings.len()))
            }
            Kind::Qa => {
                let findings = ibni
                    .report::<QaReport>(run)
                    .into_iter()
                    .flat_map(|report| report.findings);
                record.broken_rules = findings
                    .filter(|finding| finding.new)
                    .map(|finding| format!("{}: {}", finding.check, finding.rule))
                    .collect();
            }
            _ => {
                let cases: Vec<Case> = ibni
                    .runs
                    .folder(run)
                    .attachment(CASES)
                    .ok()
                    .flatten()
                    .unwrap_or_default();
                let named = |is: fn(CaseOutcome) -> bool| {
                    cases
                        .iter()
                        .filter(|case| is(case.outcome))
                        .map(|case| case.name.clone())
                        .collect()
                };
                (record.failed, record.flaky) = (
                    named(CaseOutcome::is_failure),
                    named(|outcome| outcome == CaseOutcome::Flaky),
                );
            }
        }
        record
    }
}

fn for_retro(incident: crate::hook::Incident) -> Incident {
    let refused = match incident.trouble {
        Trouble::Refusal { rule } => serde_json::json!(rule).as_str().map(str::to_owned),
        Trouble::Loop { .. } => None,
    };
    Incident {
        at: incident.at,
        task: incident.task,
        refused,
    }
}

fn moment(text: &str) -> Result<Timestamp> {
    let midnight = || {
        Offset::UTC
            .to_timestamp(text.parse::<Date>().ok()?.into())
            .ok()
    };
    let unreadable = || {
        Error::input("bad_date", format!("`{text}` is not a date"))
            .hint("write it as 2027-01-31, or as 2027-01-31T14:00Z")
    };
    text.parse().ok().or_else(midnight).ok_or_else(unreadable)
}
