//! Turns runs and transcripts into measures of how work went, with their uncertainty.
//!
//! [`Records`] is what happened in one repository. [`look_back`] takes one sample of each
//! [`Measure`] from every task, run or conversation, and sums the samples up, on both sides of a
//! date if given one. It does no I/O.
//!
//! ```
//! use ibni_evidence::{Kind, Outcome, Run, Subject};
//! use ibni_retro::{Records, RunRecord, look_back};
//!
//! let mut run = Run::new(Kind::Verify, Subject::new("shop", "/src/shop", "4b825dc6".into()), "npm test");
//! run.finish(Outcome::Passed);
//! let records = Records { runs: vec![RunRecord::of(run)], ..Records::default() };
//!
//! let reuse = look_back(&records, None).measures.into_iter().find(|it| it.key == "verify_reused");
//! assert_eq!(reuse.map(|reuse| (reuse.all.samples, reuse.all.value)), Some((1, 0.0)));
//! ```

mod conversations;
mod measure;
mod patterns;
mod records;
mod runs;
mod statistics;
mod tasks;

use jiff::Timestamp;
pub use measure::{Comparison, Measure, Trend, Unit};
pub use patterns::{Pattern, Patterns};
pub use records::{Incident, Records, RunRecord};
use serde::Serialize;
pub use statistics::{FEWEST_SAMPLES, Summary};

/// A look back over one repository.
#[derive(Clone, Debug, Serialize)]
pub struct Retro {
    /// How many tasks it covers.
    pub tasks: usize,
    /// How many runs.
    pub runs: usize,
    /// How many conversations.
    pub conversations: usize,
    /// The moment that before and after are compared around.
    pub split: Option<Timestamp>,
    /// Every measure that has a sample.
    pub measures: Vec<Measure>,
    /// What keeps happening.
    pub patterns: Vec<Patterns>,
}

/// Measures `records`. A task or conversation falls on the side of `split` on which it began.
pub fn look_back(records: &Records, split: Option<Timestamp>) -> Retro {
    let tasks = tasks::of(records);
    let mut sheet = measure::Sheet::new(split);
    tasks::measure(&tasks, &mut sheet);
    runs::measure(&records.runs, &mut sheet);
    conversations::measure(records, &mut sheet);
    Retro {
        tasks: tasks.len(),
        runs: records.runs.len(),
        conversations: records.conversations.len(),
        split,
        measures: sheet.measures,
        patterns: patterns::find(records),
    }
}
