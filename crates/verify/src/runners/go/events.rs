//! The events that `go test -json` prints.

use std::borrow::Cow;
use std::collections::HashMap;
use std::path::Path;

use ibni_evidence::case::{Case, CaseOutcome, Failure};
use serde::Deserialize;

use super::sources;
use crate::Cases;
use crate::checkout::places;
use crate::runners::{Invocation, Unreadable};
use crate::text::{append, each_line, milliseconds};

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
struct Event {
    action: String,
    package: String,
    import_path: String,
    test: String,
    output: String,
    elapsed: f64,
    failed_build: String,
}

#[derive(Default)]
struct Package {
    tests: Vec<Test>,
    /// Where each name's latest run is in `tests`.
    latest: HashMap<String, usize>,
    output: String,
}

#[derive(Default)]
struct Test {
    name: String,
    /// `None` until it ends.
    outcome: Option<CaseOutcome>,
    duration_ms: u64,
    output: String,
    has_subtests: bool,
    /// The subtest, at any depth, that failed last.
    failed_subtest: Option<usize>,
}

fn parse(line: &str) -> Option<Event> {
    serde_json::from_str::<Event>(line)
        .ok()
        .filter(|event| !event.action.is_empty())
}

pub(super) fn for_people(line: &str) -> Cow<'_, str> {
    match parse(line) {
        Some(event) if event.output.starts_with("=== ") => "".into(),
        Some(event) => event.output.into(),
        None => line.into(),
    }
}

pub(super) fn read(invocation: &Invocation, cases: &mut Cases<'_>) -> Result<(), Unreadable> {
    let dir = &invocation.call.dir;
    let mut open = HashMap::<String, Package>::new();
    // Before Go 1.24 the compiler's output is not in events, and so is kept under no name.
    let mut builds = HashMap::<String, String>::new();
    let mut any_ended = false;
    each_line(&invocation.output(), |line| match parse(line) {
        None => append(
            builds.entry(String::new()).or_default(),
            &format!("{line}\n"),
        ),
        Some(event) if event.package.is_empty() => {
            append(builds.entry(event.import_path).or_default(), &event.output)
        }
        Some(event)
            if event.test.is_empty()
                && matches!(event.action.as_str(), "pass" | "fail" | "skip") =>
        {
            any_ended = true;
            let package = open.remove(&event.package).unwrap_or_default();
            let unbuilt =
                !event.failed_build.is_empty() || package.output.contains(" [build failed]");
            match builds.get(&event.failed_build).filter(|_| unbuilt) {
                Some(errors) => cases.push(not_compiled(&event.package, errors, dir)),
                None => package.report(&event, dir, cases),
            }
        }
        Some(event) => open.entry(event.package.clone()).or_default().note(event),
    })?;
    match (any_ended, open.is_empty()) {
        (_, false) => Err(Unreadable::Unfinished),
        (false, true) => Err(Unreadable::Missing),
        (true, true) => Ok(()),
    }
}

impl Package {
    fn note(&mut self, event: Event) {
        if event.action == "run" {
            self.each_parent(&event.test, |parent| parent.has_subtests = true);
            self.latest.insert(event.test.clone(), self.tests.len());
            return self.tests.push(Test {
                name: event.test,
                ..Test::default()
            });
        }
        let Some(&index) = self.latest.get(&event.test) else {
            return append(&mut self.output, &event.output);
        };
        let test = &mut self.tests[index];
        test.duration_ms = test.duration_ms.max(milliseconds(event.elapsed));
        match event.action.as_str() {
            "output" if !regex!(r"^\s*(=== |--- )").is_match(&event.output) => {
                append(&mut test.output, &event.output)
            }
            "pass" => (test.outcome, test.output) = (Some(CaseOutcome::Passed), String::new()),
            "skip" => (test.outcome, test.output) = (Some(CaseOutcome::Skipped), String::new()),
            "fail" => self.fail(index),
            _ => {}
        }
    }

