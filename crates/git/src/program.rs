//! Running the git program.

use std::ffi::{OsStr, OsString};
use std::io::{self, Read, Seek, Write};
use std::path::Path;
use std::process::{Child, Command, ExitStatus, Output, Stdio};
use std::sync::Arc;
use std::time::{Duration, Instant};

use crate::GitError;

/// Variables that would point git at another repository, as they do inside a hook.
const LOCATION_VARIABLES: &[&str] = &[
    "GIT_ALTERNATE_OBJECT_DIRECTORIES",
    "GIT_COMMON_DIR",
    "GIT_DIR",
    "GIT_INDEX_FILE",
    "GIT_NAMESPACE",
    "GIT_OBJECT_DIRECTORY",
    "GIT_PREFIX",
    "GIT_QUARANTINE_PATH",
    "GIT_WORK_TREE",
];

/// The git program, with the environment that it runs in.
#[derive(Clone, Debug)]
pub struct Git {
    vars: Arc<[(OsString, OsString)]>,
}

impl Git {
    /// Git will see exactly these variables, less those that name a repository.
    pub fn new<K: Into<OsString>, V: Into<OsString>>(
        vars: impl IntoIterator<Item = (K, V)>,
    ) -> Self {
        let vars = vars
            .into_iter()
            .map(|(name, value)| (name.into(), value.into()));
        let keep =
            |(name, _): &(OsString, _)| !LOCATION_VARIABLES.iter().any(|known| name == known);
        Self {
            vars: vars.filter(keep).collect(),
        }
    }

    /// A command in `dir`. It never prompts, and speaks English so that it can be understood.
    pub fn command<S: AsRef<OsStr>>(
        &self,
        dir: &Path,
        args: impl IntoIterator<Item = S>,
    ) -> GitCommand {
        let mut command = Command::new("git");
        command
            .current_dir(dir)
            .env_clear()
            .envs(self.vars.iter().cloned());
        command
            .env("GIT_TERMINAL_PROMPT", "0")
            .env("LANGUAGE", "en")
            .env("LC_MESSAGES", "C");
        GitCommand {
            command,
            config: Vec::new(),
            args: Vec::new(),
            input: None,
            timeout: None,
        }
        .args(args)
    }

    /// A variable of the environment that git runs in.
    pub fn var(&self, wanted: &str) -> Option<&OsStr> {
        self.vars
            .iter()
            .find(|(name, _)| name == wanted)
            .map(|(_, value)| value.as_os_str())
    }
}

/// One call of the git program.
#[derive(Debug)]
#[must_use]
pub struct GitCommand {
    command: Command,
    config: Vec<OsString>,
    args: Vec<OsString>,
    input: Option<Vec<u8>>,
    timeout: Option<Duration>,
}

/// How a call ended, whether or not it succeeded.
#[derive(Debug)]
pub struct GitOutput {
    /// The exit status; none if a signal ended it.
    pub code: Option<i32>,
    /// What it printed.
    pub stdout: Vec<u8>,
    /// What it complained of.
    pub stderr: String,
}

impl GitCommand {
    /// Adds an argument.
    pub fn arg(self, arg: impl AsRef<OsStr>) -> Self {
        self.args([arg])
    }

    /// Adds arguments.
    pub fn args<S: AsRef<OsStr>>(mut self, args: impl IntoIterator<Item = S>) -> Self {
        self.args
            .extend(args.into_iter().map(|arg| arg.as_ref().to_owned()));
        self
    }

    /// Sets `key=value` for this call alone.
    pub fn config(mut self, setting: impl AsRef<OsStr>) -> Self {
        self.config
            .extend(["-c".into(), setting.as_ref().to_owned()]);
        self
    }

    /// Sets a variable.
    pub fn env(mut self, name: &str, value: impl AsRef<OsStr>) -> Self {
        self.command.env(name, value);
        self
    }

    /// Gives it something to read.
    pub fn stdin(mut self, input: impl Into<Vec<u8>>) -> Self {
        self.input = Some(input.into());
        self
    }

    /// Ends it after a while. Use this for anything that reaches the network or runs a hook: it
    /// also stops a helper that lingers, such as an SSH master, from holding up the call.
    pub fn timeout(mut self, limit: Duration) -> Self {
        self.timeout = Some(limit);
        self
    }

