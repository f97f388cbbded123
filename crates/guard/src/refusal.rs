//! What the guard says when it objects.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::args::UNKNOWN;

/// The line that a tool call would cross.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Rule {
    /// Overwriting a remote's history.
    ForcePush,
    /// Pushing to, or deleting, the default branch or a protected one.
    ProtectedBranch,
    /// Merging a pull request.
    Merge,
    /// Pushing a task's work around the gate.
    AroundPublish,
    /// Committing in a task without the repository's hooks.
    SkippedHooks,
    /// Changing the user's own checkout from a task.
    UsersCheckout,
    /// Writing to ibni's state.
    State,
    /// Doing what only a person may do.
    PersonsAct,
    /// The command could cross a line, and does not say enough to tell.
    Unclear,
}

/// An objection to a tool call.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Refusal {
    /// The line that it would cross.
    pub rule: Rule,
    /// What the call would do.
    pub reason: String,
    /// What to do instead.
    pub fix: String,
}

/// Hosts cut a hook's answer short, and the fix must survive that.
const LONGEST_SENTENCE: usize = 600;

impl Rule {
    pub(crate) fn refuse<T>(
        self,
        reason: impl AsRef<str>,
        fix: impl AsRef<str>,
    ) -> Result<T, Refusal> {
        let readable = |text: &str| {
            text.chars()
                .take(LONGEST_SENTENCE)
                .map(|c| {
                    if c == UNKNOWN || c.is_control() {
                        '…'
                    } else {
                        c
                    }
                })
                .collect()
        };
        Err(Refusal {
            rule: self,
            reason: readable(reason.as_ref()),
            fix: readable(fix.as_ref()),
        })
    }
}

impl fmt::Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "ibni refused this: {}. {}.", self.reason, self.fix)
    }
}
