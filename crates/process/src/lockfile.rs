use std::fs::{File, TryLockError};
use std::hash::{BuildHasher, RandomState};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

/// A file whose lock says that its owner lives. The kernel frees the lock when the owner dies, and
/// no child inherits it. Dropped without being removed, it is abandoned.
#[derive(Debug)]
pub struct HeldFile {
    pub(crate) path: PathBuf,
    pub(crate) file: File,
}

impl HeldFile {
    /// Creates `PREFIX-RANDOM.EXTENSION` in `dir`. It gets that name once it is written and locked,
    /// so it is never mistaken for a dead owner's.
    pub fn create(dir: &Path, prefix: &str, extension: &str, contents: &[u8]) -> io::Result<Self> {
        fs_err::create_dir_all(dir)?;
        let mut draft = tempfile::Builder::new().append(true).tempfile_in(dir)?;
        draft.write_all(contents)?;
        draft.as_file().lock()?;
        let path =
            std::path::absolute(dir.join(format!("{prefix}-{:016x}.{extension}", random())))?;
        let file = draft.persist(&path)?;
        Ok(Self { path, file })
    }

    /// Takes over each file of this extension that has no owner, and reads it.
    pub fn abandoned(dir: &Path, extension: &str) -> io::Result<Vec<(Self, Vec<u8>)>> {
        let mut found = Vec::new();
        for path in files_in(dir, &[extension])? {
            // An owner removes its file just before it lets go of the lock.
            if let Some(mut file) = File::open(&path)
                .ok()
                .filter(|file| file.try_lock().is_ok() && path.exists())
            {
                let mut contents = Vec::new();
                file.read_to_end(&mut contents)?;
                found.push((Self { path, file }, contents));
            }
        }
        Ok(found)
    }

    /// Removes it. If that fails, it is found abandoned later.
    pub fn remove(&self) {
        let _ = std::fs::remove_file(&self.path);
    }
}

impl Drop for HeldFile {
    fn drop(&mut self) {
        // Closing is not enough while another thread's child is between fork and exec.
        let _ = self.file.unlock();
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
