//! A run's cases a page at a time, and each test's history.

use std::borrow::Cow;
use std::collections::{BTreeMap, HashMap};

use ibni_evidence::case::{Case, CaseOutcome};
use ibni_evidence::{Kind, Run, RunId, RunQuery};
use serde::Deserialize;
use serde_json::value::RawValue;

use crate::runs::CASES;
use crate::{Ibni, Result};

/// A catalog looks this far back, and stops sooner if the reports are very large.
const HISTORY_RUNS: usize = 20;
const HISTORY_BYTES: usize = 4 << 20;

/// Some of a run's cases: failures first, then flaky ones, skipped ones and passes.
#[derive(Clone, Debug, Default)]
pub struct CasePage {
    /// How many cases match.
    pub total: usize,
    /// Those on this page.
    pub cases: Vec<Case>,
}

/// One test, across runs.
#[derive(Clone, Debug)]
pub struct CatalogEntry {
    /// Its suite.
    pub kind: Kind,
    /// Its name.
    pub name: String,
    /// Its file.
    pub file: Option<String>,
    /// The line where it starts.
    pub line: Option<u32>,
    /// How it ended each time, newest first.
    pub history: Vec<(RunId, CaseOutcome)>,
}

/// Enough of a case to sort and search by, borrowed from the report so that reading is quick.
#[derive(Deserialize)]
struct Glimpse<'a> {
    #[serde(borrow)]
    name: Cow<'a, str>,
    #[serde(borrow)]
    file: Option<Borrowed<'a>>,
    line: Option<u32>,
    outcome: CaseOutcome,
}

#[derive(Deserialize)]
struct Borrowed<'a>(#[serde(borrow)] Cow<'a, str>);

impl Glimpse<'_> {
    fn file(&self) -> Option<&str> {
        self.file.as_ref().map(|file| &*file.0)
    }

    fn matches(&self, search: &str) -> bool {
        self.name.contains(search) || self.file().is_some_and(|file| file.contains(search))
    }

    fn rank(&self) -> u8 {
        match self.outcome {
            CaseOutcome::Passed => 3,
            CaseOutcome::Skipped => 2,
            CaseOutcome::Flaky => 1,
            _ => 0,
        }
    }
}

impl Ibni {
    fn case_text(&self, run: &Run) -> Result<Option<String>> {
        Ok(self.runs.folder(run).attachment_text(CASES)?)
    }

    /// Every case; none if the run read no report.
    pub fn all_cases(&self, run: &Run) -> Result<Option<Vec<Case>>> {
        Ok(self.runs.folder(run).attachment(CASES)?.flatten())
    }

    /// The cases whose name or file holds `search`; none if the run read no report.
    pub fn cases(
        &self,
        run: &Run,
        search: &str,
        skip: usize,
        take: usize,
    ) -> Result<Option<CasePage>> {
        let Some(text) = self.case_text(run)? else {
            return Ok(None);
        };
        let mut found = Vec::new();
        for raw in serde_json::from_str::<Option<Vec<&RawValue>>>(&text)?.unwrap_or_default() {
            let glimpse: Glimpse<'_> = serde_json::from_str(raw.get())?;
            if glimpse.matches(search) {
                found.push((glimpse.rank(), raw));
            }
        }
        found.sort_by_key(|(rank, _)| *rank);
        let cases = found
            .iter()
            .skip(skip)
            .take(take)
            .map(|(_, raw)| serde_json::from_str(raw.get()));
        Ok(Some(CasePage {
            total: found.len(),
            cases: cases.collect::<Result<_, _>>()?,
        }))
    }

    /// The first `take` tests that recent managed runs of a task or checkout met, by file.
    pub fn catalog(&self, work: &str, search: &str, take: usize) -> Result<Vec<CatalogEntry>> {
        let mut entries: BTreeMap<(Kind, Option<String>), HashMap<String, CatalogEntry>> =
            BTreeMap::new();
        let (mut count, mut budget) = (0, HISTORY_BYTES);
        for kind in [Kind::Unit, Kind::Integration, Kind::Playwright] {
            let query = RunQuery {
                work: Some(work.to_owned()),
                kind: Some(kind),
                ..RunQuery::default()
            };
            for run in self.records(&query.limit(HISTORY_RUNS))? {
                let Some(text) = self.case_text(&run)? else {
                    continue;
                };
                for case in serde_json::from_str::<Option<Vec<Glimpse<'_>>>>(&text)?
                    .iter()
                    .flatten()
                    .filter(|case| case.matches(search))
                {
                    let file = case.file().map(str::to_owned);
                    let in_file = entries.entry((kind, file.clone())).or_default();
                    if count < take && !in_file.contains_key(&*case.name) {
                        count += 1;
                        let name = case.name.to_string();
                        in_file.insert(
                            name.clone(),
                            CatalogEntry {
                                kind,
                                name,
                                file,
                                line: case.line,
                                history: Vec::new(),
                            },
                        );
                    }
                    if let Some(entry) = in_file.get_mut(&*case.name) {
                        entry.history.push((run.id.clone(), case.outcome));
                    }
                }
                budget = budget.saturating_sub(text.len());
                if budget == 0 {
                    break;
                }
            }
        }
        let mut entries: Vec<_> = entries
            .into_values()
            .flat_map(HashMap::into_values)
            .collect();
        entries.sort_by(|a, b| {
            (a.kind, &a.file, a.line, &a.name).cmp(&(b.kind, &b.file, b.line, &b.name))
        });
        Ok(entries)
    }
}
