//! What each file is to a proof.

use std::collections::BTreeSet;

use ibni_ecosystem::{Memory, PathKind, classify, edits_checks};
use ibni_evidence::{FileKind, TreeId};
use ibni_prove::{Change, Role};
use serde::{Deserialize, Serialize};

use super::suites::Covering;
use crate::situation::Situation;
use crate::{Checkout, Result};
use ibni_worktree::TreeFiles;

/// The starts of the names of files that say what a project depends on and how it is built.
const MANIFESTS: &[&str] = &[
    ".gitignore",
    "Cargo.toml",
    "Gemfile",
    "Pipfile",
    "build.gradle",
    "composer.json",
    "go.mod",
    "package.json",
    "pnpm-workspace.yaml",
    "pom.xml",
    "pyproject.toml",
    "setup.cfg",
    "vite.config.",
];

/// The changed files whose role cannot be told from their path.
#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Roles {
    /// Those that a suite's command goes through. Breaking one would break the run, not the code.
    scripts: BTreeSet<String>,
    generated: BTreeSet<String>,
}

impl Roles {
    pub(super) fn of(
        checkout: &Checkout<'_>,
        situation: &Situation,
        suites: &[Covering],
    ) -> Result<Self> {
        let change = &situation.facts.change;
        let paths = change.paths(|file| file.kind == FileKind::Source);
        let commands: Vec<&str> = suites
            .iter()
            .map(|suite| suite.plan.command.as_str())
            .collect();
        let scripts = TreeFiles::with(&checkout.repo, &situation.subject().tree, |files| {
            edits_checks(
                files,
                files,
                &checkout.project,
                &commands.join("\n"),
                &paths,
            )
        })?;
        let generated = change
            .paths(|file| file.kind == FileKind::Generated)
            .into_iter();
        Ok(Self {
            scripts: scripts.into_iter().collect(),
            generated: generated.map(str::to_owned).collect(),
        })
    }

    pub(super) fn with_change<T>(
        &self,
        checkout: &Checkout<'_>,
        base: &TreeId,
        tree: &TreeId,
        work: impl FnOnce(Change<'_>) -> T,
    ) -> T {
        let role = |path: &str| self.role(path);
        work(Change {
            repo: &checkout.repo,
            base,
            tree,
            project: &checkout.project,
            role: &role,
        })
    }

    fn role(&self, path: &str) -> Role {
        match classify(path) {
            PathKind::Test => Role::Test,
            PathKind::Lockfile => Role::Setup,
            PathKind::Source if self.generated.contains(path) => Role::Inert,
            PathKind::Source if self.scripts.contains(path) || sets_up(path) => Role::Setup,
            PathKind::Source => Role::Source,
            PathKind::Docs | PathKind::Generated => Role::Inert,
        }
    }
}

fn sets_up(path: &str) -> bool {
    let name = path.rsplit('/').next().unwrap_or(path);
    let nothing = Memory::default();
    MANIFESTS.iter().any(|start| name.starts_with(start))
        || (path.contains("requirements") && name.ends_with(".txt"))
        || !edits_checks(&nothing, &nothing, "", "", &[path]).is_empty()
}
