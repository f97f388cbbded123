//! What happens between fork and exec, and signal handlers. The closures run in a forked copy of
//! a threaded process, so they make system calls only: no allocation and no locks.

use std::io::{self, PipeWriter};
use std::os::unix::process::CommandExt;
use std::process::Command;
use std::sync::atomic::{AtomicBool, Ordering};

use libc::c_int;

/// Gives the child a session with no terminal, and undoes signals that the caller was told to
/// ignore, as a shell does for a background job.
pub(crate) fn start_own_session(command: &mut Command) {
    // SAFETY: setsid and signal are async-signal-safe.
    unsafe {
        command.pre_exec(|| {
            rustix::process::setsid()?;
            for signal in [
                libc::SIGINT,
                libc::SIGQUIT,
                libc::SIGTERM,
                libc::SIGHUP,
                libc::SIGCHLD,
            ] {
                libc::signal(signal, libc::SIG_DFL);
            }
            Ok(())
        });
    }
    super::keep_priority_in_session(command);
}

pub(crate) fn lower_priority(command: &mut Command) {
    // SAFETY: nice is a system call.
    unsafe {
        command.pre_exec(|| {
            libc::nice(10);
            Ok(())
        });
    }
}

/// Forks once more and lets the first child exit, which orphans the second. The second writes its
/// pid to `report`, and keeps only its three standard descriptors past exec.
pub(crate) fn leave_process_tree(command: &mut Command, report: PipeWriter) -> io::Result<()> {
    let descriptors: Vec<c_int> = std::fs::read_dir("/dev/fd")?
        .filter_map(|entry| entry.ok()?.file_name().to_str()?.parse().ok())
        .filter(|&descriptor| descriptor > 2)
        .collect();
    // SAFETY: fork, _exit, fcntl, getpid and write are async-signal-safe.
    unsafe {
        command.pre_exec(move || {
            match libc::fork() {
                -1 => return Err(io::Error::last_os_error()),
                0 => {}
                _ => libc::_exit(0),
            }
            for &descriptor in &descriptors {
                libc::fcntl(descriptor, libc::F_SETFD, libc::FD_CLOEXEC);
            }
            rustix::io::write(&report, &std::process::id().to_ne_bytes())?;
            Ok(())
        });
    }
    Ok(())
}

static TOLD_TO_STOP: AtomicBool = AtomicBool::new(false);

extern "C" fn note_stop(_: c_int) {
    TOLD_TO_STOP.store(true, Ordering::SeqCst);
}

extern "C" fn leave_to_child(_: c_int) {}

/// Keeps the caller alive, until dropped, through the signals that would end it before it has
/// cleaned up after an attached command.
pub(crate) struct SignalShield {
    previous: Vec<(c_int, libc::sigaction)>,
}

impl SignalShield {
    pub(crate) fn raise() -> Self {
        TOLD_TO_STOP.store(false, Ordering::SeqCst);
        // A terminal sends its keys to the command as well, and an editor or a REPL survives them.
        let on_key = if is_in_foreground() {
            leave_to_child
        } else {
            note_stop
        };
        let handlers = [
            (libc::SIGINT, on_key),
            (libc::SIGQUIT, on_key),
            (libc::SIGTERM, note_stop),
            (libc::SIGHUP, note_stop),
        ];
        let previous = handlers
            .into_iter()
            .filter_map(|(signal, handler)| Some((signal, catch(signal, handler)?)));
        Self {
            previous: previous.collect(),
        }
    }

    pub(crate) fn told_to_stop(&self) -> bool {
        TOLD_TO_STOP.load(Ordering::SeqCst)
    }
}

/// Returns the action that it replaced. A signal that is ignored, as under `nohup`, stays so.
fn catch(signal: c_int, handler: extern "C" fn(c_int)) -> Option<libc::sigaction> {
    // SAFETY: all zeroes is a valid sigaction, and the handlers touch one atomic at most.
    unsafe {
        let (mut action, mut previous): (libc::sigaction, libc::sigaction) = std::mem::zeroed();
        libc::sigaction(signal, std::ptr::null(), &mut previous);
        if previous.sa_sigaction == libc::SIG_IGN {
            return None;
        }
        action.sa_sigaction = handler as libc::sighandler_t;
        action.sa_flags = libc::SA_RESTART;
        libc::sigaction(signal, &action, std::ptr::null_mut());
        Some(previous)
    }
}

impl Drop for SignalShield {
    fn drop(&mut self) {
        for (signal, action) in &self.previous {
            // SAFETY: the action is one that sigaction returned.
            unsafe { libc::sigaction(*signal, action, std::ptr::null_mut()) };
        }
    }
}

fn is_in_foreground() -> bool {
    use std::os::fd::AsRawFd;
    std::fs::File::open("/dev/tty").is_ok_and(|terminal| {
        // SAFETY: the descriptor is open.
        unsafe { libc::tcgetpgrp(terminal.as_raw_fd()) == libc::getpgrp() }
    })
}
