//! Matching the cases that a runner reports to the tests found in a file.

use std::collections::HashMap;
use std::path::Path;

use ibni_evidence::case::Case;

use crate::find::{SEPARATOR, Test, WILDCARD};
use crate::syntax::Language;

/// What tells a case from all others in any run: its file, its name, and how many like it precede it.
pub(crate) type Key = (Option<String>, String, usize);

/// The cases that stand for tests, in order, each with its key.
pub(crate) fn keyed(cases: &[Case]) -> impl Iterator<Item = (Key, &Case)> {
    let mut seen = HashMap::new();
    cases
        .iter()
        .filter(|case| !case.did_not_load())
        .map(move |case| {
            // Where a Rust or Go test lies is often known only if it fails.
            let compiled = case
                .file
                .as_deref()
                .and_then(Language::of)
                .is_some_and(Language::is_compiled);
            let file = case.file.clone().filter(|_| !compiled);
            let count = seen.entry((file.clone(), &case.name)).or_insert(0);
            *count += 1;
            ((file, case.name.clone(), *count - 1), case)
        })
}

/// The cases of one file.
#[derive(Default)]
pub(crate) struct Bound {
    /// For each of its tests, the keys of its rows.
    pub(crate) rows: Vec<Vec<Key>>,
    /// Cases that may be its own and match no test, each with its title.
    pub(crate) strays: Vec<(Key, String)>,
}

pub(crate) fn bind(path: &str, tests: &[Test], cases: &[Case]) -> Bound {
    let matcher = Matcher::new(path, tests);
    let mut rows: Vec<Vec<(usize, Key)>> = vec![Vec::new(); tests.len()];
    let mut strays = Vec::new();
    for (key, case) in keyed(cases).filter(|(_, case)| may_lie_in(case, path)) {
        let segments = segments(matcher.language, &case.name);
        match matcher.best(&segments, case, key.2) {
            Some((test, extra)) => rows[test].push((extra, key)),
            None => strays.push((key, segments.last().cloned().unwrap_or_default())),
        }
    }
    let closest = |mut rows: Vec<(usize, Key)>| {
        // `tests::adds` in lib.rs must not claim `money::tests::adds`.
        let least = rows.iter().map(|(extra, _)| *extra).min();
        rows.retain(|(extra, _)| matcher.language != Some(Language::Rust) || Some(*extra) == least);
        rows.into_iter().map(|(_, key)| key).collect()
    };
    Bound {
        rows: rows.into_iter().map(closest).collect(),
        strays,
    }
}

/// Whether a case, or a failure to load, may belong to a file.
pub(crate) fn may_lie_in(case: &Case, path: &str) -> bool {
    let Some(file) = case.file.as_deref() else {
        return true;
    };
    let folder = |path| Path::new(path).parent().unwrap_or(Path::new(""));
    match Language::of(path) {
        _ if file == path => true,
        Some(Language::Go) => !file.ends_with(".go") && folder(path) == Path::new(file),
        // A runner may name the root of the crate instead.
        Some(Language::Rust) => {
            let is_root = ["/lib.rs", "/main.rs"]
                .iter()
                .any(|root| file.ends_with(root));
            is_root && Path::new(path).starts_with(folder(file))
        }
        _ => false,
    }
}

fn segments(language: Option<Language>, name: &str) -> Vec<String> {
    let name = match language {
        Some(Language::Python) => {
            let name = name.split('[').next().unwrap_or(name);
            name.replace("::", SEPARATOR).replace('.', SEPARATOR)
        }
        Some(Language::Rust) => name.replace("::", SEPARATOR),
        Some(Language::Go) => name.replace('/', SEPARATOR),
        _ => name.to_owned(),
    };
    name.split(SEPARATOR)
        .map(|segment| segment.trim().to_owned())
        .collect()
}

struct Matcher<'a> {
    language: Option<Language>,
    tests: &'a [Test],
    literal: HashMap<String, Vec<usize>>,
    wild: Vec<usize>,
}

impl<'a> Matcher<'a> {
    fn new(path: &str, tests: &'a [Test]) -> Self {
        let language = Language::of(path);
        let module = rust_module(path)
            .map(|name| format!("{name}{SEPARATOR}"))
            .unwrap_or_default();
        let (mut literal, mut wild) = (HashMap::<_, Vec<_>>::new(), Vec::new());
        for (index, test) in tests.iter().enumerate() {
            if test.by_file || test.pattern.contains(WILDCARD) {
                wild.push(index);
                continue;
            }
            literal
                .entry(format!("{module}{}", test.pattern))
                .or_default()
                .push(index);
            // A Python mixin's test is reported under each class that inherits it.
            if language == Some(Language::Python) && test.title() != test.pattern {
                literal
                    .entry(test.title().to_owned())
                    .or_default()
                    .push(index);
            }
        }
        Self {
            language,
            tests,
            literal,
            wild,
        }
    }

    /// The test that explains most of a case's name, and how many segments come before its own.
    /// Segments after its own are rows or subtests.
    fn best(&self, segments: &[String], case: &Case, repeat: usize) -> Option<(usize, usize)> {
        let mut matches = Vec::new();
        for start in 0..segments.len() {
            for end in start + 1..=segments.len() {
                let name = segments[start..end].join(SEPARATOR);
                if let Some(alike) = self.literal.get(&name) {
                    let line = case.line.map(|line| line as usize);
                    let holds = |index: &&usize| {
                        line.is_some_and(|line| self.tests[**index].lines.contains(&line))
                    };
                    let test = alike
                        .iter()
                        .find(holds)
                        .unwrap_or(&alike[repeat % alike.len()]);
                    matches.push((name.len(), *test, start));
                }
                for &index in self.wild.iter().rev() {
                    let test = &self.tests[index];
                    if test.by_file || fits(&test.pattern, &name) {
                        let known = if test.by_file {
                            0
                        } else {
                            test.pattern.replace(WILDCARD, "").len()
                        };
                        matches.push((known, index, start));
                    }
                }
            }
        }
        let line = case.line.map(|line| line as usize);
        let is_there =
            |test: usize| line.is_some_and(|line| self.tests[test].lines.contains(&line));
        let best = matches
            .into_iter()
            .max_by_key(|(known, test, _)| (*known, is_there(*test)));
        best.map(|(_, test, start)| (test, start))
    }
}

/// The name of the module that a Rust file is; none for what may be the root of a crate.
fn rust_module(path: &str) -> Option<&str> {
    let mut names = path.strip_suffix(".rs")?.rsplit('/');
    match (names.next()?, names.next().unwrap_or_default()) {
        ("mod", folder) => Some(folder).filter(|folder| *folder != "tests"),
        ("lib" | "main", _) | (_, "" | "tests" | "bin" | "examples" | "benches") => None,
        (name, _) => Some(name),
    }
}

fn fits(pattern: &str, name: &str) -> bool {
    let mut pieces = pattern.split(WILDCARD);
    let (first, last) = (
        pieces.next().unwrap_or_default(),
        pieces.next_back().unwrap_or_default(),
    );
    let middle = name
        .strip_prefix(first)
        .and_then(|rest| rest.strip_suffix(last));
    let after = |rest: &'_ str, piece| rest.find(piece).map(|at: usize| at + str::len(piece));
    middle.is_some_and(|middle| {
        pieces
            .try_fold(0, |done, piece| Some(done + after(&middle[done..], piece)?))
            .is_some()
    })
}
