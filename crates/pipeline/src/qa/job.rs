//! What the worker does for a QA run.

use std::path::Path;

use ibni_browser_qa::flow::Step;
use ibni_browser_qa::{Axe, Browser, DevTools, Surveyor, Url, WebDriver, find_browser, report};
use ibni_evidence::{Outcome, TreeId, listed};
use ibni_process::{Containment, Env, Log, Redactor, Scope};
use ibni_runs::{Job, JobError, Site, Verdict};
use serde::{Deserialize, Serialize};

use super::look::{Down, Look};
use super::{Tour, record};
use crate::Result;
use crate::runs::SUMMARY;
use crate::stage::Inputs;
use crate::suites::Needs;

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct QaJob {
    pub(crate) inputs: Inputs,
    pub(super) target: Target,
    pub(super) tour: Tour,
    pub(super) webdriver: Option<String>,
}

#[derive(Debug, Serialize, Deserialize)]
pub(super) enum Target {
    /// An app that someone else started.
    Running(String),
    Project {
        own: Side,
        /// None where the base has no app.
        base: Option<Side>,
        /// All that the base's app depends on: its tree, install, env files, tools and variables.
        base_key: String,
        /// Whether `own` is the base, and a kept survey of it will do.
        reuse: bool,
    },
}

/// One tree's app.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Side {
    pub(super) tree: TreeId,
    pub(super) service: String,
    pub(super) needs: Needs,
}

impl Job for QaJob {
    fn run(&self, site: &Site<'_>) -> Result<Verdict, JobError> {
        let ibni = self.inputs.open(site)?;
        let cache = ibni.home.state.join("qa");
        let work = tempfile::tempdir_in(site.folder.path())?;
        // A scope of its own, so that the browser's processes are not counted as leftovers.
        let scope = Scope::open(ibni.runs.scope_ledger(), Containment::ProcessGroup)?;
        let browser = self.browser(site, &scope, work.path())?;
        let surveyor = Surveyor {
            browser: &*browser,
            axe: &Axe::obtain(&cache, &site.env, site.scope, site.cancel),
            env: &site.env,
            redactor: site.log.redactor(),
            cancel: site.cancel,
            on_view: &|view| site.doing(format!("checked {view}")),
        };
        let mut look = Look::new(self, site, surveyor, work.path());
        let mut _turn = Vec::new();
        if let Target::Project { own, .. } = &self.target {
            look.labels = own.needs.labels();
            _turn = own.needs.take_turn(&self.inputs, site)?;
        }
        let seen = look.at_target(&cache)?;
        let mut verdict = match seen {
            Ok((after, before)) => record::record(
                site,
                &report(&after, before.as_ref(), &record::pictures(site))?,
            )?,
            Err(Down { headline, summary }) => {
                site.folder.attach(SUMMARY, &summary)?;
                Verdict::new(Outcome::SetupError, headline)
            }
        };
        if verdict.outcome == Outcome::Passed && !look.altered.is_empty() {
            verdict = Verdict::new(
                Outcome::Invalidated,
                format!("the app changed tracked files: {}", listed(&look.altered)),
            );
        }
        Ok(Verdict {
            labels: look.labels,
            cleanup: look.cleanup,
            ..verdict
        })
    }

    fn redactor(&self, env: &Env) -> Redactor {
        let redactor = match &self.target {
            Target::Running(_) => self.inputs.redactor(env),
            Target::Project { own, .. } => own.needs.redactor(self.inputs.redactor(env)),
        };
        self.secrets(env).fold(redactor, Redactor::secret)
    }
}

impl QaJob {
    pub(super) fn secrets<'a>(&'a self, env: &'a Env) -> impl Iterator<Item = &'a str> {
        let steps = self
            .tour
            .flows
            .iter()
            .flat_map(|flow| &flow.steps)
            .chain(&self.tour.login);
        steps.filter_map(|step| match step {
            Step::Fill(fill) => env.get_str(fill.env.as_ref()?),
            _ => None,
        })
    }

    fn browser(
        &self,
        site: &Site<'_>,
        scope: &Scope,
        work: &Path,
    ) -> Result<Box<dyn Browser>, JobError> {
        let Site { env, cancel, .. } = site;
        let Some(endpoint) = self.webdriver.as_deref().or(env.get_str("IBNI_WEBDRIVER")) else {
            // Apart from the run's log, whose end should say what the app did.
            let log = Log::create(
                site.folder.path().join("browser.log"),
                site.log.redactor().clone(),
            )?;
            return Ok(Box::new(DevTools::launch(
                &find_browser(env)?,
                work,
                env,
                scope,
                &log,
                cancel,
            )?));
        };
        let endpoint = Url::parse(endpoint).map_err(|error| format!("the WebDriver endpoint is no URL ({error}); write one such as http://127.0.0.1:4444"))?;
        let capabilities =
            serde_json::from_str(env.get_str("IBNI_WEBDRIVER_CAPABILITIES").unwrap_or("{}"))
                .map_err(|error| {
                    format!(
                        "IBNI_WEBDRIVER_CAPABILITIES is not a JSON object ({error}); correct it"
                    )
                })?;
        Ok(Box::new(WebDriver::connect(
            &endpoint,
            &capabilities,
            cancel,
        )?))
    }
}
