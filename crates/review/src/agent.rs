//! A reviewer that is a program: an agent host, or any command.

use std::path::Path;
use std::time::Duration;

use ibni_evidence::Outcome;
use ibni_evidence::review::Usage;
use ibni_hosts::{Answer, HostId, NoAnswer, Question};
use ibni_process::{Cancel, Captured, Command, Env, Exit, Scope, plain};
use serde::{Deserialize, Serialize};

use crate::{Failure, Reply, Reviewer, schema};

const TIME_LIMIT: Duration = Duration::from_secs(20 * 60);
const STDERR_LINES: usize = 5;

/// What to start.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Program {
    /// An agent host, headless and read-only.
    Host(HostId),
    /// A shell command that reads a brief on stdin and prints its answer.
    Shell(String),
}

impl Program {
    /// What the evidence calls it.
    pub fn name(&self) -> &'static str {
        match self {
            Self::Host(id) => id.title(),
            Self::Shell(_) => "the reviewer command",
        }
    }
}

/// Starts a program afresh for each brief.
#[derive(Debug)]
pub struct Agent<'a> {
    program: Program,
    copy: &'a Path,
    env: &'a Env,
    scope: &'a Scope,
    cancel: &'a Cancel,
    time_limit: Duration,
}

impl<'a> Agent<'a> {
    /// A reviewer of `copy`, which should be a throwaway copy: a shell command can write to it.
    pub fn new(
        program: Program,
        copy: &'a Path,
        env: &'a Env,
        scope: &'a Scope,
        cancel: &'a Cancel,
    ) -> Self {
        Self {
            program,
            copy,
            env,
            scope,
            cancel,
            time_limit: TIME_LIMIT,
        }
    }

    /// Sets how long one brief may take. The default is 20 minutes.
    #[must_use]
    pub fn time_limit(mut self, limit: Duration) -> Self {
        self.time_limit = limit;
        self
    }

    fn run(&self, command: Command) -> Result<Captured, Failure> {
        let command = command.timeout(self.time_limit);
        let ran = self.scope.capture(&command, self.cancel);
        ran.map_err(Failure::new)
    }

    fn ask_host(&self, id: HostId, brief: &str) -> Result<(Captured, Answer), Failure> {
        let desk = tempfile::tempdir().map_err(Failure::new)?;
        let question = Question {
            prompt: brief,
            schema: &schema(),
            code: self.copy,
            desk: desk.path(),
            env: self.env,
        };
        let ran = self.run(id.host().ask(&question).map_err(Failure::new)?)?;
        let answer = id.host().answer(&String::from_utf8_lossy(&ran.stdout));
        Ok((ran, answer))
    }

    fn ask_shell(&self, script: &str, brief: &str) -> Result<(Captured, Answer), Failure> {
        let ran = self.run(Command::shell(script, self.copy, self.env).stdin(brief))?;
        let answer = Answer {
            text: Ok(String::from_utf8_lossy(&ran.stdout).into_owned()),
            usage: Usage::default(),
        };
        Ok((ran, answer))
    }
}

impl Reviewer for Agent<'_> {
    fn name(&self) -> String {
        self.program.name().to_owned()
    }

    fn review(&self, brief: &str) -> Result<Reply, Failure> {
        let (ran, Answer { text, usage }) = match &self.program {
            Program::Host(id) => self.ask_host(*id, brief)?,
            Program::Shell(script) => self.ask_shell(script, brief)?,
        };
        let (outcome, what) = match (ran.exit, text) {
            (Exit::Code(0), Ok(text)) if !ran.truncated => return Ok(Reply { text, usage }),
            (Exit::Code(0), Ok(_)) => (Outcome::SetupError, "printed more than 16 MiB".into()),
            (Exit::Cancelled, _) => (Outcome::Cancelled, ran.exit.to_string()),
            (Exit::TimedOut, _) => {
                let what = format!("did not answer within {:?}", self.time_limit);
                (Outcome::TimedOut, what)
            }
            (exit, Ok(_) | Err(NoAnswer::Silent)) if !exit.success() => {
                (Outcome::SetupError, format!("{exit}{}", last_words(&ran)))
            }
            (_, text) => {
                let why = text.err().unwrap_or(NoAnswer::Silent);
                (Outcome::SetupError, why.to_string())
            }
        };
        Err(Failure {
            outcome,
            reason: format!("{} {what}", self.name()),
            usage,
        })
    }
}

fn last_words(ran: &Captured) -> String {
    let stderr = plain(&String::from_utf8_lossy(&ran.stderr));
    let lines = stderr.lines().map(str::trim).filter(|it| !it.is_empty());
    let mut last: Vec<_> = lines.rev().take(STDERR_LINES).collect();
    last.reverse();
    match last.is_empty() {
        true => String::new(),
        false => format!(": {}", last.join(" / ")),
    }
}
