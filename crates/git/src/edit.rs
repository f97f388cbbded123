//! Making a tree from another one, with nothing checked out.

use std::collections::BTreeMap;
use std::path::Path;

use crate::{GitError, Repo, TreeId};

const FILE: i32 = 0o100_644;
const FOLDER: i32 = 0o040_000;
const SUBMODULE: i32 = 0o160_000;

/// Paths, each with its new mode and object, or with nothing to remove it.
pub type TreeEdits = BTreeMap<String, Option<(i32, String)>>;

impl Repo {
    /// Stores new content for a path of `tree`, and returns its entry for [`Repo::edit_tree`].
    pub fn store_file(
        &self,
        tree: &TreeId,
        path: &str,
        content: &[u8],
    ) -> Result<(i32, String), GitError> {
        let root = self.inner.find_tree(self.oid(tree.as_str())?)?;
        let mode = root.get_path(Path::new(path)).map(|entry| entry.filemode());
        let store = self.git_private(["hash-object", "-w", "--no-filters", "--stdin"]);
        Ok((mode.unwrap_or(FILE), store.stdin(content).text()?))
    }

    /// `tree` with some paths replaced or removed. The cost follows the edits, not the tree.
    pub fn edit_tree(&self, tree: &TreeId, edits: &TreeEdits) -> Result<TreeId, GitError> {
        let edited = self.edit_folder(Some(tree.as_str()), edits)?;
        Ok(match edited {
            Some(id) => id.into(),
            None => self.git_private(["mktree"]).text()?.into(),
        })
    }

    /// `tree` with a unified diff applied. Its paths are relative to `folder`; `""` is the root.
    pub fn patch_tree(
        &self,
        tree: &TreeId,
        folder: &str,
        patch: &[u8],
    ) -> Result<TreeId, GitError> {
        let scratch = tempfile::tempdir()?;
        let git = |args: &[&str]| {
            let command = self.git_private(args).config("core.splitIndex=false");
            let command = command.config("core.hooksPath=/dev/null");
            command.env("GIT_INDEX_FILE", scratch.path().join("index"))
        };
        git(&["read-tree", tree.as_str()]).run()?;
        git(&["apply", "--cached", "--recount", "--unidiff-zero"])
            .args(["--ignore-whitespace", "--whitespace=nowarn"])
            .args((!folder.is_empty()).then(|| format!("--directory={folder}")))
            .stdin(patch)
            .run()?;
        Ok(git(&["write-tree", "--missing-ok"]).text()?.into())
    }

    /// The edited folder's id; none if nothing is left in it.
    fn edit_folder(&self, id: Option<&str>, edits: &TreeEdits) -> Result<Option<String>, GitError> {
        let mut entries = BTreeMap::new();
        if let Some(id) = id {
            for entry in &self.inner.find_tree(self.oid(id)?)? {
                let object = (entry.filemode(), entry.id().to_string());
                entries.insert(entry.name_bytes().to_vec(), object);
            }
        }
        let mut below: BTreeMap<&str, TreeEdits> = BTreeMap::new();
        for (path, object) in edits {
            match (path.split_once('/'), object) {
                (Some((name, rest)), _) => {
                    let edits = below.entry(name).or_default();
                    edits.insert(rest.to_owned(), object.clone());
                }
                (None, Some(object)) => drop(entries.insert(path.clone().into(), object.clone())),
                (None, None) => drop(entries.remove(path.as_bytes())),
            }
        }
        for (name, edits) in below {
            let folder = entries.get(name.as_bytes());
            let folder = folder.filter(|(mode, _)| *mode == FOLDER).cloned();
            match self.edit_folder(folder.as_ref().map(|(_, id)| id.as_str()), &edits)? {
                Some(id) => drop(entries.insert(name.into(), (FOLDER, id))),
                // A file may just have taken the emptied folder's name.
                None if folder.is_none() => {}
                None => drop(entries.remove(name.as_bytes())),
            }
        }
        if entries.is_empty() {
            return Ok(None);
        }
        let mut listing = Vec::new();
        for (name, (mode, id)) in entries {
            let kind = match mode {
                FOLDER => "tree",
                SUBMODULE => "commit",
                _ => "blob",
            };
            listing.extend([format!("{mode:06o} {kind} {id}\t").as_bytes(), &name, b"\0"].concat());
        }
        let make = self.git_private(["mktree", "-z", "--missing"]);
        make.stdin(listing).text().map(Some)
    }
}
