use std::fmt;
use std::path::PathBuf;

use ibni_process::Exit;
use serde::{Deserialize, Serialize};

/// Why an environment was not fit for its work. All of its text is redacted.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
#[error("service `{service}` {problem}")]
pub struct Failure {
    /// The service that failed first.
    pub service: String,
    /// What went wrong with it.
    pub problem: Problem,
    /// Its log.
    pub log: PathBuf,
    /// The last lines of that log.
    pub log_tail: String,
}

/// What went wrong with a service. All but `Cancelled` are faults of set-up.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Problem {
    /// Its backend could not start it.
    CouldNotStart {
        /// The cause and the fix.
        reason: String,
    },
    /// It ended before it was ready.
    EndedEarly {
        /// How.
        exit: Exit,
    },
    /// Its time ran out.
    NeverReady {
        /// How long it had.
        seconds: u64,
        /// What the last check saw.
        last_seen: String,
    },
    /// Another program listens on its port.
    PortTaken {
        /// The port.
        port: u16,
    },
    /// It was ready, and then ended.
    Died {
        /// How.
        exit: Exit,
    },
    /// It was ready, and its command lives on, but its port has closed.
    StoppedListening {
        /// The port.
        port: u16,
    },
    /// The caller cancelled before it was ready.
    Cancelled,
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::CouldNotStart { reason } => write!(f, "could not start: {reason}"),
            Self::EndedEarly { exit } if exit.success() => {
                write!(
                    f,
                    "{exit} before it was ready; its command must stay in the foreground"
                )
            }
            Self::EndedEarly { exit } => write!(f, "{exit} before it was ready"),
            Self::NeverReady { seconds, last_seen } => {
                write!(f, "was not ready after {seconds} s: {last_seen}")
            }
            Self::PortTaken { port } => write!(
                f,
                "has a program on its port {port} that it did not start; run again for another port, and start a container through `compose`"
            ),
            Self::Died { exit } => write!(f, "{exit} while it was in use"),
            Self::StoppedListening { port } => {
                write!(f, "stopped listening on port {port} while it was in use")
            }
            Self::Cancelled => f.write_str("was not yet ready when the run was cancelled"),
        }
    }
}
