use std::collections::HashSet;
use std::iter::repeat_with;
use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;

use ibni_evidence::qa::{Check, NotRun};
use ibni_process::{Cancel, Env, Redactor};
use url::Url;

use crate::browser::{Screen, Session};
use crate::crawl::Frontier;
use crate::survey::View;
use crate::visit::{Context, Source, Visit, Visitor};
use crate::{Axe, AxeError, Browser, PAGE_SCRIPT, Pages, Plan, QaError, Survey, flow};

/// A spare tab works while the others wait for frames, which repays its warm-up from this many pages a tab.
const PAGES_FOR_A_SPARE: usize = 2;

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
        let tabs = (plan.tabs + 1).min(self.browser.most_tabs());
        let mut visitors: Vec<_> = (0..tabs).map(|_| Visitor::new(&context)).collect();

        let mut survey = Survey::new(self.browser.name());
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
        survey.save(dir)?;
        Ok(survey.located(dir))
    }

    /// axe is wrapped in a function, so that a page pays for it only when it runs.
    fn script(&self) -> String {
        let axe = self.axe.as_ref().map_or("", Axe::source);
        format!(
            "(function () {{ function loadAxe(define, module, exports) {{\n{axe}\n}}\n{PAGE_SCRIPT}\n}})();"
        )
    }
}

/// A crawl goes a level at a time, so that the same pages are chosen whichever tab is quicker.
fn visit_pages(
    visitors: &mut [Visitor],
    plan: &Plan,
    session: &Session,
) -> Result<Vec<View>, QaError> {
    let Pages {
        named,
        linked,
        crawl_up_to,
    } = &plan.pages;
    let given = named
        .iter()
        .map(|page| (page, Source::Named))
        .chain(linked.iter().map(|page| (page, Source::Linked)));
    let mut level = given
        .map(|(page, source)| Ok((plan.url_of(page)?, source)))
        .collect::<Result<Vec<_>, QaError>>()?;
    let mut seen = HashSet::new();
    level.retain(|(url, _)| seen.insert(url.clone()));
    if level.is_empty() && plan.flows.is_empty() {
        return Err(QaError::Plan(
            "there is nothing to look at; name a page or a flow".into(),
        ));
    }
    let mut frontier = Frontier::new(&plan.app, &seen);
    let (mut views, mut visited) = (Vec::new(), 0);
    while !level.is_empty() {
        visited += level.len();
        let spare = usize::from(level.len() >= plan.tabs * PAGES_FOR_A_SPARE);
        let tabs = (plan.tabs + spare).min(visitors.len());
        for visit in visit_all(&mut visitors[..tabs], &level, &plan.screens(), session)? {
            frontier.add(&visit.links);
            views.extend(visit.view);
        }
        let next = frontier.take(crawl_up_to.saturating_sub(visited));
        level = next.into_iter().map(|url| (url, Source::Linked)).collect();
    }
    Ok(views)
}

/// A tab keeps to one page, whose screens often share axe's verdict. With no page left to start,
/// it helps with those that others are still on.
fn visit_all(
    visitors: &mut [Visitor],
    urls: &[(Url, Source)],
    screens: &[Screen],
    session: &Session,
) -> Result<Vec<Visit>, QaError> {
    let take = |next: &AtomicUsize| next.fetch_add(1, Ordering::Relaxed);
    let close = |next: &AtomicUsize| next.store(screens.len(), Ordering::Relaxed);
    let next_page = AtomicUsize::new(0);
    let next_screens: Vec<_> = urls.iter().map(|_| AtomicUsize::new(0)).collect();
    let work = |visitor: &mut Visitor| {
        let mut done = Vec::new();
        let own = repeat_with(|| take(&next_page)).take_while(|&page| page < urls.len());
        for page in own.chain(0..urls.len()) {
            let ((url, source), next) = (&urls[page], &next_screens[page]);
            for screen in repeat_with(|| take(next)).take_while(|&screen| screen < screens.len()) {
                let visit = visitor.visit((url, *source), screens[screen], session);
                match &visit {
                    Ok(visit) if visit.is_last => close(next),
                    Ok(_) => {}
                    Err(_) => next_screens.iter().for_each(close),
                }
                done.push(((page, screen), visit));
            }
        }
        done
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
    let (mut kept, mut closed) = (Vec::new(), None);
    for ((page, _), visit) in visits {
        let visit = visit?;
        // Another tab may have begun a later screen meanwhile, which must not show in the result.
        if closed != Some(page) {
            closed = visit.is_last.then_some(page);
            kept.push(visit);
        }
    }
    Ok(kept)
}
