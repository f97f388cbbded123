//! Why a proof could not be attempted.

use ibni_evidence::listed;
use ibni_git::GitError;

use crate::TrialError;

/// Why a proof could not be attempted. A test that cannot be proven is a verdict, not an error.
#[derive(Debug, thiserror::Error)]
pub enum ProveError {
    /// A patch cannot serve as a break.
    #[error("the break {name} {problem}")]
    BadPatch {
        /// The patch's name.
        name: String,
        /// What is wrong with it, and how to mend that.
        problem: String,
    },
    /// A test that was declared unproven is not one of the change's, or is several.
    #[error(
        "`{name}` does not name one test that this change adds or alters; {}",
        choices(known)
    )]
    UnknownTest {
        /// The name that was given.
        name: String,
        /// The names that it could have meant.
        known: Vec<String>,
    },
    /// A test was declared unproven with no reason.
    #[error("`{0}` is declared unproven with no reason; say why it cannot be seen to fail")]
    NoReason(String),
    /// The repository could not be read.
    #[error(transparent)]
    Git(#[from] GitError),
    /// Tests could not be run.
    #[error(transparent)]
    Trial(TrialError),
}

fn choices(known: &[String]) -> String {
    match known {
        [] => "it has none".into(),
        _ => format!(
            "choose from {}",
            listed(known.iter().map(|name| format!("`{name}`")))
        ),
    }
}
