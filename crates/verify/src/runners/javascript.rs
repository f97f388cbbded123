//! `node --test`, Vitest, Jest and Playwright.

use std::io;
use std::path::Path;

use super::{Chosen, Invocation, TestRunner, Unreadable, escape, has_extension, lent};
use crate::Cases;
use crate::args::{Args, Word};

pub(super) struct Node;
pub(super) struct Vitest;
pub(super) struct Jest;
pub(super) struct Playwright;

/// The methods in which the four do not differ.
macro_rules! javascript_runner {
    ($name:literal, switches: $switches:expr) => {
        fn name(&self) -> &'static str {
            $name
        }

        fn runs(&self, file: &Path) -> bool {
            has_extension(file, "js jsx mjs cjs ts tsx mts cts")
        }

        fn holds_tests(&self, file: &Path, path: &str) -> bool {
            self.runs(file) && is_named_as_test($name, path)
        }

        fn take_files(&self, args: &mut Args) -> Vec<Word> {
            args.take_operands($switches)
        }

        fn read(&self, invocation: &Invocation, cases: &mut Cases<'_>) -> Result<(), Unreadable> {
            lent::read(invocation, cases)
        }
    };
}

const NODE_SWITCHES: &str = "--test --test-only --test-force-exit --test-update-snapshots --watch \
    --enable-source-maps --expose-gc --trace-warnings --experimental-test-coverage \
    --experimental-test-module-mocks --experimental-test-snapshots --experimental-strip-types \
    --experimental-transform-types --experimental-vm-modules --experimental-sqlite";

impl TestRunner for Node {
    javascript_runner!("node", switches: NODE_SWITCHES);

    fn recognise(&self, words: &[Word]) -> Option<usize> {
        let flag = words.iter().position(|word| word.text() == "--test")?;
        // After a script's name, the flag is the script's own.
        let no_script = || self.take_files(&mut words[1..flag].into()).is_empty();
        (matches!(words[0].program(), "node" | "tsx") && no_script()).then_some(1)
    }

    fn prepare(&self, invocation: &mut Invocation) -> io::Result<()> {
        let reporter = lent::lend(invocation, include_str!("../../reporters/node.mjs"))?;
        let (args, chosen) = (&mut invocation.call.args, &invocation.chosen);
        args.remove("--watch");
        replace_files(self, args, chosen.paths());
        // Node pairs reporters with destinations by their order.
        if args.count("--test-reporter") == 0 {
            args.prepend(["--test-reporter=spec"]);
        }
        if args.count("--test-reporter-destination") == 0 {
            args.prepend(["--test-reporter-destination=stdout"]);
        }
        let reporter = format!("--test-reporter={}", reporter.display());
        args.prepend([reporter.as_str(), "--test-reporter-destination=stdout"]);
        // A subtest runs only if its parent does, so each title in a name must match.
        let titles = chosen.names.iter().flat_map(|name| name.split(" > "));
        args.prepend(
            titles.map(|title| format!("--test-name-pattern=^{}( > .*)?$", escape(title))),
        );
        Ok(())
    }
}

impl TestRunner for Vitest {
    javascript_runner!("vitest", switches: "--run --coverage --globals --silent --typecheck --dom \
        --passWithNoTests --allowOnly --watch -w --isolate --ui");

    fn recognise(&self, words: &[Word]) -> Option<usize> {
        let length = program_length(words, "vitest")?;
        match words.get(length) {
            Some(verb) if verb.is_among("bench list init related") => None,
            Some(verb) if verb.is_among("run watch dev") => Some(length + 1),
            _ => Some(length),
        }
    }

    fn prepare(&self, invocation: &mut Invocation) -> io::Result<()> {
        let reporter = lent::lend(invocation, include_str!("../../reporters/vitest.mjs"))?;
        let (call, chosen) = (&mut invocation.call, &invocation.chosen);
        if call
            .program
            .0
            .pop_if(|verb| verb.is_among("watch dev"))
            .is_some()
        {
            call.program.append(["run"]);
        }
        let args = &mut call.args;
        replace_files(self, args, chosen.paths());
        args.remove("--watch -w --run --ui");
        if args.count("--reporter") == 0 {
            args.append(["--reporter=default"]);
        }
        args.append([
            "--run".to_owned(),
            format!("--reporter={}", reporter.display()),
        ]);
        filter_by_name(args, "--testNamePattern -t", chosen);
        if chosen.isolate {
            args.take("--bail");
            args.append(["--bail=0"]);
        }
        Ok(())
    }
}

impl TestRunner for Jest {
    javascript_runner!("jest", switches: "--ci --coverage --runInBand -i --verbose --silent --watch \
        --watchAll --forceExit --detectOpenHandles --passWithNoTests --runTestsByPath --colors");

