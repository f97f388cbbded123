//! Files whose lock says that their owner lives. The kernel frees the lock when the owner dies,
//! and no child inherits it.

use std::fs::{File, TryLockError};
use std::hash::{BuildHasher, RandomState};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

#[derive(Debug)]
pub(crate) struct HeldFile {
    pub(crate) path: PathBuf,
    pub(crate) file: File,
}

impl HeldFile {
    /// The file gets its name once it is written and locked, so it is never mistaken for a dead
    /// owner's.
    pub(crate) fn create(dir: &Path, name: &str, contents: &[u8]) -> io::Result<Self> {
        let mut draft = tempfile::Builder::new().append(true).tempfile_in(dir)?;
        draft.write_all(contents)?;
        draft.as_file().lock()?;
        let path = std::path::absolute(dir.join(name))?;
        let file = draft.persist(&path)?;
        Ok(Self { path, file })
    }
}

pub(crate) fn is_held(path: &Path) -> bool {
    File::open(path)
        .is_ok_and(|file| matches!(file.try_lock_shared(), Err(TryLockError::WouldBlock)))
}

/// The files in `dir` with one of these extensions; none if it does not exist.
pub(crate) fn files_in(dir: &Path, extensions: &[&str]) -> io::Result<Vec<PathBuf>> {
    let entries = match fs_err::read_dir(dir) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(Vec::new()),
        entries => entries?,
    };
    let mut paths = entries
        .map(|entry| Ok(entry?.path()))
        .collect::<io::Result<Vec<_>>>()?;
    paths.retain(|path| {
        path.extension()
            .is_some_and(|found| extensions.iter().any(|wanted| found == *wanted))
    });
    Ok(paths)
}

pub(crate) fn random() -> u64 {
    RandomState::new().hash_one(std::process::id())
}
