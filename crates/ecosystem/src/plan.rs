//! Turns units and the `setup` setting into commands.

use crate::paths::among;
use crate::{Detected, Unit, python};

/// Commands that install what a lockfile names and nothing else.
const PLAIN_INSTALLS: [&str; 13] = [
    "npm ci",
    "npm install",
    "npm i",
    "pnpm install",
    "pnpm i",
    "yarn install",
    "yarn",
    "bun install",
    "bun ci",
    "uv sync",
    "poetry install",
    "cargo fetch",
    "go mod download",
];

/// One shell command of an install.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Step<'a> {
    /// Where it runs.
    pub folder: &'a str,
    /// What a fresh clone needs.
    pub command: &'a str,
    /// What is needed instead where it already ran on the same inputs, but on other source.
    pub refresh: Option<&'a str>,
    /// The unit that it installs; none for a command that could do anything.
    pub unit: Option<&'a Unit>,
}

impl Detected {
    /// The frozen installs, or `setup` in their place. An empty `setup` installs nothing.
    pub fn plan<'a>(&'a self, setup: Option<&'a str>) -> Vec<Step<'a>> {
        let frozen = |unit: &'a Unit| Some(Step::of(unit, unit.install.as_deref()?));
        match setup.map(str::trim) {
            None => self.units.iter().filter_map(frozen).collect(),
            Some("") => Vec::new(),
            Some(setup) => self.plan_setup(setup),
        }
    }

    fn plan_setup<'a>(&'a self, setup: &'a str) -> Vec<Step<'a>> {
        let mut steps = Vec::new();
        // A bare `pip install` would otherwise reach the user's own Python.
        if !["venv", "uv ", "poetry"]
            .iter()
            .any(|word| setup.contains(word))
        {
            let pip = self.units.iter().filter(|unit| unit.ecosystem == "pip");
            steps.extend(pip.map(|unit| Step {
                refresh: None,
                ..Step::of(unit, python::MAKE_VENV)
            }));
        }
        // Leading plain installs have nothing new to do while their inputs stay the same.
        let mut rest = setup;
        while !rest.is_empty() && !setup.contains(['|', ';', '\n']) {
            let (first, after) = rest.split_once("&&").unwrap_or((rest, ""));
            let Some(unit) = self.installed_by(first) else {
                break;
            };
            let step = Step::of(unit, first.trim());
            let refresh = step.refresh.filter(|_| !first.contains("--ignore-scripts"));
            steps.push(Step { refresh, ..step });
            rest = after.trim();
        }
        if !rest.is_empty() {
            steps.push(Step {
                folder: &self.project,
                command: rest,
                refresh: Some(rest),
                unit: None,
            });
        }
        steps
    }

    /// The project's unit that `command` plainly installs.
    fn installed_by(&self, command: &str) -> Option<&Unit> {
        let is_switch = |word: &&str| {
            word.starts_with("--") && !word.contains(['/', '$', '`']) && !word.contains("editable")
        };
        let words: Vec<_> = command
            .split_whitespace()
            .filter(|word| !is_switch(word))
            .collect();
        if !PLAIN_INSTALLS.contains(&words.join(" ").as_str()) {
            return None;
        }
        let owns_project = |unit: &&Unit| unit.folder == self.project;
        self.units
            .iter()
            .filter(owns_project)
            .find(|unit| among(&unit.ecosystem.replace('-', " "), words[0]))
    }
}

impl<'a> Step<'a> {
    fn of(unit: &'a Unit, command: &'a str) -> Self {
        Self {
            folder: &unit.folder,
            command,
            refresh: unit.own_scripts.as_deref(),
            unit: Some(unit),
        }
    }
}
