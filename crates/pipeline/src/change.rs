//! Describing a change for the gate.

use std::collections::HashMap;

use globset::{GlobBuilder, GlobSet, GlobSetBuilder};
use ibni_ecosystem::{PathKind, classify, edits_checks};
use ibni_evidence::{Change, ChangedFile, FileKind, TreeId};
use ibni_git::FileChange;
use serde::{Deserialize, Serialize};

use crate::digest::digest;
use crate::rules::{Rules, Trees};
use crate::situation::Position;
use crate::{Checkout, Error, Result};
use ibni_worktree::TreeFiles;

/// A change, and the digest of its code that [`Subject::code`](ibni_evidence::Subject) holds.
#[derive(Serialize, Deserialize)]
pub(crate) struct Described {
    pub(crate) change: Change,
    pub(crate) code: String,
}

impl Checkout<'_> {
    /// Describes `tree`. The answer is kept, since `status` asks again and again.
    pub(crate) fn describe_change(
        &self,
        tree: &TreeId,
        position: &Position,
        rules: &Rules,
    ) -> Result<Described> {
        let key = digest(&(
            env!("CARGO_PKG_VERSION"),
            tree,
            position,
            &self.project,
            &rules.settings,
            &rules.policy,
        ));
        let file = self.state.join("changes").join(digest(&self.work()));
        let kept = std::fs::read(&file)
            .ok()
            .and_then(|bytes| serde_json::from_slice::<(String, Described)>(&bytes).ok());
        if let Some((_, described)) = kept.filter(|(kept_key, _)| *kept_key == key) {
            return Ok(described);
        }
        let described = self.describe_afresh(tree, position, rules)?;
        // A torn or failed write only costs the next caller the same work.
        let bytes = serde_json::to_vec(&(key, &described))?;
        let _ = std::fs::create_dir_all(self.state.join("changes"))
            .and_then(|()| std::fs::write(file, bytes));
        Ok(described)
    }

    fn describe_afresh(
        &self,
        tree: &TreeId,
        position: &Position,
        rules: &Rules,
    ) -> Result<Described> {
        let base = &position.base_tree;
        let differences = self.repo.differences(Some(base), tree)?;
        let mut change = Change::default();
        if !differences.is_empty() {
            change.files = self.changed_files(base, tree, rules)?;
            let gone: HashMap<_, _> = differences
                .iter()
                .map(|file| (&file.path, file.new.is_none()))
                .collect();
            for file in &mut change.files {
                file.deleted = gone.get(&file.path) == Some(&true);
            }
        }
        if let (Some(head), Some(base), Some(tip)) = (&position.head, &position.base, &position.tip)
            && base != head
            && base != tip
        {
            change.conflicts = self.repo.conflicts(head, tip)?;
        }
        let prose: std::collections::HashSet<_> = change
            .paths(|file| file.kind == FileKind::Docs && !file.ui && !file.sensitive)
            .into_iter()
            .collect();
        let code: Vec<_> = differences
            .iter()
            .filter(|file| !prose.contains(&*file.path))
            .map(|file| (&file.path, &file.new))
            .collect();
        // A review reads these only by the settings, so one made with other settings is of other code.
        let also_read = change.paths(|file| {
            file.sensitive && matches!(file.kind, FileKind::Lockfile | FileKind::Generated)
        });
        Ok(Described {
            code: match also_read.is_empty() {
                true => digest(&(base, code)),
                false => digest(&(base, code, also_read)),
            },
            change,
        })
    }

    fn changed_files(
        &self,
        base: &TreeId,
        tree: &TreeId,
        rules: &Rules,
    ) -> Result<Vec<ChangedFile>> {
        let changes = self.repo.changes(base, tree)?;
        let paths: Vec<&str> = changes.iter().flat_map(both_paths).collect();
        let generated = self
            .repo
            .with_attribute(base, "linguist-generated", &paths)?;
        let command = rules.verify.as_ref().map_or("", |plan| &plan.command);
        let defining = TreeFiles::with(&self.repo, base, |before| {
            TreeFiles::with(&self.repo, tree, |after| {
                edits_checks(before, after, &self.project, command, &paths)
            })
        })??;
        let sensitive = self.globs(&rules.settings.review.paths)?;
        let is_ui = self.ui_paths(
            rules,
            Trees {
                target: Some(base),
                own: tree,
            },
        )?;

        let describe = |change: &FileChange| {
            let kind_of = |path| {
                if generated.contains(path) {
                    FileKind::Generated
                } else {
                    kind(path)
                }
            };
            let kinds = both_paths(change).map(kind_of);
            // A binary file has no lines, and counts as one.
            let lines = change.lines.map_or(1, |(added, removed)| added + removed);
            Ok(ChangedFile {
                old_path: change.old_path.clone(),
                defines_checks: both_paths(change)
                    .any(|path| defining.iter().any(|defines| defines == path)),
                sensitive: both_paths(change).any(|path| sensitive.is_match(path)),
                alters_tests: self.alters_tests(base, tree, change)?,
                ui: both_paths(change).any(&is_ui),
                ..ChangedFile::new(&change.path, kinds.min().unwrap_or(FileKind::Source), lines)
            })
        };
        changes.iter().map(describe).collect()
    }

    fn alters_tests(&self, base: &TreeId, tree: &TreeId, change: &FileChange) -> Result<bool> {
        // Rust keeps tests in source files too.
        if !both_paths(change).any(|path| kind(path) == FileKind::Test || path.ends_with(".rs")) {
            return Ok(false);
        }
        let old = self
            .repo
            .read(base, change.old_path.as_ref().unwrap_or(&change.path))?;
        Ok(ibni_prove::alters_tests(
            &change.path,
            old.as_deref(),
            self.repo.read(tree, &change.path)?.as_deref(),
        ))
    }

    /// Globs from settings, which start at the project, for paths that start at the repository.
    pub(crate) fn globs(&self, patterns: &[String]) -> Result<GlobSet> {
        let invalid =
            |error| Error::input("bad_settings", error).hint("correct that pattern in .mexxi.json");
        let mut set = GlobSetBuilder::new();
        for pattern in patterns {
            let mut parts: Vec<String> = self
                .project
                .split_terminator('/')
                .map(globset::escape)
                .collect();
            for part in pattern.split('/').filter(|part| !matches!(*part, "" | ".")) {
                if part == ".." {
                    drop(parts.pop())
                } else {
                    parts.push(part.to_owned())
                }
            }
            // A folder's name stands for all that is in it.
            for pattern in [parts.join("/"), format!("{}/**", parts.join("/"))] {
                set.add(
                    GlobBuilder::new(&pattern)
                        .literal_separator(true)
                        .build()
                        .map_err(invalid)?,
                );
            }
        }
        set.build().map_err(invalid)
    }
}

fn both_paths(change: &FileChange) -> impl Iterator<Item = &str> {
    [change.path.as_str()]
        .into_iter()
        .chain(change.old_path.as_deref())
}

fn kind(path: &str) -> FileKind {
    match classify(path) {
        PathKind::Source => FileKind::Source,
        PathKind::Test => FileKind::Test,
        PathKind::Docs => FileKind::Docs,
        PathKind::Lockfile => FileKind::Lockfile,
        PathKind::Generated => FileKind::Generated,
    }
}
