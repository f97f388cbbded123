//! Running a suite, from its command to its verdict.

use std::io;
use std::path::{Path, PathBuf};
use std::time::{Duration, UNIX_EPOCH};

use ibni_ecosystem::{PathKind, classify};
use ibni_evidence::Outcome;
use ibni_evidence::case::{Case, CaseOutcome};
use ibni_process::{Cancel, Command, Env, Exit, Finished, Log, ProcessError, Scope};

use crate::args::Word;
use crate::checkout::normalise;
use crate::follow::following;
use crate::judge::{Reading, judge};
use crate::junit::Reports;
use crate::plan::{Plan, taking_arguments};
use crate::reporting::Reporting;
use crate::runners::{Chosen, Runner, Unreadable};
use crate::{Cases, Tally};

/// A test command, and where it runs.
#[derive(Clone, Debug)]
pub struct Suite {
    /// The root of the checkout. Paths in cases are relative to it.
    pub root: PathBuf,
    /// The folder to run in, from the root.
    pub directory: String,
    /// The shell command that runs every test.
    pub command: String,
    /// Which runner to look for in it.
    pub runner: Runner,
    /// The JUnit files that the command writes: a path or a glob, from `directory`. With this,
    /// no runner is asked for a report of its own.
    pub junit: Option<String>,
    /// How long it may take.
    pub timeout: Duration,
}

/// Which of a suite's tests to run. The default is all of them.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Selection {
    /// Test files, from the suite's directory, in place of those that the command names.
    pub files: Vec<String>,
    /// Tests in those files, each by its title or its whole name. Others may run too, where a
    /// runner cannot tell them apart.
    pub names: Vec<String>,
    /// Start the runner once for each file or target, where one that does not load would
    /// otherwise stop them all. Linters in the command are left out, for the same reason.
    pub isolate: bool,
}

/// What a run borrows from its caller.
#[derive(Clone, Copy, Debug)]
pub struct Context<'a> {
    /// Contains the command and all that it starts.
    pub scope: &'a Scope,
    /// The command's whole environment.
    pub env: &'a Env,
    /// Takes the command's output. Its redactor masks the cases too.
    pub log: &'a Log,
    /// Stops the command.
    pub cancel: &'a Cancel,
    /// A folder outside the checkout where reports, not yet masked, stay until they are read.
    pub temporary: &'a Path,
    /// Where to keep screenshots, traces and videos. It is made if there are any.
    pub attachments: &'a Path,
}

/// How a run of a suite ended.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SuiteReport {
    /// The verdict.
    pub outcome: Outcome,
    /// One line that explains it, such as `2 failed, 10 passed`.
    pub headline: String,
    /// How the command ended.
    pub exit: Exit,
    /// How long it ran.
    pub duration: Duration,
    /// Each test, or `None` where no report was read.
    pub cases: Option<Vec<Case>>,
}

