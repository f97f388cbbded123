//! A browser, and a place for what it produces.

use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use ibni_browser_qa::{
    Axe, AxeError, Browser, DevTools, Plan, QaError, Survey, Surveyor, find_browser, report,
};
use ibni_evidence::qa::{Finding, QaReport};
use ibni_process::{Cancel, Containment, Env, Log, Redactor, Scope};
use tempfile::TempDir;

/// One browser fills the machine, so tests take turns.
static TURN: Mutex<()> = Mutex::new(());

pub(crate) struct Lab {
    pub env: Env,
    pub cancel: Cancel,
    pub axe: Result<Axe, AxeError>,
    pub log: Log,
    pub scope: Scope,
    pub dir: TempDir,
    _turn: MutexGuard<'static, ()>,
}

impl Lab {
    pub(crate) fn new() -> Self {
        let turn = TURN.lock().unwrap_or_else(PoisonError::into_inner);
        let dir = TempDir::new().unwrap();
        let (mut env, cancel) = (Env::from_iter(std::env::vars_os()), Cancel::new());
        let scope = Scope::open(dir.path().join("scopes"), Containment::ProcessGroup).unwrap();
        let axe = Axe::obtain(
            Path::new(env!("CARGO_TARGET_TMPDIR")),
            &env,
            &scope,
            &cancel,
        )
        .unwrap();
        env.set("HOME", dir.path());
        let log = Log::create(dir.path().join("browser.log"), Redactor::default()).unwrap();
        Self {
            env,
            cancel,
            axe: Ok(axe),
            log,
            scope,
            dir,
            _turn: turn,
        }
    }

    pub(crate) fn chromium(&self) -> DevTools {
        let program = find_browser(&self.env).unwrap();
        DevTools::launch(
            &program,
            self.dir.path(),
            &self.env,
            &self.scope,
            &self.log,
            &self.cancel,
        )
        .unwrap()
    }

    pub(crate) fn try_survey(&self, browser: &dyn Browser, plan: &Plan) -> Result<Survey, QaError> {
        let (env, cancel, redactor) = (&self.env, &self.cancel, self.log.redactor());
        let surveyor = Surveyor {
            browser,
            axe: &self.axe,
            env,
            redactor,
            cancel,
            on_view: &|_| {},
        };
        let dir = TempDir::new_in(self.dir.path()).unwrap().keep();
        surveyor.survey(plan, &dir)?;
        Survey::load(&dir)
    }

    pub(crate) fn survey(&self, browser: &dyn Browser, plan: &Plan) -> Survey {
        self.try_survey(browser, plan).unwrap()
    }

    pub(crate) fn check(&self, browser: &dyn Browser, plan: &Plan) -> QaReport {
        self.compare(&self.survey(browser, plan), None)
    }

    pub(crate) fn compare(&self, after: &Survey, before: Option<&Survey>) -> QaReport {
        report(after, before, &self.picture("")).unwrap()
    }

    pub(crate) fn picture(&self, name: &str) -> PathBuf {
        self.dir.path().join("pictures").join(name)
    }

    pub(crate) fn png(&self, name: &str) -> png::Info<'static> {
        let file = std::io::BufReader::new(std::fs::File::open(self.picture(name)).unwrap());
        png::Decoder::new(file).read_info().unwrap().info().clone()
    }
}

/// `check/rule selector viewports`
pub(crate) fn brief(finding: &Finding) -> String {
    let selector = finding.selector.as_deref().unwrap_or("-").replace(' ', "");
    let viewports: Vec<_> = finding.viewports.iter().map(ToString::to_string).collect();
    format!(
        "{}/{} {selector} {}",
        finding.check,
        finding.rule,
        viewports.join(",")
    )
}

/// `page rule` for each finding that blocks, sorted.
pub(crate) fn blocking(report: &QaReport) -> Vec<String> {
    let mut found: Vec<_> = report
        .blocking()
        .map(|finding| format!("{} {}", finding.page, finding.rule))
        .collect();
    found.sort();
    found
}
