//! The gate and the store.

mod gate;
mod model;
mod store;

use ibni_evidence::{Kind, Outcome, Run, Subject};

fn subject(tree: &str) -> Subject {
    Subject::new("repository", "/src/shop", tree.into())
}

fn finished(kind: Kind, tree: &str, outcome: Outcome) -> Run {
    let mut run = Run::new(kind, subject(tree), kind.as_str());
    run.finish(outcome);
    run
}
