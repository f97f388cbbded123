//! Turns units and the `setup` setting into commands.

use serde::{Deserialize, Serialize};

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
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Step {
    /// Where it runs.
    pub folder: String,
    /// The command.
    pub command: String,
}

/// How to make a checkout ready.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Plan {
    /// What a fresh clone needs.
    pub install: Vec<Step>,
    /// What a checkout needs that was installed from the same inputs but other source.
    pub refresh: Vec<Step>,
}

impl Detected {
    /// The frozen installs, or `setup` in their place. An empty `setup` installs nothing.
    pub fn plan(&self, setup: Option<&str>) -> Plan {
        match setup.map(str::trim) {
            None => Plan {
                install: self
                    .units
                    .iter()
                    .filter_map(|unit| step(unit, &unit.install))
                    .collect(),
                refresh: self
                    .units
                    .iter()
                    .filter_map(|unit| step(unit, &unit.own_scripts))
                    .collect(),
            },
            Some("") => Plan::default(),
            Some(setup) => self.plan_setup(setup),
        }
    }

    fn plan_setup(&self, setup: &str) -> Plan {
        let here = |command: &str| Step {
            folder: self.project.clone(),
            command: command.trim().to_owned(),
        };
        let mut install = Vec::new();
        // A bare `pip install` would otherwise reach the user's own Python.
        if !["venv", "uv ", "poetry"]
            .iter()
            .any(|word| setup.contains(word))
        {
            let pip = self.units.iter().filter(|unit| unit.ecosystem == "pip");
            install.extend(pip.filter_map(|unit| step(unit, &Some(python::MAKE_VENV.to_owned()))));
        }
        install.push(here(setup));

        // Leading plain installs have nothing new to do while their inputs stay the same.
        let mut refresh = Vec::new();
        let mut rest = setup;
        while !rest.is_empty() && !setup.contains(['|', ';', '\n']) {
            let (first, after) = rest.split_once("&&").unwrap_or((rest, ""));
            let Some(unit) = self.installed_by(first) else {
                break;
            };
            refresh.extend(
                step(unit, &unit.own_scripts).filter(|_| !first.contains("--ignore-scripts")),
            );
            rest = after;
        }
        refresh.extend((!rest.is_empty()).then(|| here(rest)));
        Plan { install, refresh }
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
        let owns_project = |unit: &&Unit| unit.packages().any(|package| package == self.project);
        self.units
            .iter()
            .filter(owns_project)
            .find(|unit| among(&unit.ecosystem.replace('-', " "), words[0]))
    }
}

fn step(unit: &Unit, command: &Option<String>) -> Option<Step> {
    Some(Step {
        folder: unit.folder.clone(),
        command: command.clone()?,
    })
}
