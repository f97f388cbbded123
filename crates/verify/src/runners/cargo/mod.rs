//! `cargo test` and nextest.

mod build;
mod libtest;
mod panic;
mod targets;

use std::borrow::Cow;
use std::io;
use std::path::Path;

use ibni_evidence::case::{Case, CaseOutcome};

use self::build::Build;
use self::libtest::Libtest;
use self::targets::Home;
use super::{Call, Chosen, Invocation, TestRunner, Unreadable, has_extension, read_source};
use crate::args::{Args, Word};
use crate::text::each_line;
use crate::{Cases, junit};

pub(super) struct CargoTest;
pub(super) struct Nextest;

/// The methods in which the two do not differ.
macro_rules! cargo_runner {
    ($name:literal) => {
        fn name(&self) -> &'static str {
            $name
        }

        fn runs(&self, file: &Path) -> bool {
            has_extension(file, "rs") && Home::of(file).is_some()
        }

        fn holds_tests(&self, file: &Path, _path: &str) -> bool {
            has_extension(file, "rs")
                && regex!(r"#\[([a-z_]+::)*(rs)?test[\](]").is_match(&read_source(file))
        }

        fn take_files(&self, _args: &mut Args) -> Vec<Word> {
            Vec::new()
        }

        fn split(&self, chosen: &Chosen) -> Vec<Chosen> {
            chosen.grouped(|file| Home::of(file).map(|home| (home.manifest, home.target)))
        }

        fn for_people<'a>(&self, line: &'a str) -> Cow<'a, str> {
            build::for_people(line)
        }
    };
}

impl TestRunner for CargoTest {
    cargo_runner!("cargo");

    fn recognise(&self, words: &[Word]) -> Option<usize> {
        let at = subcommand(words)?;
        (words[at].is_among("test t") && Args::from(words).count("--no-run --list") == 0)
            .then_some(at + 1)
    }

    fn prepare(&self, invocation: &mut Invocation) -> io::Result<()> {
        let args = &mut invocation.call.args;
        // Quiet output has dots for names.
        args.remove("-q --quiet --no-fail-fast");
        args.take("--message-format --format --color");
        args.append([
            "--message-format=json",
            "--no-fail-fast",
            "--color=never",
            "--config=term.quiet=false",
        ]);
        select(args, &invocation.chosen);
        Ok(())
    }

    fn captures(&self) -> Option<&'static str> {
        Some("2>&1")
    }

    fn read(&self, invocation: &Invocation, cases: &mut Cases<'_>) -> Result<(), Unreadable> {
        let mut build = Build::default();
        let mut libtest = Libtest::new(&invocation.call.dir);
        each_line(&invocation.output(), |line| {
            if build.succeeded {
                libtest.read(line, &build, cases);
            } else {
                build.read(line, cases);
            }
        })?;
        libtest.finish(cases);
        if build.succeeded {
            Ok(())
        } else {
            Err(Unreadable::Missing)
        }
    }
}

impl TestRunner for Nextest {
    cargo_runner!("nextest");

    fn recognise(&self, words: &[Word]) -> Option<usize> {
        let at = subcommand(words)?;
        (words[at].text() == "nextest" && words.get(at + 1)?.is_among("run r")).then_some(at + 2)
    }

    fn prepare(&self, invocation: &mut Invocation) -> io::Result<()> {
        let Invocation {
            call,
            chosen,
            folder,
        } = invocation;
        let config = folder.join("nextest.toml");
        fs_err::write(&config, reporting_config(call, &folder.join("junit.xml")))?;
        call.args.take("--cargo-message-format --no-tests");
        call.args
            .append([format!("--config-file={}", config.display())]);
        call.args
            .append(["--cargo-message-format=json", "--no-tests=warn"]);
        if call
            .args
            .count("--fail-fast --ff --no-fail-fast --nff --max-fail")
            == 0
        {
            call.args.append(["--no-fail-fast"]);
        }
        select(&mut call.args, chosen);
        Ok(())
    }

