//! The seam between deciding what to run and running it.

use std::collections::BTreeMap;
use std::time::Duration;

use ibni_evidence::case::Case;
use ibni_evidence::{RunId, TreeId};

/// Why tests could not be run at all. It ends the whole proof.
pub type TrialError = Box<dyn std::error::Error + Send + Sync>;

/// Test files, from the repository's root, each with the names of the tests that matter in it.
/// No names means all of them. Running more than is asked for does no harm.
pub type Selection = BTreeMap<String, Vec<String>>;

/// Runs tests on a tree. It must run exactly that tree's code, and never the user's own files.
pub trait Trial: Sync {
    /// Runs the chosen tests once, afresh.
    fn run(&self, request: &Request<'_>) -> Result<Ran, TrialError>;

    /// Whether a [`Purpose::Change`] run may overlap with another run.
    fn side_by_side(&self) -> bool {
        false
    }

    /// Why a test file must not meet broken code, such as "it uses the shared service `db`".
    fn refuses_broken_code(&self, _file: &str) -> Option<String> {
        None
    }
}

/// What a tree is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purpose {
    /// The change itself, on which the tests must pass.
    Change,
    /// The base's source, or an earlier state of the work.
    Before,
    /// Code that was broken on purpose.
    Broken,
}

/// One run of some tests.
#[derive(Clone, Copy, Debug)]
pub struct Request<'a> {
    /// The code to run. Its objects are in the repository's private folder.
    pub tree: &'a TreeId,
    /// What that code is.
    pub purpose: Purpose,
    /// The tests to run.
    pub selection: &'a Selection,
    /// When to give up, if sooner than usual. Broken code may never end.
    pub timeout: Option<Duration>,
}

/// What a run showed. A test that is in neither list did not pass.
#[derive(Clone, Debug, Default)]
pub struct Ran {
    /// What the runner reported.
    pub cases: Vec<Case>,
    /// The files for which there is only an exit status.
    pub exits: Vec<Exit>,
    /// Why tests are missing, such as a time-out or a service that did not start.
    pub problem: Option<String>,
}

/// How the command for one test file ended.
#[derive(Clone, Debug)]
pub struct Exit {
    /// The file, from the repository's root.
    pub file: String,
    /// The command's exit status.
    pub code: i32,
    /// The end of what it printed.
    pub output: String,
}

/// A managed test run from earlier in the same task, with the same suite and services.
#[derive(Clone, Debug)]
pub struct Earlier {
    /// Its id.
    pub run: RunId,
    /// The tree that it ran on.
    pub tree: TreeId,
    /// Its cases. The failed ones are enough.
    pub cases: Vec<Case>,
}
