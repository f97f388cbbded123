use std::ffi::{OsStr, OsString};
use std::io;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use crate::{Env, LogError};

/// How long a process has between SIGTERM and SIGKILL, unless its command says otherwise.
pub(crate) const DEFAULT_GRACE: Duration = Duration::from_secs(1);

/// Git sets these for its hooks. Left in place, a child's `git init` in a temporary folder would
/// act on the user's repository.
const GIT_LOCATION_VARIABLES: [&str; 15] = [
    "GIT_ALTERNATE_OBJECT_DIRECTORIES",
    "GIT_COMMON_DIR",
    "GIT_CONFIG",
    "GIT_DIR",
    "GIT_GRAFT_FILE",
    "GIT_IMPLICIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_NAMESPACE",
    "GIT_NO_REPLACE_OBJECTS",
    "GIT_OBJECT_DIRECTORY",
    "GIT_PREFIX",
    "GIT_QUARANTINE_PATH",
    "GIT_REPLACE_REF_BASE",
    "GIT_SHALLOW_FILE",
    "GIT_WORK_TREE",
];

/// Why a command could not be run. A command that ran and failed is an [`Exit`](crate::Exit).
#[derive(Debug, thiserror::Error)]
pub enum ProcessError {
    /// No executable file has that name.
    #[error(
        "cannot find the program `{program}`; install it, or check that it is executable and on PATH"
    )]
    MissingProgram {
        /// The name as given.
        program: String,
    },
    /// The command's folder is not there.
    #[error("cannot run `{program}` in {}: there is no such folder", dir.display())]
    MissingFolder {
        /// The program.
        program: String,
        /// The folder.
        dir: PathBuf,
    },
    /// The system refused to start it.
    #[error("cannot start `{program}`: {source}{}", start_hint(source))]
    Start {
        /// The program.
        program: String,
        /// The system's reason.
        source: io::Error,
    },
    /// The record of running commands cannot be kept, so nothing was left running.
    #[error(
        "cannot keep track of running commands: {0}; check that the disk has room and the folder is writable"
    )]
    Ledger(#[source] io::Error),
    /// The command's output could not be kept.
    #[error(transparent)]
    Log(#[from] LogError),
    /// The scope was closed.
    #[error("cannot start a command in a scope that is closed")]
    Closed,
}

fn start_hint(error: &io::Error) -> &'static str {
    match error.kind() {
        io::ErrorKind::NotFound => "; check the interpreter on its #! line, and its line endings",
        _ => "",
    }
}

/// What to run, where and with which environment. It gets no stdin and no terminal.
#[derive(Clone, Debug)]
#[must_use]
pub struct Command {
    program: OsString,
    args: Vec<OsString>,
    dir: PathBuf,
    pub(crate) env: Env,
    pub(crate) timeout: Option<Duration>,
    pub(crate) grace: Duration,
    pub(crate) stdin: Option<Arc<[u8]>>,
    pub(crate) low_priority: bool,
}

impl Command {
    /// A program, found on the `PATH` of `env`, or relative to `dir` if it has a slash.
    pub fn new(program: impl AsRef<OsStr>, dir: impl AsRef<Path>, env: &Env) -> Self {
        Self {
            program: program.as_ref().into(),
            args: Vec::new(),
            dir: dir.as_ref().into(),
            env: env.clone(),
            timeout: None,
            grace: DEFAULT_GRACE,
            stdin: None,
            low_priority: false,
        }
    }

    /// A script for `/bin/sh`.
    pub fn shell(script: impl AsRef<OsStr>, dir: impl AsRef<Path>, env: &Env) -> Self {
        Self::new("/bin/sh", dir, env).arg("-c").arg(script)
    }

    /// Adds an argument.
    pub fn arg(self, arg: impl AsRef<OsStr>) -> Self {
        self.args([arg])
    }

    /// Adds arguments.
    pub fn args(mut self, args: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Self {
        self.args
            .extend(args.into_iter().map(|arg| arg.as_ref().into()));
        self
    }

    /// Sets a variable.
    pub fn env(mut self, name: impl AsRef<OsStr>, value: impl AsRef<OsStr>) -> Self {
        self.env.set(name, value);
        self
    }

    /// Stops the command when it has been waited for this long.
    pub fn timeout(mut self, limit: Duration) -> Self {
        self.timeout = Some(limit);
        self
    }

    /// The time between SIGTERM and SIGKILL. The default is one second.
    pub fn grace(mut self, grace: Duration) -> Self {
        self.grace = grace;
        self
    }

    /// Gives the command these bytes to read.
    pub fn stdin(mut self, bytes: impl AsRef<[u8]>) -> Self {
        self.stdin = Some(bytes.as_ref().into());
        self
    }

    /// Lets other work have the processor first.
    pub fn low_priority(mut self) -> Self {
        self.low_priority = true;
        self
    }

    pub(crate) fn to_std(&self) -> Result<std::process::Command, ProcessError> {
        let program = self.program.to_string_lossy().into_owned();
        let Some(dir) = std::path::absolute(&self.dir)
            .ok()
            .filter(|dir| dir.is_dir())
        else {
            let dir = self.dir.clone();
            return Err(ProcessError::MissingFolder { program, dir });
        };
        let path = self.env.which_in(&self.program, &dir);
        let mut command =
            std::process::Command::new(path.ok_or(ProcessError::MissingProgram { program })?);
        command
            .arg0(&self.program)
            .args(&self.args)
            .current_dir(&dir);
        command.env_clear().envs(self.env.iter());
        for name in GIT_LOCATION_VARIABLES {
            command.env_remove(name);
        }
        // A tool that trusts a stale PWD would read the caller's folder.
        if self.env.get("PWD").is_some() {
            command.env("PWD", &dir);
        }
        Ok(command)
    }

    pub(crate) fn start_error(&self, source: io::Error) -> ProcessError {
        let program = self.program.to_string_lossy().into_owned();
        ProcessError::Start { program, source }
    }
}