    fn captures(&self) -> Option<&'static str> {
        Some("")
    }

    fn read(&self, invocation: &Invocation, cases: &mut Cases<'_>) -> Result<(), Unreadable> {
        let mut build = Build::default();
        each_line(&invocation.output(), |line| build.read(line, cases))?;
        junit::parse(&invocation.folder.join("junit.xml"), |test| {
            let target = build.by_binary_id(&test.class);
            let mut case = Case::new(
                &test.name,
                target.map(|target| target.file_of(&test.name)),
                test.plain_outcome(),
            );
            case.duration_ms = test.duration_ms;
            if let Some(problem) = test.problem.as_ref().or(test.retried.as_ref()) {
                let package =
                    target.map_or(invocation.call.dir.as_path(), |target| target.package());
                let output = if problem.text.contains("panicked at") {
                    &problem.text
                } else {
                    &test.output
                };
                let (outcome, failure) = panic::explain(output, &problem.kind, package);
                case.outcome = if test.problem.is_some() {
                    outcome
                } else {
                    CaseOutcome::Flaky
                };
                case.failure = Some(Box::new(failure));
            }
            cases.push(case);
        })
    }
}

/// The project's nextest configuration, with every profile reporting to `report`. Nextest's own
/// way for tools to add configuration would lose to a report path that the project sets.
fn reporting_config(call: &mut Call, report: &Path) -> String {
    let named = call
        .args
        .take("--config-file")
        .map(|file| call.dir.join(file));
    let mut usual = call
        .dir
        .ancestors()
        .map(|dir| dir.join(".config/nextest.toml"));
    let text = named
        .or_else(|| usual.find(|file| file.is_file()))
        .map(|file| read_source(&file));
    let text = text.unwrap_or_default();
    // Nextest can best say what is wrong with it.
    let Ok(mut config) = toml::from_str::<toml::Table>(&text) else {
        return text;
    };
    fn table<'a>(parent: &'a mut toml::Table, key: &str) -> Option<&'a mut toml::Table> {
        parent
            .entry(key)
            .or_insert_with(|| toml::Table::new().into())
            .as_table_mut()
    }
    if let Some(profiles) = table(&mut config, "profile") {
        table(profiles, "default");
        for junit in profiles
            .iter_mut()
            .filter_map(|(_, profile)| table(profile.as_table_mut()?, "junit"))
        {
            junit.insert("path".into(), report.display().to_string().into());
            junit.insert("report-skipped".into(), "ignored".into());
            junit.insert("store-failure-output".into(), true.into());
        }
    }
    config.to_string()
}

/// Where Cargo's subcommand is, after any toolchain and options.
fn subcommand(words: &[Word]) -> Option<usize> {
    (words.first()?.program() == "cargo").then_some(())?;
    (1..words.len()).find(|&at| !words[at].text().starts_with(['+', '-']))
}

/// Narrows the call to the one target that the chosen files are in, and to their modules.
fn select(args: &mut Args, chosen: &Chosen) {
    let homes: Vec<Home> = chosen
        .files
        .iter()
        .filter_map(|file| Home::of(file))
        .collect();
    if let Some(home) = homes.first() {
        args.take("-p --package --exclude --manifest-path --test --bin --example --bench");
        args.remove(
            "--workspace --all --lib --bins --tests --examples --benches --all-targets --doc",
        );
        args.append([
            format!("--manifest-path={}", home.manifest.display()),
            format!("--package={}", home.package),
        ]);
        args.append(&home.target);
    }
    if !chosen.names.is_empty() {
        args.pass_on(&chosen.names);
    } else if !homes.is_empty() && homes.iter().all(|home| !home.module.is_empty()) {
        args.pass_on(homes.iter().map(|home| format!("{}::", home.module)));
    }
}
