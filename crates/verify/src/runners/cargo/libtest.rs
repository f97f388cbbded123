//! What Rust's built-in test harness prints. Its JSON form is not on stable Rust.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use ibni_evidence::case::{Case, CaseOutcome};

use super::build::{Build, Target};
use super::panic::{explain, workspace_of};
use crate::Cases;
use crate::text::append;

pub(super) struct Libtest {
    dir: PathBuf,
    /// The last line that named a test program.
    heading: String,
    program: Option<Program>,
}

/// One test program's output, from `running N tests` to `test result`.
#[derive(Default)]
struct Program {
    announced: usize,
    package: PathBuf,
    root_file: Option<String>,
    tests: BTreeMap<String, Test>,
    /// Set once the list of results is over. What follows is tests' own output, which may look
    /// like anything; this is the test that it belongs to.
    section: Option<String>,
    /// All that belongs to no one test, as under `--nocapture`.
    stray: String,
}

#[derive(Default)]
struct Test {
    file: Option<String>,
    /// `None` while another's output has come between the test's name and its result.
    outcome: Option<CaseOutcome>,
    output: String,
}

impl Libtest {
    pub(super) fn new(dir: &Path) -> Self {
        Self {
            dir: dir.to_owned(),
            heading: String::new(),
            program: None,
        }
    }

    pub(super) fn read(&mut self, line: &str, build: &Build, cases: &mut Cases<'_>) {
        let is_heading = line.starts_with("   Doc-tests ")
            || (line.starts_with("     Running ") && build.by_line(line).is_some());
        if is_heading {
            self.finish(cases);
            line.clone_into(&mut self.heading);
        } else if let Some(program) = &mut self.program {
            if program.ends_with(line) {
                self.program
                    .take()
                    .into_iter()
                    .for_each(|program| program.report(true, cases));
            } else {
                program.read(line, || build.by_line(&self.heading));
            }
        } else if let Some(count) = regex!(r"^running ([0-9]+) tests?$").captures(line) {
            let target = build.by_line(&self.heading);
            self.program = Some(Program {
                announced: count[1].parse().unwrap_or(0),
                package: target
                    .map_or(self.dir.as_path(), Target::package)
                    .to_owned(),
                root_file: target.map(Target::root_file),
                ..Program::default()
            });
        }
    }

    /// Reports a program that never reached its result.
    pub(super) fn finish(&mut self, cases: &mut Cases<'_>) {
        if let Some(program) = self.program.take() {
            program.report(false, cases);
        }
    }
}

impl Program {
    fn ends_with(&self, line: &str) -> bool {
        let result = regex!(
            r"^test result: [a-zA-Z]+\. ([0-9]+) passed; ([0-9]+) failed; ([0-9]+) ignored; ([0-9]+) measured"
        );
        result.captures(line).is_some_and(|counts| {
            (1..=4)
                .filter_map(|at| counts[at].parse::<usize>().ok())
                .sum::<usize>()
                == self.announced
        })
    }

    fn read<'a>(&mut self, line: &str, target: impl FnOnce() -> Option<&'a Target>) {
        if line == "failures:" || line == "successes:" {
            self.section = Some(String::new());
        } else if let Some(section) = &mut self.section {
            let name = line
                .strip_prefix("---- ")
                .and_then(|rest| rest.strip_suffix(" stdout ----"));
            match name.filter(|name| self.tests.contains_key(*name)) {
                Some(name) => name.clone_into(section),
                None => self.read_section(line),
            }
        } else if let Some(result) =
            regex!(r"test (\S+|.+ \(line [0-9]+\))(?: - [a-z ]+)? \.\.\. (ok$|FAILED|ignored)?")
                .captures(line)
        {
            let test = Test {
                file: target().map(|target| target.file_of(&result[1])),
                outcome: result.get(2).map(|word| match word.as_str() {
                    "ok" => CaseOutcome::Passed,
                    "ignored" => CaseOutcome::Skipped,
                    _ => CaseOutcome::Errored,
                }),
                output: String::new(),
            };
            self.tests.insert(result[1].to_owned(), test);
        } else {
            append(&mut self.stray, &format!("{line}\n"));
        }
    }

    fn read_section(&mut self, line: &str) {
        match self
            .section
            .as_ref()
            .and_then(|name| self.tests.get_mut(name))
        {
            Some(test) => append(&mut test.output, &format!("{line}\n")),
            // The closing list names each failed test, however its result was printed.
            None => {
                if let Some(test) = self.tests.get_mut(line.trim()) {
                    test.outcome.get_or_insert(CaseOutcome::Errored);
                }
            }
        }
    }

    fn report(self, ended: bool, cases: &mut Cases<'_>) {
        const STOPPED: &str = "the test program stopped before its end";
        let unknown = if ended {
            CaseOutcome::Passed
        } else {
            CaseOutcome::Errored
        };
        for (name, test) in &self.tests {
            let mut case = Case::new(name, test.file.clone(), test.outcome.unwrap_or(unknown));
            self.place_doc_test(&mut case);
            if case.outcome.is_failure() {
                let output = if test.output.is_empty() {
                    self.stray_of(name)
                } else {
                    &test.output
                };
                self.fail(&mut case, output, if ended { "failed" } else { STOPPED });
            }
            cases.push(case);
        }
        if !ended {
            let name = self.root_file.as_deref().unwrap_or("doc tests");
            let mut case = Case::new(name, self.root_file.clone(), CaseOutcome::Errored);
            self.fail(&mut case, &self.stray, STOPPED);
            case.outcome = CaseOutcome::Errored;
            cases.push(case);
        }
    }

    fn fail(&self, case: &mut Case, output: &str, fallback: &str) {
        let (outcome, failure) = explain(output, fallback, &self.package);
        (case.outcome, case.failure) = (outcome, Some(Box::new(failure)));
    }

    /// The panic of the thread that is named after a test.
    fn stray_of(&self, test: &str) -> &str {
        let rest = self
            .stray
            .rfind(&format!("thread '{test}'"))
            .map_or("", |at| &self.stray[at..]);
        rest.find("\nthread '").map_or(rest, |end| &rest[..=end])
    }

    /// The line moves out of the name, so that an edit above it does not make it another test.
    fn place_doc_test(&self, case: &mut Case) {
        if let Some(doc) =
            regex!(r"^(.+?) - (.*?) ?\(line ([0-9]+)\)$").captures(&case.name.clone())
        {
            case.file = Some(
                workspace_of(&self.package)
                    .join(&doc[1])
                    .display()
                    .to_string(),
            );
            case.line = doc[3].parse().ok();
            case.name = format!("{} (doc test)", &doc[2]);
        }
    }
}
