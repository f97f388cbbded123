//! Deciding what a failure shows. When in doubt it shows nothing, and the test goes on to the breaks.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use ibni_evidence::case::{Case, CaseOutcome, Failure};
use ibni_evidence::{TreeId, one_line};
use ibni_git::GitError;
use regex::Regex;

use crate::find::{Test, rust};
use crate::syntax::{Language, Parsed, is_function, walk, words};
use crate::{Change, Exit, Role};

/// A missing name, a failed import or build, a dead service or a time-out, as runtimes word them.
static NO_EVIDENCE: LazyLock<Regex> = LazyLock::new(|| {
    const SIGNS: &[&str] = &[
        // JavaScript
        "is not a function",
        "is not a constructor",
        "is not defined",
        "ReferenceError",
        "Cannot find (?:module|package)",
        "MODULE_NOT_FOUND",
        "does not provide an export",
        "Failed to (?:resolve import|load url)",
        "export is defined on the",
        r"error TS\d",
        // Python
        "ImportError",
        "ModuleNotFoundError",
        "NameError",
        "unexpected keyword argument",
        r"positional arguments? but",
        "required (?:positional|keyword-only) argument",
        "does not have the attribute",
        "fixture '.*' not found",
        // Other languages, and shells
        "NoMethodError",
        "LoadError",
        "undefined (?:method|function|reference)",
        "cannot find symbol",
        "NoSuchMethod",
        "ClassNotFound",
        "NoClassDefFound",
        "could not compile",
        "build failed",
        r"[Cc]ompilation (?:failed|error)",
        "command not found",
        "Undefined subroutine",
        "Can't locate",
        r"(?m): not found$",
        "syntax error near",
        // Services and time
        "ECONNREFUSED",
        "EADDRINUSE",
        "ERR_CONNECTION_REFUSED",
        "[Cc]onnection ?[Rr]efused",
        "fetch failed",
        "[Aa]ddress already in use",
        "AddrInUse",
        "[Tt]est timed out",
        "Exceeded timeout of",
        r"[Tt]imeout of \d+ ?ms exceeded",
        "Failed: Timeout",
    ];
    Regex::new(&SIGNS.join("|")).expect("a valid pattern")
});

/// What one run showed of one test. A test with several rows takes the greatest.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Sight {
    /// The runner did not report it.
    Absent,
    Passed,
    /// It failed for a reason that says nothing about the code's behaviour.
    Void(String),
    /// The code under test raised something.
    Crash(String),
    /// An assertion failed.
    Red(String),
}

/// Judges the failures on one tree.
pub(crate) struct Judge<'a> {
    change: Change<'a>,
    tree: &'a TreeId,
    /// The source files in which the tree differs from the change.
    differing: BTreeSet<String>,
    /// Names that the change's source defines and this tree's does not.
    missing: BTreeSet<String>,
}

impl<'a> Judge<'a> {
    pub(crate) fn new(change: Change<'a>, tree: &'a TreeId) -> Result<Self, GitError> {
        let differing = change.source_differing_in(tree)?;
        let (mut ours, mut theirs) = (BTreeSet::new(), BTreeSet::new());
        let is_dynamic = |path: &&String| Language::of(path).is_some_and(|it| !it.is_compiled());
        for path in differing.iter().filter(is_dynamic) {
            for (tree, names) in [(change.tree, &mut ours), (tree, &mut theirs)] {
                let bytes = change.repo.read(tree, path)?.unwrap_or_default();
                names.extend(offered(path, &bytes).into_iter().map(|name| (path, name)));
            }
        }
        let missing = ours
            .difference(&theirs)
            .map(|(_, name)| name.1.clone())
            .collect();
        Ok(Self {
            change,
            tree,
            differing,
            missing,
        })
    }

    pub(crate) fn case(&self, file: &str, test: &Test, case: &Case) -> Result<Sight, GitError> {
        let failure = case.failure.as_deref().cloned().unwrap_or_default();
        let message = message(case);
        let said = [
            failure.exception.as_deref(),
            Some(&failure.message),
            failure.actual.as_deref(),
        ];
        let said = said.into_iter().flatten().collect::<Vec<_>>().join("\n");
        Ok(match case.outcome {
            CaseOutcome::Skipped => Sight::Absent,
            CaseOutcome::Passed | CaseOutcome::Flaky => Sight::Passed,
            CaseOutcome::SetupError => Sight::Void(message),
            _ if shows_nothing(&said) || self.asks_for_missing_name(file, test, &failure)? => {
                Sight::Void(message)
            }
            outcome => {
                let raiser = self.source_that_raised(&failure)?;
                let is_rust = Language::of(file) == Some(Language::Rust);
                match (outcome, raiser) {
                    // An `assert` in the code under test is not one of the test's.
                    (CaseOutcome::AssertionFailed, Some(path)) if self.differing.contains(path) => {
                        Sight::Crash(message)
                    }
                    (CaseOutcome::AssertionFailed, _) => Sight::Red(message),
                    (_, Some(_)) => Sight::Crash(message),
                    // `unwrap` and `panic!` in a Rust test are how it states what it expects.
                    (_, None) if is_rust && failure.file.is_some() => Sight::Red(message),
                    (_, None) => Sight::Void(message),
                }
            }
        })
    }

