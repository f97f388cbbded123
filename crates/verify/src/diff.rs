//! What changed between the cases of two runs.

use std::collections::BTreeMap;

use ibni_evidence::case::{Case, CaseOutcome};
use serde::{Deserialize, Serialize};

/// The cases that differ between two runs, by file and name.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct CaseDiff {
    /// They failed, and now pass.
    pub fixed: Vec<CaseChange>,
    /// They did not fail, and now do.
    pub broken: Vec<CaseChange>,
    /// Only the later run has them.
    pub added: Vec<CaseChange>,
    /// Only the earlier run has them.
    pub gone: Vec<CaseChange>,
    /// They end another way: newly skipped or flaky, say, or failing for another kind of reason.
    pub changed: Vec<CaseChange>,
    /// How many end as they did.
    pub same: usize,
}

/// One case in two runs.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct CaseChange {
    /// Its name.
    pub name: String,
    /// Its file.
    pub file: Option<String>,
    /// How it ended in the earlier run.
    pub before: Option<CaseOutcome>,
    /// How it ended in the later run.
    pub after: Option<CaseOutcome>,
}

/// Compares two runs. Cases that share a file and a name are paired by outcome first, since
/// runners report in no fixed order.
pub fn diff(before: &[Case], after: &[Case]) -> CaseDiff {
    let mut groups: BTreeMap<_, [Vec<CaseOutcome>; 2]> = BTreeMap::new();
    for (side, cases) in [before, after].into_iter().enumerate() {
        for case in cases {
            groups.entry((&case.file, &case.name)).or_default()[side].push(case.outcome);
        }
    }
    let mut diff = CaseDiff::default();
    for ((file, name), [mut old, mut new]) in groups {
        diff.same += cancel_out(&mut old, &mut new);
        for at in 0..old.len().max(new.len()) {
            diff.file(CaseChange {
                name: name.clone(),
                file: file.clone(),
                before: old.get(at).copied(),
                after: new.get(at).copied(),
            });
        }
    }
    diff
}

/// Removes the outcomes that both sides have, and counts them.
fn cancel_out(old: &mut Vec<CaseOutcome>, new: &mut Vec<CaseOutcome>) -> usize {
    let mut unmatched = BTreeMap::<u8, usize>::new();
    old.iter()
        .for_each(|&outcome| *unmatched.entry(outcome as u8).or_default() += 1);
    let mut take = |outcome: &CaseOutcome| {
        let left = unmatched
            .get_mut(&(*outcome as u8))
            .filter(|left| **left > 0);
        left.map(|left| *left -= 1).is_some()
    };
    let before = new.len();
    new.retain(|outcome| !take(outcome));
    old.retain(take);
    before - new.len()
}

impl CaseDiff {
    fn file(&mut self, change: CaseChange) {
        let list = match (change.before, change.after) {
            (None, _) => &mut self.added,
            (_, None) => &mut self.gone,
            (Some(old), Some(new)) if old.is_failure() && new.is_pass() => &mut self.fixed,
            (Some(old), Some(new)) if !old.is_failure() && new.is_failure() => &mut self.broken,
            _ => &mut self.changed,
        };
        list.push(change);
    }
}
