use std::num::NonZero;
use std::time::Duration;

use ibni_evidence::qa::Viewport;
use serde::{Deserialize, Serialize};
use url::{Position, Url};

use crate::QaError;
use crate::browser::Screen;
use crate::flow::{Flow, Step};

/// Which pages to visit, as paths or URLs.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Pages {
    /// Pages that must render.
    pub named: Vec<String>,
    /// Pages that an earlier crawl found. One of these may be a broken link, or need a log-in.
    pub linked: Vec<String>,
    /// Links are followed, nearest first, until this many pages are seen. No button is pressed.
    pub crawl_up_to: usize,
}

impl Pages {
    /// These pages and no others.
    pub fn named(pages: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self {
            named: pages.into_iter().map(Into::into).collect(),
            ..Self::default()
        }
    }
}

/// What to look at.
#[derive(Clone, Debug)]
pub struct Plan {
    /// Where the app answers. Paths are relative to it.
    pub app: Url,
    /// The pages, each visited at every viewport.
    pub pages: Pages,
    /// Steps that run once, first. Their cookies and storage go to every page and flow.
    pub login: Vec<Step>,
    /// Flows, each run on phone and desktop, one at a time, after the pages.
    pub flows: Vec<Flow>,
    /// Whether each page is also visited with a dark colour scheme.
    pub dark: bool,
    /// How long a page may take to answer, or to load.
    pub timeout: Duration,
    /// How many pages are open at once: one a core. A long list of pages gets one more.
    pub tabs: usize,
}

impl Plan {
    /// A plan for these pages alone.
    pub fn new(app: Url, pages: Pages) -> Self {
        let cores = std::thread::available_parallelism().map_or(2, NonZero::get);
        Self {
            app,
            pages,
            login: Vec::new(),
            flows: Vec::new(),
            dark: false,
            timeout: Duration::from_secs(30),
            tabs: cores.clamp(2, 6),
        }
    }

    /// What each page is shown on.
    pub(crate) fn screens(&self) -> Vec<Screen> {
        let schemes = [false, true].into_iter().filter(|&dark| self.dark || !dark);
        schemes
            .flat_map(|dark| Viewport::ALL.map(|viewport| Screen { viewport, dark }))
            .collect()
    }

    pub(crate) fn url_of(&self, page: &str) -> Result<Url, QaError> {
        let url = self.app.join(page).ok();
        url.filter(|url| matches!(url.scheme(), "http" | "https"))
            .ok_or_else(|| {
                QaError::Plan(format!(
                    "`{page}` is not a page; give a path such as /orders, or an http(s) URL"
                ))
            })
    }

    /// A page's path, or its whole address when it is not the app's.
    pub(crate) fn name_of(&self, url: &Url) -> String {
        let is_ours = url.origin() == self.app.origin();
        if is_ours {
            &url[Position::BeforePath..]
        } else {
            url.as_str()
        }
        .to_owned()
    }
}