/// Why a suite could not be run. A test that fails is an [`Outcome`].
#[derive(Debug, thiserror::Error)]
pub enum SuiteError {
    /// The suite's directory is missing, or outside the checkout.
    #[error(
        "the suite's directory {0:?} is not a folder in the repository; correct it, or add a file to it that git does not ignore"
    )]
    NoDirectory(String),
    /// A chosen file is missing, or outside the checkout.
    #[error(
        "there is no test file {file:?} in {directory:?}; give its path from that folder, and check that git does not ignore it"
    )]
    NoSuchFile {
        /// The file, as it was chosen.
        file: String,
        /// The suite's directory.
        directory: String,
    },
    /// None of the suite's runners runs a chosen file.
    #[error(
        "{file:?} is not a test file for {runners}; choose another file, or the suite that runs it"
    )]
    WrongRunner {
        /// The file, from the root.
        file: String,
        /// The suite's runners.
        runners: String,
    },
    /// The command could not be started.
    #[error(transparent)]
    Process(#[from] ProcessError),
    /// Reports or attachments could not be kept.
    #[error("{0}; check the folder's permissions and the free disk space")]
    Io(#[from] io::Error),
}

impl Suite {
    /// `command`, run at the root of a checkout, for up to 30 minutes.
    pub fn new(root: impl Into<PathBuf>, command: impl Into<String>) -> Self {
        Self {
            root: root.into(),
            directory: String::new(),
            command: command.into(),
            runner: Runner::Detect,
            junit: None,
            timeout: Duration::from_secs(1800),
        }
    }

    /// The names of the known runners that the command calls.
    pub fn runners(&self) -> Vec<&'static str> {
        self.plan(&self.root, false).runners()
    }

    /// Those of `paths` that look like this suite's test files. They are given from the root, and
    /// returned from the suite's directory. This runs nothing, so it does not know of what a
    /// runner's own configuration leaves out.
    pub fn test_files<'a>(&self, paths: impl IntoIterator<Item = &'a str>) -> Vec<String> {
        let (dir, plan) = (self.dir(&self.root), self.plan(&self.root, false));
        let is_test = |path: &str, file: &Path| match plan.calls.as_slice() {
            [] => classify(path) == PathKind::Test,
            calls => calls
                .iter()
                .any(|found| found.covers(file) && found.runner.holds_tests(file, path)),
        };
        let own = paths.into_iter().filter_map(|path| {
            let file = self.root.join(path);
            let below = file.strip_prefix(&dir).ok()?;
            is_test(path, &file).then(|| below.to_string_lossy().into_owned())
        });
        own.collect()
    }

    /// Runs the chosen tests, reads what they did and judges the whole.
    pub fn run(
        &self,
        selection: &Selection,
        context: &Context<'_>,
    ) -> Result<SuiteReport, SuiteError> {
        // Runners report real paths.
        let root = fs_err::canonicalize(&self.root)?;
        let dir = self.dir(&root);
        if !dir.starts_with(&root) || !dir.is_dir() {
            return Err(SuiteError::NoDirectory(self.directory.clone()));
        }
        let chosen = self.choose(selection, &root)?;
        let plan = self.plan(&root, selection.isolate);
        let mut cases = Cases::new(&root, context.log.redactor());
        let (finished, whole) = if let Some(pattern) = &self.junit {
            let reports = Reports::before_the_run(&dir, pattern);
            let finished = self.execute(&self.as_written(&chosen, &dir), &dir, context)?;
            cases.dir = dir;
            (finished, Some(reports.read(finished.exit, &mut cases)))
        } else if plan.calls.is_empty() {
            (
                self.execute(&self.as_written(&chosen, &dir), &dir, context)?,
                None,
            )
        } else {
            let reporting = Reporting::new(&plan, &chosen, &root, context.temporary)?;
            let run = || self.execute(&reporting.script, &dir, context);
            let finished = following(reporting.followers(), context.log, run)?;
            let whole = reporting.read(&mut cases);
            cases.keep_attachments(reporting.folder(), context.attachments)?;
            (finished, Some(whole))
        };
        Ok(report(finished, whole, cases.list, &chosen))
    }

    fn dir(&self, root: &Path) -> PathBuf {
        normalise(&root.join(&self.directory))
    }

    fn plan(&self, root: &Path, without_linters: bool) -> Plan {
        Plan::new(
            &self.command,
            &self.dir(root),
            root,
            self.runner,
            without_linters,
        )
    }

    fn choose(&self, selection: &Selection, root: &Path) -> Result<Chosen, SuiteError> {
        let find = |file: &String| {
            Some(normalise(&self.dir(root).join(file)))
                .filter(|path| path.starts_with(root) && path.is_file())
                .ok_or_else(|| SuiteError::NoSuchFile {
                    file: file.clone(),
                    directory: if self.directory.is_empty() {
                        ".".into()
                    } else {
                        self.directory.clone()
                    },
                })
        };
        let mut files = selection
            .files
            .iter()
            .map(find)
            .collect::<Result<Vec<_>, _>>()?;
        files.sort();
        files.dedup();
        Ok(Chosen {
            files,
            names: selection.names.clone(),
            isolate: selection.isolate,
        })
    }

    /// The user's command, with any chosen files after it.
    fn as_written(&self, chosen: &Chosen, dir: &Path) -> String {
        if chosen.files.is_empty() {
            return self.command.clone();
        }
        let files: Vec<String> = (chosen.files.iter())
            .map(|file| {
                Word::literal(
                    Path::new(".")
                        .join(file.strip_prefix(dir).unwrap_or(file))
                        .display(),
                )
                .to_string()
            })
            .collect();
        format!(
            "set -- {}; {}",
            files.join(" "),
            taking_arguments(&self.command)
        )
    }

    fn execute(
        &self,
        script: &str,
        dir: &Path,
        context: &Context<'_>,
    ) -> Result<Finished, ProcessError> {
        let command =
            Command::shell(script, dir, &never_replaying(context.env)).timeout(self.timeout);
        context.scope.run(&command, context.log, context.cancel)
    }
}

/// An environment in which the tools that cache test results run the tests instead.
fn never_replaying(env: &Env) -> Env {
    let mut env = env.clone();
    env.set("TURBO_FORCE", "true")
        .set("NX_SKIP_NX_CACHE", "true");
    // Go's cache is keyed on this variable. `GOFLAGS` would hide the user's `go env -w` settings.
    let now = UNIX_EPOCH.elapsed().unwrap_or_default().as_nanos();
    let earlier = env.get_str("GODEBUG").unwrap_or_default();
    let go_debug = format!("ibnirun={now},{earlier}");
    env.set("GODEBUG", go_debug.trim_end_matches(','));
    // Inside another `node --test`, this one would run nothing.
    env.remove("NODE_TEST_CONTEXT");
    env
}

fn report(
    finished: Finished,
    whole: Option<Result<(), Unreadable>>,
    mut cases: Vec<Case>,
    chosen: &Chosen,
) -> SuiteReport {
    // Runners report the tests that a name filtered out as skipped.
    cases.retain(|case| case.outcome != CaseOutcome::Skipped || chosen.includes(&case.name));
    let read = whole
        .as_ref()
        .is_some_and(|whole| whole.is_ok() || !cases.is_empty());
    let reading = whole.map(|whole| Reading {
        tally: Tally::of(&cases),
        gap: whole.err(),
    });
    let (outcome, headline) = judge(finished.exit, reading.as_ref());
    SuiteReport {
        outcome,
        headline,
        exit: finished.exit,
        duration: finished.duration,
        cases: read.then_some(cases),
    }
}
