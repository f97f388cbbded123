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

use ibni_evidence::qa::{Check, NotRun};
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

/// One page on one screen.
pub(crate) struct Visit {
    /// None where a link turned out to lead to a file.
    pub view: Option<View>,
    pub links: Vec<String>,
    /// Whether the page's further screens are not worth loading.
    pub is_last: bool,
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
        (url, source): (&Url, Source),
        screen: Screen,
        session: &Session,
    ) -> Result<Visit, QaError> {
        let context = self.context;
        let is_linked = source == Source::Linked;
        let at = Place {
            page: context.name_of(url),
            flow: None,
            state: screen.dark.then(|| "dark".into()),
            viewport: screen.viewport,
        };
        let loaded = self.fresh_page(screen, session).and_then(|page| {
            page.tab.go(url)?;
            inspect::inspect(context, page, &at, screen, Some((url, source)))
        });
        let (view, links, is_last) = match loaded {
            Ok(Inspected { is_html: false, .. }) if is_linked => (None, Vec::new(), true),
            Ok(Inspected { view, links, .. }) => (Some(context.finish(view)), links, false),
            Err(QaError::Browser(BrowserError::Unreachable(why)))
                if is_linked && why.contains("ABORTED") =>
            {
                (None, Vec::new(), true)
            }
            Err(error) => {
                // It blocks already, and every further try would cost the whole time-out.
                let gave_up = matches!(error, QaError::Browser(BrowserError::TimedOut));
                (Some(self.failed(&at, error, source)?), Vec::new(), gave_up)
            }
        };
        Ok(Visit {
            view: view.map(|view| View {
                linked: is_linked,
                ..view
            }),
            links,
            is_last,
        })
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
