//! The builder's right to disagree, in the open.

use ibni_evidence::listed;
use ibni_evidence::review::{FindingState, Report};

/// Why a finding cannot be declined.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum DeclineError {
    /// No open finding has that id.
    #[error("`{id}` is not an open finding; {}", open_ones(open))]
    NotOpen {
        /// The id as given.
        id: String,
        /// The ids of the open findings.
        open: Vec<String>,
    },
    /// The reason is blank.
    #[error("a finding is declined with a reason, which the person who merges will read")]
    NoReason,
}

fn open_ones(open: &[String]) -> String {
    match open {
        [] => "there are none".into(),
        open => format!("the open ones are {}", listed(open)),
    }
}

/// The same report, with one open finding declined.
pub fn decline(report: &Report, id: &str, why: &str) -> Result<Report, DeclineError> {
    if why.trim().is_empty() {
        return Err(DeclineError::NoReason);
    }
    let mut next = report.clone();
    let mut open = next
        .findings
        .iter_mut()
        .filter(|it| it.state == FindingState::Open);
    let Some(finding) = open.find(|it| it.id.eq_ignore_ascii_case(id)) else {
        let open = report.in_state(FindingState::Open);
        return Err(DeclineError::NotOpen {
            id: id.to_owned(),
            open: open.map(|it| it.id.clone()).collect(),
        });
    };
    finding.state = FindingState::Declined;
    finding.declined_because = Some(why.trim().to_owned());
    Ok(next)
}
