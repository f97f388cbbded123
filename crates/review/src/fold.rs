//! What a pass's answers do to the report.

use std::collections::HashSet;

use ibni_evidence::review::{Finding, FindingState, Holds, Report, Severity, TestVerdict};

use crate::Round;
use crate::answer::{Answer, Assessed, Raised};

pub(crate) fn answers(round: Round, answers: Vec<Answer>) -> Report {
    let mut fold = Fold {
        report: round.report,
        last_number: round.last_number,
    };
    for finding in &mut fold.report.findings {
        if round.to_confirm.contains(&finding.id) {
            finding.state = FindingState::Fixed;
        }
    }
    let (mut criteria, mut tests) = (Vec::new(), None);
    for answer in answers {
        answer.findings.into_iter().for_each(|it| fold.finding(it));
        criteria.extend(answer.criteria.into_iter().flatten());
        if let Some(judged) = answer.tests {
            tests.get_or_insert_with(Vec::new).extend(judged);
        }
        let undos = answer.undo.into_iter().chain(fold.report.undo.take());
        fold.report.undo = undos.max_by_key(|undo| undo.effort);
    }
    fold.criteria(&criteria);
    if let Some(tests) = tests {
        fold.tests(tests, &round.touched);
    }
    fold.report.findings.sort_by_key(|it| it.severity);
    fold.report
}

struct Fold {
    report: Report,
    last_number: usize,
}

impl Fold {
    fn finding(&mut self, raised: Raised) {
        let file = Some(raised.file.trim_start_matches("./").to_owned());
        self.raise(Finding {
            id: raised.id.unwrap_or_default(),
            severity: raised.severity,
            file,
            line: raised.line.filter(|line| *line > 0),
            message: raised.message,
            proof: raised.proof,
            state: FindingState::Open,
            declined_because: None,
        });
    }

    /// Adds a finding, or restates the one that it repeats.
    fn raise(&mut self, mut new: Finding) {
        let repeats = |old: &&mut Finding| {
            let alike = old.file == new.file && old.message == new.message;
            match old.state {
                // Its lines may have moved, and the reviewer may have reworded it.
                FindingState::Fixed => alike || old.id == new.id,
                FindingState::Open => alike && old.line == new.line,
                // A decline does not cover something graver.
                FindingState::Declined => {
                    (alike || old.id == new.id) && old.severity <= new.severity
                }
            }
        };
        match self.report.findings.iter_mut().find(repeats) {
            Some(old) if old.state == FindingState::Declined => {}
            Some(old) if old.state == FindingState::Open && old.severity <= new.severity => {}
            Some(old) => {
                new.id = std::mem::take(&mut old.id);
                *old = new;
            }
            None => {
                self.last_number += 1;
                new.id = format!("R{}", self.last_number);
                self.report.findings.push(new);
            }
        }
    }

    /// One part's "no" outweighs another's "yes", and is a finding to fix or decline.
    fn criteria(&mut self, assessed: &[Assessed]) {
        for index in 0..self.report.criteria.len() {
            let said = assessed.iter().filter(|it| it.number == index + 1);
            let said = said.min_by_key(|it| it.met);
            let verdict = &mut self.report.criteria[index];
            if let Some(said) = said.filter(|it| it.met != Holds::NotAssessed) {
                verdict.met = said.met;
                verdict.why.clone_from(&said.why);
            }
            if verdict.met == Holds::No {
                let unmet = Finding {
                    id: String::new(),
                    severity: Severity::Major,
                    file: None,
                    line: None,
                    message: format!("a done criterion is not met: {}", verdict.text),
                    proof: verdict.why.clone(),
                    state: FindingState::Open,
                    declined_because: None,
                };
                self.raise(unmet);
            }
        }
    }

    /// A faulted test that is not faulted again, once its file has changed, is gone or mended.
    fn tests(&mut self, mut judged: Vec<TestVerdict>, touched: &HashSet<String>) {
        let mut earlier = self.report.tests.take().unwrap_or_default();
        earlier.retain(|it| it.asserts_its_name != Holds::No || !touched.contains(&it.file));
        judged.sort_by_key(|it| it.asserts_its_name);
        judged.extend(earlier);
        let mut seen = HashSet::new();
        judged.retain(|it| seen.insert((it.file.clone(), it.name.clone())));
        self.report.tests = Some(judged);
    }
}
