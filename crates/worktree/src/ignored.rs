//! A checkout's ignored paths, remembered for as long as no file comes or goes.
//!
//! Asking git costs half a `git status`. Checking the memo costs one `stat` a folder.

use std::collections::HashSet;
use std::io::Read;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use ibni_git::Repo;
use serde::{Deserialize, Serialize};

use crate::{Result, Workshop, disk, record};

pub(crate) const INCLUDE_FILE: &str = ".worktreeinclude";

/// File times lag the clock by up to a tick.
const TICK: Duration = Duration::from_millis(20);

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Ignored {
    /// Files, and folders ending in `/`.
    pub(crate) paths: Vec<String>,
    /// Where the `.worktreeinclude` files are.
    pub(crate) include_files: Vec<PathBuf>,
    /// Each folder that is not ignored, with its stamp and a digest of its names.
    folders: Vec<(PathBuf, u64, u64)>,
    /// Each file of ignore rules, with its stamp.
    rules: Vec<(PathBuf, Option<u64>)>,
    /// The start of the index, which counts the tracked files.
    index_header: [u8; 12],
}

impl Workshop<'_> {
    pub(crate) fn ignored(&self) -> Result<Ignored> {
        if self.repo.is_bare() {
            return Ok(Ignored::default());
        }
        let file = self.area("ignored")?.join(record::digest_bytes(
            self.repo.root().as_os_str().as_encoded_bytes(),
        ));
        if let Some(memo) = record::recall::<Ignored>(&file).filter(|memo| memo.holds(self.repo)) {
            return Ok(memo);
        }
        let (found, is_settled) = Ignored::find(self.repo)?;
        if is_settled {
            // It is only a memo, and a folder's name may not be text.
            let _ = record::write(&file, &found);
        }
        Ok(found)
    }
}

impl Ignored {
    /// Also says whether nothing changed meanwhile.
    fn find(repo: &Repo) -> Result<(Self, bool)> {
        let started = SystemTime::now() - TICK;
        let mut found = Self {
            index_header: index_header(repo),
            paths: repo.ignored()?,
            ..Self::default()
        };
        // Git also lists a folder that merely holds nothing but ignored files.
        let parents: HashSet<_> = found
            .paths
            .iter()
            .flat_map(|path| Path::new(path).ancestors().skip(1))
            .map(Path::to_owned)
            .collect();
        found
            .paths
            .retain(|path| !parents.contains(Path::new(path)));
        let skipped: HashSet<_> = found.paths.iter().map(PathBuf::from).collect();

        let mut is_settled = true;
        let mut stamp = |path: &Path| {
            let about = repo.root().join(path).metadata().ok()?;
            let changed = SystemTime::UNIX_EPOCH
                + Duration::new(about.ctime() as u64, about.ctime_nsec() as u32);
            let coarseness = Duration::from_secs(if about.ctime_nsec() == 0 { 2 } else { 0 });
            is_settled &= changed + coarseness < started;
            Some(disk::stamp(&about))
        };
        let mut rules = personal_rules(repo);
        let mut pending = vec![PathBuf::new()];
        while let Some(folder) = pending.pop() {
            let entries = entries(&repo.root().join(&folder));
            let is_other_repository =
                folder != Path::new("") && entries.iter().any(|(name, _)| name == ".git");
            for (name, is_dir) in entries.iter().filter(|_| !is_other_repository) {
                match name.to_str() {
                    Some(".git") => {}
                    Some(".gitignore") => rules.push(folder.join(name)),
                    Some(INCLUDE_FILE) => found.include_files.push(folder.join(name)),
                    _ if *is_dir && !skipped.contains(&folder.join(name)) => {
                        pending.push(folder.join(name))
                    }
                    _ => {}
                }
            }
            let stamp = stamp(&folder).unwrap_or_default();
            found.folders.push((folder, stamp, names_digest(&entries)));
        }
        found.rules = rules
            .into_iter()
            .map(|path| (path.clone(), stamp(&path)))
            .collect();
        Ok((found, is_settled))
    }

    fn holds(&self, repo: &Repo) -> bool {
        let stamp = |path: &Path| {
            repo.root()
                .join(path)
                .metadata()
                .ok()
                .map(|about| disk::stamp(&about))
        };
        // An editor that saves by renaming changes the folder's stamp, but not its names.
        let same_names = |(folder, known, names): &(PathBuf, u64, u64)| {
            stamp(folder) == Some(*known)
                || names_digest(&entries(&repo.root().join(folder))) == *names
        };
        self.index_header == index_header(repo)
            && self.rules.iter().all(|(path, known)| stamp(path) == *known)
            && self.folders.iter().all(same_names)
    }
}

fn personal_rules(repo: &Repo) -> Vec<PathBuf> {
    let named = repo
        .library()
        .config()
        .and_then(|config| config.get_path("core.excludesFile"))
        .ok();
    let var = |name| repo.program().var(name).map(Path::new);
    let usual = [
        var("XDG_CONFIG_HOME").map(|dir| dir.join("git/ignore")),
        var("HOME").map(|dir| dir.join(".config/git/ignore")),
        var("HOME").map(|dir| dir.join(".gitconfig")),
    ];
    usual
        .into_iter()
        .chain([named, Some(repo.common_dir().join("info/exclude"))])
        .flatten()
        .collect()
}

fn index_header(repo: &Repo) -> [u8; 12] {
    let mut header = [0; 12];
    let _ = std::fs::File::open(repo.git_dir().join("index"))
        .and_then(|mut index| index.read_exact(&mut header));
    header
}

fn entries(folder: &Path) -> Vec<(std::ffi::OsString, bool)> {
    let entries = folder.read_dir().into_iter().flatten().flatten();
    entries
        .map(|entry| {
            (
                entry.file_name(),
                entry.file_type().is_ok_and(|kind| kind.is_dir()),
            )
        })
        .collect()
}

fn names_digest(entries: &[(std::ffi::OsString, bool)]) -> u64 {
    use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
    let hasher = BuildHasherDefault::<DefaultHasher>::default();
    entries
        .iter()
        .fold(0, |sum, entry| sum.wrapping_add(hasher.hash_one(entry)))
}
