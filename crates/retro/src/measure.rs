//! One measure, and its comparison before and after a date.

use ibni_evidence::span;
use jiff::Timestamp;
use serde::Serialize;

use crate::Summary;

/// What a measure's samples are.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Unit {
    /// Lengths of time.
    Seconds,
    /// Numbers of tokens.
    Tokens,
    /// How often something happened.
    Count,
    /// One for yes and zero for no.
    Share,
}

impl Unit {
    /// A value, for people.
    pub fn show(self, value: f64) -> String {
        match (self, value) {
            (Self::Seconds, _) => span(value),
            (Self::Tokens, 10_000.0..) => format!("{:.0}k", value / 1000.0),
            (Self::Share, _) => format!("{:.0}%", value * 100.0),
            _ => ((value * 10.0).round() / 10.0).to_string(),
        }
    }

    /// A value with its interval and its sample size.
    pub fn describe(self, summary: Option<&Summary>) -> String {
        let Some(summary) = summary else {
            return "no samples".into();
        };
        let range = summary
            .interval
            .map(|(low, high)| format!("{} to {}, ", self.show(low), self.show(high)));
        format!(
            "{} ({}n={})",
            self.show(summary.value),
            range.unwrap_or_default(),
            summary.samples
        )
    }
}

/// One thing that was measured.
#[derive(Clone, Debug, Serialize)]
pub struct Measure {
    /// A stable name for programs.
    pub key: &'static str,
    /// A name for people.
    pub label: &'static str,
    /// What each sample is of, such as "Per task".
    pub group: &'static str,
    /// What the samples are.
    pub unit: Unit,
    /// All of them.
    pub all: Summary,
    /// Those on each side of the split, if there is one.
    pub comparison: Option<Comparison>,
}

impl Measure {
    /// The sum of the samples, for people.
    pub fn total(&self) -> String {
        let unit = if self.unit == Unit::Share {
            Unit::Count
        } else {
            self.unit
        };
        unit.show(self.all.total)
    }
}

/// A measure before and after a date.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Comparison {
    /// The samples from before it.
    pub before: Option<Summary>,
    /// The rest.
    pub after: Option<Summary>,
    /// What can be said.
    pub trend: Trend,
}

/// How after compares with before.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Trend {
    /// A side has too few samples.
    TooLittle,
    /// The intervals overlap.
    NoClearChange,
    /// After's interval is wholly above before's.
    Higher,
    /// It is wholly below.
    Lower,
}

impl Trend {
    /// In words.
    pub fn label(self) -> &'static str {
        match self {
            Self::TooLittle => "too little to tell",
            Self::NoClearChange => "no clear change",
            Self::Higher => "higher",
            Self::Lower => "lower",
        }
    }

    /// Asking for intervals that do not even touch is strict, which suits a table of many measures.
    fn between(before: Option<Summary>, after: Option<Summary>) -> Self {
        match before
            .and_then(|side| side.interval)
            .zip(after.and_then(|side| side.interval))
        {
            None => Self::TooLittle,
            Some((before, after)) if after.0 > before.1 => Self::Higher,
            Some((before, after)) if after.1 < before.0 => Self::Lower,
            Some(_) => Self::NoClearChange,
        }
    }
}

/// A measure's key, label and unit, and how to take a sample of it from one `T`.
pub(crate) type Definition<T> = (&'static str, &'static str, Unit, fn(&T) -> Option<f64>);

pub(crate) struct Sheet {
    split: Option<Timestamp>,
    pub(crate) measures: Vec<Measure>,
}

impl Sheet {
    pub(crate) fn new(split: Option<Timestamp>) -> Self {
        Self {
            split,
            measures: Vec::new(),
        }
    }

    pub(crate) fn add<T>(
        &mut self,
        group: &'static str,
        items: &[T],
        began: fn(&T) -> Timestamp,
        definitions: &[Definition<T>],
    ) {
        for &(key, label, unit, sample) in definitions {
            let samples: Vec<_> = items
                .iter()
                .filter_map(|item| Some((began(item), sample(item)?)))
                .collect();
            let summary = |keep: &dyn Fn(Timestamp) -> bool| {
                Summary::of(
                    unit,
                    samples
                        .iter()
                        .filter(|(at, _)| keep(*at))
                        .map(|(_, value)| *value)
                        .collect(),
                )
            };
            let comparison = self.split.map(|split| {
                let (before, after) = (summary(&|at| at < split), summary(&|at| at >= split));
                Comparison {
                    before,
                    after,
                    trend: Trend::between(before, after),
                }
            });
            self.measures.extend(summary(&|_| true).map(|all| Measure {
                key,
                label,
                group,
                unit,
                all,
                comparison,
            }));
        }
    }
}

pub(crate) fn seconds(from: Timestamp, to: Timestamp) -> f64 {
    to.duration_since(from).as_secs_f64().max(0.0)
}
