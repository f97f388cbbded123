use std::path::PathBuf;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::Mode;

/// Progress while an environment starts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Event<'a> {
    /// A service's needs are ready, and it is being started.
    Starting {
        /// Its name.
        service: &'a str,
    },
    /// It is ready.
    Ready {
        /// Its name.
        service: &'a str,
        /// Where it answers.
        url: &'a str,
        /// How long it took.
        after: Duration,
    },
}

/// What an environment was, and whether it is all gone.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Report {
    /// Its services, each after those it needs.
    pub services: Vec<ServiceReport>,
    /// Containers or folders that could not be removed. The scope reports on processes.
    pub leftovers: Vec<String>,
}

/// What one service was.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ServiceReport {
    /// Its name.
    pub name: String,
    /// Whether it was the real thing, and whose.
    pub mode: Mode,
    /// How far it got.
    pub state: State,
    /// Where it answered, redacted.
    pub url: Option<String>,
    /// How long it took to get ready.
    pub ready_ms: Option<u64>,
    /// Whether the listener on its port was seen to be its own.
    pub listener_checked: bool,
    /// Its log, if it was started.
    pub log: Option<PathBuf>,
}

/// How far a service got.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum State {
    /// It is shared or remote, and was not checked.
    Named,
    /// Another's failure, or a cancellation, came before it was ready.
    NotReady,
    /// It was ready.
    Ready,
    /// It is the one that failed.
    Failed,
}
