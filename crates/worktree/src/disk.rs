//! Files, folders and locks.

use std::ffi::OsStr;
use std::fs::{File, Metadata, Permissions, TryLockError};
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant, SystemTime};

use rayon::prelude::*;

/// How many items a thread takes at a time, so that threads mostly work in different folders.
const BATCH: usize = 128;

/// A number that changes whenever a file is written, replaced or given another mode.
pub(crate) fn stamp(about: &Metadata) -> u64 {
    mixed([
        about.ino(),
        about.len(),
        about.ctime() as u64,
        about.ctime_nsec() as u64,
    ])
}

/// The same number as [`stamp`].
pub(crate) fn stamp_of_stat(about: &rustix::fs::Stat) -> u64 {
    mixed([
        about.st_ino as _,
        about.st_size as _,
        about.st_ctime as _,
        about.st_ctime_nsec as _,
    ])
}

fn mixed(parts: [u64; 4]) -> u64 {
    parts.into_iter().fold(0, |sum: u64, part| {
        (sum.rotate_left(23) ^ part).wrapping_mul(0x9e37_79b9_7f4a_7c15)
    })
}

pub(crate) fn exists(path: &Path) -> bool {
    path.symlink_metadata().is_ok()
}

/// Whether `path` is a folder, and not a link to one.
pub(crate) fn is_folder(path: &Path) -> bool {
    path.symlink_metadata().is_ok_and(|about| about.is_dir())
}

/// How long ago a file was last written.
pub(crate) fn age(path: &Path) -> Duration {
    let modified = path.metadata().and_then(|about| about.modified());
    modified
        .ok()
        .and_then(|time| time.elapsed().ok())
        .unwrap_or_default()
}

/// What a folder holds; nothing if it cannot be read.
pub(crate) fn children(dir: &Path) -> Vec<PathBuf> {
    dir.read_dir()
        .into_iter()
        .flatten()
        .flatten()
        .map(|entry| entry.path())
        .collect()
}

pub(crate) fn name_of(path: &Path) -> &str {
    path.file_name().and_then(OsStr::to_str).unwrap_or_default()
}

/// The paths in the output of a git command that was given `-z`.
pub(crate) fn listed_paths(output: &[u8]) -> impl Iterator<Item = &Path> {
    let fields = output
        .split(|byte| *byte == 0)
        .filter(|field| !field.is_empty());
    fields.map(|field| Path::new(OsStr::from_bytes(field.strip_suffix(b"/").unwrap_or(field))))
}

/// Visits `start`, and below each folder for which `visit` says so. Paths are relative to `root`,
/// parents come first, and links are not followed.
pub(crate) fn walk(
    root: &Path,
    start: &Path,
    visit: &mut dyn FnMut(&Path, &Metadata) -> io::Result<bool>,
) -> io::Result<()> {
    let Ok(about) = root.join(start).symlink_metadata() else {
        return Ok(());
    };
    let mut folders =
        Vec::from_iter((visit(start, &about)? && about.is_dir()).then(|| start.to_owned()));
    while let Some(folder) = folders.pop() {
        for entry in fs_err::read_dir(root.join(&folder))? {
            let entry = entry?;
            let (path, about) = (folder.join(entry.file_name()), entry.metadata()?);
            if visit(&path, &about)? && about.is_dir() {
                folders.push(path);
            }
        }
    }
    Ok(())
}

/// What `describe` makes of `start` and all below it, read on every core. A folder for which it
/// returns nothing is not entered. Parents come first, and links are not followed.
pub(crate) fn survey<T: Send>(
    root: &Path,
    start: &Path,
    describe: &(impl Fn(&Path, &Metadata) -> Option<T> + Sync),
) -> io::Result<Vec<T>> {
    let Ok(about) = root.join(start).symlink_metadata() else {
        return Ok(Vec::new());
    };
    let mut found = Vec::from_iter(describe(start, &about));
    let mut level = Vec::from_iter((about.is_dir() && !found.is_empty()).then(|| start.to_owned()));
    let read = |folder: &PathBuf| -> io::Result<_> {
        let (mut found, mut folders) = (Vec::new(), Vec::new());
        for entry in fs_err::read_dir(root.join(folder))? {
            let entry = entry?;
            let (path, about) = (folder.join(entry.file_name()), entry.metadata()?);
            if let Some(description) = describe(&path, &about) {
                found.push(description);
                folders.extend(about.is_dir().then_some(path));
            }
        }
        Ok((found, folders))
    };
    while !level.is_empty() {
        let listings: Vec<_> = level.par_iter().map(read).collect::<io::Result<_>>()?;
        level.clear();
        for (descriptions, folders) in listings {
            found.extend(descriptions);
            level.extend(folders);
        }
    }
    Ok(found)
}

