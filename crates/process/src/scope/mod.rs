mod child;
mod ledger;
mod marks;
mod outcome;
mod pump;
mod running;
mod stop;

use std::io::{self, PipeReader, PipeWriter};
use std::path::Path;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

pub use child::{Child, Listener};
pub use ledger::{Swept, sweep_abandoned};
pub(crate) use marks::MARKER_VARIABLE;
pub use outcome::{Captured, Cleanup, Containment, Exit, Finished};
pub use stop::Survivor;

use crate::{Cancel, Command, Log, ProcessError, sys};
use ledger::Ledger;
use pump::Capture;
use running::{Output, Running};
use stop::Stopped;

/// Makes the calling process adopt every orphan below it, where the system allows.
///
/// This lasts for the life of the process, so it is for a worker's entry point.
pub fn become_subreaper() -> Containment {
    if sys::become_subreaper() {
        Containment::Subreaper
    } else {
        Containment::ProcessGroup
    }
}

/// Runs commands, from any number of threads, and stops what they leave behind. It touches no
/// process that those commands did not start.
#[derive(Debug)]
pub struct Scope {
    ledger: Arc<Ledger>,
    containment: Containment,
    commands: Mutex<Commands>,
}

#[derive(Debug, Default)]
struct Commands {
    started: Vec<Arc<Running>>,
    stopped: Stopped,
    closed: bool,
}

impl Scope {
    /// Opens a scope, with its ledger in the folder that [`sweep_abandoned`] is given.
    pub fn open(
        ledger_dir: impl AsRef<Path>,
        containment: Containment,
    ) -> Result<Self, ProcessError> {
        let ledger = Ledger::create(ledger_dir.as_ref()).map_err(ProcessError::Ledger)?;
        Ok(Self {
            ledger: Arc::new(ledger),
            containment,
            commands: Mutex::default(),
        })
    }

    /// Runs a command with both its streams going to `log`. It waits for the command's exit, not
    /// for the end of its output, and then stops what the command left behind.
    pub fn run(
        &self,
        command: &Command,
        log: &Log,
        cancel: &Cancel,
    ) -> Result<Finished, ProcessError> {
        let output = Output::Together(Box::new(log.writer()));
        let finished = self.run_until(command, output, || {
            cancel.is_cancelled() || log.check().is_err()
        })?;
        log.check()?;
        Ok(finished)
    }

    /// As [`run`](Self::run), but returns stdout and stderr apart.
    pub fn capture(&self, command: &Command, cancel: &Cancel) -> Result<Captured, ProcessError> {
        let (stdout, stderr) = (Capture::default(), Capture::default());
        let output = Output::Apart(Box::new(stdout.clone()), Box::new(stderr.clone()));
        let Finished { exit, duration } =
            self.run_until(command, output, || cancel.is_cancelled())?;
        let ((stdout, stdout_cut), (stderr, stderr_cut)) = (stdout.take(), stderr.take());
        Ok(Captured {
            exit,
            duration,
            stdout,
            stderr,
            truncated: stdout_cut || stderr_cut,
        })
    }

    /// Runs a command on the caller's own streams and terminal.
    ///
    /// Like `system(3)`, it takes over the caller's signals until it returns. Ctrl-C at the
    /// terminal is the command's to answer. SIGTERM, SIGHUP, or SIGINT with no terminal, cancel it.
    pub fn run_attached(&self, command: &Command) -> Result<Finished, ProcessError> {
        let shield = sys::SignalShield::raise();
        self.run_until(command, Output::Attached, || shield.told_to_stop())
    }

    /// Starts a command and leaves it running. Its time-out does not apply.
    pub fn spawn(&self, command: &Command, log: &Log) -> Result<Child, ProcessError> {
        self.start(command, Output::Together(Box::new(log.writer())))
            .map(Child)
    }

    /// As [`spawn`](Self::spawn), but only stderr goes to `log`. Also returns the writing end of
    /// the command's stdin and the reading end of its stdout.
    pub fn spawn_piped(
        &self,
        command: &Command,
        log: &Log,
    ) -> Result<(Child, PipeWriter, PipeReader), ProcessError> {
        let pipe = || io::pipe().map_err(|error| command.start_error(error));
        let ((its_stdin, to_it), (from_it, its_stdout)) = (pipe()?, pipe()?);
        let output = Output::Conversation(its_stdin, its_stdout, Box::new(log.writer()));
        Ok((Child(self.start(command, output)?), to_it, from_it))
    }

    /// Stops everything still running, and reports on all the scope's commands. Nothing can be
    /// started afterwards. Dropping a scope closes it.
    pub fn close(&self) -> Cleanup {
        let mut commands = lock(&self.commands);
        commands.closed = true;
        let started = std::mem::take(&mut commands.started);
        // Side by side, so that their graces do not add up.
        thread::scope(|threads| {
            for running in started.iter().skip(1) {
                let _ = thread::Builder::new().spawn_scoped(threads, || running.stop());
            }
            started
                .iter()
                .for_each(|running| commands.stopped.add(running.stop()));
        });
        let Stopped { count, survivors } = commands.stopped.clone();
        if survivors.is_empty() {
            self.ledger.remove();
        }
        Cleanup {
            stopped: count,
            survivors,
            containment: self.containment,
        }
    }

    fn start(&self, command: &Command, output: Output) -> Result<Arc<Running>, ProcessError> {
        let mut commands = lock(&self.commands);
        if commands.closed {
            return Err(ProcessError::Closed);
        }
        let running = Running::start(command, output, &self.ledger)?;
        commands.started.push(Arc::clone(&running));
        Ok(running)
    }

    fn run_until(
        &self,
        command: &Command,
        output: Output,
        is_cancelled: impl Fn() -> bool,
    ) -> Result<Finished, ProcessError> {
        if is_cancelled() {
            return Ok(Finished {
                exit: Exit::Cancelled,
                duration: Duration::ZERO,
            });
        }
        let began = Instant::now();
        let running = self.start(command, output)?;
        let exit = running.wait(command.timeout, is_cancelled);
        let duration = began.elapsed();
        let stopped = running.stop();

        let mut commands = lock(&self.commands);
        // If it is gone from the list, `close` stopped it, and a command may exit 0 on SIGTERM.
        let Some(index) = commands
            .started
            .iter()
            .position(|other| Arc::ptr_eq(other, &running))
        else {
            return Ok(Finished {
                exit: Exit::Cancelled,
                duration,
            });
        };
        commands.started.swap_remove(index);
        commands.stopped.add(stopped);
        Ok(Finished { exit, duration })
    }
}

impl Drop for Scope {
    fn drop(&mut self) {
        self.close();
    }
}

/// Clean-up has to go on after a panic elsewhere.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
