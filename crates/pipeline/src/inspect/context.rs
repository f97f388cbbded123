//! Why a run failed, in about 4 KB, and how to get the rest.

use ibni_evidence::case::Case;
use ibni_evidence::{Freshness, Kind, Outcome, RunId, State};
use ibni_verify::{LogFailure, SUMMARY_BYTES, Tally, clip};
use serde::Serialize;

use super::source::{Excerpt, Reader};
use crate::runs::RunView;
use crate::{Error, Ibni, Result};

/// The part of [`SUMMARY_BYTES`] that failed cases may take.
const ROOM_FOR_CASES: usize = 2800;

/// What an agent needs to act on a run.
#[derive(Clone, Debug, Serialize)]
pub struct RunContext {
    /// The run.
    pub id: RunId,
    /// What it did.
    pub kind: Kind,
    /// How far it has come.
    pub state: State,
    /// How it ended.
    pub outcome: Option<Outcome>,
    /// Whether its snapshot is still what is on disk.
    pub freshness: Freshness,
    /// Its result in one line.
    pub headline: String,
    /// How many cases ended each way; none where no report was read.
    pub counts: Option<Tally>,
    /// The first cases that failed, or the one that was asked for.
    pub failures: Vec<FailedCase>,
    /// How many more there are.
    pub omitted: usize,
    /// For a run with no failed case, its own account of what went wrong.
    pub summary: Vec<String>,
    /// The code that this account points at.
    pub source: Option<Excerpt>,
    /// The end of the log, as far as there is room.
    pub log_tail: Option<String>,
    /// The commands that show the rest.
    pub more: Vec<String>,
}

/// A case, with the code where it failed.
#[derive(Clone, Debug, Serialize)]
pub struct FailedCase {
    /// The case. Unless it was asked for by name, its texts are short and it has no trace or steps.
    #[serde(flatten)]
    pub case: Case,
    /// The lines around the failure.
    pub source: Option<Excerpt>,
}

impl FailedCase {
    /// The case's name, place and reason, in lines.
    pub fn in_words(&self) -> String {
        ibni_verify::describe(&self.case, 4 * SUMMARY_BYTES)
    }
}

impl Ibni {
    /// A run's first failures; with `case`, all that is known of the first case whose name has that
    /// text.
    pub fn run_context(&self, id: &RunId, case: Option<&str>) -> Result<RunContext> {
        let view = self.run(id)?;
        let reader = self.reader(&view.run).ok();
        let cases = view.cases.as_deref().unwrap_or_default();
        let (failures, omitted) = match case {
            Some(name) => named(cases, name, reader.as_ref()).ok_or_else(|| {
                Error::input(
                    "unknown_case",
                    format!("run {id} has no case whose name has {name:?}"),
                )
                .hint(format!("`ibni runs show {id} --json` lists its cases"))
            })?,
            None => first_failures(cases, reader.as_ref()),
        };
        let unexplained = failures.is_empty();
        let mut context = RunContext {
            id: view.run.id.clone(),
            kind: view.run.kind,
            state: view.run.state,
            outcome: view.run.outcome,
            freshness: view.freshness,
            headline: clip(&view.run.headline, 300),
            counts: view.cases.as_deref().map(Tally::of),
            summary: if unexplained {
                view.summary.clone()
            } else {
                Vec::new()
            },
            source: reader
                .as_ref()
                .and_then(|reader| source_in_log(&view, reader)),
            log_tail: None,
            more: further_reading(&view),
            failures,
            omitted,
        };
        let room = SUMMARY_BYTES.saturating_sub(size_of_json(&context));
        context.log_tail = view
            .log_tail
            .as_deref()
            .and_then(|tail| last_lines(tail, room));
        Ok(context)
    }
}

fn named(
    cases: &[Case],
    name: &str,
    reader: Option<&Reader<'_>>,
) -> Option<(Vec<FailedCase>, usize)> {
    let matching = || cases.iter().filter(|case| case.name.contains(name));
    let best = matching().min_by_key(|case| (case.name != name, !case.outcome.is_failure()))?;
    Some((
        vec![with_source(best.clone(), reader)],
        matching().count() - 1,
    ))
}

fn first_failures(cases: &[Case], reader: Option<&Reader<'_>>) -> (Vec<FailedCase>, usize) {
    let failed = || cases.iter().filter(|case| case.outcome.is_failure());
    let mut used = 0;
    let fits = |failure: &FailedCase| {
        let is_first = used == 0;
        used += size_of_json(failure);
        is_first || used <= ROOM_FOR_CASES
    };
    let shown: Vec<_> = failed()
        .map(|case| with_source(shortened(case), reader))
        .take_while(fits)
        .collect();
    let omitted = failed().count() - shown.len();
    (shown, omitted)
}

fn shortened(case: &Case) -> Case {
    let mut short = Case {
        line: case.line,
        failure: case.failure.clone(),
        ..Case::new(clip(&case.name, 200), case.file.clone(), case.outcome)
    };
    if let Some(failure) = &mut short.failure {
        failure.message = clip(&failure.message, 600);
        for value in [&mut failure.expected, &mut failure.actual]
            .into_iter()
            .flatten()
        {
            *value = clip(value, 200);
        }
        failure.trace.clear();
        failure.frames.clear();
    }
    short
}

fn with_source(case: Case, reader: Option<&Reader<'_>>) -> FailedCase {
    let failed_at = case
        .failure
        .as_ref()
        .and_then(|failure| failure.file.as_ref().zip(failure.line));
    let place = failed_at.or(case.file.as_ref().zip(case.line));
    let source = reader
        .zip(place)
        .and_then(|(reader, (file, line))| reader.excerpt(file, line));
    FailedCase { case, source }
}

/// The code that a verify run's console output pointed at.
fn source_in_log(view: &RunView, reader: &Reader<'_>) -> Option<Excerpt> {
    let failure: LogFailure = serde_json::from_value(view.report.get("failure")?.clone()).ok()?;
    reader.excerpt(&reader.find(&failure.file?).ok()??, failure.line?)
}

fn further_reading(view: &RunView) -> Vec<String> {
    let id = &view.run.id;
    let one_case = view
        .cases
        .as_ref()
        .map(|_| format!("ibni runs context {id} --case NAME"));
    let others = [
        format!("ibni runs logs {id}"),
        format!("ibni runs source {id} FILE"),
        format!("ibni runs show {id} --json"),
    ];
    one_case.into_iter().chain(others).collect()
}

/// As many whole lines from the end as take up `room` bytes of JSON.
fn last_lines(text: &str, room: usize) -> Option<String> {
    let mut used = 0;
    let fits = |line: &&str| {
        used += size_of_json(line);
        used <= room
    };
    let mut lines: Vec<&str> = text.lines().rev().take_while(fits).collect();
    lines.reverse();
    Some(lines.join("\n")).filter(|tail| !tail.trim().is_empty())
}

fn size_of_json(value: &impl Serialize) -> usize {
    serde_json::to_vec(value).map_or(0, |json| json.len())
}
