//! Matching the cases that a runner reports to the tests found in a file.

use std::collections::HashMap;
use std::path::Path;

use ibni_evidence::case::Case;

use crate::find::{SEPARATOR, Test, WILDCARD};
use crate::syntax::{Language, words};

/// What tells a case from all others in any run: its file, its name, and how many like it precede it.
pub(crate) type Key = (Option<String>, String, usize);

/// The cases that stand for tests, in order, each with its key.
pub(crate) fn keyed(cases: &[Case]) -> impl Iterator<Item = (Key, &Case)> {
    let mut seen = HashMap::new();
    cases
        .iter()
        .filter(|case| !case.did_not_load())
        .map(move |case| {
            let count = seen.entry((&case.file, &case.name)).or_insert(0);
            *count += 1;
            ((case.file.clone(), case.name.clone(), *count - 1), case)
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
    let mut bound = Bound {
        rows: vec![Vec::new(); tests.len()],
        strays: Vec::new(),
    };
    for (key, case) in keyed(cases).filter(|(_, case)| may_lie_in(case, path)) {
        let segments = segments(matcher.language, &case.name);
        match matcher.best(&segments, case, key.2) {
            Some(test) => bound.rows[test].push(key),
            None => bound
                .strays
                .push((key, segments.last().cloned().unwrap_or_default())),
        }
    }
    // A test with subtests is reported under its own name only when it fails outside them.
    for (rows, test) in bound.rows.iter_mut().zip(tests) {
        let below = format!("{}{SEPARATOR}", test.pattern);
        let subtest = rows.first().filter(|(_, name, _)| name.starts_with(&below));
        rows.extend(subtest.map(|(file, ..)| (file.clone(), test.pattern.clone(), 0)));
    }
    bound
}

/// Whether a case, or a failure to load, may belong to a file. JUnit need not name one.
pub(crate) fn may_lie_in(case: &Case, path: &str) -> bool {
    case.file.as_deref().is_none_or(|file| file == path)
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

/// A runner's name for a case in `path`, as the parser would give it: with no project, file or
/// module before it. There is none if it lies in another Rust module.
pub(crate) fn name_within(path: &str, name: &str) -> Option<String> {
    let language = Language::of(path);
    let name = name.trim().replace(" › ", SEPARATOR);
    let mut name = name.as_str();
    while let Some((head, rest)) = name.split_once(SEPARATOR).or(name.split_once("::"))
        && (Path::new(path).ends_with(head) || (head.starts_with('[') && head.ends_with(']')))
    {
        name = rest;
    }
    let segments = segments(language, name);
    let mut modules = Vec::from_iter(path.rsplit_once('.').map_or(path, |it| it.0).split('/'));
    let mut needed = 0;
    match language {
        Some(Language::Rust) => {
            modules.pop_if(|last| ["mod", "lib", "main"].contains(last));
            let below_src = modules.iter().rev().position(|name| *name == "src");
            needed = below_src.filter(|_| !modules.contains(&"bin")).unwrap_or(0);
        }
        Some(Language::Python) => {}
        _ => modules.clear(),
    }
    let is_path = |count: &usize| segments[..*count] == modules[modules.len() - count..];
    let count = (needed..segments.len().min(modules.len() + 1)).rfind(is_path)?;
    Some(segments[count..].join(SEPARATOR))
}

/// Whether a runner would give this name to a test in `path`, or to one of its rows.
pub(crate) fn is_called(path: &str, pattern: &str, name: &str) -> bool {
    let has_rows_below = Language::of(path).is_some_and(Language::is_compiled);
    name_within(path, name).is_some_and(|name| match pattern.contains(WILDCARD) {
        true => fits(pattern, &name),
        false => {
            name == pattern
                || (has_rows_below && name.starts_with(&format!("{pattern}{SEPARATOR}")))
        }
    })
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
        let (mut literal, mut wild) = (HashMap::<_, Vec<_>>::new(), Vec::new());
        for (index, test) in tests.iter().enumerate() {
            if test.by_file || test.pattern.contains(WILDCARD) {
                wild.push(index);
                continue;
            }
            literal.entry(test.pattern.clone()).or_default().push(index);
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

    /// The test that explains most of a case's name. Segments before its own name are modules or
    /// projects; those after are rows or subtests.
    fn best(&self, segments: &[String], case: &Case, repeat: usize) -> Option<usize> {
        let is_there = |test: &usize| {
            case.line
                .is_some_and(|line| self.tests[*test].lines.contains(&(line as usize)))
        };
        let mut matches = Vec::new();
        for start in 0..segments.len() {
            for end in start + 1..=segments.len() {
                let name = segments[start..end].join(SEPARATOR);
                if let Some(alike) = self.literal.get(&name) {
                    let by_line = alike.iter().copied().find(is_there);
                    matches.push((name.len(), by_line.unwrap_or(alike[repeat % alike.len()])));
                }
                for &index in self.wild.iter().rev() {
                    let test = &self.tests[index];
                    if test.by_file {
                        // A JUnit report may hold other files' cases, and name no file.
                        let title = segments
                            .last()
                            .map(|title| words(title))
                            .into_iter()
                            .flatten();
                        let is_own = case.file.is_some()
                            || title.take(8).all(|word| test.words.contains(word));
                        matches.extend(is_own.then_some((0, index)));
                    } else if fits(&test.pattern, &name) {
                        matches.push((test.pattern.replace(WILDCARD, "").len(), index));
                    }
                }
            }
        }
        let best = matches
            .into_iter()
            .max_by_key(|(known, test)| (*known, is_there(test)));
        best.map(|(_, test)| test)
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
