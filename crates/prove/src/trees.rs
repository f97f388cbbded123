//! The trees that tests should fail on.

use std::collections::BTreeSet;

use ibni_evidence::TreeId;
use ibni_evidence::proof::Edit;
use ibni_git::{GitError, TreeEdits};

use crate::breaks::hunks;
use crate::find::{go, rust};
use crate::survey::{File, Survey};
use crate::{Change, ProveError, Role};

/// Files that make their folder a package, which its workspace may then not do without.
const MANIFESTS: &[&str] = &["Cargo.toml", "go.mod", "package.json", "pyproject.toml"];

/// A break written by the change's author: a unified diff of the change's source.
#[derive(Clone, Debug)]
pub struct Patch {
    /// What to call it in messages.
    pub name: String,
    /// The diff.
    pub diff: String,
}

/// A way to take one file's tests out of a tree.
#[derive(Clone, Copy)]
pub(crate) enum Removal {
    /// Only what other files may need stays.
    Tests,
    /// A test file is as the base has it, or is gone.
    Change,
}

/// The base's source with the change's tests.
pub(crate) struct Hybrid<'a> {
    change: Change<'a>,
    files: &'a [File],
    /// The folders, each ending in `/`, of packages that the base lacks. They are left whole.
    new_packages: Vec<&'a str>,
}

impl<'a> Hybrid<'a> {
    pub(crate) fn new(change: Change<'a>, survey: &'a Survey) -> Result<Self, GitError> {
        let mut new_packages = Vec::new();
        for file in survey.files.iter().filter(|file| file.on_base.is_none()) {
            let folder = MANIFESTS
                .iter()
                .find_map(|name| file.path.strip_suffix(name));
            if let Some(folder) = folder.filter(|folder| folder.ends_with('/'))
                && change.repo.list(change.base, folder)?.is_empty()
                && file.role != Role::Test
            {
                new_packages.push(folder);
            }
        }
        Ok(Self {
            change,
            files: &survey.files,
            new_packages,
        })
    }

    /// Whether the base has a place for the tests of `file`.
    pub(crate) fn has_room_for(&self, file: &File) -> bool {
        !self.is_in_new_package(file) && (file.role == Role::Test || file.on_base.is_some())
    }

    fn is_in_new_package(&self, file: &File) -> bool {
        self.new_packages
            .iter()
            .any(|folder| file.path.starts_with(folder))
    }

    /// With `only`, other files keep the base's tests, so that they cannot stop its build.
    pub(crate) fn tree(&self, only: Option<&str>) -> Result<TreeId, GitError> {
        let Change { repo, tree, .. } = self.change;
        let mut edits = TreeEdits::new();
        for file in self
            .files
            .iter()
            .filter(|file| !self.is_in_new_package(file))
        {
            let path = file.path.as_str();
            let left_out = only.is_some_and(|only| only != path) && !file.tests.is_empty();
            let entry = match (file.role, &file.old, &file.new) {
                (Role::Setup, ..) if file.deleted => file.on_base.clone(),
                (Role::Setup, ..) => continue,
                // The base's `mod` line may still name a Rust file that the change removed.
                (Role::Test, ..) if file.deleted && path.ends_with(".rs") => {
                    Some(repo.store_file(tree, path, b"")?)
                }
                (Role::Test, ..) if !left_out => continue,
                (Role::Test, ..) if file.on_base.is_none() && path.ends_with(".rs") => {
                    Some(repo.store_file(tree, path, b"")?)
                }
                (Role::Source, Some(old), Some(new))
                    if file.on_base.is_some() && !left_out && has_new_test_code(path, old, new) =>
                {
                    Some(repo.store_file(tree, path, &rust::graft(path, old, new))?)
                }
                _ => file.on_base.clone(),
            };
            edits.insert(path.to_owned(), entry);
        }
        repo.edit_tree(tree, &edits)
    }

