//! A lenient, streaming reader of JUnit XML, for which there is no standard.

use std::io::BufReader;
use std::path::Path;

use encoding_rs_io::DecodeReaderBytesBuilder;
use ibni_evidence::case::CaseOutcome;
use quick_xml::events::{BytesRef, BytesStart, Event};
use quick_xml::{Reader, XmlVersion};

use crate::runners::Unreadable;
use crate::text::{append, milliseconds};

const LARGEST_FILE: u64 = 1 << 30;
const DEEPEST: usize = 256;

/// One `<testcase>`.
#[derive(Default)]
pub(crate) struct Test {
    pub(crate) suites: Vec<String>,
    pub(crate) class: String,
    pub(crate) name: String,
    pub(crate) file: Option<String>,
    pub(crate) line: Option<u32>,
    pub(crate) duration_ms: Option<u64>,
    pub(crate) skipped: bool,
    /// Its first `<failure>` or `<error>`.
    pub(crate) problem: Option<Problem>,
    /// Why an earlier attempt failed.
    pub(crate) retried: Option<Problem>,
    /// What it printed, if it failed.
    pub(crate) output: String,
}

#[derive(Default)]
pub(crate) struct Problem {
    pub(crate) kind: String,
    pub(crate) message: String,
    pub(crate) text: String,
}

impl Test {
    /// Its outcome, if it has no problem.
    pub(crate) fn plain_outcome(&self) -> CaseOutcome {
        match (self.skipped, &self.retried) {
            (true, _) => CaseOutcome::Skipped,
            (false, Some(_)) => CaseOutcome::Flaky,
            (false, None) => CaseOutcome::Passed,
        }
    }
}

/// An element that has not closed yet.
enum Open {
    Suite {
        name: String,
        file: Option<String>,
    },
    Test,
    /// `alone` is for one that is straight inside a suite.
    Problem {
        alone: bool,
    },
    Retry,
    Output,
    Other,
}

#[derive(Default)]
struct Walk {
    open: Vec<Open>,
    test: Option<Test>,
    is_junit: bool,
    claims_failures: bool,
    shows_failures: bool,
}

/// Visits each test in a report, at any depth.
pub(crate) fn parse(path: &Path, mut visit: impl FnMut(Test)) -> Result<(), Unreadable> {
    let malformed = |reason: &str| {
        Unreadable::Malformed(format!(
            "{} {reason}",
            path.file_name().unwrap_or_default().display()
        ))
    };
    let file = fs_err::File::open(path)?;
    if file.metadata()?.len() > LARGEST_FILE {
        return Err(malformed(
            "is over 1 GB; have the runner leave tests' output out of it",
        ));
    }
    let text = DecodeReaderBytesBuilder::new()
        .encoding(Some(encoding_rs::UTF_8))
        .bom_override(true)
        .strip_bom(true)
        .build(file);
    let mut reader = Reader::from_reader(BufReader::new(text));
    reader.config_mut().expand_empty_elements = true;
    reader.config_mut().allow_dangling_amp = true;
    let (mut walk, mut buffer) = (Walk::default(), Vec::new());
    loop {
        buffer.clear();
        match reader.read_event_into(&mut buffer) {
            Ok(Event::Start(_)) if walk.open.len() >= DEEPEST => {
                return Err(malformed("is nested over 256 deep"));
            }
            Ok(Event::Start(element)) => walk.start(&element),
            Ok(Event::End(_)) => walk.end().into_iter().for_each(&mut visit),
            Ok(Event::Text(text)) => walk.text(&text.xml10_content()),
            Ok(Event::CData(text)) => walk.text(&text.xml10_content()),
            Ok(Event::GeneralRef(reference)) => walk.text(&resolve(&reference)),
            Ok(Event::Eof) => break,
            Ok(_) => {}
            Err(_) => {
                return Err(malformed(&format!(
                    "is not well-formed XML at byte {}",
                    reader.error_position()
                )));
            }
        }
    }
    match walk {
        Walk {
            is_junit: false, ..
        } => Err(malformed("is not a JUnit report")),
        Walk { open, .. } if !open.is_empty() => Err(Unreadable::Unfinished),
        Walk {
            claims_failures: true,
            shows_failures: false,
            ..
        } => Err(malformed("counts failures, but no test in it failed")),
        _ => Ok(()),
    }
}

