//! Finds what a command made, by looking before and after.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use ibni_git::GitCommand;

use crate::{Result, disk};

pub(super) struct Untracked<'a> {
    root: &'a Path,
    git: &'a dyn Fn() -> GitCommand,
    /// Products and caches. What happens inside them is their own business.
    spoken_for: HashSet<PathBuf>,
    /// Whatever else was there at the start, such as an env file or a cache's parent folder.
    present: HashSet<PathBuf>,
}

impl<'a> Untracked<'a> {
    pub(super) fn new<'b>(
        root: &'a Path,
        git: &'a dyn Fn() -> GitCommand,
        spoken_for: impl Iterator<Item = &'b PathBuf>,
    ) -> Self {
        Self {
            root,
            git,
            spoken_for: spoken_for.cloned().collect(),
            present: HashSet::new(),
        }
    }

    pub(super) fn note_present(&mut self) -> Result<()> {
        self.present = self.unknown_paths(true)?.into_iter().collect();
        Ok(())
    }

    /// What has appeared since the last look. A new folder is one path.
    pub(super) fn new_paths(&mut self) -> Result<Vec<PathBuf>> {
        let paths = self.unknown_paths(false)?;
        self.spoken_for.extend(paths.iter().cloned());
        Ok(paths)
    }

    fn unknown_paths(&self, with_contents: bool) -> Result<Vec<PathBuf>> {
        let listing = (self.git)()
            .args(["ls-files", "-z", "--others", "--directory"])
            .bytes()?;
        let mut paths = Vec::new();
        for start in disk::listed_paths(&listing) {
            disk::walk(self.root, start, &mut |path, _| {
                if self.spoken_for.contains(path) {
                    return Ok(false);
                }
                let is_known = self.present.contains(path);
                paths.extend((!is_known).then(|| path.to_owned()));
                Ok(is_known || with_contents)
            })?;
        }
        Ok(paths)
    }
}
