//! Reading trees without checking them out.

use std::collections::BTreeMap;
use std::path::Path;
use std::time::Duration;

use git2::{Object, ObjectType, Oid};

use crate::repo::found;
use crate::{GitError, Repo, TreeId};

const FOLDER: i32 = 0o040_000;
const SUBMODULE: i32 = 0o160_000;

/// One name in a folder of a tree.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TreeEntry {
    /// Its name.
    pub name: String,
    /// Whether it is a folder.
    pub is_dir: bool,
}

/// A file, link or submodule that is not the same in two trees.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Difference {
    /// Its path from the root.
    pub path: String,
    /// Its mode and object in the first tree.
    pub old: Option<(i32, String)>,
    /// Its mode and object in the second.
    pub new: Option<(i32, String)>,
}

impl Difference {
    /// Whether it is a submodule in the second tree.
    pub fn is_submodule(&self) -> bool {
        matches!(self.new, Some((SUBMODULE, _)))
    }
}

type Side = Option<(i32, Oid)>;

impl Repo {
    /// The names in a folder of a tree; none if there is no such folder. `""` is the root.
    pub fn list(&self, tree: &TreeId, dir: &str) -> Result<Vec<TreeEntry>, GitError> {
        let object = self.object_at(tree, dir)?;
        let entries = object.iter().filter_map(Object::as_tree).flatten();
        let entry = |entry: git2::TreeEntry<'_>| TreeEntry {
            name: String::from_utf8_lossy(entry.name_bytes()).into_owned(),
            is_dir: entry.filemode() == FOLDER,
        };
        Ok(entries.map(entry).collect())
    }

    /// A file of a tree, as git stores it.
    pub fn read(&self, tree: &TreeId, path: &str) -> Result<Option<Vec<u8>>, GitError> {
        let object = self.object_at(tree, path)?;
        Ok(object
            .as_ref()
            .and_then(Object::as_blob)
            .map(|blob| blob.content().to_vec()))
    }

    /// Whether a tree has a file at `path`, without reading it.
    pub fn has_file(&self, tree: &TreeId, path: &str) -> Result<bool, GitError> {
        let (dir, name) = path.rsplit_once('/').unwrap_or(("", path));
        let folder = self.object_at(tree, dir)?;
        let entry = folder
            .as_ref()
            .and_then(Object::as_tree)
            .and_then(|folder| folder.get_name(name));
        Ok(entry.is_some_and(|entry| entry.kind() == Some(ObjectType::Blob)))
    }

    /// The tree with nothing in it.
    pub fn empty_tree(&self) -> Result<TreeId, GitError> {
        Ok(self.git_private(["mktree"]).text()?.into())
    }

    /// What differs between two trees, by path. The cost follows the difference, not the trees.
    /// With no `old` tree, everything differs.
    pub fn differences(
        &self,
        old: Option<&TreeId>,
        new: &TreeId,
    ) -> Result<Vec<Difference>, GitError> {
        let mut differences = Vec::new();
        self.walk(old, new, &mut |path, old, new| {
            let file = |side: Side| {
                side.filter(|(mode, _)| *mode != FOLDER)
                    .map(|(mode, id)| (mode, id.to_string()))
            };
            let (old, new) = (file(old), file(new));
            if old != new {
                differences.push(Difference {
                    path: path.to_owned(),
                    old,
                    new,
                });
            }
            Ok(())
        })?;
        Ok(differences)
    }

    /// Copies whatever `tree` does not share with `base` to the private folder, so that the
    /// snapshot can still be read after its branch is deleted and the repository is pruned.
    pub fn keep(&self, tree: &TreeId, base: Option<&TreeId>) -> Result<(), GitError> {
        let Some(dir) = self.private_objects() else {
            return Ok(());
        };
        let mut lacking = Vec::new();
        let private = git2::Odb::new_ext(self.inner.object_format())?;
        private.add_disk_alternate(&dir.to_string_lossy())?;
        self.walk(base, tree, &mut |_, _, new| {
            lacking.extend(
                new.filter(|(mode, id)| *mode != SUBMODULE && !private.exists(*id))
                    .map(|(_, id)| id),
            );
            Ok(())
        })?;
        if !lacking.is_empty() {
            let ids: String = lacking.iter().map(|id| format!("{id}\n")).collect();
            fs_err::create_dir_all(dir.join("pack"))?;
            let pack = self.git_private(["pack-objects", "--quiet", "--window=0"]);
            pack.arg(dir.join("pack/pack")).stdin(ids).run()?;
        }
        Ok(())
    }

    fn object_at(&self, tree: &TreeId, path: &str) -> Result<Option<Object<'_>>, GitError> {
        let mut object = self.object(self.oid(tree.as_str())?)?;
        for name in Path::new(path) {
            let entry = object
                .as_tree()
                .and_then(|folder| folder.get_name_bytes(name.as_encoded_bytes()));
            let Some(id) = entry
                .filter(|entry| entry.filemode() != SUBMODULE)
                .map(|entry| entry.id())
            else {
                return Ok(None);
            };
            object = self.object(id)?;
        }
        Ok(Some(object))
    }

    fn object(&self, id: Oid) -> Result<Object<'_>, GitError> {
        if let Some(object) = found(self.inner.find_object(id, None))? {
            return Ok(object);
        }
        // Only the git program can fetch what a partial clone left out.
        self.git(["cat-file", "-e", &id.to_string()])
            .timeout(Duration::from_secs(120))
            .output()?;
        Ok(self.inner.find_object(id, None)?)
    }

    /// Visits every path whose entry differs, folders and the root included.
    fn walk(
        &self,
        old: Option<&TreeId>,
        new: &TreeId,
        visit: &mut dyn FnMut(&str, Side, Side) -> Result<(), GitError>,
    ) -> Result<(), GitError> {
        let root = |tree: &TreeId| self.oid(tree.as_str()).map(|id| (FOLDER, id));
        let mut pending = vec![(String::new(), old.map(root).transpose()?, Some(root(new)?))];
        while let Some((path, old, new)) = pending.pop() {
            if old == new {
                continue;
            }
            visit(&path, old, new)?;
            let mut children: BTreeMap<Vec<u8>, [Side; 2]> = BTreeMap::new();
            for (index, side) in [old, new].into_iter().enumerate() {
                if let Some((FOLDER, id)) = side {
                    for entry in self
                        .object(id)?
                        .peel(ObjectType::Tree)?
                        .as_tree()
                        .into_iter()
                        .flatten()
                    {
                        children.entry(entry.name_bytes().to_vec()).or_default()[index] =
                            Some((entry.filemode(), entry.id()));
                    }
                }
            }
            let slash = if path.is_empty() { "" } else { "/" };
            for (name, [old, new]) in children
                .into_iter()
                .rev()
                .filter(|(_, [old, new])| old != new)
            {
                pending.push((
                    format!("{path}{slash}{}", String::from_utf8_lossy(&name)),
                    old,
                    new,
                ));
            }
        }
        Ok(())
    }
}
