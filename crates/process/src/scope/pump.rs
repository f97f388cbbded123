//! Moves a command's output from its pipe to where it is kept.

use std::io::{self, PipeReader, PipeWriter, Read, Write};
use std::sync::{Arc, Mutex};
use std::thread::{self, JoinHandle};

use rustix::event::{PollFd, PollFlags, Timespec, poll};

use super::lock;

const QUIET: Timespec = Timespec {
    tv_sec: 0,
    tv_nsec: 100_000_000,
};
const CHUNK: usize = 64 << 10;
/// More than any pipe holds, so only a survivor that goes on writing reaches it.
const MOST_TO_DRAIN: usize = 4 << 20;

pub(super) type Sink = Box<dyn Write + Send>;

#[derive(Debug)]
pub(super) struct Pump {
    keep_going: PipeWriter,
    thread: JoinHandle<()>,
}

impl Pump {
    pub(super) fn start(source: PipeReader, sink: Sink) -> io::Result<Self> {
        let (told_to_end, keep_going) = io::pipe()?;
        let thread = thread::Builder::new().spawn(move || pump(source, &told_to_end, sink))?;
        Ok(Self { keep_going, thread })
    }

    /// Takes what is in the pipe now, without waiting for its end: a stranger may hold it open.
    pub(super) fn finish(self) {
        drop(self.keep_going);
        let _ = self.thread.join();
    }
}

/// A sink keeps its own errors. Reading goes on regardless, or the command would block.
fn pump(mut source: PipeReader, told_to_end: &PipeReader, mut sink: Sink) {
    let mut buffer = vec![0; CHUNK];
    let mut drained = 0;
    while drained < MOST_TO_DRAIN {
        let mut watched = [
            PollFd::new(told_to_end, PollFlags::IN),
            PollFd::new(&source, PollFlags::IN),
        ];
        let _ = poll(&mut watched, Some(&QUIET));
        let [ending, readable] = watched.map(|descriptor| !descriptor.revents().is_empty());
        if !readable {
            if ending {
                return;
            }
            let _ = sink.flush();
            continue;
        }
        match source.read(&mut buffer) {
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            Ok(0) | Err(_) => return,
            Ok(count) => {
                let _ = sink.write_all(&buffer[..count]);
                drained += if ending { count } else { 0 };
            }
        }
    }
}

/// Keeps the first bytes of a stream in memory.
#[derive(Clone, Default)]
pub(super) struct Capture(Arc<Mutex<Vec<u8>>>);

impl Capture {
    const LIMIT: usize = 16 << 20;

    /// The bytes, and whether there were more.
    pub(super) fn take(&self) -> (Vec<u8>, bool) {
        let mut bytes = std::mem::take(&mut *lock(&self.0));
        let truncated = bytes.len() > Self::LIMIT;
        bytes.truncate(Self::LIMIT);
        (bytes, truncated)
    }
}

impl Write for Capture {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let mut kept = lock(&self.0);
        if kept.len() <= Self::LIMIT {
            kept.extend_from_slice(bytes);
        }
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
