use std::fmt;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::Survivor;

/// How a command ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Exit {
    /// It exited with this code.
    Code(i32),
    /// This signal killed it.
    Signal(i32),
    /// It was stopped at its time limit.
    TimedOut,
    /// It was stopped, or never started, on request.
    Cancelled,
}

impl Exit {
    /// Whether it exited with 0.
    pub fn success(self) -> bool {
        self == Self::Code(0)
    }
}

/// Completes a sentence that begins with the command's name.
impl fmt::Display for Exit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Code(code) => write!(f, "exited with code {code}"),
            Self::Signal(signal) => write!(f, "was killed by signal {signal}"),
            Self::TimedOut => f.write_str("timed out"),
            Self::Cancelled => f.write_str("was cancelled"),
        }
    }
}

/// A command that has ended, with nothing of it left running.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Finished {
    /// How it ended.
    pub exit: Exit,
    /// How long it ran, without the clean-up.
    pub duration: Duration,
}

/// A command that has ended, and what it printed. Nothing here is redacted.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Captured {
    /// How it ended.
    pub exit: Exit,
    /// How long it ran, without the clean-up.
    pub duration: Duration,
    /// The first 16 MiB of its stdout.
    pub stdout: Vec<u8>,
    /// The first 16 MiB of its stderr.
    pub stderr: Vec<u8>,
    /// Whether either stream had more.
    pub truncated: bool,
}

/// What keeps a scope's orphans within reach.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Containment {
    /// The owner adopts them: see [`become_subreaper`](crate::become_subreaper).
    Subreaper,
    /// Each command has its own group and session; those that leave are looked for by their marks.
    ProcessGroup,
}

/// What a scope had to stop, over all its commands.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Cleanup {
    /// How many processes were stopped.
    pub stopped: usize,
    /// Those that could not be.
    pub survivors: Vec<Survivor>,
    /// The containment that applied.
    pub containment: Containment,
}
