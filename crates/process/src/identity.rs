use std::path::Path;

use rustix::process::{Pid, Signal};
use serde::{Deserialize, Serialize};

use crate::sys::{self, Process};

/// One process, told apart from any other that has or will have its pid.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Identity {
    /// Its process id.
    pub pid: u32,
    started: u64,
    boot: String,
}

impl Identity {
    /// The process that has this pid now.
    pub fn of(pid: u32) -> Option<Self> {
        let Process { started, .. } = sys::process(pid)?;
        Some(Self {
            pid,
            started,
            boot: sys::boot_id(),
        })
    }

    /// The calling process.
    pub fn current() -> Self {
        let pid = std::process::id();
        Self::of(pid).unwrap_or(Self {
            pid,
            started: 0,
            boot: String::new(),
        })
    }

    /// Whether it still runs. One that has exited and waits to be reaped does not.
    pub fn is_alive(&self) -> bool {
        self.boot == sys::boot_id() && is_running(self.pid, self.started)
    }

    /// Sends SIGTERM if it still runs, and says whether it did.
    pub fn terminate(&self) -> bool {
        self.is_alive() && signal(self.pid, self.started, Signal::TERM).is_ok()
    }

    /// Sends SIGKILL if it still runs, and says whether it did.
    pub fn kill(&self) -> bool {
        self.is_alive() && signal(self.pid, self.started, Signal::KILL).is_ok()
    }
}

fn is_running(pid: u32, started: u64) -> bool {
    sys::process(pid).is_some_and(|process| process.started == started && !process.exited)
}

/// Signals a pid only if it still names the process that started at that time.
pub(crate) fn signal(pid: u32, started: u64, signal: Signal) -> rustix::io::Result<()> {
    match to_pid(pid).filter(|_| is_running(pid, started)) {
        Some(pid) => rustix::process::kill_process(pid, signal),
        None => Err(rustix::io::Errno::SRCH),
    }
}

pub(crate) fn to_pid(pid: u32) -> Option<Pid> {
    Pid::from_raw(pid.try_into().ok()?)
}

/// The pids, the caller's included, whose current folder is `dir` or lies inside it.
pub fn processes_using(dir: impl AsRef<Path>) -> Vec<u32> {
    let Ok(dir) = dir.as_ref().canonicalize() else {
        return Vec::new();
    };
    let mut pids = sys::all_pids();
    pids.retain(|&pid| sys::current_dir(pid).is_some_and(|cwd| cwd.starts_with(&dir)));
    pids
}
