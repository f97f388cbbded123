//! Measures with one sample for each task.

use std::collections::{BTreeMap, BTreeSet};

use ibni_evidence::{Entry, Kind, Run};
use jiff::Timestamp;

use crate::Unit::{Count, Seconds, Share};
use crate::measure::{Sheet, seconds};
use crate::{Records, RunRecord};

#[derive(Default)]
pub(crate) struct Task<'a> {
    name: Option<&'a str>,
    began: Timestamp,
    /// Oldest first, as are the entries.
    runs: Vec<&'a RunRecord>,
    entries: Vec<(Timestamp, &'a Entry)>,
    refusals: usize,
    loops: usize,
}

pub(crate) fn of(records: &Records) -> Vec<Task<'_>> {
    let mut works = BTreeMap::<&str, Task<'_>>::new();
    for record in &records.runs {
        let task = works.entry(&record.run.subject.work).or_default();
        task.name = record.run.subject.task.as_deref();
        task.runs.push(record);
    }
    for (work, at, entry) in &records.entries {
        let task = works.entry(work).or_default();
        if let Entry::Prepared { task: name, .. } = entry {
            task.name = Some(name);
        }
        task.entries.push((*at, entry));
    }
    let mut tasks: Vec<_> = works
        .into_values()
        .filter(|work| work.name.is_some())
        .collect();
    for task in &mut tasks {
        task.runs.sort_by_key(|record| record.run.requested_at);
        task.entries.sort_by_key(|(at, _)| *at);
        let firsts = [
            task.entries.first().map(|(at, _)| *at),
            task.runs.first().map(|first| first.run.requested_at),
        ];
        task.began = firsts.into_iter().flatten().min().unwrap_or_default();
    }
    // A name can be used again, so an incident goes to the task that had it then.
    tasks.sort_by_key(|task| (task.name, task.began));
    for incident in &records.incidents {
        let name = incident.task.as_deref();
        let until = tasks.partition_point(|task| (task.name, task.began) <= (name, incident.at));
        if let Some(task) = tasks[..until].last_mut().filter(|task| task.name == name) {
            *(if incident.refused.is_some() {
                &mut task.refusals
            } else {
                &mut task.loops
            }) += 1;
        }
    }
    tasks
}

#[rustfmt::skip]
pub(crate) fn measure(tasks: &[Task<'_>], sheet: &mut Sheet) {
    sheet.add("Per task, up to its first push", tasks, |task| task.began, &[
        ("time_to_pull_request", "Time from prepare", Seconds, |task| task.time_to_push()),
        ("time_in_verify", "In verify", Seconds, |task| task.time_running(&[Kind::Verify])),
        ("time_in_tests", "In test suites", Seconds, |task| task.time_running(&[Kind::Unit, Kind::Integration, Kind::Playwright])),
        ("time_in_prove", "In prove", Seconds, |task| task.time_running(&[Kind::Prove])),
        ("time_in_qa", "In QA", Seconds, |task| task.time_running(&[Kind::Qa])),
        ("time_in_review", "In review", Seconds, |task| task.time_running(&[Kind::Review])),
        ("time_queued", "Waiting to start", Seconds, |task| task.time_in(|run| Some((run.requested_at, run.started_at?)))),
        ("time_outside_runs", "Outside any run", Seconds, |task| task.time_outside_runs()),
        ("verify_attempts", "Verify attempts", Count, |task| task.verify_attempts()),
    ]);
    sheet.add("Per task", tasks, |task| task.began, &[
        ("tests_never_failed", "New tests never seen failing", Count, |task| task.newest(|record| record.unproven)),
        ("review_passes", "Review passes", Count, |task| task.newest(|record| Some(record.review?.0))),
        ("review_findings", "Review findings", Count, |task| task.newest(|record| Some(record.review?.1))),
        ("refusals", "Refusals by the guard", Count, |task| Some(task.refusals as f64)),
        ("loops_broken", "Loops broken", Count, |task| Some(task.loops as f64)),
        ("ci_green_first_time", "CI green first time", Share, |task| task.first_ci().map(f64::from)),
        ("follow_ups", "Pushes after the first", Count, |task| task.follow_ups()),
    ]);
}

impl Task<'_> {
    fn first_push(&self) -> Option<Timestamp> {
        self.entries
            .iter()
            .find(|(_, entry)| matches!(entry, Entry::Published(_)))
            .map(|(at, _)| *at)
    }

    fn time_to_push(&self) -> Option<f64> {
        Some(seconds(self.began, self.first_push()?))
    }

    fn time_running(&self, kinds: &[Kind]) -> Option<f64> {
        self.time_in(|run| {
            run.started_at
                .zip(run.finished_at)
                .filter(|_| kinds.contains(&run.kind))
        })
    }

    fn time_outside_runs(&self) -> Option<f64> {
        Some(
            (self.time_to_push()?
                - self.time_in(|run| Some((run.requested_at, run.finished_at?)))?)
            .max(0.0),
        )
    }

    /// The time before the first push that these spans cover. Runs side by side count once.
    fn time_in(&self, span: impl Fn(&Run) -> Option<(Timestamp, Timestamp)>) -> Option<f64> {
        let pushed = self.first_push()?;
        let mut spans: Vec<_> = self
            .runs
            .iter()
            .filter_map(|record| span(&record.run))
            .collect();
        spans.sort();
        let (mut covered, mut reached) = (0.0, self.began);
        for (start, end) in spans {
            covered += seconds(start.max(reached), end.min(pushed));
            reached = reached.max(end);
        }
        Some(covered)
    }

    fn verify_attempts(&self) -> Option<f64> {
        let pushed = self.first_push()?;
        let ran = self
            .runs
            .iter()
            .filter(|record| !record.on_base)
            .map(|record| &record.run);
        Some(
            ran.filter(|run| {
                run.kind == Kind::Verify && run.reused.is_none() && run.requested_at <= pushed
            })
            .count() as f64,
        )
    }

    fn newest(&self, count: fn(&RunRecord) -> Option<usize>) -> Option<f64> {
        self.runs
            .iter()
            .rev()
            .find_map(|record| count(record))
            .map(|count| count as f64)
    }

    /// The commits that it pushed, oldest first.
    fn pushed(&self) -> impl Iterator<Item = &str> {
        self.entries.iter().filter_map(|(_, entry)| match entry {
            Entry::Published(publication) => Some(publication.commit.as_str()),
            _ => None,
        })
    }

    fn first_ci(&self) -> Option<bool> {
        let first = self.pushed().next()?;
        self.entries.iter().find_map(|(_, entry)| match entry {
            Entry::CiEnded { commit, green } if commit.as_str() == first => Some(*green),
            _ => None,
        })
    }

    fn follow_ups(&self) -> Option<f64> {
        let commits: BTreeSet<_> = self.pushed().collect();
        Some(commits.len().checked_sub(1)? as f64)
    }
}
