//! What a second agent made of a change: its findings, its judgements, and what they cost.

use std::iter::Sum;

use serde::{Deserialize, Serialize};

pub use crate::qa::Severity;
use crate::words::vocabulary;
use crate::{Concern, TreeId, counted, listed};

/// The version of a stored [`Report`].
pub const FORMAT: u32 = 1;

/// How many passes in a row may leave a blocker open before a person takes over.
const PASSES_WITH_A_BLOCKER: usize = 2;
/// The same, for a blocker or a major.
const PASSES_WITH_A_MAJOR: usize = 4;

vocabulary! {
    /// What has become of a finding.
    FindingState {
        /// It stands.
        Open = "open",
        /// A later pass no longer found it.
        Fixed = "fixed",
        /// The builder chose to leave it, and said why.
        Declined = "declined",
    }
}

/// One thing that the reviewer objects to.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Finding {
    /// Its name across passes, such as `R1`.
    pub id: String,
    /// How much it matters.
    pub severity: Severity,
    /// Its path from the repository's root. An unmet criterion has none.
    pub file: Option<String>,
    /// Its line, unless it is about a whole file.
    pub line: Option<u32>,
    /// What is wrong.
    pub message: String,
    /// How the reviewer knows.
    pub proof: String,
    /// What has become of it.
    pub state: FindingState,
    /// Why the builder declined it.
    pub declined_because: Option<String>,
}

impl Finding {
    /// Whether it closes the gate.
    pub fn blocks(&self) -> bool {
        self.state == FindingState::Open && self.severity.blocks()
    }

    /// `file:line`, or as much of that as it has.
    pub fn place(&self) -> String {
        match (&self.file, self.line) {
            (Some(file), Some(line)) => format!("{file}:{line}"),
            (Some(file), None) => file.clone(),
            (None, _) => "the change".into(),
        }
    }
}

vocabulary! {
    /// A reviewer's answer to a yes-or-no question, from the worst to the least informative.
    Holds {
        /// No.
        No = "no",
        /// Yes.
        Yes = "yes",
        /// It did not say, or could not tell.
        NotAssessed = "not_assessed",
    }
}

/// Whether one done criterion is met.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct CriterionVerdict {
    /// The criterion.
    pub text: String,
    /// Whether it is met.
    pub met: Holds,
    /// The reviewer's reason.
    pub why: String,
}

/// Whether one new test asserts what its name says.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct TestVerdict {
    /// The test.
    pub name: String,
    /// Its file.
    pub file: String,
    /// Whether it does.
    pub asserts_its_name: Holds,
    /// The reviewer's reason.
    #[serde(default)]
    pub why: String,
}

vocabulary! {
    /// What it takes to undo a change, from the least to the most.
    Effort {
        /// Reverting it is enough.
        Easy = "easy",
        /// Reverting it leaves something to put right.
        Moderate = "moderate",
        /// Some of its effects cannot be taken back.
        Hard = "hard",
    }
}

/// How hard the change is to undo.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Undo {
    /// How hard.
    pub effort: Effort,
    /// The reviewer's reason.
    #[serde(default)]
    pub why: String,
}

/// A changed file whose diff the reviewer was not shown.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Skipped {
    /// Its path.
    pub file: String,
    /// Why not.
    pub reason: String,
}

/// What a model was paid for. A figure that its host does not report is none, never zero.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Usage {
    /// Tokens read, cached ones included.
    pub input_tokens: Option<u64>,
    /// Tokens written.
    pub output_tokens: Option<u64>,
    /// The host's own estimate, in US dollars.
    pub cost_usd: Option<f64>,
}

impl Sum for Usage {
    fn sum<I: Iterator<Item = Self>>(each: I) -> Self {
        fn add<T: Sum>(a: Option<T>, b: Option<T>) -> Option<T> {
            (a.is_some() || b.is_some()).then(|| a.into_iter().chain(b).sum())
        }
        each.fold(Self::default(), |a, b| Self {
            input_tokens: add(a.input_tokens, b.input_tokens),
            output_tokens: add(a.output_tokens, b.output_tokens),
            cost_usd: add(a.cost_usd, b.cost_usd),
        })
    }
}

vocabulary! {
    /// What a pass was shown.
    PassKind {
        /// The whole change.
        Discovery = "discovery",
        /// The open findings, and what changed since the last pass.
        Confirmation = "confirmation",
    }
}

/// One reading by a reviewer.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Pass {
    /// What it was shown.
    pub kind: PassKind,
    /// The snapshot that it read.
    pub tree: TreeId,
    /// The reviewer that ibni ran; none if the answer was handed in.
    pub reviewer: Option<String>,
    /// How many briefs the diff was split over.
    pub parts: usize,
    /// How long it took, if ibni ran it.
    pub duration_ms: Option<u64>,
    /// What it cost.
    pub usage: Usage,
    /// The gravest finding that it left open.
    pub gravest: Option<Severity>,
}

