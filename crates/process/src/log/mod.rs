mod file;
mod read;
mod writer;

use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

pub use read::{plain, read_log, tail};
pub use writer::LogWriter;

use crate::Redactor;
use crate::scope::lock;
use file::BoundedFile;

/// A log that cannot be written or read.
#[derive(Clone, Debug, thiserror::Error)]
pub enum LogError {
    /// Writing failed, so the log is incomplete.
    #[error("cannot write the log {}: {source}; check that the disk has room and the folder is writable", path.display())]
    Write {
        /// The log.
        path: PathBuf,
        /// The system's reason.
        source: Arc<io::Error>,
    },
    /// Reading failed.
    #[error("cannot read the log {}: {source}", path.display())]
    Read {
        /// The log.
        path: PathBuf,
        /// The system's reason.
        source: Arc<io::Error>,
    },
}

/// How much of a long output is kept.
#[derive(Clone, Copy, Debug)]
pub struct LogLimits {
    /// Bytes from its start: 2 MiB by default.
    pub head: usize,
    /// Bytes from its end: 2 MiB by default, and up to twice that until the log is finished.
    pub tail: usize,
}

impl Default for LogLimits {
    fn default() -> Self {
        Self {
            head: 2 << 20,
            tail: 2 << 20,
        }
    }
}

/// A file of output, redacted and free of terminal escapes, that clones share.
///
/// Lines reach the disk as they come. Past its limits the file keeps its head and its tail, with
/// a line between them that says how much was cut; the part after the head is then rewritten from
/// time to time.
#[derive(Clone, Debug)]
pub struct Log {
    shared: Arc<Shared>,
    redactor: Redactor,
}

#[derive(Debug)]
struct Shared {
    path: PathBuf,
    limits: LogLimits,
    file: Mutex<BoundedFile>,
}

impl Log {
    /// Creates or empties the file, private to the user, and any folders above it.
    pub fn create(path: impl AsRef<Path>, redactor: Redactor) -> Result<Self, LogError> {
        Self::with_limits(path, redactor, LogLimits::default())
    }

    /// As [`create`](Self::create), with other limits.
    pub fn with_limits(
        path: impl AsRef<Path>,
        redactor: Redactor,
        limits: LogLimits,
    ) -> Result<Self, LogError> {
        let path = path.as_ref().to_owned();
        match BoundedFile::create(&path, limits) {
            Ok(file) => {
                let file = Mutex::new(file);
                Ok(Self {
                    shared: Arc::new(Shared { path, limits, file }),
                    redactor,
                })
            }
            Err(error) => Err(LogError::Write {
                path,
                source: Arc::new(error),
            }),
        }
    }

    /// The same log, with one more [`Redactor::rewrite`] for what is written through the result.
    #[must_use]
    pub fn rewriting(&self, from: impl AsRef<str>, to: impl AsRef<str>) -> Self {
        Self {
            shared: Arc::clone(&self.shared),
            redactor: self.redactor.clone().rewrite(from, to),
        }
    }

    /// Where it is.
    pub fn path(&self) -> &Path {
        &self.shared.path
    }

    /// What masks its secrets.
    pub fn redactor(&self) -> &Redactor {
        &self.redactor
    }

    /// Adds a line of the caller's own. A failure to write shows in [`finish`](Self::finish).
    pub fn note(&self, line: impl AsRef<str>) {
        let line = self.redactor.redact(&plain(line.as_ref()));
        lock(&self.shared.file).append_line(line.trim_end_matches('\n'));
    }

    /// A writer for one stream of output. Lines from several writers do not mix.
    pub fn writer(&self) -> LogWriter {
        LogWriter::new(self.clone())
    }

    /// Trims the file to its limits, and reports any write that failed.
    pub fn finish(&self) -> Result<(), LogError> {
        lock(&self.shared.file).trim();
        self.check()
    }

    pub(crate) fn check(&self) -> Result<(), LogError> {
        match lock(&self.shared.file).failure.clone() {
            Some(source) => Err(LogError::Write {
                path: self.shared.path.clone(),
                source,
            }),
            None => Ok(()),
        }
    }
}
