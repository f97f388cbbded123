//! One execution of one kind on one snapshot.

use std::path::PathBuf;
use std::time::Duration;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::words::vocabulary;
use crate::{CommitId, Concern, RunId, TreeId};

vocabulary! {
    /// What a run does.
    Kind {
        /// The project's own verify command.
        Verify = "verify",
        /// The managed unit suite.
        Unit = "unit",
        /// The managed integration suite.
        Integration = "integration",
        /// The managed Playwright suite.
        Playwright = "playwright",
        /// Each new test, seen to fail and then pass.
        Prove = "prove",
        /// The app, looked at in a browser.
        Qa = "qa",
        /// A second agent's review.
        Review = "review",
    }
}

vocabulary! {
    /// How far a run has come.
    State {
        /// A person has to let it start.
        AwaitingApproval = "awaiting_approval",
        /// It waits for a slot.
        Queued = "queued",
        /// It is under way.
        Running = "running",
        /// It has an outcome, which never changes.
        Finished = "finished",
    }
}

vocabulary! {
    /// How a run ended. Only `Passed` is a pass.
    Outcome {
        /// The check held.
        Passed = "passed",
        /// The check did not hold.
        Failed = "failed",
        /// The check could not be set up.
        SetupError = "setup_error",
        /// No test ran.
        NoTests = "no_tests",
        /// It ran out of time.
        TimedOut = "timed_out",
        /// It changed tracked files, so its result describes other code.
        Invalidated = "invalidated",
        /// Someone stopped it.
        Cancelled = "cancelled",
        /// Its worker died.
        Interrupted = "interrupted",
        /// A person did not let it start.
        Rejected = "rejected",
    }
}

impl Outcome {
    /// Whether the run was stopped from outside, and so says nothing about the code.
    pub fn was_stopped(self) -> bool {
        matches!(self, Self::Cancelled | Self::Interrupted | Self::Rejected)
    }
}

vocabulary! {
    /// Whether a run's snapshot is still what is on disk.
    Freshness {
        /// It is.
        Fresh = "fresh",
        /// The code has changed since, or is gone.
        Stale = "stale",
    }
}

vocabulary! {
    /// Whether everything that a run started is gone.
    #[derive(Default)]
    CleanupState {
        /// The run is not over.
        #[default]
        Pending = "pending",
        /// Nothing is left.
        Done = "done",
        /// Something could not be stopped.
        Failed = "failed",
    }
}

/// What a run left behind, recorded apart from its outcome.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Cleanup {
    /// Whether it is all gone.
    pub state: CleanupState,
    /// How many processes outlived their command and were stopped.
    pub stopped: usize,
}

/// The run whose result stands in for this one.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Reuse {
    /// The run that really executed.
    pub run: RunId,
    /// When it finished.
    pub finished_at: Timestamp,
    /// How long it took.
    pub saved_ms: u64,
}

/// The code that a run is about.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Subject {
    /// The repository, by an id that all its worktrees share.
    pub repository: String,
    /// The project's folder, from the repository's root; empty for the root.
    pub project: String,
    /// The checkout that the snapshot was taken from.
    pub checkout: PathBuf,
    /// Whose work this is: a task's id, or a name for a checkout that is no task.
    pub work: String,
    /// The task's name.
    pub task: Option<String>,
    /// The snapshot.
    pub tree: TreeId,
    /// The commit that was checked out.
    pub head: Option<CommitId>,
    /// Where the work leaves its target branch.
    pub base: Option<CommitId>,
    /// A digest of the base and the change without its documentation. Steps that judge the change
    /// rather than the tree hold for as long as this stays the same.
    pub code: String,
}

impl Subject {
    /// A snapshot of a plain checkout, with no task or base.
    pub fn new(repository: &str, checkout: impl Into<PathBuf>, tree: TreeId) -> Self {
        let checkout = checkout.into();
        Self {
            repository: repository.to_owned(),
            project: String::new(),
            work: checkout.display().to_string(),
            checkout,
            task: None,
            code: tree.to_string(),
            tree,
            head: None,
            base: None,
        }
    }
}

/// One execution. Its inputs are fixed when it is requested, and its result never changes.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Run {
    /// Its id, unique across kinds.
    pub id: RunId,
    /// What it does.
    pub kind: Kind,
    /// How far it has come.
    pub state: State,
    /// How it ended.
    pub outcome: Option<Outcome>,
    /// The code that it is about.
    #[serde(flatten)]
    pub subject: Subject,
    /// What was asked of it. It counts for the gate only while the policy asks for the same.
    pub recipe: String,
    /// Whether it covered all that its step needs, rather than chosen files or pages.
    pub whole: bool,
    /// The command, for people to read.
    pub command: Option<String>,
    /// Where the command came from.
    pub command_source: Option<String>,
    /// A digest of every input. Runs with the same key can be joined or reused.
    pub key: Option<String>,
    /// When it was asked for.
    pub requested_at: Timestamp,
    /// When it stopped waiting.
    pub started_at: Option<Timestamp>,
    /// When it ended.
    pub finished_at: Option<Timestamp>,
    /// The id of the process that carries it out.
    pub worker: Option<u32>,
    /// The command's exit status.
    pub exit_code: Option<i32>,
    /// The earlier run that stands in for it.
    pub reused: Option<Reuse>,
    /// What it left behind.
    pub cleanup: Cleanup,
    /// Its result in one line, written by ibni.
    pub headline: String,
    /// Ways in which it proves less than usual, such as having run in place.
    pub labels: Vec<String>,
    /// What it found that lowers the merge call.
    pub concerns: Vec<Concern>,
}

impl Run {
    /// A run that has just been asked for.
    pub fn new(kind: Kind, subject: Subject, recipe: impl Into<String>) -> Self {
        Self {
            id: RunId::random(),
            kind,
            state: State::Queued,
            outcome: None,
            subject,
            recipe: recipe.into(),
            whole: true,
            command: None,
            command_source: None,
            key: None,
            requested_at: Timestamp::now(),
            started_at: None,
            finished_at: None,
            worker: None,
            exit_code: None,
            reused: None,
            cleanup: Cleanup::default(),
            headline: String::new(),
            labels: Vec::new(),
            concerns: Vec::new(),
        }
    }

    /// Marks the end of its wait.
    pub fn start(&mut self) {
        self.state = State::Running;
        self.started_at = Some(Timestamp::now());
    }

    /// Gives it its outcome.
    pub fn finish(&mut self, outcome: Outcome) {
        self.state = State::Finished;
        self.outcome = Some(outcome);
        self.finished_at = Some(Timestamp::now());
    }

    /// Its outcome, or its state while it has none.
    pub fn standing(&self) -> &'static str {
        self.outcome.map_or(self.state.as_str(), Outcome::as_str)
    }

    /// Whether it has an outcome.
    pub fn is_finished(&self) -> bool {
        self.state == State::Finished
    }

    /// Whether it finished and passed.
    pub fn passed(&self) -> bool {
        self.outcome == Some(Outcome::Passed)
    }

    /// How long it ran, not counting its wait.
    pub fn duration(&self) -> Option<Duration> {
        self.finished_at?
            .duration_since(self.started_at?)
            .try_into()
            .ok()
    }
}