/// The files and links at or below `start`.
pub(crate) fn files_below(root: &Path, start: &Path) -> io::Result<Vec<(PathBuf, Metadata)>> {
    let mut files = survey(root, start, &|path, about| {
        Some((path.to_owned(), about.clone()))
    })?;
    files.retain(|(_, about)| about.is_file() || about.is_symlink());
    Ok(files)
}

/// Deletes whatever is at `path`, read-only folders included.
pub(crate) fn remove(path: &Path) -> io::Result<()> {
    let attempt = || {
        if is_folder(path) {
            fs_err::remove_dir_all(path)
        } else {
            fs_err::remove_file(path)
        }
    };
    match attempt() {
        Err(_) if !exists(path) => Ok(()),
        Err(error) if error.kind() == io::ErrorKind::PermissionDenied => {
            walk(path, Path::new(""), &mut |below, about| {
                if about.is_dir() {
                    fs_err::set_permissions(path.join(below), Permissions::from_mode(0o700))?;
                }
                Ok(true)
            })?;
            attempt()
        }
        removed => removed,
    }
}

/// Makes the folders above `path`, none of which may be a link that leads out of `root`.
pub(crate) fn make_parents(root: &Path, path: &Path) -> io::Result<()> {
    let mut folder = root.to_owned();
    for part in path.parent().into_iter().flat_map(Path::components) {
        folder.push(part);
        if part.as_os_str() == ".."
            || !folder.starts_with(root)
            || (exists(&folder) && !is_folder(&folder))
        {
            return Err(io::Error::other(format!(
                "{} is not a folder of the checkout",
                folder.display()
            )));
        }
        fs_err::create_dir_all(&folder)?;
    }
    Ok(())
}

/// Copies a file with its mode, by reflink where possible, and gives it the time `modified`.
pub(crate) fn copy_file(from: &Path, to: &Path, modified: SystemTime) -> io::Result<()> {
    reflink_copy::reflink_or_copy(from, to)?;
    File::open(to)?.set_modified(modified)
}

/// Calls `work` on batches of `items`, on every core, and stops at the first error.
pub(crate) fn in_parallel<T: Sync>(
    items: &[T],
    work: impl Fn(&[T]) -> io::Result<()> + Sync + Send,
) -> io::Result<()> {
    items.par_chunks(BATCH).try_for_each(work)
}

/// A lock on a file or folder, which the kernel frees when its owner dies.
#[derive(Debug)]
pub(crate) struct Lock(File);

impl Lock {
    pub(crate) fn wait(path: &Path) -> io::Result<Self> {
        let file = fs_err::File::open(path)?.into_file();
        file.lock()?;
        Ok(Self(file))
    }

    pub(crate) fn shared(path: &Path) -> io::Result<Self> {
        let file = fs_err::File::open(path)?.into_file();
        file.lock_shared()?;
        Ok(Self(file))
    }

    /// None if it is held, or gone.
    pub(crate) fn take(path: &Path) -> Option<Self> {
        Self::within(path, Duration::ZERO)
    }

    pub(crate) fn within(path: &Path, limit: Duration) -> Option<Self> {
        let file = File::open(path).ok()?;
        let started = Instant::now();
        loop {
            match file.try_lock() {
                // Whoever held it may have moved it away meanwhile.
                Ok(()) => return exists(path).then_some(Self(file)),
                Err(TryLockError::WouldBlock) if started.elapsed() < limit => {
                    std::thread::sleep(Duration::from_millis(2))
                }
                Err(_) => return None,
            }
        }
    }
}

impl Drop for Lock {
    /// Closing is not enough while another thread is between `fork` and `exec`.
    fn drop(&mut self) {
        let _ = self.0.unlock();
    }
}
