use std::collections::HashSet;
use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;

use ibni_evidence::qa::{Check, NotRun};
use ibni_process::{Cancel, Env, Redactor};
use url::Url;

use crate::browser::Session;
use crate::crawl::Frontier;
use crate::visit::{Context, Source, Visit, Visitor};
use crate::{Axe, AxeError, Browser, PAGE_SCRIPT, Pages, Plan, QaError, Survey, flow};

/// What taking a survey needs, whichever app it is of.
pub struct Surveyor<'a> {
    /// The browser to look through.
    pub browser: &'a dyn Browser,
    /// axe-core. Without it, the accessibility check is reported as not run.
    pub axe: &'a Result<Axe, AxeError>,
    /// Where a flow's secrets are read from.
    pub env: &'a Env,
    /// Masks secrets in whatever a page says.
    pub redactor: &'a Redactor,
    /// Stops the survey.
    pub cancel: &'a Cancel,
    /// Told the name of each view once it is checked.
    pub on_view: &'a (dyn Fn(&str) + Sync),
}

impl Surveyor<'_> {
    /// Visits all that `plan` names, and keeps the result and its pictures in `dir`.
    pub fn survey(&self, plan: &Plan, dir: &Path) -> Result<Survey, QaError> {
        let secrets = flow::validate(plan, self.env)?;
        fs_err::create_dir_all(dir)?;
        let redactor = secrets.iter().fold(self.redactor.clone(), Redactor::secret);
        let context = Context {
            surveyor: self,
            plan,
            dir,
            script: self.script(),
            secrets,
            redactor,
            shared: Default::default(),
        };
        let tabs = plan.tabs.clamp(1, self.browser.most_tabs());
        let mut visitors: Vec<_> = (0..tabs).map(|_| Visitor::new(&context)).collect();

        let mut survey = Survey::new(dir, self.browser.name());
        match visitors[0].log_in()? {
            Ok(session) => {
                survey.views = visit_pages(&mut visitors, plan, &session)?;
                // Flows change the app's data, so nothing else looks at it meanwhile.
                for flow in &plan.flows {
                    survey.views.extend(visitors[0].run_flow(flow, &session)?);
                }
            }
            Err(failure) => survey.views.push(*failure),
        }
        survey.not_run = context.not_run();
        survey.not_run.extend(self.browser.lacks());
        if let Err(error) = self.axe {
            let reason = self.redactor.redact(&error.to_string());
            survey.not_run.insert(NotRun {
                check: Check::Accessibility,
                reason,
            });
        }
        survey.save()?;
        Ok(survey)
    }

    /// axe is wrapped in a function, so that a page pays for it only when it runs.
    fn script(&self) -> String {
        let axe = self.axe.as_ref().map_or("", Axe::source);
        format!(
            "(function () {{ function loadAxe(define, module, exports) {{\n{axe}\n}}\n{PAGE_SCRIPT}\n}})();"
        )
    }
}

fn visit_pages(
    visitors: &mut [Visitor],
    plan: &Plan,
    session: &Session,
) -> Result<Vec<crate::survey::View>, QaError> {
    let visits = match &plan.pages {
        Pages::Listed(pages) => {
            let mut urls = pages
                .iter()
                .map(|page| plan.url_of(page))
                .collect::<Result<Vec<_>, _>>()?;
            let mut seen = HashSet::new();
            urls.retain(|url| seen.insert(url.clone()));
            visit_all(visitors, &urls, Source::Named, session)?
        }
        Pages::Crawl { limit } => crawl(visitors, &plan.app, *limit, session)?,
    };
    if visits.is_empty() && plan.flows.is_empty() {
        return Err(QaError::Plan(
            "there is nothing to look at; name a page or a flow".into(),
        ));
    }
    Ok(visits.into_iter().flat_map(|visit| visit.views).collect())
}

/// Goes a level at a time, so that the same pages are chosen whichever tab is quicker.
fn crawl(
    visitors: &mut [Visitor],
    start: &Url,
    limit: usize,
    session: &Session,
) -> Result<Vec<Visit>, QaError> {
    let mut frontier = Frontier::new(start);
    let mut visits = Vec::new();
    let mut level = visit_all(
        visitors,
        std::slice::from_ref(start),
        Source::Named,
        session,
    )?;
    while !level.is_empty() {
        level.iter().for_each(|visit| frontier.add(&visit.links));
        visits.append(&mut level);
        let next = frontier.take(limit.saturating_sub(visits.len()));
        level = visit_all(visitors, &next, Source::Linked, session)?;
    }
    Ok(visits)
}

fn visit_all(
    visitors: &mut [Visitor],
    urls: &[Url],
    source: Source,
    session: &Session,
) -> Result<Vec<Visit>, QaError> {
    let next = AtomicUsize::new(0);
    let work = |visitor: &mut Visitor| {
        let mut done = Vec::new();
        loop {
            let index = next.fetch_add(1, Ordering::Relaxed);
            let Some(url) = urls.get(index) else {
                return done;
            };
            let visit = visitor.visit(url, source, session);
            if visit.is_err() {
                next.store(urls.len(), Ordering::Relaxed);
            }
            done.push((index, visit));
        }
    };
    let mut visits: Vec<_> = thread::scope(|threads| {
        let workers: Vec<_> = visitors
            .iter_mut()
            .map(|visitor| threads.spawn(|| work(visitor)))
            .collect();
        let joined = workers.into_iter().map(|worker| worker.join());
        joined
            .flat_map(|done| done.unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
            .collect()
    });
    visits.sort_by_key(|(index, _)| *index);
    visits.into_iter().map(|(_, visit)| visit).collect()
}
