//! The gate and the store together, against a model that is simple enough to be plainly right.

use std::collections::{HashMap, HashSet};

use ibni_evidence::gate::{Readiness, clear};
use ibni_evidence::{
    ChangedFile, Entry, Facts, FileKind, Kind, Outcome, Policy, Run, SqliteStore, Step, Store,
    Suite,
};
use jiff::Timestamp;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;

use crate::subject;

const TREES: [&str; 3] = ["start", "one", "two"];
const STEPS: [(Step, Kind); 5] = [
    (Step::Verify, Kind::Verify),
    (Step::Tests, Kind::Unit),
    (Step::Prove, Kind::Prove),
    (Step::Qa, Kind::Qa),
    (Step::Review, Kind::Review),
];

#[derive(Clone, Debug)]
enum Action {
    Start {
        tree: &'static str,
        kind: Kind,
        weakened: bool,
    },
    End(Index, Outcome),
    PassEverything(&'static str),
    Waive(&'static str, Step),
    RecordDone,
}

fn action() -> impl Strategy<Value = Action> {
    let tree = || select(&TREES[..]);
    let kind = prop_oneof![
        Just(Kind::Verify),
        select(STEPS.map(|(_, kind)| kind).to_vec())
    ];
    let outcome = prop_oneof![Just(Outcome::Passed), select(Outcome::ALL)];
    prop_oneof![
        3 => (tree(), kind, prop::bool::weighted(0.1)).prop_map(|(tree, kind, weakened)| Action::Start { tree, kind, weakened }),
        4 => (any::<Index>(), outcome).prop_map(|(which, outcome)| Action::End(which, outcome)),
        2 => tree().prop_map(Action::PassEverything),
        1 => (tree(), select(Step::ALL)).prop_map(|(tree, step)| Action::Waive(tree, step)),
        1 => Just(Action::RecordDone),
    ]
}

type Slot = (&'static str, Kind);

/// Holds the runs on the start that have the policy's command. No other counts either way.
const BASELINE: Slot = ("baseline", Kind::Verify);

#[derive(Default)]
struct Model {
    in_flight: Vec<(Vec<Slot>, Run)>,
    newest: HashMap<Slot, Run>,
    last_end_passed: HashMap<Slot, bool>,
    waived: HashSet<(&'static str, Step)>,
    done: bool,
    clock: i64,
}

impl Model {
    fn start(&mut self, store: &SqliteStore, slot: Slot, weakened: bool) {
        let run = Run::new(
            slot.1,
            subject(slot.0),
            if weakened { "true" } else { slot.1.as_str() },
        );
        store.save(&run).unwrap();
        let mut slots = vec![slot];
        slots.extend((slot == ("start", Kind::Verify) && !weakened).then_some(BASELINE));
        self.newest
            .extend(slots.iter().map(|slot| (*slot, run.clone())));
        self.in_flight.push((slots, run));
    }

    fn end(&mut self, store: &SqliteStore, index: usize, outcome: Outcome) {
        let (slots, mut run) = self.in_flight.remove(index);
        run.finish(outcome);
        self.clock += 1;
        run.finished_at = Some(Timestamp::from_second(self.clock).unwrap());
        store.save(&run).unwrap();
        for slot in slots {
            self.last_end_passed.insert(slot, run.passed());
            if self.newest[&slot].id == run.id {
                self.newest.insert(slot, run.clone());
            }
        }
    }

    fn apply(&mut self, store: &SqliteStore, action: Action) {
        let work = subject("any").work;
        match action {
            Action::Start {
                tree,
                kind,
                weakened,
            } => self.start(store, (tree, kind), weakened),
            Action::End(..) if self.in_flight.is_empty() => {}
            Action::End(which, outcome) => {
                self.end(store, which.index(self.in_flight.len()), outcome)
            }
            Action::PassEverything(tree) => {
                for (_, kind) in STEPS {
                    self.start(store, (tree, kind), false);
                    self.end(store, self.in_flight.len() - 1, Outcome::Passed);
                }
            }
            Action::Waive(tree, step) => {
                store
                    .append(
                        &work,
                        &Entry::Waived {
                            step,
                            tree: tree.into(),
                            why: "because".into(),
                        },
                    )
                    .unwrap();
                self.waived.insert((tree, step));
            }
            Action::RecordDone => {
                store
                    .append(
                        &work,
                        &store
                            .journal(&work)
                            .unwrap()
                            .define_done(["it works"], false),
                    )
                    .unwrap();
                self.done = true;
            }
        }
    }

    fn green(&self, slot: Slot) -> bool {
        self.in_flight
            .iter()
            .all(|(slots, _)| !slots.contains(&slot))
            && self.newest.get(&slot).is_some_and(Run::passed)
            && self.last_end_passed[&slot]
    }

    fn passed(&self, slot: Slot) -> bool {
        let has_no_recipe = matches!(slot.1, Kind::Prove | Kind::Review);
        self.green(slot) && (has_no_recipe || self.newest[&slot].recipe == slot.1.as_str())
    }

    fn allows(&self, tree: &'static str, readiness: Readiness) -> bool {
        let rest = (self.done || self.waived.contains(&(tree, Step::Done)))
            && (self.passed(BASELINE) || self.waived.contains(&("start", Step::Baseline)))
            && STEPS.iter().all(|&(step, kind)| {
                self.passed((tree, kind)) || self.waived.contains(&(tree, step))
            });
        self.passed((tree, Kind::Verify)) && (rest || readiness == Readiness::Draft)
    }
}

fn gate_allows(store: &SqliteStore, tree: &str, readiness: Readiness) -> bool {
    let policy = Policy {
        suites: vec![Suite {
            kind: Kind::Unit,
            recipe: "unit".into(),
        }],
        prove: true,
        qa: Some("qa".into()),
        review_over: Some(40),
        ..Policy::verified_by("verify")
    };
    let mut facts = Facts {
        starting_trees: vec!["start".into()],
        ..Facts::new(subject(tree))
    };
    facts.change.files = vec![ChangedFile {
        ui: true,
        alters_tests: true,
        ..ChangedFile::new("cart.js", FileKind::Source, 300)
    }];
    clear(
        &policy,
        &facts.recall(store).unwrap(),
        "commit".into(),
        readiness,
    )
    .is_ok()
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 64, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn the_gate_opens_exactly_when_the_model_does(actions in prop::collection::vec(action(), 1..30)) {
        let dir = tempfile::tempdir().unwrap();
        let store = SqliteStore::open(&dir.path().join("store.db")).unwrap();
        let mut model = Model::default();
        for action in actions {
            model.apply(&store, action);
            for tree in TREES {
                for readiness in [Readiness::Ready, Readiness::Draft] {
                    prop_assert_eq!(gate_allows(&store, tree, readiness), model.allows(tree, readiness), "{} as {:?}", tree, readiness);
                }
            }
        }
    }
}