    fn recognise(&self, words: &[Word]) -> Option<usize> {
        match words {
            [program, verb, ..]
                if program.program() == "react-scripts" && verb.text() == "test" =>
            {
                Some(2)
            }
            _ => program_length(words, "jest"),
        }
    }

    fn prepare(&self, invocation: &mut Invocation) -> io::Result<()> {
        let reporter = lent::lend(invocation, include_str!("../../reporters/jest.mjs"))?;
        let (args, chosen) = (&mut invocation.call.args, &invocation.chosen);
        if !chosen.files.is_empty() {
            replace_files(self, args, chosen.paths());
            args.append(["--runTestsByPath"]);
        }
        args.remove("--watch --watchAll --passWithNoTests");
        if args.count("--reporters") == 0 {
            args.append(["--reporters=default"]);
        }
        args.append([format!("--reporters={}", reporter.display())]);
        // Without `--passWithNoTests` Jest exits before it reports; no tests is still no pass.
        args.append([
            "--testLocationInResults",
            "--passWithNoTests",
            "--watchAll=false",
        ]);
        filter_by_name(args, "--testNamePattern -t", chosen);
        if chosen.isolate && args.count("--bail -b") == 0 {
            args.append(["--bail=0"]);
        }
        Ok(())
    }
}

impl TestRunner for Playwright {
    javascript_runner!("playwright", switches: "--headed --quiet --forbid-only --fully-parallel -x \
        --pass-with-no-tests --ignore-snapshots --fail-on-flaky-tests");

    fn recognise(&self, words: &[Word]) -> Option<usize> {
        let length = program_length(words, "playwright")?;
        (words.get(length)?.text() == "test").then_some(length + 1)
    }

    fn split(&self, chosen: &Chosen) -> Vec<Chosen> {
        chosen.grouped(|file| chosen.isolate.then(|| file.to_owned()))
    }

    fn prepare(&self, invocation: &mut Invocation) -> io::Result<()> {
        let reporter = lent::lend(invocation, include_str!("../../reporters/playwright.mjs"))?;
        let (args, chosen) = (&mut invocation.call.args, &invocation.chosen);
        replace_files(
            self,
            args,
            chosen.paths().map(|file| escape(&file.to_string()) + "$"),
        );
        // The configuration's own reporters are replaced: `html` would wait for a visitor.
        args.take("--reporter");
        args.append([format!("--reporter=list,{}", reporter.display())]);
        filter_by_name(args, "--grep -g", chosen);
        Ok(())
    }
}

/// How many words start `program`: itself, or Node with its options and the program's file.
fn program_length(words: &[Word], program: &str) -> Option<usize> {
    let at = match words.first()?.program() {
        "node" => words
            .iter()
            .position(|word| word.text().contains("node_modules/"))?,
        _ => 0,
    };
    // `jest.config.js` is not Jest.
    (words[at].program() == program && !words[at].text().contains(".config.")).then_some(at + 1)
}

/// Node reads no option after a file, so there the files go last.
fn replace_files(
    runner: &dyn TestRunner,
    args: &mut Args,
    files: impl Iterator<Item = impl ToString>,
) {
    let files: Vec<String> = files.map(|file| file.to_string()).collect();
    if files.is_empty() {
        return;
    }
    runner.take_files(args);
    match runner.name() {
        "node" => args.append(files),
        // An option that takes a list would swallow them.
        _ => args.prepend(files),
    }
}

/// These runners match a pattern against a test's titles, joined by spaces.
fn filter_by_name(args: &mut Args, options: &str, chosen: &Chosen) {
    if chosen.names.is_empty() {
        return;
    }
    let names = chosen.names.iter().map(|name| {
        let without_project = regex!(r"^\[[^\]]*\] > ").replace(name, "");
        escape(&without_project).replace(" > ", " (> )?")
    });
    args.take(options);
    let option = options.split(' ').next().unwrap_or_default();
    args.append([format!(
        "{option}=(^| )({})( |$)",
        names.collect::<Vec<_>>().join("|")
    )]);
}

/// Each runner's default patterns.
fn is_named_as_test(runner: &str, path: &str) -> bool {
    let by_suffix = regex!(r"[.](test|spec)\.[a-z]+$").is_match(path);
    match runner {
        "node" => {
            by_suffix
                || regex!(r"(^|/)(test/|test-[^/]*$|test\.[a-z]+$)|[_-]test\.[a-z]+$")
                    .is_match(path)
        }
        "jest" => by_suffix || regex!(r"(^|/)(__tests__/|(test|spec)\.[a-z]+$)").is_match(path),
        _ => by_suffix,
    }
}
