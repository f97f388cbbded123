//! The process table, read from `/proc`.

use std::collections::HashSet;
use std::fs;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use rustix::fs::{Mode, OFlags, open};
use rustix::process::{Resource, Rlimit, getpriority_process, getrlimit, setrlimit};

use super::{ListeningSocket, Process};

pub(crate) fn become_subreaper() -> bool {
    rustix::process::set_child_subreaper(Some(rustix::process::getpid())).is_ok()
}

pub(crate) fn boot_id() -> String {
    read_text("/proc/sys/kernel/random/boot_id")
        .trim()
        .to_owned()
}

pub(crate) fn all_pids() -> Vec<u32> {
    numbered_entries("/proc")
}

pub(crate) fn process(pid: u32) -> Option<Process> {
    let stat = read_text(format!("/proc/{pid}/stat"));
    // The name may itself hold spaces and brackets.
    let (name, rest) = stat.split_once('(')?.1.rsplit_once(')')?;
    let fields: Vec<&str> = rest.split_ascii_whitespace().collect();
    let field = |number_in_proc_5: usize| fields.get(number_in_proc_5 - 3).copied();
    Some(Process {
        pid,
        parent: field(4)?.parse().ok()?,
        session: field(6)?.parse().ok()?,
        started: field(22)?.parse().ok()?,
        // A main thread that has ended reads as a zombie while other threads run on.
        exited: matches!(field(3)?, "Z" | "X") && matches!(field(20)?, "0" | "1"),
        name: name.to_owned(),
    })
}

/// The caller's children, if it is a subreaper: every orphan below it is then among them.
pub(crate) fn adopted_and_own_children() -> Option<Vec<u32>> {
    rustix::process::child_subreaper().ok()??;
    if !Path::new("/proc/thread-self/children").exists() {
        return None;
    }
    // The kernel may skip an entry while a sibling is being reaped, so read twice.
    let own = std::process::id();
    let both: HashSet<u32> = children(own).into_iter().chain(children(own)).collect();
    Some(both.into_iter().collect())
}

pub(crate) fn children(pid: u32) -> Vec<u32> {
    let mut found = Vec::new();
    for thread in numbered_entries(format!("/proc/{pid}/task")) {
        let list = read_text(format!("/proc/{pid}/task/{thread}/children"));
        found.extend(
            list.split_ascii_whitespace()
                .filter_map(|child| child.parse::<u32>().ok()),
        );
    }
    found
}

/// `NAME=value` entries, each ended by a zero byte.
pub(crate) fn environment(pid: u32) -> Vec<u8> {
    fs::read(format!("/proc/{pid}/environ")).unwrap_or_default()
}

pub(crate) fn current_dir(pid: u32) -> Option<PathBuf> {
    fs::read_link(format!("/proc/{pid}/cwd")).ok()
}

/// Whether its stdout or stderr is one of these pipes, given by inode.
pub(crate) fn writes_to(pid: u32, pipes: &[u64]) -> bool {
    (1..=2)
        .filter_map(|descriptor| inode(pid, descriptor, "pipe"))
        .any(|pipe| pipes.contains(&pipe))
}

/// Stamps the child with a number, as its soft limit on file locks. Linux has not enforced that
/// limit since 2.4, yet hands it down through fork, exec, `setsid` and `env -i`.
pub(crate) fn set_stamp(command: &mut Command, stamp: u64) {
    let limit = Rlimit {
        current: Some(stamp),
        ..getrlimit(Resource::Locks)
    };
    // SAFETY: setrlimit is a system call.
    unsafe {
        command.pre_exec(move || {
            // Under a hard limit this fails, and the other marks have to do.
            let _ = setrlimit(Resource::Locks, limit);
            Ok(())
        });
    }
}

/// With autogroups, each session gets an equal share of the cores however nice its processes are,
/// so the child's new session is told too.
pub(crate) fn keep_priority_in_session(command: &mut Command) {
    // SAFETY: these are system calls, on a path that needs no allocation.
    unsafe {
        command.pre_exec(|| {
            if let Ok(niceness @ 1..) = getpriority_process(None) {
                // A leading zero would read as octal.
                let tens = if niceness < 10 { b'+' } else { b'1' };
                let digits = [tens, b'0' + (niceness % 10) as u8];
                let _ = open(c"/proc/self/autogroup", OFlags::WRONLY, Mode::empty())
                    .and_then(|file| rustix::io::write(file, &digits));
            }
            Ok(())
        });
    }
}

pub(crate) fn stamp(pid: u32) -> Option<u64> {
    let limits = read_text(format!("/proc/{pid}/limits"));
    limits
        .split_once("Max file locks")?
        .1
        .split_ascii_whitespace()
        .next()?
        .parse()
        .ok()
}

/// Every listening TCP socket, and whether one of `pids` holds it.
pub(crate) fn listening_sockets(pids: &[u32]) -> Vec<ListeningSocket> {
    const LISTENING: &str = "0A";
    let tables = read_text("/proc/net/tcp") + &read_text("/proc/net/tcp6");
    let held: HashSet<u64> = pids.iter().flat_map(|&pid| sockets(pid)).collect();
    let can_tell = !pids.iter().any(|&pid| hides_descriptors(pid));
    let parse = |line: &str| {
        let fields: Vec<&str> = line.split_ascii_whitespace().collect();
        let inode = fields
            .get(9)
            .filter(|_| fields[3] == LISTENING)?
            .parse()
            .ok()?;
        let port = u16::from_str_radix(fields[1].rsplit_once(':')?.1, 16).ok()?;
        let is_held = Some(held.contains(&inode)).filter(|&is_held| is_held || can_tell);
        Some(ListeningSocket { port, is_held })
    };
    tables.lines().filter_map(parse).collect()
}

/// As a program with capabilities does, or one that changed its user.
fn hides_descriptors(pid: u32) -> bool {
    fs::read_link(format!("/proc/{pid}/fd/0"))
        .is_err_and(|error| error.kind() == std::io::ErrorKind::PermissionDenied)
}

fn sockets(pid: u32) -> impl Iterator<Item = u64> {
    let descriptors = numbered_entries(format!("/proc/{pid}/fd"));
    descriptors
        .into_iter()
        .filter_map(move |descriptor| inode(pid, descriptor, "socket"))
}

fn inode(pid: u32, descriptor: u32, kind: &str) -> Option<u64> {
    let target = fs::read_link(format!("/proc/{pid}/fd/{descriptor}")).ok()?;
    target
        .to_str()?
        .strip_prefix(kind)?
        .strip_prefix(":[")?
        .strip_suffix(']')?
        .parse()
        .ok()
}

fn numbered_entries(dir: impl AsRef<Path>) -> Vec<u32> {
    let entries = fs::read_dir(dir).into_iter().flatten();
    entries
        .filter_map(|entry| entry.ok()?.file_name().to_str()?.parse().ok())
        .collect()
}

/// Empty if the process has gone or is another user's.
fn read_text(path: impl AsRef<Path>) -> String {
    String::from_utf8_lossy(&fs::read(path).unwrap_or_default()).into_owned()
}