/// Where a review stands after all its passes so far.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Report {
    /// [`FORMAT`].
    pub format: u32,
    /// The snapshot that the findings describe.
    #[serde(rename = "reviewed_tree")]
    pub tree: TreeId,
    /// That snapshot's [`code`](crate::Subject::code).
    #[serde(rename = "reviewed_code")]
    pub code: String,
    /// The passes, oldest first.
    pub passes: Vec<Pass>,
    /// Every finding, gravest first, fixed ones included.
    pub findings: Vec<Finding>,
    /// A verdict on each done criterion.
    pub criteria: Vec<CriterionVerdict>,
    /// A verdict on each new test; none if the reviewer did not assess tests.
    pub tests: Option<Vec<TestVerdict>>,
    /// How hard the change is to undo; none if that was not assessed.
    pub undo: Option<Undo>,
    /// The changed files whose diff the reviewer was shown.
    pub reviewed: Vec<String>,
    /// The rest.
    pub skipped: Vec<Skipped>,
}

impl Report {
    /// The findings that close the gate.
    pub fn blocking(&self) -> impl Iterator<Item = &Finding> {
        self.findings.iter().filter(|finding| finding.blocks())
    }

    /// The open minors and nits.
    pub fn left_for_later(&self) -> impl Iterator<Item = &Finding> {
        self.in_state(FindingState::Open)
            .filter(|finding| !finding.blocks())
    }

    /// The findings in one state.
    pub fn in_state(&self, state: FindingState) -> impl Iterator<Item = &Finding> {
        self.findings.iter().filter(move |it| it.state == state)
    }

    /// Whether no blocker or major is open.
    pub fn passed(&self) -> bool {
        self.blocking().next().is_none()
    }

    /// Whether the passes are used up, so that what is still open is for a person.
    pub fn is_handed_over(&self) -> bool {
        let stuck = |severity: Severity, limit: usize| {
            let left_open = |pass: &&Pass| pass.gravest.is_some_and(|it| it <= severity);
            self.blocking().any(|finding| finding.severity <= severity)
                && self.passes.iter().rev().take_while(left_open).count() >= limit
        };
        stuck(Severity::Blocker, PASSES_WITH_A_BLOCKER)
            || stuck(Severity::Major, PASSES_WITH_A_MAJOR)
    }

    /// What all the passes cost.
    pub fn usage(&self) -> Usage {
        self.passes.iter().map(|pass| pass.usage).sum()
    }

    /// The result in one line.
    pub fn headline(&self) -> String {
        let open = [Severity::Blocker, Severity::Major].map(|severity| {
            let count = self.blocking().filter(|it| it.severity == severity).count();
            (count > 0).then(|| counted(count, &severity.to_string()))
        });
        let open: Vec<_> = open.into_iter().flatten().collect();
        let mut line = match open.is_empty() {
            true => "no open blocker or major".to_owned(),
            false => format!("{} open", open.join(" and ")),
        };
        for (count, what) in [
            (self.in_state(FindingState::Fixed).count(), "fixed"),
            (self.in_state(FindingState::Declined).count(), "declined"),
            (self.left_for_later().count(), "left for later"),
        ] {
            if count > 0 {
                line += &format!(", {count} {what}");
            }
        }
        if self.is_handed_over() {
            let passes = self.passes.len();
            line += &format!("; stopped after {passes} passes, for a person to decide");
        }
        line
    }

    /// Ways in which the review proves less than usual.
    pub fn labels(&self) -> Vec<String> {
        let mut labels = Vec::new();
        if self.passes.iter().any(|pass| pass.reviewer.is_none()) {
            labels.push("ibni did not run this reviewer: the builder handed its answer in".into());
        }
        if !self.skipped.is_empty() {
            labels.push(format!("{} skipped", counted(self.skipped.len(), "file")));
        }
        labels
    }

    /// What lowers the merge call.
    pub fn concerns(&self) -> Vec<Concern> {
        let declined = self.in_state(FindingState::Declined);
        let mut concerns: Vec<_> = (declined.filter(|it| it.severity.blocks()))
            .map(|it| {
                let why = it.declined_because.as_deref().unwrap_or_default();
                let (id, severity, message) = (&it.id, it.severity, &it.message);
                Concern::decision(format!("{severity} {id} ({message}) was declined: {why}"))
            })
            .collect();
        let overruled = |pair: &[Pass]| {
            pair[0].reviewer.is_some()
                && pair[0].gravest.is_some_and(Severity::blocks)
                && pair[1].reviewer.is_none()
        };
        if self.passes.windows(2).any(overruled) {
            concerns.push(Concern::decision(
                "the reviewer's findings were followed up by one that ibni did not run",
            ));
        }
        let hollow = self.tests.iter().flatten();
        let hollow = listed(
            (hollow.filter(|test| test.asserts_its_name == Holds::No)).map(|test| &test.name),
        );
        if !hollow.is_empty() {
            concerns.push(Concern::safe_once(format!(
                "read the tests that do not assert what their names say: {hollow}"
            )));
        }
        concerns
    }
}
