//! What rendered QA saw: findings, pictures, and the checks it could not do.
//!
//! Every picture is named by its path relative to the run's folder of pictures.

use std::fmt;

use serde::{Deserialize, Serialize};

/// How much a finding matters. The most severe sorts first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Severity {
    /// The thing cannot be used.
    Blocker,
    /// It is broken for some people or in some cases.
    Major,
    /// Worth fixing, but no reason to wait.
    Minor,
    /// A matter of taste.
    Nit,
}

impl Severity {
    /// Whether an open finding of this severity closes the gate.
    pub fn blocks(self) -> bool {
        self <= Self::Major
    }
}

impl fmt::Display for Severity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

/// One kind of thing that QA looks for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Check {
    /// Blank pages, error statuses, overlays, and flows that do not finish.
    Render,
    /// Console errors and uncaught exceptions.
    Console,
    /// Failed requests.
    Network,
    /// Content wider than the screen.
    Overflow,
    /// Controls too small to tap.
    TouchTarget,
    /// Unreachable controls, traps, and focus that cannot be seen.
    Keyboard,
    /// Motion that goes on under `prefers-reduced-motion`.
    Motion,
    /// Content that jumps while the page loads.
    LayoutShift,
    /// The rules of axe-core.
    Accessibility,
}

impl fmt::Display for Check {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

/// A screen that pages are loaded at.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Viewport {
    /// 390×844, with touch.
    Phone,
    /// 768×1024, with touch.
    Tablet,
    /// 1440×900.
    Desktop,
}

impl Viewport {
    /// Every viewport, narrowest first.
    pub const ALL: [Self; 3] = [Self::Phone, Self::Tablet, Self::Desktop];

    /// Width and height in CSS pixels.
    pub fn size(self) -> (u32, u32) {
        match self {
            Self::Phone => (390, 844),
            Self::Tablet => (768, 1024),
            Self::Desktop => (1440, 900),
        }
    }

    /// Whether it is a touch screen.
    pub fn has_touch(self) -> bool {
        self != Self::Desktop
    }
}

impl fmt::Display for Viewport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

/// One cause of trouble on one page.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Finding {
    /// The check that found it.
    pub check: Check,
    /// The rule within that check, such as `color-contrast` or `trap`.
    pub rule: String,
    /// How much it matters.
    pub severity: Severity,
    /// The page's path.
    pub page: String,
    /// The first state it shows in: `dark`, or `flow: capture`. `None` is the page as it loads.
    pub state: Option<String>,
    /// The viewports it shows at.
    pub viewports: Vec<Viewport>,
    /// The first element that has it. ` >>> ` steps into a shadow root.
    pub selector: Option<String>,
    /// How many elements have it.
    pub count: usize,
    /// What is wrong.
    pub message: String,
    /// What to do about it.
    pub fix: String,
    /// The element, cropped and outlined.
    pub picture: Option<String>,
    /// Where it is on the screenshot of its page and state.
    #[serde(default)]
    pub pin: Option<Pin>,
    /// False when the base has it too, and no worse.
    pub new: bool,
}

impl Finding {
    /// Whether it closes the gate.
    pub fn blocks(&self) -> bool {
        self.new && self.severity.blocks()
    }
}

/// A place on one screenshot.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Pin {
    /// Which screenshot.
    pub viewport: Viewport,
    /// Where on it.
    pub region: Region,
}

/// A rectangle of a page, in pixels from its top left corner.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[expect(missing_docs, reason = "the fields name themselves")]
pub struct Region {
    pub x: u32,
    pub y: u32,
    pub width: u32,
    pub height: u32,
}

/// A part of a page that differs from the base's.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ChangedRegion {
    /// Where it is.
    pub region: Region,
    /// Its crop on the base.
    pub before: String,
    /// Its crop now.
    pub after: String,
}

/// One page, in one state, at one viewport.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Screenshot {
    /// The page's path.
    pub page: String,
    /// As [`Finding::state`].
    pub state: Option<String>,
    /// The viewport asked for.
    pub viewport: Viewport,
    /// The viewport's width and height as the page measured them.
    pub measured: (u32, u32),
    /// Where the browser ended up, which differs from `page` after a redirect.
    pub ended_at: String,
    /// The full page, or the top slice of a tall one.
    pub path: String,
    /// The further slices of a tall page.
    pub slices: Vec<String>,
    /// The base's picture, where the base has this view.
    pub before: Option<String>,
    /// What differs from the base's picture, largest first.
    pub changes: Vec<ChangedRegion>,
}

/// A short animated PNG of a flow, or of motion, that changed.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Animation {
    /// The flow's name, or the page that moves.
    pub title: String,
    /// The viewport it was taken at.
    pub viewport: Viewport,
    /// The file.
    pub path: String,
}

/// A check that could not be done.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct NotRun {
    /// Which one.
    pub check: Check,
    /// Why, and how to have it run.
    pub reason: String,
}

/// The result of one QA run.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct QaReport {
    /// The browser's name and version.
    pub browser: String,
    /// Whether there was a base to compare with. Without one, every finding is new.
    pub compared: bool,
    /// New findings first, then by severity.
    pub findings: Vec<Finding>,
    /// Every view that rendered anything.
    pub screenshots: Vec<Screenshot>,
    /// The checks that could not be done.
    pub not_run: Vec<NotRun>,
    /// The views that matter most, side by side in one picture.
    pub contact_sheet: Option<String>,
    /// Flows and motion that changed.
    pub animations: Vec<Animation>,
}

impl QaReport {
    /// The findings that close the gate.
    pub fn blocking(&self) -> impl Iterator<Item = &Finding> {
        self.findings.iter().filter(|finding| finding.blocks())
    }

    /// Whether every check ran and nothing blocks.
    pub fn passed(&self) -> bool {
        self.not_run.is_empty() && self.blocking().next().is_none()
    }
}
