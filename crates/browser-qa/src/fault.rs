use ibni_evidence::qa::{Check, Region, Severity};
use serde::{Deserialize, Serialize};

/// One thing wrong in one view. Faults with one cause become one finding.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Fault {
    pub check: Check,
    pub rule: String,
    pub severity: Severity,
    pub message: String,
    pub fix: String,
    /// How bad it is, in the check's own unit; more is worse.
    #[serde(default)]
    pub amount: f64,
    pub selector: Option<String>,
    /// Names the element, request or message, in a way that survives unrelated edits.
    #[serde(default)]
    pub identity: String,
    /// Shared by faults that one fix would mend.
    #[serde(default)]
    pub cause: String,
    pub region: Option<Rect>,
}

impl Fault {
    pub(crate) fn new(
        check: Check,
        rule: &str,
        severity: Severity,
        message: String,
        fix: &str,
    ) -> Self {
        Self {
            check,
            rule: rule.into(),
            severity,
            message,
            fix: fix.into(),
            amount: 0.0,
            selector: None,
            identity: String::new(),
            cause: String::new(),
            region: None,
        }
    }

    /// The page did not render, so nothing else can be said of it.
    pub(crate) fn unrendered(rule: &str, message: String, fix: &str) -> Self {
        Self::new(Check::Render, rule, Severity::Blocker, message, fix)
    }

    pub(crate) fn is_unrendered(&self) -> bool {
        self.check == Check::Render && self.severity == Severity::Blocker
    }

    pub(crate) fn about(mut self, identity: String) -> Self {
        self.cause.clone_from(&identity);
        self.identity = identity;
        self
    }
}

/// A box as a page measures it: fractional, and possibly off the page.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Rect {
    pub x: f64,
    pub y: f64,
    pub width: f64,
    pub height: f64,
}

impl Rect {
    /// The whole pixels of the page that it touches.
    pub(crate) fn pixels(self) -> Region {
        let (x, y) = (self.x as u32, self.y as u32);
        let right = (self.x + self.width).ceil() as u32;
        let bottom = (self.y + self.height).ceil() as u32;
        Region {
            x,
            y,
            width: right.saturating_sub(x),
            height: bottom.saturating_sub(y),
        }
    }
}
