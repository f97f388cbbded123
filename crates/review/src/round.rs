//! One pass: its briefs go out, and its answers come back.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;
use std::time::Instant;

use ibni_evidence::review::{FORMAT, FindingState, Pass, PassKind, Report, Usage};
use ibni_process::Redactor;

use crate::answer::Answer;
use crate::{Failure, InvalidAnswer, Reply, Reviewer, fold};

const AT_ONCE: usize = 4;

/// A pass that is ready to be asked.
#[derive(Debug)]
pub struct Round {
    pub(crate) briefs: Vec<String>,
    /// A name for each brief's answer.
    pub(crate) keys: Vec<String>,
    /// The report as it stands before the answers.
    pub(crate) report: Report,
    /// The findings that count as fixed unless an answer repeats them.
    pub(crate) to_confirm: HashSet<String>,
    /// The paths that have changed since the last pass.
    pub(crate) touched: HashSet<String>,
    /// The highest number that a finding has had.
    pub(crate) last_number: usize,
    pub(crate) redactor: Redactor,
}

/// Why answers that were handed in cannot be used.
#[derive(Debug, thiserror::Error)]
pub enum SubmitError {
    /// There is not one for each brief.
    #[error("this pass takes one answer for each of its briefs: {wanted}, not {given}")]
    Count {
        /// How many briefs there are.
        wanted: usize,
        /// How many answers came.
        given: usize,
    },
    /// One is not in the right form.
    #[error("part {0}: {1}")]
    Invalid(usize, InvalidAnswer),
}

impl Round {
    /// What it shows the reviewer.
    pub fn kind(&self) -> PassKind {
        match self.report.passes.is_empty() {
            true => PassKind::Discovery,
            false => PassKind::Confirmation,
        }
    }

    /// A brief for each part of the diff.
    pub fn briefs(&self) -> &[String] {
        &self.briefs
    }

    /// Asks a reviewer every brief.
    ///
    /// Good answers wait in the folder `memory` until all are in. After a failure, the next
    /// attempt neither pays for them again nor gets a second chance at them.
    pub fn ask(self, reviewer: &dyn Reviewer, memory: &Path) -> Result<Report, Failure> {
        let began = Instant::now();
        let files = self.keys.iter();
        let files: Vec<_> = files
            .map(|key| memory.join(format!("{key}.v{FORMAT}.json")))
            .collect();
        let (answers, usages): (Vec<_>, Vec<_>) =
            self.ask_all(reviewer, &files)?.into_iter().unzip();
        for file in files {
            let _ = fs_err::remove_file(file);
        }
        let duration_ms = began.elapsed().as_millis().try_into().ok();
        let usage = usages.into_iter().sum();
        Ok(self.conclude(answers, Some(reviewer.name()), duration_ms, usage))
    }

    /// Takes the answers of a reviewer that ibni did not run, in the order of the briefs.
    pub fn submit(self, answers: &[String]) -> Result<Report, SubmitError> {
        let (wanted, given) = (self.briefs.len(), answers.len());
        if wanted != given {
            return Err(SubmitError::Count { wanted, given });
        }
        let read = |(part, text): (usize, &String)| {
            self.read(text)
                .map_err(|why| SubmitError::Invalid(part, why))
        };
        let answers = (1..).zip(answers).map(read).collect::<Result<_, _>>()?;
        Ok(self.conclude(answers, None, None, Usage::default()))
    }

    fn ask_all(
        &self,
        reviewer: &dyn Reviewer,
        files: &[PathBuf],
    ) -> Result<Vec<(Answer, Usage)>, Failure> {
        let results: Vec<_> = files.iter().map(|_| OnceLock::new()).collect();
        let next = AtomicUsize::new(0);
        let work = || {
            let take = || Some(next.fetch_add(1, Ordering::SeqCst)).filter(|at| *at < files.len());
            while let Some(at) = take() {
                let ask = || self.ask_one(reviewer, &self.briefs[at], &files[at]);
                if results[at].get_or_init(ask).is_err() {
                    next.store(files.len(), Ordering::SeqCst);
                }
            }
        };
        thread::scope(|threads| {
            for _ in 0..files.len().min(AT_ONCE) {
                threads.spawn(work);
            }
        });
        // A part is left unasked only after another has failed.
        results
            .into_iter()
            .filter_map(OnceLock::into_inner)
            .collect()
    }

    fn ask_one(
        &self,
        reviewer: &dyn Reviewer,
        brief: &str,
        file: &Path,
    ) -> Result<(Answer, Usage), Failure> {
        let kept = fs_err::read(file).ok();
        let kept = kept.and_then(|bytes| serde_json::from_slice::<Reply>(&bytes).ok());
        let reply = kept.map_or_else(|| reviewer.review(brief), Ok)?;
        let answer = self.read(&reply.text).map_err(|why| Failure {
            usage: reply.usage,
            ..Failure::new(format!("from {}, {why}", reviewer.name()))
        })?;
        let usage = reply.usage;
        let text = serde_json::to_string(&answer).map_err(Failure::new)?;
        keep(file, &Reply { text, usage }).map_err(Failure::new)?;
        Ok((answer, usage))
    }

    fn read(&self, text: &str) -> Result<Answer, InvalidAnswer> {
        Answer::read(text, self.report.criteria.len(), &self.redactor)
    }

    fn conclude(
        self,
        answers: Vec<Answer>,
        reviewer: Option<String>,
        duration_ms: Option<u64>,
        usage: Usage,
    ) -> Report {
        let (kind, parts) = (self.kind(), self.briefs.len());
        let mut report = fold::answers(self, answers);
        let open = report.in_state(FindingState::Open);
        let gravest = open.map(|finding| finding.severity).min();
        report.passes.push(Pass {
            kind,
            tree: report.tree.clone(),
            reviewer,
            parts,
            duration_ms,
            usage,
            gravest,
        });
        report
    }
}

fn keep(file: &Path, reply: &Reply) -> std::io::Result<()> {
    file.parent().map(fs_err::create_dir_all).transpose()?;
    fs_err::write(file, serde_json::to_vec(reply)?)
}
