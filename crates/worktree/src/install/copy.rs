//! Copies a sealed install, checking each file against the seal as it goes.

use std::fs::{File, OpenOptions, Permissions};
use std::io::{self, Read, Write};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{MetadataExt, OpenOptionsExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};

use bstr::{ByteSlice, Finder};
use ibni_ecosystem::names_own_folder;
use rustix::fs::FileType;

use super::seal::{Seal, Sealed};
use crate::disk;

/// The kind of error for an install that names its own folder.
pub(super) const NOT_PORTABLE: io::ErrorKind = io::ErrorKind::Unsupported;

/// What node-gyp leaves after a build names the folder, but nothing reads it there.
const BUILD_LEFTOVERS: [&str; 7] = [".gypi", ".mk", "Makefile", ".d", ".o", ".a", ".node"];

const BUFFER: usize = 256 << 10;

struct Copier<'a> {
    from: &'a Path,
    to: &'a Path,
    /// Looks for the donor's folder in what is copied, unless that is known not to be there.
    own_folder: Option<Finder<'a>>,
    can_reflink: AtomicBool,
}

/// Copies `products` from one checkout to another. It fails if any file is no longer as sealed,
/// or, with `search`, if one names `from` and cannot be rewritten.
pub(super) fn sealed(
    seal: &Seal,
    products: &[PathBuf],
    from: &Path,
    to: &Path,
    search: bool,
) -> io::Result<()> {
    let (folders, files): (Vec<_>, Vec<_>) = seal
        .below(products)
        .partition(|entry| FileType::from_raw_mode(entry.mode as _).is_dir());
    for product in products {
        disk::make_parents(to, product)?;
        if !folders
            .iter()
            .chain(&files)
            .any(|entry| entry.path.as_os_str() == product.as_os_str())
        {
            return Err(altered());
        }
    }
    disk::in_parallel(&folders, |batch| {
        batch
            .iter()
            .try_for_each(|folder| std::fs::create_dir_all(to.join(&folder.path)))
    })?;
    let own_folder = search.then(|| Finder::new(name_of_checkout(from)));
    let copier = Copier {
        from,
        to,
        own_folder,
        can_reflink: AtomicBool::new(true),
    };
    disk::in_parallel(&files, |batch| {
        let mut buffer = vec![0; BUFFER];
        batch
            .iter()
            .try_for_each(|entry| copier.copy(entry, &mut buffer))
    })
}

/// The end of a checkout's path, such as `trees/shop-3fa9c1d2`. It is unique, is all that differs
/// between two checkouts, and reads the same however a file quotes the path.
fn name_of_checkout(path: &Path) -> &[u8] {
    let workshop = path.ancestors().nth(2).unwrap_or(path);
    path.strip_prefix(workshop)
        .unwrap_or(path)
        .as_os_str()
        .as_bytes()
}

pub(super) fn altered() -> io::Error {
    io::Error::other("a file changed after it was installed")
}

impl Copier<'_> {
    /// A file's stamp is checked after it is copied, so that a write during the copy shows too.
    fn copy(&self, entry: &Sealed, buffer: &mut [u8]) -> io::Result<()> {
        let (from, to) = (self.from.join(&entry.path), self.to.join(&entry.path));
        let about = match FileType::from_raw_mode(entry.mode as _) {
            FileType::Symlink => {
                let target = from.read_link()?;
                self.search(target.as_os_str().as_bytes())?;
                std::os::unix::fs::symlink(target, to)?;
                from.symlink_metadata()?
            }
            FileType::RegularFile if names_own_folder(&entry.path) => {
                let text = std::fs::read(&from)?
                    .replace(name_of_checkout(self.from), name_of_checkout(self.to));
                create(&to, entry.mode)?.write_all(&text)?;
                from.symlink_metadata()?
            }
            FileType::RegularFile => {
                let mut source = File::open(&from)?;
                let is_searched = self.own_folder.is_some()
                    && !BUILD_LEFTOVERS
                        .iter()
                        .any(|end| disk::name_of(&from).ends_with(end));
                let copy = if self.reflink(&from, &to) {
                    None
                } else {
                    Some(create(&to, entry.mode)?)
                };
                if copy.is_some() || is_searched {
                    self.stream(&mut source, copy, is_searched, buffer)?;
                }
                source.metadata()?
            }
            _ => return Ok(()),
        };
        if entry.matches(&about) {
            Ok(())
        } else {
            Err(altered())
        }
    }

    fn reflink(&self, from: &Path, to: &Path) -> bool {
        let worked =
            self.can_reflink.load(Ordering::Relaxed) && reflink_copy::reflink(from, to).is_ok();
        self.can_reflink.store(worked, Ordering::Relaxed);
        worked
    }

    fn stream(
        &self,
        source: &mut File,
        mut copy: Option<File>,
        is_searched: bool,
        buffer: &mut [u8],
    ) -> io::Result<()> {
        // The end of each piece stays in the buffer, so that a path is found across two pieces.
        let mut kept = 0;
        loop {
            let end = kept + source.read(&mut buffer[kept..])?;
            if end == kept {
                return Ok(());
            }
            copy.iter_mut()
                .try_for_each(|copy| copy.write_all(&buffer[kept..end]))?;
            if is_searched {
                self.search(&buffer[..end])?;
                kept = end.min(self.from.as_os_str().len());
                buffer.copy_within(end - kept..end, 0);
            }
        }
    }

    fn search(&self, bytes: &[u8]) -> io::Result<()> {
        match self
            .own_folder
            .as_ref()
            .and_then(|finder| finder.find(bytes))
        {
            Some(_) => Err(NOT_PORTABLE.into()),
            None => Ok(()),
        }
    }
}

fn create(path: &Path, mode: u32) -> io::Result<File> {
    let file = OpenOptions::new()
        .write(true)
        .create_new(true)
        .mode(mode & 0o777)
        .open(path)?;
    // The usual umask leaves these modes alone.
    if mode & 0o022 != 0 && file.metadata()?.mode() != mode {
        file.set_permissions(Permissions::from_mode(mode & 0o777))?;
    }
    Ok(file)
}
