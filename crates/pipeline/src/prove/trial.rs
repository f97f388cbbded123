//! Running chosen tests on any tree, each time in a clean copy with fresh services.

use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, PoisonError};

use ibni_evidence::{Cleanup, CleanupState, Outcome};
use ibni_process::{Exit, Log, plain, tail};
use ibni_prove::{Purpose, Ran, Request, Selection, Trial, TrialError};
use ibni_runs::Site;
use ibni_verify::SuiteReport;

use super::suites::Covering;
use crate::stage::{Inputs, Stage};

/// How much of one run's output is read, and how much of a run on other code stays in the log.
const OUTPUT: usize = 64 << 10;
const LOGGED: usize = 2 << 10;

/// What the runs have shown besides their tests' results.
#[derive(Default)]
pub(super) struct Aside {
    /// Tracked files that a run on the change altered.
    pub(super) altered: Vec<String>,
    /// Why the tests could not be run on the change, with any lines that explain it.
    pub(super) setup_error: Option<(String, Vec<String>)>,
    pub(super) cleanup: Cleanup,
}

pub(super) struct SuiteTrial<'a> {
    inputs: &'a Inputs,
    site: &'a Site<'a>,
    /// Each suite, and whether to give its command the test files.
    suites: Vec<(&'a Covering, bool)>,
    runs: AtomicUsize,
    aside: Mutex<Aside>,
}

impl<'a> SuiteTrial<'a> {
    pub(super) fn new(
        inputs: &'a Inputs,
        site: &'a Site<'a>,
        suites: &'a [Covering],
    ) -> Result<Self, TrialError> {
        let mut trial = Self {
            inputs,
            site,
            suites: Vec::new(),
            runs: AtomicUsize::new(0),
            aside: Mutex::default(),
        };
        for suite in suites {
            let takes_files = suite.takes_files
                && (trial.has_known_runner(suite) || trial.accepts_a_file(suite)?);
            trial.suites.push((suite, takes_files));
        }
        Ok(trial)
    }

    pub(super) fn into_aside(self) -> Aside {
        self.aside
            .into_inner()
            .unwrap_or_else(PoisonError::into_inner)
    }

    fn suite(&self, covering: &Covering) -> ibni_verify::Suite {
        let subject = &self.inputs.subject;
        covering.plan.suite(&subject.checkout, &subject.project)
    }

    fn has_known_runner(&self, covering: &Covering) -> bool {
        let suite = self.suite(covering);
        suite.junit.is_none() && !suite.runners().is_empty()
    }

    /// `make test` and its like choke on a file's name, and have to be run as they are written.
    fn accepts_a_file(&self, suite: &Covering) -> Result<bool, TrialError> {
        let selection: Selection = suite
            .tests
            .iter()
            .take(1)
            .map(|file| (file.clone(), Vec::new()))
            .collect();
        let request = Request {
            tree: &self.inputs.subject.tree,
            purpose: Purpose::Before,
            selection: &selection,
            timeout: None,
        };
        let (report, _) = self.run_once(suite, &request, &selection)?;
        Ok(report.is_ok_and(|report| report.outcome == Outcome::Passed))
    }

    /// One start of a suite: its report or why there is none, and the end of its output.
    fn run_once(
        &self,
        suite: &Covering,
        request: &Request<'_>,
        files: &Selection,
    ) -> Result<(Result<SuiteReport, String>, String), TrialError> {
        let (inputs, site) = (self.inputs, self.site);
        let number = self.runs.fetch_add(1, Ordering::Relaxed) + 1;
        let output = tempfile::NamedTempFile::new_in(site.folder.path())?;
        let stage = self.stage(suite, request, output.path())?;
        let mut plan = suite.plan.clone();
        if let Some(limit) = request.timeout {
            plan.settings.timeout = plan.settings.timeout.min(limit.as_secs() + 1);
        }
        let mut served = plan.run(
            inputs,
            site,
            &stage,
            &format!("trial-{number}"),
            &self.chosen(suite, files),
        )?;
        if site.cancel.is_cancelled() {
            return Err("cancelled".into());
        }
        stage.log.finish()?;
        let said = plain(&tail(output.path(), OUTPUT)?);
        let kept = if request.purpose == Purpose::Change {
            OUTPUT
        } else {
            LOGGED
        };
        site.log.note(format!(
            "--- {} (tree {}) ---\n{}",
            describe(request.purpose),
            request.tree.short(),
            tail(output.path(), kept)?
        ));

        let report = match (&served.failure, served.value.take()) {
            (Some(failure), _) => Err(failure.to_string()),
            (None, report) => report
                .ok_or("cancelled")?
                .map_err(|error| error.to_string()),
        };
        let altered = match request.purpose {
            Purpose::Change => stage.scratch.altered()?,
            _ => Vec::new(),
        };
        let mut aside = self.aside.lock().unwrap_or_else(PoisonError::into_inner);
        aside.altered.extend(altered);
        if served.cleanup().state == CleanupState::Failed {
            aside.cleanup.state = CleanupState::Failed;
        }
        let cannot_run = match &report {
            Ok(report) => (report.outcome == Outcome::SetupError
                || (report.cases.is_none()
                    && report.outcome == Outcome::Failed
                    && self.has_known_runner(suite)))
            .then(|| report.headline.clone()),
            Err(why) => served.failure.is_some().then(|| why.clone()),
        };
        if request.purpose == Purpose::Change {
            aside.setup_error = cannot_run
                .map(|why| (why, served.summary()))
                .or(aside.setup_error.take());
        }
        Ok((report, said))
    }

