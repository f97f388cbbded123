//! A list of every file that an install made, by which any later change to one shows.

use std::collections::HashMap;
use std::ffi::OsStr;
use std::fs::Metadata;
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use bstr::ByteSlice;
use ibni_ecosystem::is_install_memo;
use rayon::prelude::*;
use rustix::fs::{AtFlags, Mode, OFlags, open, statat};

use crate::site::Site;
use crate::{disk, record};

const FILE: &str = "seal";
const HEADER: &[u8] = b"ibni seal 1\n";

/// Parents come before their children.
pub(super) struct Seal(pub(super) Vec<Sealed>);

pub(super) struct Sealed {
    pub(super) path: PathBuf,
    pub(super) mode: u32,
    stamp: u64,
}

/// The stamp of what may change without harm.
const ANY: u64 = 0;

impl Sealed {
    /// A folder's own times change when a cache is made in it, so they do not count.
    fn of(path: &Path, about: &Metadata) -> Self {
        let may_change = about.is_dir() || is_install_memo(path);
        Self {
            path: path.to_owned(),
            mode: about.mode(),
            stamp: if may_change { ANY } else { disk::stamp(about) },
        }
    }

    pub(super) fn matches(&self, about: &Metadata) -> bool {
        self.is(about.mode(), disk::stamp(about))
    }

    fn is(&self, mode: u32, stamp: u64) -> bool {
        self.mode == mode && (self.stamp == ANY || self.stamp == stamp)
    }

    fn folder_and_name(&self) -> (&OsStr, &OsStr) {
        let path = self.path.as_os_str().as_bytes();
        let (folder, name) = path.rsplit_once_str("/").unwrap_or((b"", path));
        (OsStr::from_bytes(folder), OsStr::from_bytes(name))
    }
}

fn is_among(paths: &[PathBuf], path: &Path) -> bool {
    paths
        .iter()
        .any(|known| known.as_os_str() == path.as_os_str())
}

impl Seal {
    /// Seals `products`. A file that is a hard link, as into a package manager's store, is first
    /// replaced by a copy, so that an edit here can reach nothing else.
    pub(super) fn of<'a>(
        root: &Path,
        products: impl Iterator<Item = &'a PathBuf>,
        caches: &[PathBuf],
    ) -> io::Result<Self> {
        let describe = |path: &Path, about: &Metadata| {
            let is_linked = about.is_file() && about.nlink() > 1;
            (!is_among(caches, path)).then(|| (Sealed::of(path, about), is_linked))
        };
        let mut entries = Vec::new();
        for product in products {
            entries.extend(disk::survey(root, product, &describe)?);
        }
        let own = |(entry, is_linked): (Sealed, bool)| match is_linked {
            true => unlink_from_others(&root.join(&entry.path))
                .map(|about| Sealed::of(&entry.path, &about)),
            false => Ok(entry),
        };
        Ok(Self(
            entries
                .into_par_iter()
                .map(own)
                .collect::<io::Result<_>>()?,
        ))
    }

    /// The entries at or below any of `products`.
    pub(super) fn below<'a>(&'a self, products: &'a [PathBuf]) -> impl Iterator<Item = &'a Sealed> {
        self.0.iter().filter(|entry| {
            let path = entry.path.as_os_str().as_bytes();
            products
                .iter()
                .filter_map(|product| path.strip_prefix(product.as_os_str().as_bytes()))
                .any(|rest| matches!(rest, [] | [b'/', ..]))
        })
    }

    /// Whether every file of `products` is still as it was sealed.
    pub(super) fn holds(&self, root: &Path, products: &[PathBuf]) -> bool {
        let entries: Vec<_> = self
            .below(products)
            .map(|entry| (entry.folder_and_name(), entry))
            .collect();
        // Looking a name up in an open folder costs half as much as following a whole path.
        entries
            .par_chunk_by(|((a, _), _), ((b, _), _)| a == b)
            .all(|siblings| {
                let ((folder, _), _) = siblings[0];
                let flags = OFlags::DIRECTORY | OFlags::CLOEXEC;
                open(root.join(folder), flags, Mode::empty()).is_ok_and(|folder| {
                    siblings.iter().all(|((_, name), sealed)| {
                        statat(&folder, *name, AtFlags::SYMLINK_NOFOLLOW).is_ok_and(|about| {
                            sealed.is(about.st_mode as _, disk::stamp_of_stat(&about))
                        })
                    })
                })
            })
    }

    /// Deletes additions, and returns the products in which a sealed file changed or went.
    pub(super) fn restore(
        &self,
        root: &Path,
        products: &[PathBuf],
        caches: &[PathBuf],
    ) -> io::Result<Vec<PathBuf>> {
        let mut unseen: HashMap<_, _> = self
            .0
            .iter()
            .map(|entry| (entry.path.as_os_str(), entry))
            .collect();
        for product in products {
            disk::walk(root, product, &mut |path, about| {
                if let Some(entry) = unseen.get(path.as_os_str()) {
                    return Ok(entry.matches(about) && unseen.remove(path.as_os_str()).is_some());
                }
                // Python checks its byte code against the source, which is sealed.
                if !about.is_symlink()
                    && (is_among(caches, path) || path.iter().any(|part| part == "__pycache__"))
                {
                    return Ok(false);
                }
                let leads_to_cache =
                    about.is_dir() && caches.iter().any(|cache| cache.starts_with(path));
                if !leads_to_cache {
                    disk::remove(&root.join(path))?;
                }
                Ok(leads_to_cache)
            })?;
        }
        Ok(products
            .iter()
            .filter(|product| unseen.values().any(|entry| entry.path.starts_with(product)))
            .cloned()
            .collect())
    }

    pub(super) fn write(&self, site: &Site) -> io::Result<()> {
        let mut bytes = HEADER.to_vec();
        for entry in &self.0 {
            bytes.extend(entry.mode.to_le_bytes());
            bytes.extend(entry.stamp.to_le_bytes());
            bytes.extend(entry.path.as_os_str().as_bytes());
            bytes.push(0);
        }
        bytes.extend(blake3::hash(&bytes).as_bytes());
        record::replace(&site.file(FILE), &bytes)
    }

    /// None if it is missing or damaged.
    pub(super) fn read(site: &Site) -> Option<Self> {
        let bytes = std::fs::read(site.file(FILE)).ok()?;
        let (body, sum) = bytes.split_last_chunk::<32>()?;
        let mut rest = body
            .strip_prefix(HEADER)
            .filter(|_| blake3::hash(body) == *sum)?;
        let mut entries = Vec::new();
        while let Some((mode, after)) = rest.split_first_chunk() {
            let (stamp, after) = after.split_first_chunk()?;
            let (path, after) = after.split_at(after.find_byte(0)?);
            entries.push(Sealed {
                path: OsStr::from_bytes(path).into(),
                mode: u32::from_le_bytes(*mode),
                stamp: u64::from_le_bytes(*stamp),
            });
            rest = &after[1..];
        }
        Some(Self(entries))
    }
}

fn unlink_from_others(file: &Path) -> io::Result<Metadata> {
    let copy = file.with_added_extension("ibni-copy");
    disk::copy_file(file, &copy, fs_err::metadata(file)?.modified()?)?;
    fs_err::rename(copy, file)?;
    fs_err::symlink_metadata(file)
}
