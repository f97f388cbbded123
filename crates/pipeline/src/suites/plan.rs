//! One suite, from settings or detection to a run of it on a stage.

use std::path::Path;
use std::time::Duration;

use ibni_ecosystem::Files;
use ibni_evidence::{Kind, TreeId};
use ibni_process::{Env, Redactor};
use ibni_runs::Site;
use ibni_services::apply_variables;
use ibni_settings::{PROJECT_FILE, Project};
use ibni_verify::{
    Context, Runner, Selection, Suite, SuiteError, SuiteReport, detect_unit_command,
};
use serde::{Deserialize, Serialize};

use super::needs::{Needs, Served, Up, temporary_dir};
use crate::digest::digest;
use crate::stage::{Inputs, Stage};
use crate::{Checkout, Result};
use ibni_worktree::TreeFiles;

/// The kinds of run that are suites.
pub const KINDS: [Kind; 3] = [Kind::Unit, Kind::Integration, Kind::Playwright];

/// Playwright's `baseURL`, where its configuration sets none.
const BASE_URL: &str = "PLAYWRIGHT_TEST_BASE_URL";

/// How a suite is run.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct SuitePlan {
    pub(crate) kind: Kind,
    pub(crate) command: String,
    /// Where the command came from, in words.
    pub(crate) source: String,
    pub(crate) settings: ibni_settings::Suite,
    pub(crate) needs: Needs,
    setup: Option<String>,
}

impl Checkout<'_> {
    /// The suite of this kind, if there is one. A command that settings leave out is detected in
    /// the first of `trees` that has one.
    pub(crate) fn suite_plan(
        &self,
        kind: Kind,
        project: &Project,
        trees: &[&TreeId],
    ) -> Result<Option<SuitePlan>> {
        let settings = written(project, kind).cloned().unwrap_or_default();
        let mut found = settings.run.clone().map(|command| (command, PROJECT_FILE));
        let dir = directory(&self.project, &settings);
        for tree in trees {
            if found.is_none() {
                found = TreeFiles::with(&self.repo, tree, |files| detect(kind, files, &dir))?;
            }
        }
        let Some((command, source)) = found else {
            return Ok(None);
        };
        let needs = Needs::of(&project.services, &settings.needs)?;
        Ok(Some(SuitePlan {
            kind,
            command,
            source: source.into(),
            settings,
            needs,
            setup: project.setup.clone(),
        }))
    }
}

/// What settings say of a suite.
pub(super) fn written(project: &Project, kind: Kind) -> Option<&ibni_settings::Suite> {
    project
        .tests
        .iter()
        .find(|(key, _)| *key == kind.as_str())
        .map(|(_, suite)| suite)
}

fn detect(kind: Kind, files: &dyn Files, dir: &str) -> Option<(String, &'static str)> {
    match kind {
        Kind::Unit => Some((
            detect_unit_command(files, dir)?,
            "the project's usual tests",
        )),
        Kind::Playwright => {
            let is_there = files
                .list(dir)
                .iter()
                .any(|entry| entry.name.starts_with("playwright.config."));
            // Without the flag, npx would download a Playwright that the project does not have.
            is_there.then(|| {
                (
                    "npx --no-install playwright test".into(),
                    "Playwright's configuration",
                )
            })
        }
        _ => {
            let package: serde_json::Value =
                serde_json::from_slice(&files.read(&joined(dir, "package.json"))?).ok()?;
            package["scripts"].get("test:integration")?;
            Some(("npm run test:integration".into(), "package.json"))
        }
    }
}

fn directory(project: &str, settings: &ibni_settings::Suite) -> String {
    joined(project, settings.directory.as_deref().unwrap_or_default())
}

/// A path from a folder, as a path from the root. One that climbs out of it begins with `..`.
pub(super) fn joined(dir: &str, path: &str) -> String {
    let mut parts: Vec<&str> = Vec::new();
    for part in dir.split('/').chain(path.split('/')) {
        match part {
            "" | "." => {}
            ".." if parts.last().is_some_and(|last| *last != "..") => drop(parts.pop()),
            part => parts.push(part),
        }
    }
    parts.join("/")
}

impl SuitePlan {
    /// Identifies all that decides what a pass means. A managed run has it as its `recipe`.
    pub(crate) fn recipe(&self) -> String {
        let settings = ibni_settings::Suite {
            required: false,
            run: None,
            ..self.settings.clone()
        };
        digest(&(&self.command, settings, &self.needs, &self.setup))
    }

    /// Adds the secrets that its settings hold.
    pub(crate) fn redactor(&self, redactor: Redactor) -> Redactor {
        self.needs
            .redactor(redactor.env(&Env::from_iter(&self.settings.env)))
    }

    /// Its command for people to read, with the files that it is narrowed to.
    pub(crate) fn command_for(&self, files: &[String]) -> String {
        match files {
            [] => self.command.clone(),
            files => format!("{}  # only {}", self.command, ibni_evidence::listed(files)),
        }
    }

    /// The suite in the checkout at `root`.
    pub(crate) fn suite(&self, root: &Path, project: &str) -> Suite {
        Suite {
            directory: directory(project, &self.settings),
            runner: self
                .settings
                .runner
                .and_then(|runner| Runner::named(runner.as_str()))
                .unwrap_or(Runner::Detect),
            junit: self.settings.junit.clone(),
            timeout: Duration::from_secs(self.settings.timeout),
            ..Suite::new(root, &self.command)
        }
    }

    /// Starts its services afresh, runs it and stops them. Logs and attachments go to folders named
    /// `side` in the run's; nothing else is recorded.
    pub(crate) fn run(
        &self,
        inputs: &Inputs,
        site: &Site<'_>,
        stage: &Stage,
        side: &str,
        selection: &Selection,
    ) -> Result<Served<Result<SuiteReport, SuiteError>>> {
        let suite = self.suite(stage.scratch.path(), &inputs.subject.project);
        let command = self.command_for(&selection.files);
        self.needs.around(inputs, site, stage, side, |up| {
            site.doing(format!("running {command}"));
            stage.log.note(format!("$ {command}"));
            let context = Context {
                scope: site.scope,
                env: &self.env(up),
                log: &stage.log,
                cancel: up.cancel,
                temporary: &temporary_dir(&up.env),
                attachments: &site.folder.path().join(super::ATTACHMENTS).join(side),
            };
            suite.run(selection, &context)
        })
    }

    fn env(&self, up: &Up<'_>) -> Env {
        let mut env = up.env.clone();
        if self.kind == Kind::Playwright {
            let needs = self.settings.needs.iter().map(String::as_str);
            match ["app"]
                .into_iter()
                .chain(needs)
                .find_map(|service| up.url(service))
            {
                Some(url) => env.set(BASE_URL, url),
                // The usual `reuseExistingServer: !process.env.CI` then refuses another task's server.
                None => env.set("CI", "true"),
            };
        }
        apply_variables(&mut env, &self.settings.env);
        env
    }
}
