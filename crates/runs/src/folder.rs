//! A run's files: its log, its reports, its progress and its lock.

use std::fmt;
use std::fs::{File, TryLockError};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

/// What a run is doing now.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Progress {
    /// It waits for a slot.
    Waiting {
        /// What holds the slots.
        holders: Vec<String>,
        /// How many wait ahead of it.
        ahead: usize,
    },
    /// It has moved on to something, such as installing.
    Doing(String),
}

impl fmt::Display for Progress {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Waiting { holders, ahead } => {
                write!(f, "waiting for a slot, held by {}", holders.join(" and "))?;
                if *ahead > 0 {
                    write!(f, "; {ahead} ahead in the queue")
                } else {
                    Ok(())
                }
            }
            Self::Doing(what) => f.write_str(what),
        }
    }
}

/// The folder that holds everything about a run that is too large for its record.
#[derive(Clone, Debug)]
pub struct RunFolder(PathBuf);

impl RunFolder {
    pub(crate) fn new(path: PathBuf) -> Self {
        Self(path)
    }

    /// Where it is. A job may put files of its own here.
    pub fn path(&self) -> &Path {
        &self.0
    }

    /// The run's log, which exists once the run has started.
    pub fn log(&self) -> PathBuf {
        self.0.join("log")
    }

    /// Keeps a report under a name, whole or not at all.
    pub fn attach(&self, name: &str, report: &impl Serialize) -> io::Result<()> {
        let unfinished = self.0.join(format!("{name}.part"));
        let mut file = BufWriter::new(fs_err::File::create(&unfinished)?);
        serde_json::to_writer(&mut file, report)?;
        file.flush()?;
        fs_err::rename(unfinished, self.0.join(format!("{name}.json")))
    }

    /// The report with this name, if the run made one.
    pub fn attachment<T: DeserializeOwned>(&self, name: &str) -> io::Result<Option<T>> {
        Ok(self
            .attachment_text(name)?
            .map(|text| serde_json::from_str(&text))
            .transpose()?)
    }

    /// The same as JSON, for a reader that needs only a part.
    pub fn attachment_text(&self, name: &str) -> io::Result<Option<String>> {
        match fs_err::read_to_string(self.0.join(format!("{name}.json"))) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
            text => text.map(Some),
        }
    }

    /// Everything that the run has reported doing, oldest first.
    pub fn progress(&self) -> Vec<Progress> {
        let lines = std::fs::read(self.0.join("progress")).unwrap_or_default();
        serde_json::Deserializer::from_slice(&lines)
            .into_iter()
            .map_while(Result::ok)
            .collect()
    }

    /// Progress is a courtesy, so a failure to write it does not fail the run.
    pub(crate) fn report(&self, progress: &Progress) {
        let file = File::options()
            .create(true)
            .append(true)
            .open(self.0.join("progress"));
        if let (Ok(mut file), Ok(line)) = (file, serde_json::to_string(progress)) {
            let _ = file.write_all(format!("{line}\n").as_bytes());
        }
    }

    /// Makes the folder and takes its lock. The file doubles as the worker's own output, so the
    /// lock passes to the worker with no gap and ends exactly when the worker does.
    pub(crate) fn claim(&self) -> io::Result<File> {
        fs_err::create_dir(&self.0)?;
        let lock = fs_err::File::create(self.worker_output())?.into_file();
        lock.lock()?;
        Ok(lock)
    }

    pub(crate) fn is_claimed(&self) -> io::Result<bool> {
        match fs_err::File::open(self.worker_output()) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(false),
            file => match file?.file().try_lock_shared() {
                Ok(()) => Ok(false),
                Err(TryLockError::WouldBlock) => Ok(true),
                Err(TryLockError::Error(error)) => Err(error),
            },
        }
    }

    pub(crate) fn worker_output(&self) -> PathBuf {
        self.0.join("worker")
    }

    pub(crate) fn cancel_mark(&self) -> PathBuf {
        self.0.join("cancel")
    }
}
