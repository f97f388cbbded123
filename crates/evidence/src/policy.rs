//! Which steps a change can need, and what each must have run.

use serde::{Deserialize, Serialize};

use crate::Kind;

/// A managed suite that must pass.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Suite {
    /// Which suite.
    pub kind: Kind,
    /// What a run of it must have been asked to do.
    pub recipe: String,
}

/// The rules of a project. Read them from the target branch, so that a branch cannot loosen them.
///
/// A *recipe* is any text that identifies what a step has to do, such as its command. A run counts
/// only if it has the same recipe.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Policy {
    /// The recipe for verify. With none, the gate never opens.
    pub verify: Option<String>,
    /// Other recipes that count for a baseline, where the base cannot be verified in the same way.
    #[serde(default)]
    pub baseline: Vec<String>,
    /// The required suites.
    pub suites: Vec<Suite>,
    /// Whether new and altered tests must be seen to fail.
    pub prove: bool,
    /// The recipe for that. With none, any proof counts.
    pub proof: Option<String>,
    /// The recipe for rendered QA, where there is an app.
    pub qa: Option<String>,
    /// How many changed source lines need no review. With none, nothing is reviewed.
    pub review_over: Option<usize>,
}

impl Policy {
    /// A policy that asks for one command to pass, and nothing else.
    pub fn verified_by(recipe: impl Into<String>) -> Self {
        Self {
            verify: Some(recipe.into()),
            ..Self::default()
        }
    }
}
