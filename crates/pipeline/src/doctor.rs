//! Checking that ibni can work here, each fault with its fix.

use std::path::Path;

use serde::Serialize;

use crate::{Checkout, Error, Ibni, Result};

const OLDEST_GIT: (u32, u32) = (2, 39);

/// How much a diagnosis matters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Health {
    /// All is well.
    Ok,
    /// Something optional will not work.
    Warning,
    /// The main job will not work.
    Failed,
}

/// One thing that was looked at.
#[derive(Clone, Debug, Serialize)]
pub struct Diagnosis {
    /// What was looked at.
    pub name: String,
    /// How it is.
    pub health: Health,
    /// What was found.
    pub detail: String,
    /// What to do about it.
    pub fix: Option<String>,
}

impl Diagnosis {
    /// What a look found. If it failed, that matters as much as `at_worst`.
    pub(crate) fn of(name: &str, at_worst: Health, found: Result<String>) -> Self {
        let (health, detail, fix) = match found {
            Ok(detail) => (Health::Ok, detail, None),
            Err(error) => (at_worst, error.message, error.hint),
        };
        Self {
            name: name.into(),
            health,
            detail,
            fix,
        }
    }
}

/// Everything that was looked at.
#[derive(Clone, Debug, Serialize)]
pub struct Checkup {
    /// Whether nothing failed.
    pub ok: bool,
    /// Each diagnosis.
    pub checks: Vec<Diagnosis>,
}

impl Ibni {
    /// Looks at this machine, and at the repository that holds `dir`.
    pub fn doctor(&self, dir: &Path, task: Option<&str>) -> Checkup {
        let state = self
            .slot_count()
            .map(|slots| format!("{}, {slots} slots", self.home.state.display()));
        let mut checks = vec![
            Diagnosis::of("git", Health::Failed, self.git_version()),
            Diagnosis::of("state", Health::Failed, state),
        ];
        let checkout = self.checkout(dir, task);
        match &checkout {
            Ok(checkout) => checks.extend([
                Diagnosis::of("settings", Health::Failed, checkout.verify_summary()),
                Diagnosis::of("tools", Health::Failed, checkout.tools_found()),
                Diagnosis::of("remote", Health::Warning, checkout.remote_answers()),
            ]),
            Err(error) => checks.push(Diagnosis::of(
                "repository",
                Health::Warning,
                Err(error.clone()),
            )),
        }
        checks.extend(checkout.iter().flat_map(Checkout::diagnose_forge));
        checks.extend(
            [
                self.diagnose_qa(),
                self.diagnose_review(),
                self.diagnose_agents(checkout.as_ref().ok()),
            ]
            .concat(),
        );
        Checkup {
            ok: checks.iter().all(|check| check.health != Health::Failed),
            checks,
        }
    }

    fn git_version(&self) -> Result<String> {
        let version = self.git.command(&self.home.state, ["--version"]).text()?;
        let mut numbers = version
            .split([' ', '.'])
            .filter_map(|part| part.parse().ok());
        if numbers.next().zip(numbers.next()) < Some(OLDEST_GIT) {
            return Err(Error::environment(
                "old_git",
                format!(
                    "{version} is too old; install git {}.{} or later",
                    OLDEST_GIT.0, OLDEST_GIT.1
                ),
            ));
        }
        Ok(version)
    }
}

impl Checkout<'_> {
    fn verify_summary(&self) -> Result<String> {
        let situation = self.situation()?;
        let plan = situation.rules.verify_plan()?;
        Ok(format!(
            "verify is `{}`, from {}",
            plan.command, plan.source
        ))
    }

    fn tools_found(&self) -> Result<String> {
        let tools = self.detected().tools();
        match tools
            .iter()
            .find(|tool| self.ibni.env.which(tool).is_none())
        {
            Some(tool) => Err(Error::environment(
                "missing_program",
                format!("this project needs `{tool}`; install it, or put it on PATH"),
            )),
            None if tools.is_empty() => Ok("no package manager was detected".into()),
            None => Ok(tools.join(", ")),
        }
    }

    fn remote_answers(&self) -> Result<String> {
        let remote = self.remote()?;
        let view = self.repo.ask_remote(&remote, &[]).map_err(|error| {
            Error::from(error).hint("check the network and your git credentials")
        })?;
        Ok(format!(
            "{remote} answers; its default branch is {}",
            view.default_branch.as_deref().unwrap_or("not set")
        ))
    }
}
