//! Reading a change: its tests, its source, and what it did to the base's tests.

use std::collections::{BTreeSet, HashMap};

use ibni_evidence::TreeId;
use ibni_evidence::proof::Loss;
use ibni_git::{Difference, GitError, Repo};

use crate::compare::{Placed, compare};
use crate::find::{Found, Test, find, rust};

/// What a file is to a proof.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// Code under test. It is taken from the base, and may be broken.
    Source,
    /// A test, helper or fixture. It always comes from the change.
    Test,
    /// A manifest, lockfile or runner configuration. It always comes from the change, so that new
    /// tests find their dependencies and nothing is installed again.
    Setup,
    /// Documentation or a tool's output. It is taken from the base, and never broken.
    Inert,
}

/// A change: two trees, and a way to tell what their files are for.
#[derive(Clone, Copy)]
pub struct Change<'a> {
    /// The repository, with a folder for private objects.
    pub repo: &'a Repo,
    /// The base's tree.
    pub base: &'a TreeId,
    /// The change's tree.
    pub tree: &'a TreeId,
    /// The project's folder, from the repository's root. Tests outside it are not its concern.
    pub project: &'a str,
    /// The role of a path from the repository's root.
    pub role: &'a dyn Fn(&str) -> Role,
}

impl Change<'_> {
    pub(crate) fn role_of(&self, path: &str) -> Role {
        match (self.role)(path) {
            Role::Source if rust::is_test_file(path) => Role::Test,
            role => role,
        }
    }

    fn holds(&self, path: &str) -> bool {
        std::path::Path::new(path).starts_with(self.project)
    }

    /// Whether `other` has the same tests, fixtures and dependencies; if not, a path that differs.
    pub(crate) fn test_side_difference(&self, other: &TreeId) -> Result<Option<String>, GitError> {
        for Difference { path, .. } in self.repo.differences(Some(self.tree), other)? {
            let test_code = |tree| -> Result<Vec<_>, GitError> {
                let bytes = self.repo.read(tree, &path)?.unwrap_or_default();
                Ok(rust::test_code(&path, &bytes)
                    .iter()
                    .map(|code| code.print)
                    .collect())
            };
            if matches!(self.role_of(&path), Role::Test | Role::Setup)
                || (path.ends_with(".rs") && test_code(self.tree)? != test_code(other)?)
            {
                return Ok(Some(path));
            }
        }
        Ok(None)
    }
}

/// A file that differs from the base's.
pub(crate) struct File {
    pub(crate) path: String,
    pub(crate) role: Role,
    /// Its mode and object on the base.
    pub(crate) on_base: Option<(i32, String)>,
    pub(crate) deleted: bool,
    /// Its content on the base, where it may have had another path.
    pub(crate) old: Option<Vec<u8>>,
    pub(crate) new: Option<Vec<u8>>,
    /// Its tests in the change, whether or not they changed.
    pub(crate) tests: Vec<Test>,
    /// Whether it may have new tests that only the runner can list.
    pub(crate) needs_listing: bool,
}

pub(crate) struct Survey {
    pub(crate) files: Vec<File>,
    /// Each added or altered test: its file, its place among that file's tests, whether it is new.
    pub(crate) changed: Vec<(usize, usize, bool)>,
    pub(crate) losses: Vec<Loss>,
}

impl Survey {
    pub(crate) fn of(change: &Change<'_>) -> Result<Self, GitError> {
        let differences = change.repo.differences(Some(change.base), change.tree)?;
        let moves = moves(change, &differences)?;
        let moved_away: BTreeSet<&String> = moves.values().collect();
        let (mut files, mut before, mut makers) = (Vec::new(), Vec::new(), Vec::new());
        for difference in differences {
            let is_moved_away = moved_away.contains(&difference.path);
            let old_path = moves
                .get(&difference.path)
                .unwrap_or(&difference.path)
                .clone();
            let mut file = read(change, difference, &old_path)?;
            let found = |path: &str, bytes: Option<&Vec<u8>>| {
                let may_hold = |bytes: &&Vec<u8>| match change.role_of(path) {
                    Role::Source => rust::mentions_tests(path, bytes),
                    role => role == Role::Test,
                };
                let bytes = bytes.filter(may_hold).filter(|_| change.holds(path));
                bytes.map(|bytes| find(path, bytes)).unwrap_or_default()
            };
            before.push(found(
                &old_path,
                file.old.as_ref().filter(|_| !is_moved_away),
            ));
            let after = found(&file.path, file.new.as_ref());
            file.tests = after.tests;
            makers.push(after.makers);
            files.push(file);
        }
        let known: BTreeSet<u64> = before
            .iter()
            .flat_map(|found| found.makers.clone())
            .collect();
        for (file, makers) in files.iter_mut().zip(makers) {
            file.needs_listing = !makers.is_subset(&known);
        }
        Ok(Self::comparing(files, &before))
    }

    fn comparing(files: Vec<File>, before: &[Found]) -> Self {
        let (mut old, mut new, mut places): (Vec<Placed<'_>>, Vec<Placed<'_>>, Vec<_>) =
            Default::default();
        for (index, (file, found)) in files.iter().zip(before).enumerate() {
            old.extend(found.tests.iter().map(|test| (file.path.as_str(), test)));
            new.extend(file.tests.iter().map(|test| (file.path.as_str(), test)));
            places.extend((0..file.tests.len()).map(|test| (index, test)));
        }
        let comparison = compare(&old, &new);
        let placed = |(index, new): (usize, bool)| (places[index].0, places[index].1, new);
        let changed = comparison.changed.into_iter().map(placed).collect();
        Self {
            changed,
            losses: comparison.losses,
            files,
        }
    }

    pub(crate) fn source(&self) -> impl Iterator<Item = &File> {
        self.files.iter().filter(|file| file.role == Role::Source)
    }
}

/// The old path of each file that moved, by its new path.
fn moves(
    change: &Change<'_>,
    differences: &[Difference],
) -> Result<HashMap<String, String>, GitError> {
    let any = |side: fn(&Difference) -> bool| differences.iter().any(side);
    if !(any(|file| file.old.is_none()) && any(|file| file.new.is_none())) {
        return Ok(HashMap::new());
    }
    let changes = change.repo.changes(change.base, change.tree)?.into_iter();
    Ok(changes
        .filter_map(|file| Some((file.path, file.old_path?)))
        .collect())
}

fn read(change: &Change<'_>, difference: Difference, old_path: &str) -> Result<File, GitError> {
    const LINK: i32 = 0o120_000;
    let Difference { path, old, new } = difference;
    let role = change.role_of(&path);
    let is_link = [&old, &new]
        .into_iter()
        .flatten()
        .any(|(mode, _)| *mode == LINK);
    let content = |tree, path| match role {
        Role::Source | Role::Test if !is_link => change.repo.read(tree, path),
        _ => Ok(None),
    };
    // Pictures and other binary data hold no tests and take no breaks.
    let text = |bytes: Option<Vec<u8>>| bytes.filter(|bytes| !bytes.contains(&0));
    Ok(File {
        old: text(content(change.base, old_path)?),
        new: text(content(change.tree, &path)?),
        deleted: new.is_none(),
        on_base: old,
        tests: Vec::new(),
        needs_listing: false,
        path,
        role,
    })
}
