//! Ends every process of a command: SIGTERM, a grace, then SIGKILL.

use std::collections::HashSet;
use std::thread::sleep;
use std::time::{Duration, Instant};

use rustix::io::Errno;
use rustix::process::{Signal, WaitOptions};
use serde::{Deserialize, Serialize};

use super::marks::Marks;
use crate::identity::{signal, to_pid};
use crate::sys::Process;

/// A process that outlasts SIGKILL by this long is stuck in the kernel.
const KILL_PATIENCE: Duration = Duration::from_secs(10);
const LONGEST_PAUSE: Duration = Duration::from_millis(20);

/// A process that could not be stopped: another user's, or stuck in the kernel.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Survivor {
    /// Its process id.
    pub pid: u32,
    /// Its program's name.
    pub name: String,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Stopped {
    pub(super) count: usize,
    pub(super) survivors: Vec<Survivor>,
}

impl Stopped {
    pub(super) fn add(&mut self, other: Self) {
        self.count += other.count;
        self.survivors.extend(other.survivors);
    }
}

/// `leader` is left unreaped, which keeps its pid, and so its session's number, from being reused.
pub(super) fn stop(
    marks: &mut Marks,
    leader: Option<u32>,
    grace: Duration,
    find: fn(&Marks) -> Vec<Process>,
) -> Stopped {
    let began = Instant::now();
    let (mut asked, mut forbidden) = (HashSet::new(), HashSet::new());
    let mut pause = Duration::from_micros(500);
    loop {
        let mut members = find(marks);
        // One that is new, even if it has exited, may have forked while the table was being read.
        let newcomers = members
            .iter()
            .filter(|member| marks.remember(member))
            .count();
        let reaped = reap(&members, leader);
        members.retain(|member| !member.exited);

        let overdue = began.elapsed() >= grace;
        for member in &members {
            let is_first = asked.insert(member.pid);
            if press(member, is_first, overdue) == Err(Errno::PERM) {
                forbidden.insert(member.pid);
            }
        }
        let settled =
            newcomers + reaped == 0 && members.iter().all(|member| forbidden.contains(&member.pid));
        if settled || began.elapsed() >= grace.saturating_add(KILL_PATIENCE) {
            let survivors: Vec<_> = members
                .into_iter()
                .map(|Process { pid, name, .. }| Survivor { pid, name })
                .collect();
            return Stopped {
                count: asked.len().saturating_sub(survivors.len()),
                survivors,
            };
        }
        sleep(pause);
        pause = (pause * 2).min(LONGEST_PAUSE);
    }
}

fn press(process: &Process, is_first: bool, overdue: bool) -> rustix::io::Result<()> {
    let send = |which| signal(process.pid, process.started, which);
    match (overdue, is_first) {
        (true, _) => send(Signal::KILL),
        // A suspended process acts on SIGTERM only once it runs again.
        (false, true) => send(Signal::TERM).and_then(|()| send(Signal::CONT)),
        (false, false) => Ok(()),
    }
}

/// Reaps the orphans that a subreaper adopted and that have since exited, and counts them.
pub(super) fn reap(members: &[Process], leader: Option<u32>) -> usize {
    members
        .iter()
        .filter(|member| {
            member.exited && member.parent == std::process::id() && Some(member.pid) != leader
        })
        .filter_map(|member| to_pid(member.pid))
        .filter_map(|pid| rustix::process::waitpid(Some(pid), WaitOptions::NOHANG).ok()?)
        .count()
}