    /// With only an exit status, the output has to rule out what a report would have shown.
    pub(crate) fn exit(&self, test: &Test, exit: &Exit) -> Sight {
        let has = |signs: &[&str]| signs.iter().any(|sign| exit.output.contains(sign));
        let asserts = has(&["Assertion", "assertion", "xpected", "expect(", "not ok"])
            || has(&["TestingLibraryElementError"])
            || (has(&["--- FAIL"]) && !has(&["panic"]));
        let crashed = has(&["Error", "Exception", "Traceback", "panic", "Segmentation"]);
        let message = exit_message(exit);
        match exit.code {
            0 => Sight::Passed,
            126.. => Sight::Void(message),
            _ if shows_nothing(&exit.output) || has(&["SyntaxError"]) || (crashed && !asserts) => {
                Sight::Void(message)
            }
            _ if self.missing.iter().any(|name| test.words.contains(name)) => Sight::Void(message),
            _ => Sight::Red(message),
        }
    }

    /// The source file that the failure came from, unless it came from test code.
    fn source_that_raised<'f>(&self, failure: &'f Failure) -> Result<Option<&'f str>, GitError> {
        let path = failure.file.as_deref();
        let Some(path) = path.filter(|path| self.change.role_of(path) == Role::Source) else {
            return Ok(None);
        };
        let line = failure.line.unwrap_or_default() as usize;
        let bytes = self.change.repo.read(self.tree, path)?;
        let is_source = |bytes: Vec<u8>| {
            !rust::test_code(path, &bytes)
                .iter()
                .any(|code| code.lines.contains(&line))
        };
        Ok(bytes.is_some_and(is_source).then_some(path))
    }

    /// An assertion can fail on a missing name without saying so: `typeof lib.added`, or
    /// `assert.throws(() => lib.added(), { code })`.
    fn asks_for_missing_name(
        &self,
        file: &str,
        test: &Test,
        failure: &Failure,
    ) -> Result<bool, GitError> {
        if self.missing.is_empty() {
            return Ok(false);
        }
        let frame = failure.frames.iter().rfind(|frame| frame.file == file);
        let failed_at = frame.map(|frame| frame.line as usize);
        // What the test does after the failed assertion cannot have caused the failure.
        let assertion =
            failed_at.and_then(|at| test.assertions.iter().find(|it| it.lines.contains(&at)));
        let end = assertion.map_or(test.lines.end, |assertion| assertion.lines.end);
        let bytes = self
            .change
            .repo
            .read(self.change.tree, file)?
            .unwrap_or_default();
        let text = String::from_utf8_lossy(&bytes);
        let mut lines = (1..).zip(text.lines()).filter(|(number, _)| {
            test.lines.is_empty() || (test.lines.start..end).contains(number)
        });
        Ok(lines.any(|(number, line)| {
            // The title is prose.
            let code = if number == test.lines.start {
                line.replace(test.title(), "")
            } else {
                line.to_owned()
            };
            self.missing.iter().any(|name| uses(&code, name))
        }))
    }
}

fn shows_nothing(said: &str) -> bool {
    let lacks_attribute = said.contains("has no attribute") && !said.contains("'NoneType' object");
    lacks_attribute || NO_EVIDENCE.is_match(said)
}

/// Whether code reads a name, rather than using it as a key or assigning to it.
fn uses(code: &str, name: &str) -> bool {
    let is_letter = |letter: char| letter.is_alphanumeric() || letter == '_';
    code.match_indices(name).any(|(at, _)| {
        let (before, after) = (&code[..at], &code[at + name.len()..]);
        let next = after.trim_start();
        let is_set = (next.starts_with(':') && next.len() > 1)
            || (next.starts_with('=') && !next.starts_with("=="));
        !before.ends_with(is_letter) && !after.starts_with(is_letter) && !is_set
    })
}

/// What a module defines or exports outside any function, each with how it does so.
fn offered(path: &str, bytes: &[u8]) -> Vec<(&'static str, String)> {
    let Some(file) = Parsed::new(path, bytes) else {
        return Vec::new();
    };
    let mut names = Vec::new();
    walk(file.root(), |node| {
        let (how, name) = match node.kind() {
            "export_specifier" | "shorthand_property_identifier" => ("exported", file.text(node)),
            "assignment_expression" => ("exported", file.field(node, "left")),
            "export_statement" => {
                let inner = node.child_by_field_name("declaration");
                let named = inner.map(|inner| match inner.kind() {
                    "lexical_declaration" => inner.named_child(0).unwrap_or(inner),
                    _ => inner,
                });
                (
                    "exported",
                    named
                        .map(|named| file.field(named, "name"))
                        .unwrap_or_default(),
                )
            }
            "dotted_name" => ("imported", file.text(node)),
            "assignment" => ("defined", file.field(node, "left")),
            "pair" if node.child_by_field_name("value").is_some_and(is_function) => {
                ("defined", file.field(node, "key"))
            }
            "import_statement" => return false,
            _ => ("defined", file.field(node, "name")),
        };
        names.extend(words(&name).last().map(|name| (how, name.to_owned())));
        !is_function(node)
    });
    names
}

/// A failure in a line.
pub(crate) fn message(case: &Case) -> String {
    let said = case
        .failure
        .as_ref()
        .map(|failure| one_line(without_markup(&failure.message), 200));
    said.filter(|said| !said.is_empty())
        .unwrap_or_else(|| case.outcome.to_string())
}

/// A message up to the dump of the page with which a DOM library ends it.
fn without_markup(message: &str) -> &str {
    static DUMP: LazyLock<Regex> = LazyLock::new(|| {
        let start =
            r"\n\s*(Here are the |There are no accessible|Ignored nodes:|<[A-Za-z])| within: <";
        Regex::new(start).expect("a valid pattern")
    });
    DUMP.split(message).next().unwrap_or(message)
}

pub(crate) fn exit_message(exit: &Exit) -> String {
    let last = exit.output.lines().rfind(|line| !line.trim().is_empty());
    one_line(
        &format!("exit status {} {}", exit.code, last.unwrap_or_default()),
        200,
    )
}
