//! Which suite runs each of a change's test files.

use std::collections::BTreeSet;
use std::path::Path;

use ibni_evidence::{FileKind, Kind, TreeId};
use ibni_settings::{Project, Runner, Suite};
use serde::{Deserialize, Serialize};

use crate::situation::Situation;
use crate::stage::EnvFiles;
use crate::suites::{KINDS, SuitePlan};
use crate::{Checkout, Result};

/// A suite, and the change's test files that it runs.
#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Covering {
    pub(super) plan: SuitePlan,
    /// The test files, from the repository's root.
    pub(super) tests: Vec<String>,
    /// The user's env files that it sees.
    pub(super) env_files: Vec<String>,
    /// The folders from which the changed Python modules are imported.
    pub(super) import_roots: BTreeSet<String>,
    /// Whether its command can be given test files at all.
    pub(super) takes_files: bool,
}

impl Covering {
    /// Why it must not meet broken code.
    pub(super) fn refusal(&self) -> Option<String> {
        let kind = self.plan.kind;
        if self.plan.needs.is_shared() {
            return Some(format!("the {kind} suite uses a shared or remote service"));
        }
        let env_file = self.env_files.first()?;
        Some(format!("the {kind} suite reads your env file {env_file}"))
    }
}

impl Checkout<'_> {
    /// The suites that hold the change's test files. The verify command stands in for any that is
    /// in no suite.
    pub(super) fn suites_of_change(&self, situation: &Situation) -> Result<Vec<Covering>> {
        let (rules, subject) = (&situation.rules, situation.subject());
        let change = &situation.facts.change;
        let mut left = change.paths(|file| {
            !file.deleted
                && (file.alters_tests || file.kind == FileKind::Test)
                && self.holds(&file.path)
        });
        if left.is_empty() {
            return Ok(Vec::new());
        }
        let modules =
            change.paths(|file| file.kind == FileKind::Source && file.path.ends_with(".py"));
        let import_roots: BTreeSet<_> = modules
            .into_iter()
            .filter_map(|path| self.import_root(path))
            .collect();
        let mut suites = Vec::new();
        let mut cover = |plan: SuitePlan, tests: Vec<&str>, takes_files| -> Result<()> {
            if !tests.is_empty() {
                let named = EnvFiles::Named(&plan.settings.env_files);
                let carried = self
                    .inputs(subject, &rules.settings, named)?
                    .files
                    .into_iter();
                let env_files = carried
                    .filter(|file| file.is_env())
                    .map(|file| file.path)
                    .collect();
                let tests = tests.into_iter().map(str::to_owned).collect();
                suites.push(Covering {
                    plan,
                    tests,
                    env_files,
                    import_roots: import_roots.clone(),
                    takes_files,
                });
            }
            Ok(())
        };
        let plans = self.narrowest_first(&rules.settings, &subject.tree)?;
        let is_alone = plans.len() == 1;
        for plan in plans {
            let suite = plan.suite(self.repo.root(), &self.project);
            let has_cargo = suite
                .runners()
                .iter()
                .any(|runner| ["cargo", "nextest"].contains(runner));
            let holds = |path: &&str| match plan.kind {
                // Its files are named like any other runner's.
                Kind::Playwright if !is_alone && !self.is_for_playwright(&subject.tree, path) => {
                    false
                }
                _ => !suite.test_files([*path]).is_empty() || (has_cargo && path.ends_with(".rs")),
            };
            let (held, rest) = left.into_iter().partition(holds);
            left = rest;
            cover(plan, held, true)?;
        }
        left.retain(|path| {
            change
                .files
                .iter()
                .any(|file| file.path == *path && file.alters_tests)
        });
        if let Some(verify) = &rules.verify {
            let mut settings = rules.settings.clone();
            let (run, runner, timeout) = (
                Some(verify.command.clone()),
                Some(Runner::None),
                settings.timeout,
            );
            settings.tests.unit = Some(Suite {
                run,
                runner,
                timeout,
                ..Suite::default()
            });
            if let Some(plan) = self.suite_plan(Kind::Unit, &settings, &[])? {
                cover(plan, left, false)?;
            }
        }
        Ok(suites)
    }

    /// A bare `node --test` seems to hold every file, so a suite that names its own comes first.
    /// One with neither a runner nor a folder says nothing of what it holds, so it comes last.
    fn narrowest_first(&self, settings: &Project, tree: &TreeId) -> Result<Vec<SuitePlan>> {
        let mut plans = Vec::new();
        for kind in KINDS {
            plans.extend(self.suite_plan(kind, settings, &[tree])?);
        }
        if plans.len() < 2 {
            return Ok(plans);
        }
        let files = self.repo.differences(None, tree)?;
        plans.sort_by_cached_key(|plan| {
            let suite = plan.suite(self.repo.root(), &self.project);
            let held = suite.test_files(files.iter().map(|file| file.path.as_str()));
            (
                plan.kind != Kind::Playwright,
                suite.runners().is_empty() && plan.settings.directory.is_none(),
                held.len(),
                plan.kind == Kind::Unit,
            )
        });
        Ok(plans)
    }

    /// The folder above a module's outermost package; failing that, `src` or its own folder.
    fn import_root(&self, module: &str) -> Option<String> {
        let folders = || Path::new(module).ancestors().skip(1);
        let is_package =
            |folder: &&Path| self.repo.root().join(folder).join("__init__.py").exists();
        let outermost = folders().filter(is_package).last().and_then(Path::parent);
        let root = outermost
            .or(folders().find(|folder| folder.ends_with("src")))
            .or(folders().next());
        root.map(|root| root.display().to_string())
    }

    fn is_for_playwright(&self, tree: &TreeId, path: &str) -> bool {
        let bytes = self
            .repo
            .read(tree, path)
            .ok()
            .flatten()
            .unwrap_or_default();
        let text = String::from_utf8_lossy(&bytes);
        text.contains("playwright/test") || text.contains("({ page") || path.contains("e2e")
    }
}
