//! What the worker does for a QA run.

use std::path::Path;
use std::time::Duration;

use ibni_browser_qa::flow::Step;
use ibni_browser_qa::{
    Axe, Browser, DevTools, Plan, Survey, Surveyor, Url, WebDriver, checks_version, find_browser,
    report,
};
use ibni_evidence::{Cleanup, CleanupState, Outcome, TreeId, listed};
use ibni_process::{Containment, Env, Log, Redactor, Scope};
use ibni_runs::{Job, JobError, Site, Verdict};
use serde::{Deserialize, Serialize};

use super::bases::Bases;
use super::{Tour, record};
use crate::digest::digest;
use crate::runs::SUMMARY;
use crate::stage::Inputs;
use crate::suites::Needs;
use crate::{Error, Result};

/// A development server that has just started compiles each page when it is first asked for it.
const COLD_PAGE_LIMIT: Duration = Duration::from_secs(90);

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

/// One run in progress.
struct Look<'a> {
    job: &'a QaJob,
    site: &'a Site<'a>,
    surveyor: Surveyor<'a>,
    /// For what is not kept: the browser's profile, and surveys once they are reported.
    work: &'a Path,
    labels: Vec<String>,
    altered: Vec<String>,
    cleanup: Cleanup,
}

/// The survey of the app, and of its base where there is one to be had.
type Seen = Result<(Survey, Option<Survey>), Down>;

/// An app that did not start, or died.
struct Down {
    headline: String,
    summary: Vec<String>,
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
        let (labels, altered, cleanup) = Default::default();
        let mut look = Look {
            job: self,
            site,
            surveyor,
            work: work.path(),
            labels,
            altered,
            cleanup,
        };
        let mut _turn = Vec::new();
        if let Target::Project { own, .. } = &self.target {
            look.labels = own.needs.labels();
            _turn = own.needs.take_turn(&self.inputs, site)?;
        }
        let seen = match &self.target {
            Target::Running(url) => Ok((
                look.surveyor
                    .survey(&self.tour.plan(url)?, &work.path().join("own"))?,
                None,
            )),
            Target::Project {
                own, base: None, ..
            } => look.alone(own)?,
            Target::Project {
                own,
                base: Some(base),
                base_key,
                reuse,
            } => {
                let bases = Bases::open(cache.join("bases"), look.key_of(base, base_key))?;
                look.beside(own, base, *reuse, &bases)?
            }
        };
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
    fn secrets<'a>(&'a self, env: &'a Env) -> impl Iterator<Item = &'a str> {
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

impl Look<'_> {
    fn alone(&mut self, own: &Side) -> Result<Seen> {
        Ok(self
            .start_and_survey(own, &self.job.tour, "own")?
            .map(|after| (after, None)))
    }

    fn beside(&mut self, own: &Side, base: &Side, reuse: bool, bases: &Bases) -> Result<Seen> {
        let tour = &self.job.tour;
        if own.tree == base.tree {
            let survey = match bases.get(&digest(tour)).filter(|_| reuse) {
                Some(kept) => Ok(self.reused(kept)),
                None => self.survey_base(base, tour, bases, "own")?,
            };
            return Ok(survey.map(|survey| (survey.clone(), Some(survey))));
        }
        match self.start_and_survey(own, tour, "own")? {
            Ok(after) => Ok(Ok((after.clone(), self.base_for(&after, base, bases)?))),
            Err(down) => Ok(Err(down)),
        }
    }

    /// What is kept of the base, with whatever else `after` has to be compared with.
    fn base_for(&mut self, after: &Survey, base: &Side, bases: &Bases) -> Result<Option<Survey>> {
        let kept = bases.all()?.map(|kept| self.reused(kept));
        let (pages, flows) = after.missing_from(kept.as_ref());
        let mut rest = Tour {
            pages,
            ..self.job.tour.clone()
        };
        rest.flows.retain(|_| flows);
        if rest.pages == Default::default() && rest.flows.is_empty() {
            return Ok(kept);
        }
        // A change may be the very fix for a base that does not install or start.
        let why = match self.survey_base(base, &rest, bases, "base") {
            Ok(Ok(fresh)) => {
                let unseen = fresh.unseen();
                if !unseen.is_empty() {
                    self.labels.push(format!(
                        "the base did not show {}, so findings there count as new",
                        listed(&unseen)
                    ));
                }
                return Ok(Some(kept.into_iter().fold(fresh, Survey::absorb)));
            }
            Ok(Err(down)) => down.headline,
            Err(error) if self.site.cancel.is_cancelled() => return Err(error),
            Err(error) => error.message,
        };
        let label = format!("the base could not be checked, so its findings count as new: {why}");
        self.labels.push(self.site.log.redactor().redact(&label));
        Ok(kept)
    }

    fn reused(&mut self, survey: Survey) -> Survey {
        self.labels.push("the base's results were reused".into());
        survey
    }

    fn key_of(&self, base: &Side, base_key: &str) -> String {
        let tour = &self.job.tour;
        let secrets: Vec<_> = self.job.secrets(&self.site.env).collect();
        digest(&(
            base,
            base_key,
            &tour.login,
            &tour.flows,
            tour.dark,
            secrets,
            self.surveyor.browser.name(),
            checks_version(),
        ))
    }

    fn survey_base(
        &mut self,
        base: &Side,
        tour: &Tour,
        bases: &Bases,
        name: &str,
    ) -> Result<Result<Survey, Down>> {
        match self.start_and_survey(base, tour, name)? {
            Ok(survey) => bases
                .keep(&digest(tour), &self.work.join(name), survey)
                .map(Ok),
            down => Ok(down),
        }
    }

    fn start_and_survey(
        &mut self,
        side: &Side,
        tour: &Tour,
        name: &str,
    ) -> Result<Result<Survey, Down>> {
        let (inputs, site) = (&self.job.inputs, self.site);
        let stage = inputs.stage_of(site, &side.tree, &inputs.files)?;
        let surveyor = Surveyor {
            redactor: stage.log.redactor(),
            ..self.surveyor
        };
        let dir = self.work.join(name);
        let mut served = side.needs.around(inputs, site, &stage, name, |up| {
            let plan = Plan {
                timeout: COLD_PAGE_LIMIT,
                ..tour.plan(up.url(&side.service).unwrap_or_default())?
            };
            Ok::<_, Error>(surveyor.survey(&plan, &dir)?)
        })?;
        if side.tree == inputs.subject.tree {
            self.altered = stage.scratch.altered()?;
        }
        inputs.release(stage);
        if served.cleanup().state == CleanupState::Failed {
            self.cleanup = served.cleanup();
        }
        Ok(match (&served.failure, served.value.take()) {
            (None, Some(survey)) => Ok(survey?),
            (failure, _) => Err(Down {
                headline: failure
                    .as_ref()
                    .map_or("cancelled".into(), ToString::to_string),
                summary: served.summary(),
            }),
        })
    }
}

impl Tour {
    fn plan(&self, url: &str) -> Result<Plan> {
        let app = Url::parse(url).map_err(|error| {
            Error::input(
                "bad_settings",
                format!("the app's address is no URL ({error}); correct its `url`"),
            )
        })?;
        let Tour {
            pages,
            login,
            flows,
            dark,
        } = self.clone();
        Ok(Plan {
            login,
            flows,
            dark,
            ..Plan::new(app, pages)
        })
    }
}
