//! How the processes of one command are told from all others.
//!
//! Each mark can be shed, but hardly all at once: a stamp that the kernel hands down, a variable,
//! the output pipe, and having been seen before. A child or a session-mate of a marked process
//! belongs with it.

use std::collections::{BTreeSet, HashSet};
use std::ffi::OsString;

use serde::{Deserialize, Serialize};

use crate::Env;
use crate::lockfile::random;
use crate::sys::{self, Process};

/// Lists the stamps of every command that a process runs under, outermost first.
pub(crate) const MARKER_VARIABLE: &str = "IBNI_SCOPES";

/// A number with a flag bit, then 31 bits that name the outermost command, then 31 that name a
/// nested one. A process carries one stamp, so this lets the outermost scope know them all.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(super) struct Stamp(pub(super) u64);

impl Stamp {
    const FLAG: u64 = 1 << 62;
    const NESTED: u64 = (1 << 31) - 1;

    fn fresh() -> Self {
        match Self::of(std::process::id()) {
            Some(outer) => Self(outer.outermost().0 | (random() & Self::NESTED).max(1)),
            None => Self(Self::FLAG | random() >> 2).outermost(),
        }
    }

    fn of(pid: u32) -> Option<Self> {
        sys::stamp(pid).filter(|stamp| stamp >> 62 == 1).map(Self)
    }

    fn outermost(self) -> Self {
        Self(self.0 & !Self::NESTED)
    }

    fn is_on(self, pid: u32) -> bool {
        Self::of(pid).is_some_and(|found| found == self || found.outermost() == self)
    }

    fn is_in_environment_of(self, pid: u32) -> bool {
        let (prefix, stamp) = (format!("{MARKER_VARIABLE}="), self.0.to_string());
        sys::environment(pid)
            .split(|&byte| byte == 0)
            .filter_map(|entry| entry.strip_prefix(prefix.as_bytes()))
            .flat_map(|list| list.split(|&byte| byte == b':'))
            .any(|found| found == stamp.as_bytes())
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Marks {
    pub(super) stamp: Stamp,
    /// Nothing that started earlier can be the command's.
    not_before: u64,
    /// The session of the scope's owner, which an attached command shares with the user's shell.
    outside_session: u32,
    pipes: Vec<u64>,
    /// Pids with their start times.
    seen: BTreeSet<(u32, u64)>,
}

impl Marks {
    pub(super) fn fresh(pipes: Vec<u64>) -> Self {
        let owner = sys::process(std::process::id());
        Self {
            stamp: Stamp::fresh(),
            not_before: owner.as_ref().map_or(0, |owner| owner.started),
            outside_session: owner.map_or(0, |owner| owner.session),
            pipes,
            seen: BTreeSet::new(),
        }
    }

    pub(super) fn apply(&self, command: &mut std::process::Command, env: &Env) {
        let mut list = env
            .get(MARKER_VARIABLE)
            .map(OsString::from)
            .unwrap_or_default();
        if !list.is_empty() {
            list.push(":");
        }
        list.push(self.stamp.0.to_string());
        command.env(MARKER_VARIABLE, list);
        sys::set_stamp(command, self.stamp.0);
    }

    pub(super) fn note_leader(&mut self, pid: u32) {
        if let Some(leader) = sys::process(pid) {
            self.not_before = leader.started;
            self.remember(&leader);
        }
    }

    /// Returns whether the process was new.
    pub(super) fn remember(&mut self, process: &Process) -> bool {
        self.seen.insert((process.pid, process.started))
    }

    pub(super) fn is_stamped(&self, process: &Process) -> bool {
        self.stamp.is_on(process.pid)
    }

    fn are_on(&self, process: &Process) -> bool {
        self.seen.contains(&(process.pid, process.started))
            || self.is_stamped(process)
            || self.stamp.is_in_environment_of(process.pid)
            || sys::writes_to(process.pid, &self.pipes)
    }

    /// Picks the command's processes, those that have exited included.
    pub(super) fn members(&self, mut table: Vec<Process>) -> Vec<Process> {
        table.retain(|process| {
            process.started >= self.not_before && process.pid != std::process::id()
        });
        let (mut members, mut others): (Vec<_>, Vec<_>) =
            table.into_iter().partition(|process| self.are_on(process));
        loop {
            let parents: HashSet<u32> = members.iter().map(|member| member.pid).collect();
            let mut sessions: HashSet<u32> = members.iter().map(|member| member.session).collect();
            // Session 0 stands for any that began outside this pid namespace.
            sessions.retain(|&session| session != self.outside_session && session != 0);
            let is_related = |other: &mut Process| {
                parents.contains(&other.parent) || sessions.contains(&other.session)
            };
            let before = members.len();
            members.extend(others.extract_if(.., is_related));
            if members.len() == before {
                return members;
            }
        }
    }

    /// The members of a command that the caller started. A subreaper need only search its own
    /// descendants, which is far quicker.
    pub(super) fn find_own(&self) -> Vec<Process> {
        match sys::adopted_and_own_children() {
            Some(children) => self.members(with_descendants(children)),
            None => self.find_anywhere(),
        }
    }

    pub(super) fn find_anywhere(&self) -> Vec<Process> {
        let (mut members, mut listed) = (Vec::new(), HashSet::new());
        // A daemon may fork and exit between being listed and being read, so list again.
        for _ in 0..4 {
            let mut pids = sys::all_pids();
            pids.retain(|&pid| listed.insert(pid));
            if pids.is_empty() {
                break;
            }
            members.extend(pids.into_iter().filter_map(sys::process));
            members = self.members(members);
        }
        members
    }
}

fn with_descendants(mut pending: Vec<u32>) -> Vec<Process> {
    let (mut found, mut visited) = (Vec::new(), HashSet::new());
    while let Some(pid) = pending.pop() {
        if visited.insert(pid) {
            found.extend(sys::process(pid));
            pending.extend(sys::children(pid));
        }
    }
    found
}
