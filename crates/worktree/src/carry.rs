//! The ignored files that a checkout cannot work without: env files, and what `.worktreeinclude` names.

use std::collections::BTreeSet;
use std::io::{self, Write};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::Path;

use ignore::gitignore::{Gitignore, GitignoreBuilder};
use serde::{Deserialize, Serialize};

use crate::event::OnEvent;
use crate::{Event, Result, Task, Workshop, WorktreeError, caches, disk, record};

const LIMIT_MB: u64 = 256;
const LINK: u32 = 0o120_000;
const KIND: u32 = 0o170_000;

/// An ignored file, as it was when a run was requested.
#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct CarriedFile {
    /// Its path from the top of the checkout.
    pub path: String,
    /// Its mode, as `stat` gives it.
    pub mode: u32,
    /// Its content; for a link, its target.
    pub bytes: Vec<u8>,
}

impl std::fmt::Debug for CarriedFile {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("CarriedFile")
            .field(&self.path)
            .finish_non_exhaustive()
    }
}

impl CarriedFile {
    /// Whether its name marks it as an env file.
    pub fn is_env(&self) -> bool {
        is_env_file(Path::new(&self.path))
    }

    /// An env file that is a link is read through it.
    fn read(root: &Path, path: &str) -> io::Result<Self> {
        let file = root.join(path);
        let (mode, bytes) = match is_kept_as_link(&file) {
            true => (LINK, fs_err::read_link(&file)?.into_os_string().into_vec()),
            false => (fs_err::metadata(&file)?.mode(), fs_err::read(&file)?),
        };
        Ok(Self {
            path: path.to_owned(),
            mode,
            bytes,
        })
    }

    /// Writes it below `root`, unless something is in its place. Says whether it did.
    pub(crate) fn place(&self, root: &Path) -> io::Result<bool> {
        let file = root.join(&self.path);
        if !make_room(root, &self.path) {
            return Ok(false);
        }
        if self.mode & KIND == LINK {
            fs_err::os::unix::fs::symlink(std::ffi::OsStr::from_bytes(&self.bytes), file)?;
        } else {
            let mut copy = fs_err::File::create_new(file)?;
            copy.set_permissions(std::fs::Permissions::from_mode(self.mode & 0o777))?;
            copy.write_all(&self.bytes)?;
        }
        Ok(true)
    }

    pub(crate) fn summary(&self) -> crate::Carried {
        crate::Carried {
            path: self.path.clone(),
            digest: record::digest_bytes(&self.bytes),
        }
    }
}

fn make_room(root: &Path, path: &str) -> bool {
    disk::make_parents(root, Path::new(path)).is_ok() && !disk::exists(&root.join(path))
}

fn is_kept_as_link(file: &Path) -> bool {
    file.is_symlink() && !(is_env_file(file) && file.is_file())
}

/// Whether a file's name marks it as an env file.
pub fn is_env_file(path: &Path) -> bool {
    let name = disk::name_of(path);
    name.starts_with(".env.")
        || name.ends_with(".env")
        || name.starts_with(".dev.vars")
        || [".envrc", ".flaskenv"].contains(&name)
}

impl Workshop<'_> {
    /// This checkout's ignored env files, and the ignored files that `.worktreeinclude` names.
    pub fn carried_files(&self) -> Result<Vec<CarriedFile>> {
        let root = self.repo.root();
        let mut size = 0;
        let mut files = Vec::new();
        for path in self.paths_to_carry(&mut |_| {})? {
            size += root.join(&path).metadata().map_or(0, |about| about.len());
            if size > LIMIT_MB << 20 {
                return Err(WorktreeError::TooMuchToCarry {
                    path,
                    limit: LIMIT_MB,
                });
            }
            files.push(CarriedFile::read(root, &path)?);
        }
        Ok(files)
    }

    pub(crate) fn paths_to_carry(&self, on_event: OnEvent) -> Result<BTreeSet<String>> {
        let root = self.repo.root();
        let ignored = self.ignored()?;
        let includes = Includes::read(root, &ignored.include_files);
        let mut paths = BTreeSet::new();
        for entry in &ignored.paths {
            let start = Path::new(entry.trim_end_matches('/'));
            if !entry.ends_with('/') && is_env_file(start) {
                paths.insert(entry.clone());
            } else if includes.names(start, entry.ends_with('/')) || includes.looks_inside(start) {
                disk::walk(root, start, &mut |path, about| {
                    if !about.is_dir()
                        && includes.names(path, false)
                        && !caches::is_dependencies(root, path)
                    {
                        paths.extend(path.to_str().map(str::to_owned));
                    }
                    Ok(about.is_dir()
                        && !caches::is_dependencies(root, path)
                        && !disk::exists(&root.join(path).join(".git")))
                })?;
            }
        }
        // The rules that named these may never have been committed.
        let carried = Task::at(self.repo)?
            .into_iter()
            .flat_map(|task| task.carried);
        paths.extend(
            carried
                .filter(|file| !file.is_settings())
                .map(|file| file.path),
        );
        paths.retain(|path| {
            let file = root.join(path);
            let leads_back = is_kept_as_link(&file) && file.read_link().is_ok_and(|target| target.starts_with(root));
            if leads_back {
                on_event(Event::Warning(format!("{path} is an absolute link into your checkout, so it was not carried; make it relative")));
            }
            !leads_back && (file.is_file() || file.is_symlink())
        });
        Ok(paths)
    }

    /// Copies files from this checkout to another, never over anything. Returns those it copied.
    pub(crate) fn carry_to(&self, root: &Path, paths: &BTreeSet<String>) -> Result<Vec<String>> {
        let mut copied = Vec::new();
        for path in paths.iter().filter(|path| make_room(root, path)) {
            let from = self.repo.root().join(path);
            if is_kept_as_link(&from) {
                CarriedFile::read(self.repo.root(), path)?.place(root)?;
            } else {
                fs_err::copy(from, root.join(path))?;
            }
            copied.push(path.clone());
        }
        Ok(copied)
    }
}

/// The `.worktreeinclude` files, deepest first, each with its text.
struct Includes(Vec<(Gitignore, String)>);

impl Includes {
    fn read(root: &Path, files: &[std::path::PathBuf]) -> Self {
        let read = |file: &std::path::PathBuf| {
            let text = String::from_utf8_lossy(&std::fs::read(root.join(file)).ok()?)
                .trim_start_matches('\u{feff}')
                .to_owned();
            let mut builder = GitignoreBuilder::new(Path::new("/").join(file.parent()?));
            for line in text.lines() {
                // Git too passes over a line that is no pattern.
                let _ = builder.add_line(None, line);
            }
            Some((builder.build().ok()?, text))
        };
        let mut all: Vec<_> = files.iter().filter_map(read).collect();
        all.sort_by_key(|(rules, _)| std::cmp::Reverse(rules.path().components().count()));
        Self(all)
    }

    fn names(&self, path: &Path, is_dir: bool) -> bool {
        let path = Path::new("/").join(path);
        let above = self
            .0
            .iter()
            .filter(|(rules, _)| path.starts_with(rules.path()));
        let mut answers = above.map(|(rules, _)| rules.matched_path_or_any_parents(&path, is_dir));
        answers
            .find(|answer| !answer.is_none())
            .is_some_and(|answer| answer.is_ignore())
    }

    /// An ignored folder may be huge, so it is searched only if a pattern goes through it by name.
    fn looks_inside(&self, folder: &Path) -> bool {
        let through = format!("{}/", disk::name_of(folder));
        self.0.iter().any(|(_, text)| text.contains(&through))
    }
}
