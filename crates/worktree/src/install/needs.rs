//! What a tree needs installed, and the keys that tell when an install will do for another.

use std::ffi::OsStr;
use std::path::Path;

use ibni_ecosystem::{Detected, Step, detect, toolchain_fingerprint};
use ibni_git::{Repo, TreeId};
use ibni_process::Env;
use serde::{Deserialize, Serialize};

use crate::caches::Caches;
use crate::{Carried, TreeFiles, checkout, record};

/// The starts of the names of variables that change what a package manager installs.
const INSTALL_VARIABLES: [&str; 9] = [
    "NODE_ENV",
    "NPM_CONFIG_",
    "PNPM_CONFIG_",
    "YARN_",
    "BUN_CONFIG_",
    "UV_",
    "PIP_",
    "POETRY_",
    "HUSKY",
];

/// What settings say about making a checkout ready.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Recipe {
    /// The project's folder, from the top of the repository; `""` is the top.
    pub project: String,
    /// A shell command to run in place of the frozen install.
    pub setup: Option<String>,
    /// More caches to keep warm, from the project's folder.
    pub caches: Vec<String>,
}

pub(crate) struct Needs {
    pub(crate) detected: Detected,
    pub(crate) caches: Caches,
    setup: Option<String>,
    /// One for each step of the plan.
    pub(super) keys: Vec<String>,
    /// All that a project's own scripts could read.
    pub(super) source: String,
    /// What decides which files a checkout has and what is in them, beside its tree.
    pub(crate) shape: String,
}

impl Needs {
    pub(crate) fn of(
        repo: &Repo,
        tree: &TreeId,
        recipe: &Recipe,
        carried: &[Carried],
        env: &Env,
    ) -> crate::Result<Self> {
        Ok(TreeFiles::with(repo, tree, |files| {
            Self::of_files(repo, files, recipe, carried, env)
        })?)
    }

    fn of_files(
        repo: &Repo,
        files: &TreeFiles,
        recipe: &Recipe,
        carried: &[Carried],
        env: &Env,
    ) -> Self {
        let detected = detect(files, &recipe.project);
        let layout = (
            checkout::sparse_patterns(repo),
            env.get_str("GIT_LFS_SKIP_SMUDGE"),
        );
        let is_relevant = |name: &OsStr| {
            INSTALL_VARIABLES
                .iter()
                .any(|start| name.to_string_lossy().to_uppercase().starts_with(start))
        };
        let variables: Vec<_> = env.iter().filter(|(name, _)| is_relevant(name)).collect();
        let content = |path: &String| {
            let tracked = files.entry(path).map(|(_, id)| id.to_string());
            tracked.or_else(|| {
                Some(
                    carried
                        .iter()
                        .find(|file| file.path == *path)?
                        .digest
                        .clone(),
                )
            })
        };
        let key = |step: &Step| {
            let (inputs, tools) = step.unit.map_or_else(
                || (detected.inputs(), detected.tools()),
                |unit| (unit.inputs.clone(), unit.tools.clone()),
            );
            let inputs: Vec<_> = inputs.iter().map(|path| (path, content(path))).collect();
            let toolchain =
                toolchain_fingerprint(&tools, &|name| env.get(name).map(OsStr::to_owned));
            // With no lockfile, a fresh clone gets whatever was published lately.
            let day = step
                .unit
                .filter(|unit| !unit.locked)
                .map(|_| jiff::Timestamp::now().as_second() / 86_400);
            record::digest(&(
                step.folder,
                step.command,
                &recipe.setup,
                inputs,
                toolchain,
                &variables,
                &layout,
                day,
            ))
        };
        let keys = detected
            .plan(recipe.setup.as_deref())
            .iter()
            .map(key)
            .collect();
        let caches = Caches::of(&detected, recipe, files);
        let shape = record::digest(&(&layout, checkout::checkout_rules(repo)));
        Self {
            source: record::digest(&(files.entry("").map(|(_, tree)| tree.to_string()), carried)),
            setup: recipe.setup.clone(),
            detected,
            caches,
            keys,
            shape,
        }
    }

    pub(super) fn plan(&self) -> Vec<Step<'_>> {
        self.detected.plan(self.setup.as_deref())
    }
}

/// `inherited`, with the changes that commands need in the checkout at `root`.
pub(crate) fn environment(detected: &Detected, root: &Path, inherited: &Env) -> Env {
    let mut env = inherited.clone();
    for (name, value) in
        detected.environment(root, &|name| inherited.get(name).map(OsStr::to_owned))
    {
        match value {
            Some(value) => env.set(name, value),
            None => env.remove(name),
        };
    }
    env
}