impl Walk {
    fn start(&mut self, element: &BytesStart<'_>) {
        let name = element.local_name();
        let opened = match (name.as_ref(), &mut self.test) {
            ("testsuites" | "testsuite", None) => self.suite(element),
            ("testcase", None) => {
                self.test = Some(self.test(element));
                Open::Test
            }
            ("failure" | "error", None) => {
                self.test = Some(Test {
                    problem: Some(problem(element)),
                    ..self.test(element)
                });
                Open::Problem { alone: true }
            }
            ("failure" | "error", Some(test @ Test { problem: None, .. })) => {
                test.problem = Some(problem(element));
                Open::Problem { alone: false }
            }
            (
                "flakyFailure" | "flakyError" | "rerunFailure" | "rerunError" | "rerun",
                Some(test @ Test { retried: None, .. }),
            ) => {
                test.retried = Some(problem(element));
                Open::Retry
            }
            ("skipped", Some(test)) => {
                test.skipped = true;
                Open::Other
            }
            (
                "system-out" | "system-err",
                Some(Test {
                    problem: Some(_), ..
                }),
            ) => Open::Output,
            _ => Open::Other,
        };
        self.open.push(opened);
    }

    fn suite(&mut self, element: &BytesStart<'_>) -> Open {
        let counts = |name| {
            attribute(element, name)
                .and_then(|count| count.parse::<u64>().ok())
                .is_some_and(|count| count > 0)
        };
        self.is_junit = true;
        self.claims_failures |= counts("failures") || counts("errors");
        if element.local_name().as_ref() == "testsuites" {
            return Open::Other;
        }
        Open::Suite {
            name: attribute(element, "name").unwrap_or_default(),
            file: attribute(element, "file").or_else(|| attribute(element, "filepath")),
        }
    }

    fn test(&self, element: &BytesStart<'_>) -> Test {
        let mut test = Test::default();
        for open in &self.open {
            if let Open::Suite { name, file } = open {
                test.suites.push(name.clone());
                test.file = file.clone().or(test.file);
            }
        }
        for (name, value) in attributes(element) {
            match name {
                "name" => test.name = value,
                "classname" => test.class = value,
                "file" => test.file = Some(value),
                "line" => test.line = value.parse().ok(),
                "time" => test.duration_ms = value.parse().ok().map(milliseconds),
                "status" => match value.to_lowercase().as_str() {
                    "notrun" | "disabled" | "skipped" | "pending" => test.skipped = true,
                    _ => {}
                },
                _ => {}
            }
        }
        test
    }

    fn text(&mut self, text: &str) {
        let (Some(test), Some(open)) = (
            &mut self.test,
            self.open.iter().rfind(|open| !matches!(open, Open::Other)),
        ) else {
            return;
        };
        match (open, &mut test.problem, &mut test.retried) {
            (Open::Problem { .. }, Some(problem), _) | (Open::Retry, _, Some(problem)) => {
                append(&mut problem.text, text)
            }
            (Open::Output, ..) => append(&mut test.output, text),
            _ => {}
        }
    }

    fn end(&mut self) -> Option<Test> {
        let closed = self.open.pop()?;
        let test = self
            .test
            .take_if(|_| matches!(closed, Open::Test | Open::Problem { alone: true }))?;
        self.shows_failures |= test.problem.is_some() || test.retried.is_some();
        Some(test)
    }
}

fn problem(element: &BytesStart<'_>) -> Problem {
    Problem {
        kind: attribute(element, "type").unwrap_or_default(),
        message: attribute(element, "message").unwrap_or_default(),
        text: String::new(),
    }
}

fn attribute(element: &BytesStart<'_>, wanted: &str) -> Option<String> {
    attributes(element)
        .find(|(name, _)| *name == wanted)
        .map(|(_, value)| value)
}

/// A value with a reference that XML forbids is kept as it was written.
fn attributes<'a>(element: &'a BytesStart<'_>) -> impl Iterator<Item = (&'a str, String)> {
    element.attributes().flatten().map(|attribute| {
        let value = attribute
            .normalized_value(XmlVersion::Implicit1_0)
            .unwrap_or_else(|_| attribute.value.clone());
        (attribute.key.0, value.trim().to_owned())
    })
}

fn resolve(reference: &BytesRef<'_>) -> String {
    match reference.resolve_char_ref() {
        Ok(Some(character)) => character.into(),
        _ => quick_xml::escape::resolve_predefined_entity(reference)
            .unwrap_or_default()
            .to_owned(),
    }
}
