use std::path::PathBuf;

use ibni_evidence::Outcome;
use ibni_evidence::case::{Case, Failure};
use ibni_process::{Cancel, Containment, Env, Log, Redactor, Scope, read_log};
use ibni_testkit::{Folder, World};
use ibni_verify::*;

pub(crate) const SECRET: &str = "s3cr3t-of-the-shop";

/// A project in the folder `app` of a checkout whose own path needs quoting.
pub(crate) struct Project {
    pub(crate) world: World,
    pub(crate) app: Folder,
    pub(crate) env: Env,
    pub(crate) suite: Suite,
}

impl Project {
    /// `files` has each file's content after a line `-- its/path --`.
    pub(crate) fn new(command: &str, files: &str) -> Self {
        let world = World::new().with_var("SHOP_TOKEN", SECRET);
        let app = world.folder("my checkout/app");
        for file in format!("\n{files}").split("\n-- ").skip(1) {
            let (path, content) = file.split_once(" --\n").unwrap();
            app.write(path, format!("{content}\n"));
        }
        let suite = Suite {
            directory: "app".into(),
            ..Suite::new(world.path("my checkout"), command)
        };
        let env = world.vars().collect();
        Self {
            world,
            app,
            env,
            suite,
        }
    }

    pub(crate) fn which(&self, program: &str) -> PathBuf {
        self.env
            .which(program)
            .unwrap_or_else(|| panic!("{program} is not on PATH"))
    }

    /// Lends the project the `node_modules` that holds a program on `PATH`.
    pub(crate) fn with_modules_of(self, program: &str) -> Self {
        let program = self.which(program).canonicalize().unwrap();
        let modules = program
            .ancestors()
            .filter(|dir| dir.ends_with("node_modules"))
            .last();
        std::os::unix::fs::symlink(modules.unwrap(), self.app.path().join("node_modules")).unwrap();
        self
    }

    pub(crate) fn try_run(&self, selection: &Selection) -> Result<SuiteReport, SuiteError> {
        let log = Log::create(self.world.path("log"), Redactor::new(&self.env)).unwrap();
        let context = Context {
            scope: &Scope::open(self.world.path("scopes"), Containment::ProcessGroup).unwrap(),
            env: &self.env,
            log: &log,
            cancel: &Cancel::new(),
            temporary: &self.world.path("temporary files"),
            attachments: &self.world.path("attachments"),
        };
        let report = self.suite.run(selection, &context);
        log.finish().unwrap();
        // Shown when a test fails.
        #[expect(clippy::print_stdout)]
        {
            println!("{}", self.log());
        }
        report
    }

    pub(crate) fn run(&self, files: &[&str]) -> SuiteReport {
        self.pick(files, &[])
    }

    pub(crate) fn pick(&self, files: &[&str], names: &[&str]) -> SuiteReport {
        let owned = |words: &[&str]| words.iter().map(|word| word.to_string()).collect();
        let selection = Selection {
            files: owned(files),
            names: owned(names),
            isolate: !files.is_empty(),
        };
        self.try_run(&selection).unwrap()
    }

    pub(crate) fn log(&self) -> String {
        read_log(self.world.path("log")).unwrap()
    }

    /// What is found in the console output of a command that ibni leaves as it is.
    pub(crate) fn console(&mut self, command: &str) -> String {
        (self.suite.command, self.suite.runner) = (command.into(), Runner::None);
        assert_eq!(self.run(&[]).outcome, Outcome::Failed);
        let found = failure_in_log(&self.log()).expect("a failure");
        let file = found.file.unwrap_or_default();
        let file = file.rsplit('/').next().unwrap();
        let message = found.message.lines().next().unwrap_or_default();
        format!(
            "{} at {file}:{}: {message}",
            found.test.unwrap_or_default(),
            found.line.unwrap_or(0)
        )
    }
}

/// A line for each case, sorted: its file, name, outcome and where it failed.
pub(crate) fn lines(report: &SuiteReport) -> Vec<String> {
    let line = |case: &Case| {
        let how = if case.did_not_load() {
            "did not load".into()
        } else {
            case.outcome.to_string()
        };
        let failure = case.failure.as_ref().filter(|_| case.outcome.is_failure());
        let place = failure
            .and_then(|failure| Some(format!(" at {}:{}", failure.file.as_ref()?, failure.line?)));
        format!(
            "{} | {} | {how}{}",
            case.file.as_deref().unwrap_or("-"),
            case.name,
            place.unwrap_or_default()
        )
    };
    let mut lines: Vec<String> = report
        .cases
        .as_ref()
        .expect("cases")
        .iter()
        .map(line)
        .collect();
    lines.sort();
    lines
}

pub(crate) fn case<'a>(report: &'a SuiteReport, name: &str) -> &'a Case {
    report
        .cases
        .iter()
        .flatten()
        .find(|case| case.name.ends_with(name))
        .expect(name)
}

pub(crate) fn failure<'a>(report: &'a SuiteReport, name: &str) -> &'a Failure {
    case(report, name).failure.as_ref().expect(name)
}

/// Every sample project has a test that gets 250 for 300, one that passes alone and one that is skipped.
#[track_caller]
pub(crate) fn assert_compared(report: &SuiteReport) {
    let failure = failure(report, "asserts");
    assert_eq!(report.outcome, Outcome::Failed);
    assert_eq!(
        (failure.expected.as_deref(), failure.actual.as_deref()),
        (Some("300"), Some("250"))
    );
}

#[track_caller]
pub(crate) fn assert_judged(project: &Project, green: &str, skipped: &str) {
    let verdict = |file| {
        Some(project.run(&[file]))
            .map(|report| (report.outcome, report.headline))
            .unwrap()
    };
    assert_eq!(verdict(green), (Outcome::Passed, "1 passed".into()));
    assert_eq!(
        verdict(skipped),
        (Outcome::NoTests, "no test ran: 1 skipped".into())
    );
}
