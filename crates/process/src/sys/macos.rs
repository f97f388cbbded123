//! The process table, read through libproc. macOS has no subreaper and shows no other process's
//! limits, so commands are recognised by marker, session and descent alone.

use std::ffi::{OsStr, c_char, c_int};
use std::mem::{size_of, zeroed};
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;
use std::process::Command;
use std::ptr::null_mut;

use super::{ListeningSocket, Process};

pub(crate) fn become_subreaper() -> bool {
    false
}

/// Start times are wall-clock microseconds here, which no later boot repeats.
pub(crate) fn boot_id() -> String {
    String::new()
}

pub(crate) fn all_pids() -> Vec<u32> {
    // SAFETY: with no buffer, the call only counts.
    let count = unsafe { libc::proc_listallpids(null_mut(), 0) };
    let mut pids = vec![0u32; count.max(0) as usize + 256];
    // SAFETY: the size given is the buffer's.
    let count =
        unsafe { libc::proc_listallpids(pids.as_mut_ptr().cast(), size_of_val(&*pids) as c_int) };
    pids.truncate(count.max(0) as usize);
    pids
}

pub(crate) fn process(pid: u32) -> Option<Process> {
    const WITH_ZOMBIES: u64 = 1;
    // SAFETY: this flavour fills a proc_bsdinfo.
    let info: libc::proc_bsdinfo = unsafe { pid_info(pid, libc::PROC_PIDTBSDINFO, WITH_ZOMBIES) }?;
    // SAFETY: getsid takes any number.
    let session = unsafe { libc::getsid(pid as c_int) };
    Some(Process {
        pid,
        parent: info.pbi_ppid,
        // A zombie has no session to ask for. A command's own is numbered as its group.
        session: session.try_into().unwrap_or(info.pbi_pgid),
        started: info.pbi_start_tvsec * 1_000_000 + info.pbi_start_tvusec,
        exited: info.pbi_status == libc::SZOMB,
        name: String::from_utf8_lossy(&until_zero(&info.pbi_comm)).into_owned(),
    })
}

pub(crate) fn adopted_and_own_children() -> Option<Vec<u32>> {
    None
}

pub(crate) fn children(pid: u32) -> Vec<u32> {
    let processes = all_pids().into_iter().filter_map(process);
    processes
        .filter(|process| process.parent == pid)
        .map(|process| process.pid)
        .collect()
}

/// Its arguments and `NAME=value` entries, each ended by a zero byte.
pub(crate) fn environment(pid: u32) -> Vec<u8> {
    const ARG_MAX: usize = 1 << 20;
    let mut name = [libc::CTL_KERN, libc::KERN_PROCARGS2, pid as c_int];
    let mut block = vec![0u8; ARG_MAX];
    let mut size = block.len();
    // SAFETY: both lengths are those of their buffers.
    let status = unsafe {
        libc::sysctl(
            name.as_mut_ptr(),
            3,
            block.as_mut_ptr().cast(),
            &mut size,
            null_mut(),
            0,
        )
    };
    block.truncate(if status == 0 { size } else { 0 });
    block
}

pub(crate) fn current_dir(pid: u32) -> Option<PathBuf> {
    // SAFETY: this flavour fills a proc_vnodepathinfo.
    let info: libc::proc_vnodepathinfo = unsafe { pid_info(pid, libc::PROC_PIDVNODEPATHINFO, 0) }?;
    Some(OsStr::from_bytes(&until_zero(info.pvi_cdir.vip_path.as_flattened())).into())
}

pub(crate) fn writes_to(_pid: u32, _pipes: &[u64]) -> bool {
    false
}

pub(crate) fn set_stamp(_command: &mut Command, _stamp: u64) {}

pub(crate) fn keep_priority_in_session(_command: &mut Command) {}

pub(crate) fn stamp(_pid: u32) -> Option<u64> {
    None
}

/// Every listening TCP socket of the user's, and whether one of `pids` holds it.
pub(crate) fn listening_sockets(pids: &[u32]) -> Vec<ListeningSocket> {
    let lsof = Command::new("/usr/sbin/lsof")
        .args(["-nP", "-Fpn", "-iTCP", "-sTCP:LISTEN"])
        .output();
    let listing = lsof.map(|output| output.stdout).unwrap_or_default();
    let (mut sockets, mut is_held) = (Vec::new(), None);
    // A line `pPID` comes before that process's `nADDRESS:PORT` lines.
    for line in String::from_utf8_lossy(&listing).lines() {
        if let Some(pid) = line.strip_prefix('p') {
            is_held = pid.parse().ok().map(|pid| pids.contains(&pid));
        } else if let Some(Ok(port)) = line.rsplit_once(':').map(|(_, port)| port.parse()) {
            sockets.push(ListeningSocket { port, is_held });
        }
    }
    sockets
}

/// # Safety
/// `T` must be the plain C struct that `flavour` fills.
unsafe fn pid_info<T>(pid: u32, flavour: c_int, argument: u64) -> Option<T> {
    let size = size_of::<T>() as c_int;
    // SAFETY: all zeroes is a valid `T`, and the size given is its own.
    unsafe {
        let mut info: T = zeroed();
        let filled = libc::proc_pidinfo(
            pid as c_int,
            flavour,
            argument,
            (&raw mut info).cast(),
            size,
        );
        (filled == size).then_some(info)
    }
}

fn until_zero(text: &[c_char]) -> Vec<u8> {
    text.iter()
        .take_while(|&&byte| byte != 0)
        .map(|&byte| byte as u8)
        .collect()
}
