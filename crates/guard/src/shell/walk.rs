//! Walks a script in the order that a shell would, keeping track of its folder and variables.

use std::collections::HashMap;
use std::path::PathBuf;
use std::rc::Rc;
use std::time::{Duration, Instant};

use super::parse::{DEEPEST, parse};
use super::syntax::{Redirect, Script, Stage, Word};
use crate::args::unknown;
use crate::rules::{Call, Rules};
use crate::{Refusal, paths};

/// A host lets a call through when its hook times out, so parsing gives way to skimming first.
const PARSING_TIME: Duration = Duration::from_secs(4);
/// Bounds what a subshell has to copy.
const MOST_VARIABLES: usize = 256;

pub(crate) fn judge(rules: Rules<'_>, cwd: Option<PathBuf>, text: &str) -> Result<(), Refusal> {
    let start = Scope {
        cwd,
        ..Scope::default()
    };
    let mut shell = Shell {
        rules,
        scope: start.clone(),
        functions: HashMap::new(),
        files: HashMap::new(),
        depth: 0,
        fuel: 1_000_000 + 64 * text.len(),
        deadline: Instant::now() + PARSING_TIME,
    };
    match shell.run_text(text, None) {
        Ok(_) => Ok(()),
        Err(Stop::Refused(refusal)) => Err(refusal),
        Err(Stop::TooMuch) => {
            shell.scope = start;
            shell.skim_unreadable(text)
        }
    }
}

pub(super) enum Stop {
    Refused(Refusal),
    /// Following the script would take more than linear work, or too much stack.
    TooMuch,
}

impl From<Refusal> for Stop {
    fn from(refusal: Refusal) -> Self {
        Self::Refused(refusal)
    }
}

/// What a command prints, as far as that can be known.
pub(super) type Printed = Result<String, Stop>;

/// What a subshell gets its own copy of.
#[derive(Clone, Default)]
pub(super) struct Scope {
    pub(super) cwd: Option<PathBuf>,
    pub(super) previous_dir: Option<PathBuf>,
    pub(super) vars: Rc<HashMap<Rc<str>, Rc<str>>>,
    pub(super) arguments: Option<Rc<[String]>>,
    pub(super) fake_terminal: bool,
    pub(super) exited: bool,
}

pub(super) struct Shell<'a> {
    pub(super) rules: Rules<'a>,
    pub(super) scope: Scope,
    pub(super) functions: HashMap<String, Rc<Script>>,
    /// What the command has written so far, in case it goes on to run it.
    pub(super) files: HashMap<PathBuf, Rc<str>>,
    depth: usize,
    fuel: usize,
    deadline: Instant,
}

