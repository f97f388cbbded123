//! Deleting the private objects of snapshots that nothing refers to any more.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::time::Duration;

use git2::ObjectType;

use crate::{GitError, Repo, TreeId};

impl Repo {
    /// Deletes the private objects that none of `kept` needs, unless they are younger than `grace`.
    pub fn prune_private(&self, kept: &[&TreeId], grace: Duration) -> Result<(), GitError> {
        let Some(dir) = self.private_objects() else {
            return Ok(());
        };
        let is_old = |file: &PathBuf| {
            file.metadata()
                .and_then(|about| about.modified())
                .is_ok_and(|time| time.elapsed().is_ok_and(|age| age > grace))
        };
        let old: Vec<_> = entries(dir)
            .flat_map(|folder| entries(&folder).collect::<Vec<_>>())
            .filter(is_old)
            .collect();
        if old.is_empty() {
            return Ok(());
        }
        let needed = self.reachable(kept)?;
        for file in old {
            let id = file
                .strip_prefix(dir)
                .unwrap_or(&file)
                .to_string_lossy()
                .replace('/', "");
            if id.bytes().all(|byte| byte.is_ascii_hexdigit()) && !needed.contains(&id) {
                fs_err::remove_file(file)?;
            } else if file.extension().is_some_and(|extension| extension == "idx") {
                let listing = self
                    .git(["show-index"])
                    .stdin(fs_err::read(&file)?)
                    .text()?;
                if !listing.split_whitespace().any(|word| needed.contains(word)) {
                    for extension in ["idx", "pack", "rev"] {
                        // Not every release of git writes all three.
                        let _ = std::fs::remove_file(file.with_extension(extension));
                    }
                }
            }
        }
        Ok(())
    }

    fn reachable(&self, trees: &[&TreeId]) -> Result<HashSet<String>, GitError> {
        let mut seen = HashSet::new();
        let mut pending: Vec<_> = trees
            .iter()
            .filter_map(|tree| self.oid(tree.as_str()).ok())
            .collect();
        while let Some(id) = pending.pop() {
            if !seen.insert(id) {
                continue;
            }
            for entry in crate::repo::found(self.inner.find_tree(id))?
                .iter()
                .flatten()
            {
                if entry.kind() == Some(ObjectType::Tree) {
                    pending.push(entry.id());
                } else {
                    seen.insert(entry.id());
                }
            }
        }
        Ok(seen.iter().map(ToString::to_string).collect())
    }
}

fn entries(dir: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    dir.read_dir()
        .into_iter()
        .flatten()
        .flatten()
        .map(|entry| entry.path())
}
