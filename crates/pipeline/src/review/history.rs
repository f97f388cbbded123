//! Which earlier reviews a new one goes on from.

use ibni_evidence::review::{FORMAT, Report};
use ibni_evidence::{Acceptance, Kind, Run, RunQuery, Step, Store};

use crate::runs::REPORT;
use crate::situation::Situation;
use crate::{Checkout, Result};

/// The line of a task's review against a commit that its author chose.
const CHOSEN_BASE: &str = "a chosen base";

/// The runs that gave a report, oldest first.
pub(super) struct History(Vec<(Run, Report)>);

impl History {
    /// The newest run, if it already gives the gate its answer for what is on disk.
    pub(super) fn standing(&self, situation: &Situation) -> Option<&Run> {
        let (run, _) = self.0.last()?;
        let newest = situation
            .facts
            .runs
            .iter()
            .rfind(|run| run.kind == Kind::Review)?;
        let now = situation.subject();
        (run.id == newest.id && run.subject.tree == now.tree && run.subject.code == now.code)
            .then_some(run)
    }

    /// The newest report, with a run on the code that it describes.
    pub(super) fn last_read(&self) -> Option<(&Run, &Report)> {
        let (_, report) = self.0.last()?;
        let (run, _) = self
            .0
            .iter()
            .rfind(|(run, _)| run.subject.tree == report.tree && run.subject.code == report.code)?;
        Some((run, report))
    }

    pub(super) fn reports(self) -> Vec<Report> {
        self.0.into_iter().map(|(_, report)| report).collect()
    }
}

impl Checkout<'_> {
    /// Tells one change from the next, since a checkout that is no task holds many in turn.
    pub(super) fn review_line(&self) -> Result<String> {
        Ok(match (&self.task, &self.compared_with) {
            (None, _) => self.repo.branch()?.unwrap_or_default(),
            (Some(_), Some(_)) => CHOSEN_BASE.into(),
            (Some(_), None) => String::new(),
        })
    }

    pub(super) fn review_history(&self, situation: &Situation) -> Result<History> {
        let (now, journal, line) = (
            situation.subject(),
            &situation.facts.journal,
            self.review_line()?,
        );
        let continues = |run: &Run| match (&run.subject.base, &now.base) {
            _ if run.subject.code == now.code => true,
            // A review against a later base did not see the whole of this change, and one against
            // a chosen base may have had other rules.
            (Some(then), Some(base)) if then != base => {
                self.task.is_some()
                    && run.recipe != CHOSEN_BASE
                    && self.repo.is_ancestor(then, base).unwrap_or(false)
            }
            (then, base) => then == base && (self.task.is_some() || run.recipe == line),
        };
        let mut runs = self.ibni.store().runs(&RunQuery {
            kind: Some(Kind::Review),
            ..RunQuery::of(now)
        })?;
        runs.sort_by_key(|run| run.finished_at);
        let mut history = Vec::new();
        for run in runs
            .into_iter()
            .filter(|run| run.is_finished() && continues(run))
        {
            let report: Option<Report> = self.ibni.runs.folder(&run).attachment(REPORT)?;
            let Some(report) = report.filter(|report| report.format == FORMAT) else {
                continue;
            };
            let tree = &run.subject.tree;
            let person_acted = journal.waiver(Step::Review, tree).is_some()
                || journal.acceptance(tree).0 != Acceptance::Pending;
            if report.is_handed_over() && person_acted && *tree != now.tree {
                history.clear();
            } else {
                history.push((run, report));
            }
        }
        Ok(History(history))
    }
}