    /// Runs it and returns what it printed. A failure is an error.
    pub fn bytes(self) -> Result<Vec<u8>, GitError> {
        let command = self.name();
        let output = self.output()?;
        if output.code == Some(0) {
            return Ok(output.stdout);
        }
        let said = format!(
            "{}\n{}",
            output.stderr.trim(),
            String::from_utf8_lossy(&output.stdout[..output.stdout.len().min(2000)])
        );
        Err(GitError::Failed {
            command,
            message: said.trim().to_owned(),
        })
    }

    /// Runs it for its effect.
    pub fn run(self) -> Result<(), GitError> {
        self.bytes().map(drop)
    }

    /// Runs it and returns its text, without the last line break.
    pub fn text(self) -> Result<String, GitError> {
        Ok(String::from_utf8_lossy(&self.bytes()?)
            .trim_end_matches('\n')
            .to_owned())
    }

    /// Runs a command that was given `-z`, and returns its fields.
    pub fn fields(self) -> Result<Vec<String>, GitError> {
        Ok(String::from_utf8_lossy(&self.bytes()?)
            .split_terminator('\0')
            .map(str::to_owned)
            .collect())
    }

    /// Runs it and returns how it ended, for commands whose exit status is an answer.
    pub fn output(mut self) -> Result<GitOutput, GitError> {
        self.command.args(&self.config).args(&self.args);
        let Output {
            status,
            stdout,
            stderr,
        } = match self.timeout {
            Some(limit) => self.within(limit)?,
            None => self.piped()?,
        };
        Ok(GitOutput {
            code: status.code(),
            stdout,
            stderr: String::from_utf8_lossy(&stderr).into_owned(),
        })
    }

    fn name(&self) -> String {
        self.args
            .first()
            .map(|name| name.to_string_lossy().into_owned())
            .unwrap_or_default()
    }

    fn spawn(&mut self, stdout: Stdio, stderr: Stdio) -> Result<Child, GitError> {
        let stdin = if self.input.is_some() {
            Stdio::piped()
        } else {
            Stdio::null()
        };
        let spawned = self
            .command
            .stdin(stdin)
            .stdout(stdout)
            .stderr(stderr)
            .spawn();
        let mut child = spawned.map_err(|error| match self.command.get_current_dir() {
            Some(dir) if !dir.is_dir() => GitError::NoRepository(dir.to_owned()),
            _ if error.kind() == io::ErrorKind::NotFound => GitError::NotInstalled,
            _ => error.into(),
        })?;
        if let (Some(mut pipe), Some(input)) = (child.stdin.take(), self.input.take()) {
            // If git stops reading, its exit status says why.
            std::thread::spawn(move || pipe.write_all(&input));
        }
        Ok(child)
    }

    fn piped(&mut self) -> Result<Output, GitError> {
        Ok(self
            .spawn(Stdio::piped(), Stdio::piped())?
            .wait_with_output()?)
    }

    fn within(&mut self, limit: Duration) -> Result<Output, GitError> {
        let (out, err) = (tempfile::tempfile()?, tempfile::tempfile()?);
        let mut child = self.spawn(out.try_clone()?.into(), err.try_clone()?.into())?;
        let Some(status) = wait_or_kill(&mut child, limit)? else {
            return Err(GitError::TimedOut {
                command: self.name(),
                seconds: limit.as_secs(),
            });
        };
        Ok(Output {
            status,
            stdout: read_back(out)?,
            stderr: read_back(err)?,
        })
    }
}

fn wait_or_kill(child: &mut Child, limit: Duration) -> io::Result<Option<ExitStatus>> {
    let started = Instant::now();
    while started.elapsed() < limit {
        if let Some(status) = child.try_wait()? {
            return Ok(Some(status));
        }
        let pause = started.elapsed() / 20;
        std::thread::sleep(pause.clamp(Duration::from_micros(500), Duration::from_millis(50)));
    }
    child.kill()?;
    child.wait().map(|_| None)
}

fn read_back(mut file: std::fs::File) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    file.rewind()?;
    file.read_to_end(&mut bytes)?;
    Ok(bytes)
}