    /// A copy of the request's tree, whose output goes to `log`.
    fn stage(
        &self,
        suite: &Covering,
        request: &Request<'_>,
        log: &Path,
    ) -> Result<Stage, TrialError> {
        let inputs = self.inputs;
        let mut carried = inputs.files.clone();
        carried.retain(|file| !file.is_env() || suite.env_files.contains(&file.path));
        let mut stage = inputs.stage_of(self.site, request.tree, &carried)?;
        // An editable or stale install would otherwise supply some other copy's modules.
        let roots = suite
            .import_roots
            .iter()
            .map(|root| stage.scratch.path().join(root));
        let inherited = stage
            .env
            .get("PYTHONPATH")
            .into_iter()
            .flat_map(std::env::split_paths);
        if !suite.import_roots.is_empty() {
            let path = std::env::join_paths(roots.chain(inherited))?;
            stage.env.set("PYTHONPATH", path);
        }
        stage.log = Log::create(log, stage.log.redactor().clone())?.rewriting(
            stage.scratch.path().to_string_lossy(),
            inputs.subject.checkout.to_string_lossy(),
        );
        if request.purpose == Purpose::Before {
            // A panic inside the standard library says only this way who called it.
            stage.env.set("RUST_BACKTRACE", "1");
        }
        Ok(stage)
    }

    fn chosen(&self, suite: &Covering, files: &Selection) -> ibni_verify::Selection {
        let directory = self.suite(suite).directory;
        let from_suite = |file: &String| {
            Path::new(file)
                .strip_prefix(&directory)
                .unwrap_or(Path::new(file))
                .display()
                .to_string()
        };
        let any_whole = files.values().any(Vec::is_empty);
        ibni_verify::Selection {
            files: files.keys().map(from_suite).collect(),
            names: files
                .values()
                .flatten()
                .filter(|_| !any_whole)
                .cloned()
                .collect(),
            isolate: true,
        }
    }
}

impl Trial for SuiteTrial<'_> {
    fn run(&self, request: &Request<'_>) -> Result<Ran, TrialError> {
        self.site.doing(describe(request.purpose));
        let mut ran = Ran::default();
        let is_held = |file: &String| {
            self.suites
                .iter()
                .any(|(suite, _)| suite.tests.contains(file))
        };
        if !request.selection.keys().all(is_held) {
            ran.problem =
                Some("no suite runs its file; name one under `tests` in .mexxi.json".into());
        }
        for &(suite, takes_files) in &self.suites {
            let mut own = request.selection.clone();
            own.retain(|file, _| suite.tests.contains(file));
            // An exit status tells files apart only if each has its own.
            let groups = match takes_files
                && suite.plan.settings.junit.is_none()
                && !self.has_known_runner(suite)
            {
                true => own
                    .into_iter()
                    .map(|file| Selection::from([file]))
                    .collect(),
                false => vec![own],
            };
            for files in groups.into_iter().filter(|files| !files.is_empty()) {
                let given = if takes_files {
                    &files
                } else {
                    &Selection::new()
                };
                let (report, output) = self.run_once(suite, request, given)?;
                let gives_report =
                    suite.plan.settings.junit.is_some() || self.has_known_runner(suite);
                match report {
                    Ok(SuiteReport {
                        exit: Exit::Code(code),
                        ..
                    }) if !gives_report => {
                        let exit = |file| ibni_prove::Exit {
                            file,
                            code,
                            output: output.clone(),
                        };
                        ran.exits.extend(files.into_keys().map(exit));
                    }
                    Ok(report) => {
                        if report.cases.is_none() || report.outcome == Outcome::TimedOut {
                            ran.problem = Some(report.headline);
                        }
                        ran.cases.extend(report.cases.unwrap_or_default());
                    }
                    Err(why) => ran.problem = Some(why),
                }
            }
        }
        Ok(ran)
    }

    /// A second copy would have to build everything again, and a shared service takes turns.
    fn side_by_side(&self) -> bool {
        self.suites.iter().all(|(suite, _)| {
            let builds = suite.tests.iter().any(|file| file.ends_with(".rs"));
            suite.refusal().is_none() && self.has_known_runner(suite) && !builds
        })
    }

    fn refuses_broken_code(&self, file: &str) -> Option<String> {
        let holds = |suite: &&(&Covering, bool)| suite.0.tests.iter().any(|held| held == file);
        self.suites.iter().find(holds)?.0.refusal()
    }
}

fn describe(purpose: Purpose) -> String {
    let code = match purpose {
        Purpose::Change => "the change",
        Purpose::Before => "the source from before the change",
        Purpose::Broken => "code broken on purpose",
    };
    format!("running the tests on {code}")
}
