//! Weighs a command's exit against what its report says.

use ibni_evidence::Outcome;
use ibni_process::Exit;

use crate::Tally;
use crate::runners::Unreadable;

/// What is known of the tests that a command ran.
pub(crate) struct Reading {
    pub(crate) tally: Tally,
    /// Why the report, or one of several, is not whole.
    pub(crate) gap: Option<Unreadable>,
}

/// The outcome, and one line that explains it. With no `reading`, no report was asked for.
pub(crate) fn judge(exit: Exit, reading: Option<&Reading>) -> (Outcome, String) {
    let ended = format!("the command {exit}");
    match (exit, reading) {
        (Exit::TimedOut, _) => (Outcome::TimedOut, ended),
        (Exit::Cancelled, _) => (Outcome::Cancelled, ended),
        (_, Some(Reading { tally, .. })) if tally.failed > 0 => {
            (Outcome::Failed, tally.to_string())
        }
        (Exit::Code(126 | 127), _) => (
            Outcome::SetupError,
            format!(
                "{ended}: a program is missing or cannot be run; install it, or correct the command"
            ),
        ),
        (Exit::Code(0), None) => (
            Outcome::Passed,
            format!("{ended}; its tests were not counted"),
        ),
        (_, None) => (Outcome::Failed, ended),
        (Exit::Code(0), Some(Reading { gap: Some(gap), .. })) => {
            (Outcome::SetupError, format!("{ended}, but {gap}"))
        }
        (_, Some(Reading { gap: Some(gap), .. })) => {
            (Outcome::Failed, format!("{ended}, and {gap}"))
        }
        (_, Some(Reading { tally, .. })) if tally.ran() == 0 => {
            (Outcome::NoTests, format!("no test ran: {tally}"))
        }
        (Exit::Code(0), Some(Reading { tally, .. })) => (Outcome::Passed, tally.to_string()),
        (_, Some(Reading { tally, .. })) => (Outcome::Failed, format!("{tally}, but {ended}")),
    }
}
