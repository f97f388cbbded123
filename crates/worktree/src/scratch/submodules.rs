//! A scratch copy's submodules, each a mirror of the source checkout's own.

use std::path::{Path, PathBuf};

use ibni_git::{Repo, TreeId};

use super::mirror::Mirror;
use crate::{Result, TreeFiles, WorktreeError, checkout, disk, record};

impl Mirror {
    /// The mirror of the submodule at `path`, from the top of the scratch copy.
    pub(super) fn submodule(&self, path: &Path) -> Self {
        let name = format!(
            "index-{}",
            record::digest_bytes(path.as_os_str().as_encoded_bytes())
        );
        Self {
            git: self.git.clone(),
            root: self.root.join(path),
            index: self.index.with_file_name(name),
        }
    }

    /// Checks out every submodule of `tree` cleanly, and returns their paths at every depth.
    pub(super) fn check_out_submodules(
        &self,
        source: &Repo,
        tree: &TreeId,
        workshop: &Path,
    ) -> Result<Vec<PathBuf>> {
        let mut all = Vec::new();
        self.descend(Path::new(""), source, tree, workshop, &mut all)?;
        Ok(all)
    }

    fn descend(
        &self,
        folder: &Path,
        source: &Repo,
        tree: &TreeId,
        workshop: &Path,
        all: &mut Vec<PathBuf>,
    ) -> Result<()> {
        let parent = if folder == Path::new("") {
            self.clone()
        } else {
            self.submodule(folder)
        };
        for name in checkout::submodule_paths(&parent.root) {
            let Some(commit) = TreeFiles::with(source, tree, |files| files.submodule(&name))?
            else {
                continue;
            };
            let path = folder.join(&name);
            let mirror = self.submodule(&path);
            // The source's copy may hold a commit that no remote has yet.
            let own = source.root().join(&name);
            let own = Repo::discover(source.program(), &own)
                .ok()
                .filter(|repo| repo.root() == own);
            match own.and_then(|repo| Some((repo.tree_of(&commit).ok()?, repo))) {
                Some((tree, own)) => {
                    mirror.reflect(&own, Some(&commit))?;
                    mirror.check_out(None, &tree)?;
                    mirror.clean(&[], workshop)?;
                    mirror.hand_over()?;
                    all.push(path.clone());
                    self.descend(&path, &own, &tree, workshop, all)?;
                }
                None => {
                    disk::children(&mirror.root)
                        .iter()
                        .try_for_each(|path| disk::remove(path))?;
                    let update = checkout::update_submodules(
                        parent.git.command(&parent.root, ["submodule"]),
                        &[name],
                    );
                    update.run().map_err(WorktreeError::Submodules)?;
                    let cloned = Repo::discover(&self.git, &mirror.root)?;
                    disk::remove(&mirror.index)?;
                    fs_err::copy(cloned.git_dir().join("index"), &mirror.index)?;
                    all.push(path);
                }
            }
        }
        Ok(())
    }
}
