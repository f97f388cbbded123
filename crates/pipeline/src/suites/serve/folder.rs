//! The files through which `serve` and its worker talk.

use std::fs::{File, TryLockError};
use std::io;
use std::path::PathBuf;

use ibni_process::Identity;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::Server;

/// Their format's version is in their names.
const STARTED: &str = "started.1.json";
const NEWS: &str = "news.1.json";
const STOP: &str = "stop";
/// The worker's output, locked for as long as it lives.
const WORKER: &str = "worker";

#[derive(Serialize, Deserialize)]
pub(super) struct Started {
    /// A digest of what is served.
    pub(super) key: String,
    pub(super) worker: Option<Identity>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum News {
    Answering(Server),
    /// Why, in redacted lines.
    Ended(Vec<String>),
}

pub(super) struct ServeFolder(PathBuf);

impl ServeFolder {
    pub(super) fn open(path: PathBuf) -> io::Result<Self> {
        fs_err::create_dir_all(&path)?;
        Ok(Self(path))
    }

    /// Held while a worker is started or stopped.
    pub(super) fn take_turn(&self) -> io::Result<File> {
        self.locked("turn")
    }

    /// Clears what the last worker left, and takes the lock that the next one inherits.
    pub(super) fn claim(&self) -> io::Result<File> {
        for name in [STARTED, NEWS, STOP] {
            let _ = std::fs::remove_file(self.0.join(name));
        }
        self.locked(WORKER)
    }

    pub(super) fn is_served(&self) -> io::Result<bool> {
        match File::open(self.0.join(WORKER)).map(|file| file.try_lock_shared()) {
            Ok(Err(TryLockError::WouldBlock)) => Ok(true),
            Ok(Err(TryLockError::Error(error))) => Err(error),
            Ok(Ok(())) | Err(_) => Ok(false),
        }
    }

    pub(super) fn logs(&self) -> PathBuf {
        self.0.join("logs")
    }

    pub(super) fn ask_to_stop(&self) -> io::Result<()> {
        fs_err::write(self.0.join(STOP), "")
    }

    /// Also true once the folder itself is gone.
    pub(super) fn is_asked_to_stop(&self) -> bool {
        self.0.join(STOP).exists() || !self.0.exists()
    }

    pub(super) fn note_start(&self, started: Started) -> io::Result<()> {
        self.write(STARTED, &started)
    }

    pub(super) fn started(&self) -> Option<Started> {
        self.read(STARTED)
    }

    pub(super) fn tell(&self, news: News) -> io::Result<()> {
        self.write(NEWS, &news)
    }

    pub(super) fn news(&self) -> Option<News> {
        self.read(NEWS)
    }

    fn locked(&self, name: &str) -> io::Result<File> {
        let file = fs_err::File::create(self.0.join(name))?.into_file();
        file.lock()?;
        Ok(file)
    }

    fn write(&self, name: &str, value: &impl Serialize) -> io::Result<()> {
        fs_err::write(self.0.join(name), serde_json::to_vec(value)?)
    }

    /// A file that is half written reads as absent.
    fn read<T: DeserializeOwned>(&self, name: &str) -> Option<T> {
        serde_json::from_slice(&std::fs::read(self.0.join(name)).ok()?).ok()
    }
}