    fn fail(&mut self, index: usize) {
        let test = &mut self.tests[index];
        test.outcome = Some(CaseOutcome::AssertionFailed);
        match test.failed_subtest {
            // Go prints a subtest's panic under its parent.
            Some(subtest) if panic_in(&test.output).is_some() => {
                let panic = std::mem::take(&mut test.output);
                append(&mut self.tests[subtest].output, &panic);
            }
            Some(_) => {}
            None => {
                let name = test.name.clone();
                self.each_parent(&name, |parent| parent.failed_subtest = Some(index));
            }
        }
    }

    fn each_parent(&mut self, name: &str, mut change: impl FnMut(&mut Test)) {
        for (at, _) in name.match_indices('/') {
            if let Some(&parent) = self.latest.get(&name[..at]) {
                change(&mut self.tests[parent]);
            }
        }
    }

    fn report(self, end: &Event, dir: &Path, cases: &mut Cases<'_>) {
        let folder = sources::folder_of(&end.package, dir).unwrap_or_else(|| dir.to_owned());
        let functions = sources::tests_below(&folder);
        // A test's own messages name files from its package's folder.
        cases.dir = folder;
        let mut explained = false;
        for test in self.tests.into_iter().filter(Test::stands_alone) {
            let (file, line) = test
                .name
                .split('/')
                .next()
                .and_then(|name| functions.get(name))
                .cloned()
                .unzip();
            let mut case = Case::new(
                test.name.replace('/', " > "),
                file,
                test.outcome.unwrap_or(CaseOutcome::Errored),
            );
            (case.line, case.duration_ms) = (line, Some(test.duration_ms));
            if case.outcome.is_failure() {
                explained = true;
                let output = if test.outcome.is_some() {
                    test.output
                } else {
                    test.output + &self.output
                };
                if panic_in(&output).is_some() || output.contains("race detected") {
                    case.outcome = CaseOutcome::Errored;
                }
                case.failure = Some(failure(output));
            }
            cases.push(case);
        }
        if end.action == "fail" && !explained {
            let file = functions.get("TestMain").map(|(file, _)| file.clone());
            let mut case = Case::new(&end.package, file, CaseOutcome::SetupError);
            case.failure = Some(failure(self.output));
            cases.push(case);
        }
        dir.clone_into(&mut cases.dir);
    }
}

impl Test {
    /// A parent counts only when it failed by itself.
    fn stands_alone(&self) -> bool {
        !self.has_subtests
            || (self.outcome == Some(CaseOutcome::AssertionFailed) && self.failed_subtest.is_none())
    }
}

fn panic_in(output: &str) -> Option<regex::Captures<'_>> {
    regex!(r"(?m)^(?:panic|fatal error): (.*?)(?: \[recovered.*)?$").captures(output)
}

fn failure(output: String) -> Box<Failure> {
    let Some(panic) = panic_in(&output) else {
        let message = regex!(r"(?m)^ +\S+\.go:[0-9]+: ")
            .replace_all(&output, "")
            .into_owned();
        return Box::new(Failure {
            message,
            trace: output,
            ..Failure::default()
        });
    };
    Box::new(Failure {
        message: panic[1].to_owned(),
        exception: Some("panic".into()),
        trace: output[panic.get_match().start()..].to_owned(),
        ..Failure::default()
    })
}

fn not_compiled(package: &str, errors: &str, dir: &Path) -> Case {
    let file = places(errors)
        .next()
        .map(|(file, _)| dir.join(file).display().to_string());
    let mut case = Case::new(package, file, CaseOutcome::SetupError);
    case.failure = Some(Box::new(Failure {
        message: errors
            .lines()
            .filter(|line| !line.starts_with('#'))
            .collect::<Vec<_>>()
            .join("\n"),
        trace: errors.to_owned(),
        did_not_load: true,
        ..Failure::default()
    }));
    case
}
