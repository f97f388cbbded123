//! Starts and surveys an app, and as much of its base as is not known yet.

use std::path::Path;
use std::time::Duration;

use ibni_browser_qa::{Plan, Survey, Surveyor, Url, checks_version};
use ibni_evidence::{Cleanup, CleanupState, listed};
use ibni_runs::Site;

use super::Tour;
use super::bases::Bases;
use super::job::{QaJob, Side, Target};
use crate::digest::digest;
use crate::{Error, Result};

/// A development server that has just started compiles each page when it is first asked for it.
const COLD_PAGE_LIMIT: Duration = Duration::from_secs(90);

/// One run in progress.
pub(super) struct Look<'a> {
    job: &'a QaJob,
    site: &'a Site<'a>,
    surveyor: Surveyor<'a>,
    /// For what is not kept: the browser's profile, and surveys once they are reported.
    work: &'a Path,
    pub(super) labels: Vec<String>,
    pub(super) altered: Vec<String>,
    pub(super) cleanup: Cleanup,
}

/// The survey of the app, and of its base where there is one to be had.
type Seen = Result<(Survey, Option<Survey>), Down>;

/// An app that did not start, or died.
pub(super) struct Down {
    pub(super) headline: String,
    pub(super) summary: Vec<String>,
}

impl<'a> Look<'a> {
    pub(super) fn new(
        job: &'a QaJob,
        site: &'a Site<'a>,
        surveyor: Surveyor<'a>,
        work: &'a Path,
    ) -> Self {
        Self {
            job,
            site,
            surveyor,
            work,
            labels: Vec::new(),
            altered: Vec::new(),
            cleanup: Cleanup::default(),
        }
    }

    pub(super) fn at_target(&mut self, cache: &Path) -> Result<Seen> {
        match &self.job.target {
            Target::Running(url) => {
                let plan = self.job.tour.plan(url)?;
                Ok(Ok((
                    self.surveyor.survey(&plan, &self.work.join("own"))?,
                    None,
                )))
            }
            Target::Project {
                own, base: None, ..
            } => self.alone(own),
            Target::Project {
                own,
                base: Some(base),
                base_key,
                reuse,
            } => {
                let bases = Bases::open(cache.join("bases"), self.key_of(base, base_key))?;
                self.beside(own, base, *reuse, &bases)
            }
        }
    }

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
