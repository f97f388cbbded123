//! What `prove` found: each test's verdict, the breaks that were tried, and what the change did to
//! the tests that were there before.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::words::vocabulary;
use crate::{Concern, Outcome, RunId, TreeId, counted, listed};

vocabulary! {
    /// What is known of a test's power to fail.
    Verdict {
        /// It passes on the change, and it failed twice on other code.
        Proven = "proven",
        /// Neither the base nor any break could be used to judge it.
        Weak = "weak",
        /// It failed no assertion on any code that it was shown.
        NeverFailed = "never_failed",
        /// It does not pass on the change, or not every time.
        Failing = "failing",
        /// It was skipped, or the runner did not report it.
        NotRun = "not_run",
    }
}

vocabulary! {
    /// Where the code that a test failed on came from.
    Origin {
        /// An earlier run in the same task.
        EarlierRun = "earlier_run",
        /// The base's source.
        Base = "base",
        /// A small break that ibni made in the changed lines.
        Break = "break",
        /// A patch from the change's author.
        Patch = "patch",
    }
}

vocabulary! {
    /// What became of a break.
    BreakOutcome {
        /// A test failed an assertion.
        Caught = "caught",
        /// A test crashed, which proves nothing about its assertions.
        Crashed = "crashed",
        /// Every new and altered test passed.
        Uncaught = "uncaught",
        /// The tests that still lacked a red passed; those in other files were not run.
        Missed = "missed",
        /// It did not build, load or end in time.
        NotRun = "not_run",
    }
}

vocabulary! {
    /// A way in which the base's tests now check less, or something else.
    LossKind {
        /// The test is gone.
        Removed = "removed",
        /// It is newly skipped.
        Skipped = "skipped",
        /// It is newly focused, which skips its neighbours.
        Focused = "focused",
        /// One of its assertions is gone.
        AssertionRemoved = "assertion_removed",
        /// One of its assertions says something else.
        AssertionChanged = "assertion_changed",
    }
}

/// How some other code differs from the change. The texts are cut to fit a line.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Edit {
    /// The file, from the repository's root.
    pub file: String,
    /// The line in the change's version of it.
    pub line: usize,
    /// What the change has there; empty if the edit only adds.
    pub from: String,
    /// What the other code has; empty if the edit only removes.
    pub to: String,
}

impl fmt::Display for Edit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.from.as_str(), self.to.as_str()) {
            (from, "") => write!(f, "`{from}` being removed")?,
            ("", to) => write!(f, "`{to}` being added")?,
            (from, to) => write!(f, "`{from}` becoming `{to}`")?,
        }
        write!(f, " ({}:{})", self.file, self.line)
    }
}

/// The failure that proves a test.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Red {
    /// Where the code came from.
    pub origin: Origin,
    /// The tree that the test failed on.
    pub tree: TreeId,
    /// The earlier run that first saw the failure.
    pub run: Option<RunId>,
    /// How that code differs from the change, if it is in one place.
    pub edit: Option<Edit>,
    /// Whether the code under test crashed, rather than an assertion failing.
    pub crash: bool,
    /// The start of the failure's message.
    pub message: String,
}

/// A test that the change adds or alters.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct TestProof {
    /// Its suites and its title, joined by ` > `.
    pub name: String,
    /// Its file, from the repository's root.
    pub file: String,
    /// The line that it starts on.
    pub line: Option<usize>,
    /// Whether it is new, rather than altered.
    pub new: bool,
    /// Whether the verdict is on the whole file, because its tests could not be told apart.
    pub by_file: bool,
    /// The verdict.
    pub verdict: Verdict,
    /// The failure that proves it.
    pub catches: Option<Red>,
    /// Why it is not proven, in ibni's words.
    pub detail: Option<String>,
    /// Why it may stay unproven, in the words of the change's author.
    pub unproven: Option<String>,
}

impl TestProof {
    /// Whether it keeps the gate shut.
    pub fn blocks(&self) -> bool {
        match self.verdict {
            Verdict::Proven | Verdict::Weak => false,
            Verdict::NeverFailed => self.new && self.unproven.is_none(),
            Verdict::NotRun => self.new,
            Verdict::Failing => true,
        }
    }

    /// The words that follow its name, such as "catches `a < 1` becoming `a < 0` (orders.js:14)".
    pub fn finding(&self) -> String {
        let mut words = match &self.catches {
            Some(red) => match (&red.edit, red.origin) {
                (Some(edit), _) => format!("catches {edit}"),
                (None, Origin::Base) if red.crash => "crashes the base's source".into(),
                (None, Origin::Base) => "fails on the base's source".into(),
                (None, Origin::EarlierRun) => "failed before the code was written".into(),
                (None, _) => "catches the author's own break".into(),
            },
            None => self.detail.clone().unwrap_or_default(),
        };
        if let Some(run) = self.catches.as_ref().and_then(|red| red.run.as_ref()) {
            words += &format!("; first seen in run {run}");
        }
        if let Some(why) = &self.unproven {
            words += &format!("; declared unproven: {why}");
        }
        if self.by_file {
            words += "; judged by file";
        }
        words
    }
}

