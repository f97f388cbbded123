use std::collections::BTreeMap;
use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::Backend;

/// Something that tests talk to.
#[derive(Clone, Debug)]
pub struct Service {
    /// Letters, digits, `-` and `_`. In capitals, it begins the names of its variables.
    pub name: String,
    /// How it comes to be running.
    pub start: Start,
    /// What the evidence calls it.
    pub mode: Mode,
    /// How to tell that it is ready. Not checked for one that is only named.
    pub ready: Ready,
    /// The services that must be ready first.
    pub needs: Vec<String>,
    /// Where it starts, relative to the project.
    pub directory: PathBuf,
    /// Extra variables, whose values may use others as `${NAME}`.
    pub env: BTreeMap<String, String>,
    /// How long it may take to get ready, from when its needs are.
    pub timeout: Duration,
}

/// How a service comes to be running.
#[derive(Clone, Debug)]
pub enum Start {
    /// A shell command that stays in the foreground.
    Process(String),
    /// A container of the user's Compose file.
    Compose(ComposeService),
    /// The caller's own way.
    Custom(Arc<dyn Backend>),
    /// It already runs, at this URL, and is never started or stopped.
    Named(String),
}

/// A service in a Docker Compose file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ComposeService {
    /// The file, relative to the project; by default the one that Compose finds.
    pub file: Option<PathBuf>,
    /// Its name in that file.
    pub service: String,
    /// The port that it listens on inside its container.
    pub port: u16,
}

/// Whose a service is, and whether it is the real thing.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Mode {
    /// The real thing, started for this run.
    #[default]
    Isolated,
    /// A stand-in, started for this run.
    Mock,
    /// Already running on this machine.
    Shared,
    /// Running elsewhere.
    Remote,
}

impl fmt::Display for Mode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

/// How to tell that a service is ready.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Ready {
    /// Its port accepts a connection.
    #[default]
    Tcp,
    /// A GET of this path gets a status from 200 to 399.
    Http(String),
    /// This shell command exits 0. It has the service's folder and variables.
    Command(String),
}

impl Service {
    /// An isolated service with no needs, which has a minute to accept a connection.
    pub fn new(name: impl Into<String>, start: Start) -> Self {
        Self {
            name: name.into(),
            mode: if matches!(start, Start::Named(_)) {
                Mode::Shared
            } else {
                Mode::Isolated
            },
            start,
            ready: Ready::Tcp,
            needs: Vec::new(),
            directory: PathBuf::new(),
            env: BTreeMap::new(),
            timeout: Duration::from_secs(60),
        }
    }

    /// The same, started by a shell command.
    pub fn process(name: impl Into<String>, command: impl Into<String>) -> Self {
        Self::new(name, Start::Process(command.into()))
    }

    pub(crate) fn is_named_only(&self) -> bool {
        matches!(self.start, Start::Named(_))
    }
}