impl Shell<'_> {
    pub(super) fn spend(&mut self, work: usize) -> Result<(), Stop> {
        self.fuel = self.fuel.checked_sub(work).ok_or(Stop::TooMuch)?;
        Ok(())
    }

    pub(super) fn deeper(&mut self, run: impl FnOnce(&mut Self) -> Printed) -> Printed {
        self.spend(8)?;
        if self.depth >= 2 * DEEPEST {
            return Err(Stop::TooMuch);
        }
        self.depth += 1;
        let printed = run(self);
        self.depth -= 1;
        printed
    }

    pub(super) fn subshell(&mut self, run: impl FnOnce(&mut Self) -> Printed) -> Printed {
        let outer = self.scope.clone();
        let printed = run(self);
        self.scope = outer;
        printed
    }

    pub(super) fn run_text(&mut self, text: &str, stdin: Option<&str>) -> Printed {
        self.spend(8 * text.len())?;
        self.run(&parse(text, 0, self.deadline), stdin)
    }

    pub(super) fn run(&mut self, script: &Script, stdin: Option<&str>) -> Printed {
        self.deeper(|shell| match script {
            Script::Command { assignments, words } => shell.command(assignments, words, stdin),
            Script::Sequence(scripts) => {
                scripts.iter().map(|next| shell.run(next, stdin)).collect()
            }
            Script::Pipeline(stages) => shell.pipeline(stages, stdin),
            Script::Maybe(branch) => shell.maybe(branch, stdin),
            Script::Subshell(inner) => shell.subshell(|shell| shell.run(inner, stdin)),
            Script::For { name, values, body } => shell.each(name, values, body),
            Script::Function { name, body } => {
                shell.functions.insert(name.clone(), body.clone());
                Ok(String::new())
            }
            Script::Unreadable(text) => {
                shell.spend(text.len())?;
                shell.skim_unreadable(text)?;
                Ok(unknown())
            }
        })
    }

    /// After a branch, whatever it changed could have either value.
    fn maybe(&mut self, branch: &Script, stdin: Option<&str>) -> Printed {
        let before = self.scope.clone();
        let printed = self.run(branch, stdin)?;
        let after = std::mem::replace(&mut self.scope, before);
        if after.exited {
            return Ok(String::new());
        }
        if after.cwd != self.scope.cwd {
            self.scope.cwd = None;
        }
        if !Rc::ptr_eq(&after.vars, &self.scope.vars) {
            for (name, value) in after.vars.iter() {
                if self.scope.vars.get(name) != Some(value) {
                    self.set(name, &unknown())?;
                }
            }
        }
        Ok(if printed.is_empty() {
            printed
        } else {
            unknown()
        })
    }

    fn each(&mut self, name: &str, values: &[Word], body: &Script) -> Printed {
        let mut values = self.fields(values)?;
        if values.is_empty() {
            values.push(unknown());
        }
        for value in values {
            self.set(name, &value)?;
            self.run(body, None)?;
        }
        Ok(unknown())
    }

    fn pipeline(&mut self, stages: &[Stage], stdin: Option<&str>) -> Printed {
        if let [only] = stages {
            return self.stage(only, stdin);
        }
        let mut piped: Option<String> = None;
        for stage in stages {
            piped = Some(self.subshell(|shell| shell.stage(stage, piped.as_deref().or(stdin)))?);
        }
        Ok(piped.unwrap_or_default())
    }

    fn stage(&mut self, stage: &Stage, stdin: Option<&str>) -> Printed {
        let (mut input, mut outputs) = (None, Vec::new());
        for redirect in &stage.redirects {
            match redirect {
                Redirect::Text(text) => input = Some(self.joined(text)?),
                Redirect::Read(file) => {
                    let file = self.joined(file)?;
                    input = Some(self.contents(&file)?);
                }
                Redirect::Write(file) => {
                    let file = self.joined(file)?;
                    self.rules.write(self.scope.cwd.as_deref(), &file)?;
                    outputs.extend(self.path(&file));
                }
            }
        }
        let printed = self.run(&stage.script, input.as_deref().or(stdin))?;
        for file in outputs {
            self.remember(file, &printed)?;
        }
        Ok(printed)
    }

    fn command(
        &mut self,
        assignments: &[(String, Word)],
        words: &[Word],
        stdin: Option<&str>,
    ) -> Printed {
        let words = self.fields(words)?;
        let outer = (!assignments.is_empty()).then(|| self.scope.vars.clone());
        for (name, value) in assignments {
            let value = self.joined(value)?;
            self.set(name, &value)?;
        }
        let printed = self.start(&words, stdin);
        if let Some(outer) = outer.filter(|_| !words.is_empty()) {
            self.scope.vars = outer;
        }
        printed
    }

    pub(super) fn set(&mut self, name: &str, value: &str) -> Result<(), Stop> {
        let vars = &self.scope.vars;
        if vars.len() < MOST_VARIABLES || vars.contains_key(name) {
            self.spend(vars.len() + value.len())?;
            Rc::make_mut(&mut self.scope.vars).insert(name.into(), value.into());
        }
        Ok(())
    }

    pub(super) fn var(&self, name: &str) -> Option<&str> {
        let inherited = || self.rules.guard.vars.get(name).map(String::as_str);
        self.scope
            .vars
            .get(name)
            .map(|value| &**value)
            .or_else(inherited)
    }

    pub(super) fn path(&self, file: &str) -> Option<PathBuf> {
        paths::enter(self.scope.cwd.as_deref(), file)
    }

    /// Adds to what a file may hold. Keeping what was overwritten errs towards judging more.
    pub(super) fn remember(&mut self, file: PathBuf, text: &str) -> Result<(), Stop> {
        if !file.starts_with("/dev") && text != unknown() {
            let all = format!("{}{text}", self.files.get(&file).map_or("", |text| text));
            self.spend(all.len())?;
            self.files.insert(file, all.into());
        }
        Ok(())
    }

    pub(super) fn contents(&mut self, file: &str) -> Printed {
        let known = self.path(file).and_then(|path| self.files.get(&path));
        let text = known.map_or_else(unknown, |text| text.to_string());
        self.spend(text.len())?;
        Ok(text)
    }

    /// Puts one program to the rules. Returns any script that the program would run in turn.
    pub(super) fn judge(
        &mut self,
        program: &str,
        args: &[String],
        stdin: Option<&str>,
    ) -> Result<Option<String>, Refusal> {
        let (scope, guard) = (&self.scope, self.rules.guard);
        let var = |name: &str| {
            let inherited = || guard.vars.get(name).cloned();
            scope
                .vars
                .get(name)
                .map(|value| value.to_string())
                .or_else(inherited)
        };
        let file = |name: &str| {
            let path = paths::enter(scope.cwd.as_deref(), name)?;
            self.files.get(&path).cloned()
        };
        self.rules.judge(&Call {
            program,
            args,
            stdin,
            cwd: scope.cwd.as_deref(),
            var: &var,
            file: &file,
            fake_terminal: scope.fake_terminal,
        })
    }
}
