//! One started command, from its spawn until nothing of it is left.

use std::io::{self, PipeReader, PipeWriter, Write};
use std::process::Stdio;
use std::sync::{Arc, Condvar, Mutex, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

use rustix::process::{Pid, WaitId, WaitIdOptions, waitid};

use super::ledger::{Entry, Ledger};
use super::marks::Marks;
use super::pump::{Pump, Sink};
use super::stop::{Stopped, reap, stop};
use super::{Exit, lock};
use crate::sys::{self, Process};
use crate::{Command, ProcessError};

/// An exit wakes a wait at once. This is for a flag, which a signal handler cannot announce.
const FLAG_CHECK: Duration = Duration::from_millis(25);
const REAP_EVERY: Duration = Duration::from_millis(100);
const RECORD_EVERY: Duration = Duration::from_secs(1);

pub(super) enum Output {
    Together(Sink),
    Apart(Sink, Sink),
    /// The caller talks to it through these, and its stderr is kept.
    Conversation(PipeReader, PipeWriter, Sink),
    Attached,
}

#[derive(Debug)]
pub(super) struct Running {
    pub(super) pid: u32,
    grace: Duration,
    ledger: Arc<Ledger>,
    exit: Mutex<Option<Exit>>,
    exited: Condvar,
    state: Mutex<State>,
    ended: Condvar,
}

#[derive(Debug)]
struct State {
    marks: Marks,
    leader: std::process::Child,
    pumps: Vec<Pump>,
    stopped: Option<Stopped>,
}

impl Running {
    pub(super) fn start(
        command: &Command,
        output: Output,
        ledger: &Arc<Ledger>,
    ) -> Result<Arc<Self>, ProcessError> {
        let cannot_start = |error| command.start_error(error);
        let mut prepared = command.to_std()?;
        if command.low_priority {
            sys::lower_priority(&mut prepared);
        }
        let (pumps, pipes) = connect(&mut prepared, output).map_err(cannot_start)?;
        if command.stdin.is_some() {
            prepared.stdin(Stdio::piped());
        }
        let mut marks = Marks::fresh(pipes);
        marks.apply(&mut prepared, &command.env);
        // Written first, so there is no moment at which the command runs unrecorded.
        ledger
            .record(&Entry::Running(marks.clone()))
            .map_err(ProcessError::Ledger)?;
        let leader = prepared.spawn().map_err(cannot_start)?;
        drop(prepared);
        marks.note_leader(leader.id());
        let _ = ledger.record(&Entry::Running(marks.clone()));

        let running = Arc::new(Self {
            pid: leader.id(),
            grace: command.grace,
            ledger: Arc::clone(ledger),
            exit: Mutex::new(None),
            exited: Condvar::new(),
            state: Mutex::new(State {
                marks,
                leader,
                pumps,
                stopped: None,
            }),
            ended: Condvar::new(),
        });
        if let Err(error) = running.start_threads(command) {
            running.stop();
            return Err(cannot_start(error));
        }
        Ok(running)
    }

    fn start_threads(self: &Arc<Self>, command: &Command) -> io::Result<()> {
        let mut state = lock(&self.state);
        let (pid, watched, tended) = (
            Pid::from_child(&state.leader),
            Arc::clone(self),
            Arc::clone(self),
        );
        thread::Builder::new().spawn(move || {
            let exit = await_exit(pid);
            *lock(&watched.exit) = Some(exit);
            watched.exited.notify_all();
        })?;
        thread::Builder::new().spawn(move || tended.tend())?;
        if let (Some(mut input), Some(bytes)) = (state.leader.stdin.take(), command.stdin.clone()) {
            thread::Builder::new().spawn(move || input.write_all(&bytes))?;
        }
        Ok(())
    }

    pub(super) fn exit_within(&self, limit: Duration) -> Option<Exit> {
        let waited = self
            .exited
            .wait_timeout_while(lock(&self.exit), limit, |exit| exit.is_none());
        *waited.unwrap_or_else(PoisonError::into_inner).0
    }

    pub(super) fn wait(&self, timeout: Option<Duration>, is_cancelled: impl Fn() -> bool) -> Exit {
        let began = Instant::now();
        loop {
            let left = timeout
                .unwrap_or(Duration::MAX)
                .saturating_sub(began.elapsed());
            if let Some(exit) = self.exit_within(left.min(FLAG_CHECK)) {
                return exit;
            } else if is_cancelled() {
                return Exit::Cancelled;
            } else if left.is_zero() {
                return Exit::TimedOut;
            }
        }
    }

    pub(super) fn pids(&self) -> Vec<u32> {
        let members = lock(&self.state).marks.find_own();
        members
            .iter()
            .filter(|member| !member.exited)
            .map(|member| member.pid)
            .collect()
    }

    /// Stops all that is left and takes the last output. A second call repeats the first's answer.
    pub(super) fn stop(&self) -> Stopped {
        let mut state = lock(&self.state);
        if let Some(stopped) = &state.stopped {
            return stopped.clone();
        }
        let stopped = stop(
            &mut state.marks,
            Some(self.pid),
            self.grace,
            Marks::find_own,
        );
        // The thread that waits for the leader must see its exit before it is reaped.
        if self.exit_within(Duration::from_secs(5)).is_some() {
            let _ = state.leader.try_wait();
        }
        state.pumps.drain(..).for_each(Pump::finish);
        if stopped.survivors.is_empty() {
            let _ = self.ledger.record(&Entry::Ended(state.marks.stamp));
        }
        state.stopped = Some(stopped.clone());
        self.ended.notify_all();
        stopped
    }

    fn tend(&self) {
        let mut recorded = Instant::now();
        loop {
            let waited = self
                .ended
                .wait_timeout_while(lock(&self.state), REAP_EVERY, |state| {
                    state.stopped.is_none()
                });
            let (mut state, _) = waited.unwrap_or_else(PoisonError::into_inner);
            if state.stopped.is_some() {
                return;
            }
            self.reap_adopted(&state.marks);
            if recorded.elapsed() >= RECORD_EVERY {
                self.record_strays(&mut state.marks);
                recorded = Instant::now();
            }
        }
    }

    /// Until it is reaped, a daemon that the command has stopped still answers `kill -0`.
    fn reap_adopted(&self, marks: &Marks) {
        let children = sys::adopted_and_own_children().unwrap_or_default();
        let exited = children
            .into_iter()
            .filter_map(sys::process)
            .filter(|child| child.exited);
        reap(&marks.members(exited.collect()), Some(self.pid));
    }

    /// A process with neither stamp nor session is known by its parent alone, who may exit.
    fn record_strays(&self, marks: &mut Marks) {
        let mut strays: Vec<Process> = marks.find_own();
        strays.retain(|member| {
            member.session != self.pid && !marks.is_stamped(member) && marks.remember(member)
        });
        if !strays.is_empty() {
            let _ = self.ledger.record(&Entry::Running(marks.clone()));
        }
    }
}

/// Wires up the standard streams, and returns the pumps and their pipes' inodes.
fn connect(
    command: &mut std::process::Command,
    output: Output,
) -> io::Result<(Vec<Pump>, Vec<u64>)> {
    let (mut pumps, mut pipes) = (Vec::new(), Vec::new());
    let mut pipe_to = |sink| -> io::Result<PipeWriter> {
        let (reader, writer) = io::pipe()?;
        pipes.push(rustix::fs::fstat(&reader)?.st_ino);
        pumps.push(Pump::start(reader, sink)?);
        Ok(writer)
    };
    let mut stdin = Stdio::null();
    let (stdout, stderr) = match output {
        Output::Conversation(input, stdout, stderr) => {
            stdin = input.into();
            (stdout, pipe_to(stderr)?)
        }
        Output::Attached => return Ok((Vec::new(), Vec::new())),
        Output::Apart(stdout, stderr) => (pipe_to(stdout)?, pipe_to(stderr)?),
        Output::Together(sink) => {
            let both = pipe_to(sink)?;
            (both.try_clone()?, both)
        }
    };
    command.stdin(stdin).stdout(stdout).stderr(stderr);
    sys::start_own_session(command);
    Ok((pumps, pipes))
}

/// Waits without reaping. An exit status that was lost reads as a failure.
fn await_exit(pid: Pid) -> Exit {
    let options = WaitIdOptions::EXITED | WaitIdOptions::NOWAIT;
    let status = rustix::io::retry_on_intr(|| waitid(WaitId::Pid(pid), options))
        .ok()
        .flatten();
    let signal = status
        .as_ref()
        .and_then(|status| status.terminating_signal());
    let code = status.as_ref().and_then(|status| status.exit_status());
    signal.map_or(Exit::Code(code.unwrap_or(-1)), Exit::Signal)
}