/// A break that was tried.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Break {
    /// Who made it: [`Origin::Break`] or [`Origin::Patch`].
    pub origin: Origin,
    /// What it does; for a patch, its first edit.
    #[serde(flatten)]
    pub edit: Edit,
    /// What became of it.
    pub outcome: BreakOutcome,
    /// The tests that failed an assertion under it.
    pub caught_by: Vec<String>,
}

/// Something that the base's tests checked and the change's do not.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Loss {
    /// What happened.
    pub kind: LossKind,
    /// The test.
    pub name: String,
    /// Its file, from the repository's root.
    pub file: String,
    /// The assertion as it was.
    pub before: Option<String>,
    /// The assertion as it is.
    pub after: Option<String>,
}

/// The result of one `prove` run.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Proof {
    /// The tests that the change adds or alters.
    pub tests: Vec<TestProof>,
    /// The breaks that were tried, in order.
    pub breaks: Vec<Break>,
    /// What the change did to the base's tests.
    pub losses: Vec<Loss>,
    /// The changed source files, if the change adds and alters no test at all.
    pub untested: Vec<String>,
    /// What limited the search, such as the time running out.
    #[serde(rename = "limits")]
    pub notes: Vec<String>,
}

impl Proof {
    /// The run's outcome.
    pub fn outcome(&self) -> Outcome {
        match self.tests.iter().any(TestProof::blocks) {
            true => Outcome::Failed,
            false => Outcome::Passed,
        }
    }

    /// The breaks that every test passed under.
    pub fn uncaught(&self) -> impl Iterator<Item = &Break> {
        let breaks = self.breaks.iter();
        breaks.filter(|tried| tried.outcome == BreakOutcome::Uncaught)
    }

    /// The result in one line.
    pub fn headline(&self) -> String {
        let mut parts = Vec::new();
        for (new, noun) in [(true, "new test"), (false, "altered test")] {
            let tests = || self.tests.iter().filter(|test| test.new == new);
            let tally = Verdict::ALL.iter().filter_map(|verdict| {
                let undeclared = tests().filter(|test| test.unproven.is_none());
                let count = undeclared.filter(|test| test.verdict == *verdict).count();
                (count > 0).then(|| format!("{count} {}", verdict.as_str().replace('_', " ")))
            });
            let declared = tests().filter(|test| test.unproven.is_some()).count();
            let tally =
                tally.chain((declared > 0).then(|| format!("{declared} declared unproven")));
            if tests().count() > 0 {
                let total = counted(tests().count(), noun);
                parts.push(format!("{total}: {}", listed(tally)));
            }
        }
        if parts.is_empty() {
            parts.push(match self.untested.is_empty() {
                true => "no test was added or altered".into(),
                false => format!("no new or altered test for {}", listed(&self.untested)),
            });
        }
        for (kind, what) in [
            (LossKind::Removed, "removed"),
            (LossKind::Skipped, "newly skipped"),
        ] {
            let count = self.losses.iter().filter(|loss| loss.kind == kind).count();
            parts.extend((count > 0).then(|| format!("{} {what}", counted(count, "test"))));
        }
        parts.join("; ")
    }

    /// What lowers the merge call.
    pub fn concerns(&self) -> Vec<Concern> {
        let lost = |kind| {
            let mut names: Vec<&str> = (self.losses.iter())
                .filter(|loss| loss.kind == kind && !self.is_made_good(loss))
                .map(|loss| loss.name.as_str())
                .collect();
            names.dedup();
            some_of(names)
        };
        let tests = |wanted: fn(&TestProof) -> bool| {
            let tests = self.tests.iter().filter(|test| wanted(test));
            some_of(tests.map(|test| test.name.as_str()).collect())
        };
        let decisions = [
            lost(LossKind::Removed).map(|names| format!("tests were removed: {names}")),
            lost(LossKind::Skipped).map(|names| format!("tests are newly skipped: {names}")),
            lost(LossKind::Focused)
                .map(|names| format!("tests are newly focused, which skips others: {names}")),
        ];
        let actions = [
            lost(LossKind::AssertionRemoved)
                .map(|names| format!("agree with the assertions removed from {names}")),
            lost(LossKind::AssertionChanged)
                .map(|names| format!("agree with the assertions changed in {names}")),
            tests(|test| test.new && test.verdict == Verdict::Weak)
                .map(|names| format!("read the tests that could not be tried: {names}")),
            tests(|test| test.unproven.is_some())
                .map(|names| format!("read the tests declared unproven: {names}")),
            (!self.untested.is_empty())
                .then(|| listed(&self.untested))
                .map(|paths| format!("check {paths} yourself: no test was added or altered")),
        ];
        let decisions = decisions.into_iter().flatten().map(Concern::decision);
        let actions = actions.into_iter().flatten().map(Concern::safe_once);
        decisions.chain(actions).collect()
    }

    /// A changed assertion is expected when its test now tells the change from the base.
    fn is_made_good(&self, loss: &Loss) -> bool {
        loss.kind == LossKind::AssertionChanged
            && self.tests.iter().any(|test| {
                let origin = test.catches.as_ref().map(|red| red.origin);
                (&test.name, &test.file) == (&loss.name, &loss.file)
                    && matches!(origin, Some(Origin::Base | Origin::EarlierRun))
            })
    }
}

fn some_of(names: Vec<&str>) -> Option<String> {
    (!names.is_empty()).then(|| listed(names.iter().map(|name| format!("`{name}`"))))
}