    /// `tree` without the tests that the change has in `path`.
    pub(crate) fn without(
        &self,
        tree: &TreeId,
        path: &str,
        removal: Removal,
    ) -> Result<TreeId, GitError> {
        let repo = self.change.repo;
        let file = self.files.iter().find(|file| file.path == path);
        let test_file = file.filter(|file| file.role == Role::Test);
        if let (Removal::Change, Some(file)) = (removal, test_file) {
            return repo.edit_tree(tree, &[(path.to_owned(), file.on_base.clone())].into());
        }
        let mut bytes = repo.read(tree, path)?.unwrap_or_default();
        match test_file {
            None => bytes = without_test_code(path, bytes),
            Some(file) if path.ends_with(".go") => bytes = go::disable(&bytes, &file.tests),
            Some(_) => bytes.clear(),
        }
        self.change.with_file(tree, path, &bytes)
    }
}

/// Blank lines keep the numbering.
fn without_test_code(path: &str, mut bytes: Vec<u8>) -> Vec<u8> {
    for code in rust::test_code(path, &bytes).into_iter().rev() {
        bytes.splice(code.bytes, vec![b'\n'; code.lines.len() - 1]);
    }
    bytes
}

fn has_new_test_code(path: &str, old: &[u8], new: &[u8]) -> bool {
    let prints = |bytes| {
        rust::test_code(path, bytes)
            .iter()
            .map(|code| code.print)
            .collect::<Vec<_>>()
    };
    prints(old) != prints(new)
}

impl Change<'_> {
    /// `tree` with one file's content replaced.
    pub(crate) fn with_file(
        &self,
        tree: &TreeId,
        path: &str,
        content: &[u8],
    ) -> Result<TreeId, GitError> {
        let entry = self.repo.store_file(tree, path, content)?;
        self.repo
            .edit_tree(tree, &[(path.to_owned(), Some(entry))].into())
    }

    /// The change with a patch applied, provided that the patch breaks only source.
    pub fn patched(&self, patch: &Patch) -> Result<TreeId, ProveError> {
        let bad = |problem: String| ProveError::BadPatch {
            name: patch.name.clone(),
            problem,
        };
        let text = format!(
            "{}\n",
            patch
                .diff
                .trim_start_matches('\u{feff}')
                .trim_end_matches('\n')
        );
        let unix = text.replace("\r\n", "\n");
        let apply =
            |folder, diff: &String| self.repo.patch_tree(self.tree, folder, diff.as_bytes());
        let from = |folder| apply(folder, &unix).or_else(|_| apply(folder, &text));
        let tree = match from("").or_else(|first| from(self.project).map_err(|_| first)) {
            Err(GitError::Failed { message, .. }) => {
                return Err(bad(format!(
                    "does not apply to the code as it is now ({}); break the code, save the \
                     output of `git diff`, and undo the break",
                    message.replace('\n', "; ")
                )));
            }
            other => other?,
        };
        if let Some(path) = self.test_side_difference(&tree)? {
            return Err(bad(format!(
                "touches test code or its set-up, in {path}; break only the code under test"
            )));
        }
        if &tree == self.tree {
            return Err(bad(
                "changes nothing; make it break the code under test".into()
            ));
        }
        Ok(tree)
    }

    /// The edits that turn the change's source into `other`'s, leaving test code aside.
    pub(crate) fn edits_to(&self, other: &TreeId) -> Result<Vec<Edit>, GitError> {
        let mut edits = Vec::new();
        for path in self.source_differing_in(other)? {
            let read = |tree| self.repo.read(tree, &path).map(Option::unwrap_or_default);
            let [theirs, ours] =
                [read(other)?, read(self.tree)?].map(|bytes| without_test_code(&path, bytes));
            let each = hunks(theirs.trim_ascii_end(), ours.trim_ascii_end()).into_iter();
            let each = each.map(|hunk| hunk.undoing(&path, &theirs, &ours));
            edits.extend(each.filter(|edit| !(edit.from.is_empty() && edit.to.is_empty())));
        }
        Ok(edits)
    }

    pub(crate) fn source_differing_in(&self, other: &TreeId) -> Result<BTreeSet<String>, GitError> {
        let differences = self.repo.differences(Some(self.tree), other)?.into_iter();
        let paths = differences.map(|difference| difference.path);
        Ok(paths
            .filter(|path| self.role_of(path) == Role::Source)
            .collect())
    }
}
