use std::collections::BTreeSet;
use std::io;
use std::path::{Path, PathBuf};

use ibni_evidence::qa::{NotRun, Region, Viewport};
use serde::{Deserialize, Serialize};

use crate::fault::Fault;
use crate::{Pages, QaError};

const FORMAT: u32 = 1;
const FILE: &str = "survey.json";

/// All that was seen of one version of an app. It lives in one folder, with its pictures.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Survey {
    format: u32,
    pub(crate) browser: String,
    pub(crate) views: Vec<View>,
    pub(crate) not_run: BTreeSet<NotRun>,
}

impl Survey {
    pub(crate) fn new(browser: String) -> Self {
        Self {
            format: FORMAT,
            browser,
            views: Vec::new(),
            not_run: BTreeSet::new(),
        }
    }

    /// Reads the survey that was taken into `dir`.
    pub fn load(dir: &Path) -> Result<Self, QaError> {
        let survey = serde_json::from_slice::<Self>(&fs_err::read(dir.join(FILE))?).ok();
        let survey = survey.filter(|survey| survey.format == FORMAT);
        let survey = survey.ok_or_else(|| QaError::Unreadable(dir.into()))?;
        Ok(survey.located(dir))
    }

    pub(crate) fn save(&self, dir: &Path) -> io::Result<()> {
        fs_err::write(dir.join(FILE), serde_json::to_vec(self)?)
    }

    /// The pages that were visited, apart from those that only a flow opened.
    pub fn pages(&self) -> Vec<String> {
        let plain = self.views.iter().filter(|view| view.at.flow.is_none());
        let mut pages: Vec<_> = plain.map(|view| view.at.page.clone()).collect();
        pages.dedup();
        pages
    }

    /// The pages that hung or crashed, so that not even a picture was had.
    pub fn unseen(&self) -> Vec<String> {
        let is_unseen = |view: &&View| view.slices.is_empty() && !view.rendered();
        let unseen = self.views.iter().filter(is_unseen);
        let mut pages: Vec<_> = unseen.map(|view| view.at.page.clone()).collect();
        pages.dedup();
        pages
    }

    /// Whether taking it again would give the same: every check ran, and no page hung or crashed.
    pub fn is_worth_keeping(&self) -> bool {
        self.not_run.is_empty() && self.unseen().is_empty()
    }

    /// Adds the views of another survey of the same app, where it has none of its own.
    pub fn absorb(mut self, mut other: Self) -> Self {
        other.views.retain(|view| self.view(&view.at).is_none());
        self.views.append(&mut other.views);
        self
    }

    /// What must still be visited on the base to compare with this: pages, and whether the flows.
    pub fn missing_from(&self, base: Option<&Self>) -> (Pages, bool) {
        let seen = base.map_or(&[][..], |base| &base.views);
        let (mut pages, mut flows) = (Pages::default(), false);
        for View { at, linked, .. } in &self.views {
            match (&at.flow, linked) {
                (Some(_), _) => flows |= !seen.iter().any(|view| view.at.flow == at.flow),
                _ if seen
                    .iter()
                    .any(|view| view.at.flow.is_none() && view.at.page == at.page) => {}
                (None, true) => pages.linked.push(at.page.clone()),
                (None, false) => pages.named.push(at.page.clone()),
            }
        }
        pages.linked.dedup();
        pages.named.dedup();
        (pages, flows)
    }

    pub(crate) fn located(mut self, dir: &Path) -> Self {
        self.views.iter_mut().for_each(|view| view.dir = dir.into());
        self
    }

    pub(crate) fn view(&self, at: &Place) -> Option<&View> {
        self.views.iter().find(|view| view.at == *at)
    }
}

/// Which page, in which state, at which viewport.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct Place {
    pub page: String,
    pub flow: Option<String>,
    pub state: Option<String>,
    pub viewport: Viewport,
}

impl Place {
    pub(crate) fn title(&self) -> String {
        match &self.state {
            Some(state) => format!("{} ({state})", self.page),
            None => self.page.clone(),
        }
    }

    /// A readable file name that no other place has.
    pub(crate) fn stem(&self) -> String {
        let title = self.title();
        let words = title
            .split(|c: char| !c.is_ascii_alphanumeric())
            .filter(|word| !word.is_empty());
        let mut slug = words.collect::<Vec<_>>().join("-").to_lowercase();
        slug.truncate(48);
        let slug = if slug.is_empty() { "index" } else { &slug };
        let hash = blake3::hash(title.as_bytes()).to_hex();
        format!("{slug}-{}-{}", self.viewport, &hash[..8])
    }
}

/// What was seen at one place.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct View {
    pub at: Place,
    /// The folder that holds its files.
    #[serde(skip)]
    pub dir: PathBuf,
    /// Whether only a crawl led here.
    pub linked: bool,
    pub ended_at: String,
    pub measured: (u32, u32),
    /// The page's picture, from the top down.
    pub slices: Vec<Slice>,
    /// What kept changing, and so says nothing when two pictures differ there.
    pub restless: Vec<Region>,
    /// An animation of motion that should have stopped.
    pub film: Option<String>,
    pub faults: Vec<Fault>,
}

impl View {
    pub(crate) fn empty(at: &Place) -> Self {
        Self {
            at: at.clone(),
            dir: PathBuf::new(),
            linked: false,
            ended_at: at.page.clone(),
            measured: (0, 0),
            slices: Vec::new(),
            restless: Vec::new(),
            film: None,
            faults: Vec::new(),
        }
    }

    pub(crate) fn rendered(&self) -> bool {
        !self.faults.iter().any(Fault::is_unrendered)
    }
}

/// One file of a page's picture.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Slice {
    pub file: String,
    pub top: u32,
    pub hash: String,
}
