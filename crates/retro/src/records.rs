//! What a retrospective is made from.

use ibni_evidence::{Entry, Run};
use ibni_hosts::transcripts::Conversation;
use jiff::Timestamp;

/// What happened in one repository, in any order.
#[derive(Clone, Debug, Default)]
pub struct Records {
    /// Its finished runs.
    pub runs: Vec<RunRecord>,
    /// Its journals' entries: whose work, when, and what.
    pub entries: Vec<(String, Timestamp, Entry)>,
    /// The times that the hook stepped in.
    pub incidents: Vec<Incident>,
    /// Its agents' conversations.
    pub conversations: Vec<Conversation>,
}

/// A run, and what its reports said.
#[derive(Clone, Debug)]
pub struct RunRecord {
    /// The run.
    pub run: Run,
    /// Whether it ran on the base, before any change.
    pub on_base: bool,
    /// The tests that failed.
    pub failed: Vec<String>,
    /// The tests that passed only on a retry.
    pub flaky: Vec<String>,
    /// For prove, how many new tests were never seen failing.
    pub unproven: Option<usize>,
    /// For a review, how many passes and findings there had been by its end.
    pub review: Option<(usize, usize)>,
    /// For QA, the rule that each new finding broke.
    pub broken_rules: Vec<String>,
}

impl RunRecord {
    /// A run with no report.
    pub fn of(run: Run) -> Self {
        Self {
            run,
            on_base: false,
            failed: Vec::new(),
            flaky: Vec::new(),
            unproven: None,
            review: None,
            broken_rules: Vec::new(),
        }
    }
}

/// A refusal by the guard, or a loop that was broken.
#[derive(Clone, Debug)]
pub struct Incident {
    /// When.
    pub at: Timestamp,
    /// The name of the task that the agent was in.
    pub task: Option<String>,
    /// The guard's rule; none for a loop.
    pub refused: Option<String>,
}

impl Records {
    /// When the first task began under the settings that the newest one has, if any came before.
    pub fn last_change_of_settings(&self) -> Option<Timestamp> {
        let mut starts = Vec::new();
        for (_, at, entry) in &self.entries {
            if let Entry::Prepared { settings, .. } = entry {
                starts.push((*at, settings));
            }
        }
        starts.sort();
        starts
            .windows(2)
            .rfind(|pair| pair[0].1 != pair[1].1)
            .map(|pair| pair[1].0)
    }
}
