//! The guard's front door.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use crate::paths::{self, LastLink};
use crate::rules::Rules;
use crate::{Refusal, RepoFacts, rules, shell};

/// What a tool call would do.
#[derive(Debug, Clone, Copy)]
pub enum Action<'a> {
    /// Run this text in a shell.
    Shell(&'a str),
    /// Write or delete these files.
    Edit(&'a [String]),
    /// Call some other tool, by this name.
    Tool(&'a str),
}

/// Judges tool calls. It runs nothing and changes nothing.
pub struct Guard<'a> {
    pub(crate) facts: &'a dyn RepoFacts,
    pub(crate) vars: HashMap<String, String>,
    pub(crate) state: Vec<PathBuf>,
}

impl<'a> Guard<'a> {
    /// A guard that knows no variables and no state folder.
    pub fn new(facts: &'a dyn RepoFacts) -> Self {
        Self {
            facts,
            vars: HashMap::new(),
            state: Vec::new(),
        }
    }

    /// Sets the variables that the agent's shell starts with.
    pub fn with_vars(mut self, vars: impl IntoIterator<Item = (String, String)>) -> Self {
        self.vars.extend(vars);
        self
    }

    /// Names a file or folder of ibni's state. Task worktrees inside it stay writable.
    pub fn with_state(mut self, path: &Path) -> Self {
        self.state
            .extend(paths::resolve(None, path, LastLink::Follow));
        self
    }

    /// Judges a call made in the folder `cwd`. `None` is no objection, which is not permission.
    pub fn judge(&self, cwd: &Path, action: Action<'_>) -> Option<Refusal> {
        let cwd = paths::resolve(None, cwd, LastLink::Follow);
        let rules = Rules::new(self, cwd.clone());
        match action {
            Action::Shell(text) => shell::judge(rules, cwd, text),
            Action::Edit(files) => files
                .iter()
                .try_for_each(|file| rules.write(cwd.as_deref(), file)),
            Action::Tool(name) => rules::judge_tool(name),
        }
        .err()
    }
}
