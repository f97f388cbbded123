//! Copies into the log, as it comes, the output of runners whose output is their report.

use std::io::{BufReader, Write};
use std::path::PathBuf;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use ibni_process::Log;

use crate::runners::TestRunner;
use crate::text::read_line;

const PAUSE: Duration = Duration::from_millis(50);

pub(crate) struct Follower {
    path: PathBuf,
    runner: &'static dyn TestRunner,
    reader: Option<BufReader<fs_err::File>>,
    line: Vec<u8>,
}

impl Follower {
    pub(crate) fn new(path: PathBuf, runner: &'static dyn TestRunner) -> Self {
        Self {
            path,
            runner,
            reader: None,
            line: Vec::new(),
        }
    }

    /// A log that cannot be written reports that itself, when it is finished.
    fn catch_up(&mut self, log: &mut impl Write, last: bool) {
        self.reader = self
            .reader
            .take()
            .or_else(|| fs_err::File::open(&self.path).ok().map(BufReader::new));
        let Some(reader) = &mut self.reader else {
            return;
        };
        loop {
            let read = read_line(reader, &mut self.line).unwrap_or(0);
            let whole = self.line.ends_with(b"\n") || self.line.len() > 1 << 20;
            if whole || (last && read == 0) {
                let _ = log.write_all(
                    self.runner
                        .for_people(&String::from_utf8_lossy(&self.line))
                        .as_bytes(),
                );
                self.line.clear();
            }
            if read == 0 {
                return;
            }
        }
    }
}

/// Follows the files for as long as `work` takes. A pipe would do, but a child left in the
/// background could hold it open for ever.
pub(crate) fn following<T>(mut followers: Vec<Follower>, log: &Log, work: impl FnOnce() -> T) -> T {
    if followers.is_empty() {
        return work();
    }
    std::thread::scope(|scope| {
        let (_working, ended) = mpsc::channel::<()>();
        scope.spawn(move || {
            let mut writer = log.writer();
            loop {
                let last = ended.recv_timeout(PAUSE) == Err(RecvTimeoutError::Disconnected);
                followers
                    .iter_mut()
                    .for_each(|follower| follower.catch_up(&mut writer, last));
                if last {
                    break;
                }
            }
        });
        work()
    })
}
