//! Visiting pages and running flows in one tab.

mod arrival;
mod camera;
mod inspect;
mod journal;
mod keyboard;
mod page;
mod play;

use std::collections::{BTreeSet, HashMap};
use std::path::Path;
use std::sync::{Mutex, MutexGuard, PoisonError};

use ibni_evidence::qa::{Check, NotRun, Viewport};
use ibni_process::Redactor;
use url::Url;

use crate::browser::{BrowserError, Screen, Session};
use crate::fault::Fault;
use crate::survey::{Place, View};
use crate::{Plan, QaError, Surveyor};
use inspect::{Inspected, Verdict};
use page::Page;

pub(crate) use arrival::Source;

const LONGEST_MESSAGE: usize = 400;

/// What the visitors of one survey have in common.
pub(crate) struct Context<'a> {
    pub surveyor: &'a Surveyor<'a>,
    pub plan: &'a Plan,
    pub dir: &'a Path,
    pub script: String,
    pub secrets: Vec<String>,
    pub redactor: Redactor,
    pub shared: Mutex<Shared>,
}

#[derive(Default)]
pub(crate) struct Shared {
    not_run: BTreeSet<NotRun>,
    /// axe's verdicts, by the fingerprint of the page they were given on.
    verdicts: HashMap<String, Vec<Verdict>>,
}

impl Context<'_> {
    fn shared(&self) -> MutexGuard<'_, Shared> {
        self.shared.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn skip(&self, check: Check, reason: String) {
        let reason = self.redactor.redact(&reason);
        self.shared().not_run.insert(NotRun { check, reason });
    }

    pub(crate) fn not_run(&self) -> BTreeSet<NotRun> {
        self.shared().not_run.clone()
    }

    fn name_of(&self, url: &Url) -> String {
        self.redactor.redact(&self.plan.name_of(url))
    }

    /// Makes a view fit to keep: no secret, no port, and no page's worth of text in a message.
    fn finish(&self, mut view: View) -> View {
        let origin = self.plan.app.origin().ascii_serialization();
        for Fault {
            message,
            fix,
            identity,
            cause,
            selector,
            ..
        } in &mut view.faults
        {
            for text in [message, fix, identity, cause].into_iter().chain(selector) {
                *text = self
                    .redactor
                    .redact(text)
                    .replace(&format!("{origin}/"), "/");
                text.retain(|letter| !letter.is_control());
                text.truncate(text.floor_char_boundary(LONGEST_MESSAGE));
            }
        }
        (self.surveyor.on_view)(&format!("{} at {}", view.at.title(), view.at.viewport));
        view
    }
}

/// One page, at every viewport.
#[derive(Default)]
pub(crate) struct Visit {
    pub views: Vec<View>,
    pub links: Vec<String>,
}

/// Owns a tab, and replaces it when a page has wrecked it.
pub(crate) struct Visitor<'a> {
    context: &'a Context<'a>,
    page: Option<Page<'a>>,
}

impl<'a> Visitor<'a> {
    pub(crate) fn new(context: &'a Context<'a>) -> Self {
        Self {
            context,
            page: None,
        }
    }

    /// Each view is a fresh load: resizing would miss whatever reads the viewport only once.
    pub(crate) fn visit(
        &mut self,
        url: &Url,
        source: Source,
        session: &Session,
    ) -> Result<Visit, QaError> {
        let context = self.context;
        let mut visit = Visit::default();
        let schemes = [false, true]
            .into_iter()
            .filter(|&dark| context.plan.dark || !dark);
        for screen in
            schemes.flat_map(|dark| Viewport::ALL.map(|viewport| Screen { viewport, dark }))
        {
            let state = screen.dark.then(|| "dark".into());
            let at = Place {
                page: context.name_of(url),
                flow: None,
                state,
                viewport: screen.viewport,
            };
            let loaded = self.fresh_page(screen, session).and_then(|page| {
                page.tab.go(url)?;
                inspect::inspect(context, page, &at, screen, Some((url, source)))
            });
            match loaded {
                Ok(Inspected { is_html: false, .. }) if source == Source::Linked => break,
                Ok(Inspected {
                    view, mut links, ..
                }) => {
                    visit.links.append(&mut links);
                    visit.views.push(context.finish(view));
                }
                Err(QaError::Browser(BrowserError::Unreachable(why)))
                    if source == Source::Linked && why.contains("ABORTED") =>
                {
                    break;
                }
                Err(error) => {
                    let gave_up = matches!(error, QaError::Browser(BrowserError::TimedOut));
                    visit.views.push(self.failed(&at, error, source)?);
                    // It blocks already, and every further try would cost the whole time-out.
                    if gave_up {
                        break;
                    }
                }
            }
        }
        visit
            .views
            .iter_mut()
            .for_each(|view| view.linked = source == Source::Linked);
        Ok(visit)
    }

    fn fresh_page(&mut self, screen: Screen, session: &Session) -> Result<&mut Page<'a>, QaError> {
        // The last page may have hung since it was checked, which is no fault of the next.
        let used = self
            .page
            .take()
            .and_then(|mut page| page.reset(screen, session).is_ok().then_some(page));
        let page = match used {
            Some(page) => page,
            None => {
                let Context {
                    surveyor,
                    plan,
                    script,
                    ..
                } = self.context;
                let open = || {
                    let mut page =
                        Page::new(surveyor.browser.open(script, plan.timeout)?, plan.timeout);
                    page.reset(screen, session).map(|()| page)
                };
                open().map_err(|error| match error {
                    fatal if fatal.is_fatal() => fatal,
                    other => BrowserError::Gone(format!("it could not open a tab ({other})")),
                })?
            }
        };
        Ok(self.page.insert(page))
    }

    /// The view of a page that could not be inspected, or the error if the page is not to blame.
    fn failed(&mut self, at: &Place, error: QaError, source: Source) -> Result<View, QaError> {
        let error = match error {
            QaError::Browser(error) if !error.is_fatal() => error,
            other => return Err(other),
        };
        let mut view = View::empty(at);
        let mut status = None;
        if let Some(page) = &mut self.page {
            if matches!(error, BrowserError::Unreachable(_)) {
                page.catch_up()?;
                status = page.journal.last_status;
            } else {
                view.faults = page.journal.take_faults();
                self.page = None;
            }
        }
        view.faults
            .push(arrival::failure(&error, status, source, self.context.plan));
        Ok(self.context.finish(view))
    }
}
