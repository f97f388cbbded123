//! One error type for every operation: whose fault it is, what happened and what to do.

use std::io;

use ibni_evidence::StoreError;
use ibni_git::GitError;
use ibni_runs::RunsError;
use serde::Serialize;

/// The result of an operation.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What stood in the way.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fault {
    /// A check failed, or the gate refused.
    Refused,
    /// Bad usage, input or settings.
    Input,
    /// ibni or its environment could not do the job.
    Environment,
    /// Only a person may do this.
    NeedsPerson,
}

/// Why an operation did not happen.
#[derive(Clone, Debug, Serialize, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    /// What stood in the way.
    #[serde(skip)]
    pub fault: Fault,
    /// A stable word for programs.
    pub code: &'static str,
    /// The cause.
    pub message: String,
    /// The fix.
    pub hint: Option<String>,
}

impl Error {
    /// An error. The step crates end their messages with `; ` and the fix, which becomes the hint.
    pub fn new(fault: Fault, code: &'static str, message: impl ToString) -> Self {
        let message = message.to_string();
        match message
            .rsplit_once("; ")
            .filter(|(_, fix)| !fix.contains('\n'))
        {
            Some((cause, fix)) => Self {
                fault,
                code,
                message: cause.into(),
                hint: Some(fix.into()),
            },
            None => Self {
                fault,
                code,
                message,
                hint: None,
            },
        }
    }

    /// A check failed, or the gate refused.
    pub fn refused(code: &'static str, message: impl ToString) -> Self {
        Self::new(Fault::Refused, code, message)
    }

    /// Bad usage, input or settings.
    pub fn input(code: &'static str, message: impl ToString) -> Self {
        Self::new(Fault::Input, code, message)
    }

    /// ibni or its environment could not do the job.
    pub fn environment(code: &'static str, message: impl ToString) -> Self {
        let error = Self::new(Fault::Environment, code, message);
        // Git and package managers report a full disk only in words.
        match error.message.contains("No space left on device") {
            true => Self {
                code: "disk_full",
                hint: Some(DISK_FULL.into()),
                ..error
            },
            false => error,
        }
    }

    /// Gives the fix. The message keeps all its words.
    pub fn hint(mut self, fix: impl Into<String>) -> Self {
        if let Some(tail) = self.hint.replace(fix.into()) {
            self.message = format!("{}; {tail}", self.message);
        }
        self
    }
}

const DISK_FULL: &str = "free some disk space, for instance with `ibni gc`, and try again";

impl From<io::Error> for Error {
    fn from(error: io::Error) -> Self {
        Self::environment("io", error)
    }
}

impl From<GitError> for Error {
    fn from(error: GitError) -> Self {
        match error {
            GitError::NoRepository(_) => Self::input("no_repository", error).hint(
                "run this inside a repository, name one with --path, or make one with `git init`",
            ),
            GitError::Bare(_) | GitError::NoDefaultBranch => Self::input("no_checkout", error),
            GitError::UnknownRevision(_) => {
                Self::input("unknown_revision", error).hint("check its spelling, or fetch it first")
            }
            GitError::Unmerged(_)
            | GitError::NestedRepositories(_)
            | GitError::DirtySubmodules(_) => Self::input("cannot_snapshot", error),
            GitError::NotInstalled => Self::environment("missing_program", error),
            _ => Self::environment("git", error),
        }
    }
}

impl From<StoreError> for Error {
    fn from(error: StoreError) -> Self {
        Self::environment(
            if matches!(error, StoreError::Full) {
                "disk_full"
            } else {
                "store"
            },
            error,
        )
    }
}

impl From<RunsError> for Error {
    fn from(error: RunsError) -> Self {
        match error {
            RunsError::Unknown(_) => {
                Self::input("unknown_run", error).hint("`ibni runs list` shows the ids")
            }
            RunsError::Store(error) => error.into(),
            _ => Self::environment("runs", error),
        }
    }
}

impl From<ibni_settings::Invalid> for Error {
    fn from(invalid: ibni_settings::Invalid) -> Self {
        let ibni_settings::Invalid {
            origin,
            line,
            problem,
            fix,
        } = invalid;
        Self::input("bad_settings", format!("{origin}, line {line}: {problem}")).hint(fix)
    }
}

macro_rules! environment_errors {
    ($($source:ty => $code:literal,)+) => {$(
        impl From<$source> for Error {
            fn from(error: $source) -> Self {
                Self::environment($code, error)
            }
        }
    )+};
}

environment_errors! {
    ibni_ports::PortsError => "ports",
    ibni_process::LogError => "log",
    ibni_process::ProcessError => "process",
    ibni_process::SlotError => "slots",
    serde_json::Error => "json",
}
