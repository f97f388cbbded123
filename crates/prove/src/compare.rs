//! Pairing the change's tests with the base's, to tell what is new from what only moved.

use std::collections::{HashMap, HashSet, VecDeque};
use std::hash::Hash;

use ibni_evidence::proof::{Loss, LossKind};

use crate::find::{Assertion, Test, find, rust};

/// A test, and the file that holds it.
pub(crate) type Placed<'a> = (&'a str, &'a Test);

/// How the change's tests differ from the base's.
#[derive(Default)]
pub(crate) struct Comparison {
    /// The index of each added or altered test, and whether it is new.
    pub(crate) changed: Vec<(usize, bool)>,
    pub(crate) losses: Vec<Loss>,
}

/// Whether an edit to one file adds, alters, removes, skips or focuses a test. Comments, layout,
/// names and order do not count. `None` is a file that does not exist on that side.
///
/// Ask this of test files, and of Rust source, which may hold a `#[cfg(test)]` module.
pub fn alters_tests(path: &str, old: Option<&[u8]>, new: Option<&[u8]>) -> bool {
    let read = |bytes: Option<&[u8]>| {
        let may_hold = |bytes: &&[u8]| {
            !path.ends_with(".rs") || rust::is_test_file(path) || rust::mentions_tests(path, bytes)
        };
        bytes
            .filter(may_hold)
            .map(|bytes| find(path, bytes))
            .unwrap_or_default()
    };
    let (old, new) = (read(old), read(new));
    let [before, after] = [&old, &new].map(|found| {
        found
            .tests
            .iter()
            .map(|test| (path, test))
            .collect::<Vec<_>>()
    });
    let comparison = compare(&before, &after);
    old.makers != new.makers || !comparison.changed.is_empty() || !comparison.losses.is_empty()
}

pub(crate) fn compare(old: &[Placed<'_>], new: &[Placed<'_>]) -> Comparison {
    let mut pairs = Pairs {
        old,
        new,
        partner: vec![None; new.len()],
        taken: HashSet::new(),
    };
    // From the surest sign of being the same test to the weakest.
    pairs.by(|(file, test)| Some((file, &test.name, test.print.exact)));
    pairs.by(|(_, test)| Some((test.title(), test.print.exact)));
    pairs.by(|(_, test)| Some(test.print.exact));
    pairs.by(|(file, test)| Some((file, &test.name)));
    pairs.by(|(file, test)| Some((file, test.title())));
    pairs.by(|(_, test)| Some((test.title(), test.print.shape)));
    pairs.by(|(file, test)| (!test.assertions.is_empty()).then_some((file, test.print.shape)));
    pairs.by(|(_, test)| Some(&test.name));

    let mut comparison = Comparison::default();
    for (index, &(file, test)) in new.iter().enumerate() {
        let before = pairs.partner[index].map(|index| old[index].1);
        let mut lose = |kind| comparison.losses.push(loss(kind, (file, test)));
        if test.focused && !before.is_some_and(|before| before.focused) {
            lose(LossKind::Focused);
        }
        let Some(before) = before else {
            comparison.changed.push((index, true));
            continue;
        };
        if test.skipped && !before.skipped {
            lose(LossKind::Skipped);
        }
        let woke = before.skipped && !test.skipped;
        if woke || before.print.exact != test.print.exact || before.data != test.data {
            comparison.changed.push((index, false));
            comparison
                .losses
                .extend(lost_assertions(before, (file, test)));
        }
    }
    let gone = (0..old.len()).filter(|index| !pairs.taken.contains(index));
    comparison
        .losses
        .extend(gone.map(|index| loss(LossKind::Removed, old[index])));
    comparison
}

struct Pairs<'a> {
    old: &'a [Placed<'a>],
    new: &'a [Placed<'a>],
    /// For each of the change's tests, the base's test that it continues.
    partner: Vec<Option<usize>>,
    taken: HashSet<usize>,
}

impl<'a> Pairs<'a> {
    /// Pairs, in order, the tests still single that have the same key.
    fn by<K: Eq + Hash>(&mut self, key: impl Fn(Placed<'a>) -> Option<K>) {
        let mut waiting: HashMap<K, VecDeque<usize>> = HashMap::new();
        for index in (0..self.old.len()).filter(|index| !self.taken.contains(index)) {
            if let Some(key) = key(self.old[index]) {
                waiting.entry(key).or_default().push_back(index);
            }
        }
        for (partner, test) in self.partner.iter_mut().zip(self.new) {
            if partner.is_none() {
                *partner = key(*test).and_then(|key| waiting.get_mut(&key)?.pop_front());
                self.taken.extend(*partner);
            }
        }
    }
}

fn loss(kind: LossKind, (file, test): Placed<'_>) -> Loss {
    Loss {
        kind,
        name: test.name.clone(),
        file: file.to_owned(),
        before: None,
        after: None,
    }
}

fn lost_assertions(before: &Test, after: Placed<'_>) -> Vec<Loss> {
    let mut added = without(&after.1.assertions, &before.assertions).into_iter();
    let lost = |gone: &Assertion| {
        let now = added.next().map(|assertion| assertion.text.clone());
        let kind = match now {
            Some(_) => LossKind::AssertionChanged,
            None => LossKind::AssertionRemoved,
        };
        Loss {
            before: Some(gone.text.clone()),
            after: now,
            ..loss(kind, after)
        }
    };
    without(&before.assertions, &after.1.assertions)
        .into_iter()
        .map(lost)
        .collect()
}

/// Those of `these` that are left once each of `those` has cancelled its like.
fn without<'a>(these: &'a [Assertion], those: &[Assertion]) -> Vec<&'a Assertion> {
    let mut counts: HashMap<u64, isize> = HashMap::new();
    for assertion in those {
        *counts.entry(assertion.print.exact).or_default() += 1;
    }
    let is_left = |assertion: &&Assertion| {
        let count = counts.entry(assertion.print.exact).or_default();
        *count -= 1;
        *count < 0
    };
    these.iter().filter(is_left).collect()
}
