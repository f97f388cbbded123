//! Surveys of a base, kept for a day so that every task from that base shares them.

use std::path::{Path, PathBuf};
use std::time::Duration;

use ibni_browser_qa::Survey;

use crate::Result;

const DAY: Duration = Duration::from_secs(24 * 60 * 60);

/// The surveys with one key. Each is a folder, named by the key and then by what it visited.
pub(super) struct Bases {
    root: PathBuf,
    key: String,
}

impl Bases {
    pub(super) fn open(root: PathBuf, key: String) -> Result<Self> {
        fs_err::create_dir_all(&root)?;
        // A day later than they stop being offered, so that none goes while a run is reading it.
        for entry in fs_err::read_dir(&root)?.flatten() {
            if age(&entry.path()).is_some_and(|age| age > 2 * DAY) {
                let _ = std::fs::remove_dir_all(entry.path());
            }
        }
        Ok(Self { root, key })
    }

    /// Everything known of this base.
    pub(super) fn all(&self) -> Result<Option<Survey>> {
        let mut folders: Vec<_> = fs_err::read_dir(&self.root)?
            .flatten()
            .map(|entry| entry.file_name())
            .collect();
        folders.retain(|name| name.to_string_lossy().starts_with(&self.key));
        folders.sort();
        Ok(folders
            .iter()
            .filter_map(|name| fresh(&self.root.join(name)))
            .reduce(Survey::absorb))
    }

    pub(super) fn get(&self, visited: &str) -> Option<Survey> {
        fresh(&self.folder(visited))
    }

    /// Moves the survey in `dir` here, and returns it from wherever it then is.
    pub(super) fn keep(&self, visited: &str, dir: &Path, survey: Survey) -> Result<Survey> {
        let folder = self.folder(visited);
        if age(&folder).is_some_and(|age| age > DAY) {
            let _ = std::fs::remove_dir_all(&folder);
        }
        // The move fails if another run got there first, and then theirs stays.
        match survey.is_worth_keeping() && std::fs::rename(dir, &folder).is_ok() {
            true => Ok(Survey::load(&folder)?),
            false => Ok(survey),
        }
    }

    fn folder(&self, visited: &str) -> PathBuf {
        self.root.join(format!("{}-{visited}", self.key))
    }
}

fn age(folder: &Path) -> Option<Duration> {
    folder.metadata().ok()?.modified().ok()?.elapsed().ok()
}

/// One that cannot be read is simply taken again.
fn fresh(folder: &Path) -> Option<Survey> {
    Survey::load(folder)
        .ok()
        .filter(|_| age(folder).is_some_and(|age| age <= DAY))
}
