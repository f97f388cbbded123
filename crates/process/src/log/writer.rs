use std::io::{self, Write};
use std::time::{Duration, Instant};

use super::Log;
use super::read::Unescaper;
use crate::RedactStream;
use crate::scope::lock;

/// How stale the tail of an overflowing log may be.
const CATCH_UP_EVERY: Duration = Duration::from_millis(500);
/// Kept beyond the tail, for the redactor to find its footing after a gap.
const LEAD_IN: usize = 128 << 10;

/// One stream of output into a [`Log`]. A last, unfinished line is written when it is dropped.
///
/// Writing never fails; [`Log::finish`] reports what went wrong.
#[derive(Debug)]
pub struct LogWriter {
    log: Log,
    unescaper: Unescaper,
    redactor: RedactStream,
    /// Once the log overflows, output waits here, and most is dropped without the cost of
    /// redacting and writing it.
    backlog: Vec<u8>,
    dropped: u64,
    caught_up: Instant,
}

impl LogWriter {
    pub(super) fn new(log: Log) -> Self {
        let redactor = log.redactor().stream();
        Self {
            log,
            unescaper: Unescaper::default(),
            redactor,
            backlog: Vec::new(),
            dropped: 0,
            caught_up: Instant::now(),
        }
    }

    fn catch_up(&mut self) {
        let mut missing = std::mem::take(&mut self.dropped);
        if missing > 0 {
            missing += self.redactor.skip() as u64;
        }
        let redacted = self.redactor.push(&self.unescaper.strip(&self.backlog));
        self.backlog.clear();
        let mut file = lock(&self.log.shared.file);
        if missing > 0 {
            file.append_after_gap(missing, redacted);
        } else {
            file.append(&redacted);
        }
        self.caught_up = Instant::now();
    }
}

impl Write for LogWriter {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.backlog.extend_from_slice(bytes);
        let keep = self.log.shared.limits.tail + LEAD_IN;
        if !lock(&self.log.shared.file).has_overflowed()
            || self.caught_up.elapsed() >= CATCH_UP_EVERY
        {
            self.catch_up();
        } else if self.backlog.len() > 2 * keep {
            self.dropped += self.backlog.drain(..self.backlog.len() - keep).len() as u64;
        }
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.catch_up();
        Ok(())
    }
}

impl Drop for LogWriter {
    fn drop(&mut self) {
        self.catch_up();
        let rest = self.redactor.finish();
        lock(&self.log.shared.file).append(&rest);
    }
}
