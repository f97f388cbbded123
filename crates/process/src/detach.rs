use std::fs::File;
use std::io::{self, Read, Write};
use std::process::Stdio;

use crate::{Command, ProcessError, sys};

/// Starts a worker that outlives the caller, and returns its pid.
///
/// The worker has its own session and is not the caller's child, so killing the caller's group or
/// tree misses it. It reads `stdin`, writes both its streams to `output` (sharing any lock held on
/// it), and inherits no other descriptor. It stays inside any scope that the caller runs in.
pub fn spawn_detached(
    command: &Command,
    stdin: impl AsRef<[u8]>,
    output: File,
) -> Result<u32, ProcessError> {
    start(
        command.to_std()?,
        command.low_priority,
        stdin.as_ref(),
        output,
    )
    .map_err(|error| command.start_error(error))
}

fn start(
    mut command: std::process::Command,
    low_priority: bool,
    stdin: &[u8],
    output: File,
) -> io::Result<u32> {
    let (mut pid_reader, pid_writer) = io::pipe()?;
    command
        .stdin(Stdio::piped())
        .stdout(output.try_clone()?)
        .stderr(output);
    sys::leave_process_tree(&mut command, pid_writer)?;
    if low_priority {
        sys::lower_priority(&mut command);
    }
    sys::start_own_session(&mut command);
    let mut go_between = command.spawn()?;
    drop(command);
    let input = go_between.stdin.take();
    // Fails only where SIGCHLD is ignored, and then there is nothing to reap.
    let _ = go_between.wait();

    let mut pid = [0; 4];
    pid_reader.read_exact(&mut pid)?;
    match input.map_or(Ok(()), |mut input| input.write_all(stdin)) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(error),
        _ => Ok(u32::from_ne_bytes(pid)),
    }
}
