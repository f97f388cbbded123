//! Which of a suite's files to run.

use std::path::Path;

use ibni_evidence::TreeId;

use super::plan::joined;
use super::{SuitePlan, TestOptions};
use crate::situation::Situation;
use crate::{Checkout, Error, Result};

impl Checkout<'_> {
    /// The files that `options` choose, from the suite's directory; none for all.
    pub(super) fn chosen_files(
        &self,
        plan: &SuitePlan,
        options: &TestOptions,
        situation: &Situation,
    ) -> Result<Vec<String>> {
        let tree = &situation.subject().tree;
        let mut files = options
            .files
            .iter()
            .map(|file| self.checked(file, plan, tree))
            .collect::<Result<Vec<_>>>()?;
        if options.changed {
            let changed: Vec<_> = situation.facts.change.files.iter().collect();
            let dir = plan.suite(self.repo.root(), &self.project).directory;
            let is_touched = |test: &String| {
                let path = joined(&dir, test);
                changed.iter().any(|file| {
                    file.path == path
                        || (!file.alters_tests && subject_of(&file.path) == subject_of(test))
                })
            };
            files.extend(self.test_files(plan, tree)?.into_iter().filter(is_touched));
            if files.is_empty() {
                let problem = format!(
                    "no {} test file has changed, or is named after a file that has",
                    plan.kind
                );
                return Err(Error::input("no_changed_tests", problem)
                    .hint("leave out --changed to run them all"));
            }
        }
        files.sort();
        files.dedup();
        Ok(files)
    }

    /// The suite's test files in a tree, from its directory.
    pub(super) fn test_files(&self, plan: &SuitePlan, tree: &TreeId) -> Result<Vec<String>> {
        let all = self.repo.differences(None, tree)?;
        Ok(plan
            .suite(self.repo.root(), &self.project)
            .test_files(all.iter().map(|file| file.path.as_str())))
    }

    /// Refuses a file that the snapshot lacks before anything is started for it.
    fn checked(&self, file: &str, plan: &SuitePlan, tree: &TreeId) -> Result<String> {
        let dir = plan.suite(self.repo.root(), &self.project).directory;
        let relative = Path::new(file)
            .strip_prefix(self.repo.root().join(&dir))
            .ok()
            .and_then(Path::to_str)
            .unwrap_or(file);
        let path = joined(&dir, relative);
        if !relative.starts_with('/')
            && !path.starts_with("../")
            && self.repo.has_file(tree, &path)?
        {
            return Ok(joined("", relative));
        }
        let same_name =
            |known: &String| Path::new(known).file_name() == Path::new(file).file_name();
        let fix = match self.test_files(plan, tree)?.into_iter().find(same_name) {
            Some(known) => format!("give its path from that folder: --test {known}"),
            None => {
                "`ibni tests list` shows the files; one that git ignores is not among them".into()
            }
        };
        let problem = format!(
            "there is no test file {file:?} in the {} suite's folder, {}/",
            plan.kind,
            if dir.is_empty() { "." } else { &dir }
        );
        Err(Error::input("unknown_test", problem).hint(fix))
    }
}

/// `cart` for `src/cart.ts`, `cart.test.ts`, `test_cart.py` and `cart_test.go`.
fn subject_of(path: &str) -> &str {
    let name = path.rsplit('/').next().unwrap_or(path);
    let stem = name.split('.').next().unwrap_or(name);
    stem.strip_prefix("test_")
        .or_else(|| stem.strip_suffix("_test"))
        .unwrap_or(stem)
}
