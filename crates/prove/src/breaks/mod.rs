//! Small breaks in the changed lines, and the order to try them in.

mod expressions;
mod finder;
mod hunks;
mod returns;
mod statements;

use std::collections::{BTreeSet, HashMap};
use std::ops::Range;

use ibni_evidence::one_line;
use ibni_evidence::proof::Edit;

pub(crate) use hunks::hunks;

use crate::find::{Test, rust};
use crate::syntax::{LARGEST_FILE, Parsed, words};

/// How much code is quoted on each side of a break.
const QUOTED: usize = 80;

/// The kinds of break, in the order they are tried: those that say most about a test come first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Kind {
    Boundary,
    Negation,
    Operator,
    Return,
    Statement,
    Body,
    Constant,
    Hunk,
}

/// One break of one file.
#[derive(Clone, Debug)]
pub(crate) struct Mutation {
    pub(crate) edit: Edit,
    kind: Kind,
    bytes: Range<usize>,
    replacement: Vec<u8>,
    /// The named function that it lies in.
    function: String,
    /// The names and numbers around it.
    words: BTreeSet<String>,
}

impl Mutation {
    /// The broken file; none if it would not parse, or would mean the same.
    pub(crate) fn apply(&self, source: &[u8]) -> Option<Vec<u8>> {
        let (before, after) = (&source[..self.bytes.start], &source[self.bytes.end..]);
        let broken = [before, &self.replacement, after].concat();
        let parse = |bytes| Parsed::new(&self.edit.file, bytes);
        if let (Some(old), Some(new)) = (parse(source), parse(&broken))
            && ((new.root().has_error() && !old.root().has_error())
                || (self.kind == Kind::Hunk && old.print([old.root()]) == new.print([new.root()])))
        {
            return None;
        }
        Some(broken)
    }
}

/// Every break of the lines in which `new` differs from `old`, outside test code.
pub(crate) fn of_file(path: &str, old: Option<&[u8]>, new: &[u8]) -> Vec<Mutation> {
    let before = old.unwrap_or_default();
    if new.len().max(before.len()) > LARGEST_FILE || new.contains(&0) {
        return Vec::new();
    }
    let (old_tests, new_tests) = (rust::test_code(path, before), rust::test_code(path, new));
    let hunks = hunks(before, new);
    let mut found = Vec::new();
    if let Some(file) = Parsed::new(path, new) {
        let mut changed: BTreeSet<usize> =
            hunks.iter().flat_map(|hunk| hunk.lines.clone()).collect();
        changed.retain(|line| !new_tests.iter().any(|code| code.lines.contains(line)));
        found = finder::breaks(&file, path, &changed);
    }
    let touches = |tests: &[rust::TestCode], range: &Range<usize>| {
        tests
            .iter()
            .any(|code| code.bytes.start < range.end && range.start < code.bytes.end)
    };
    // Taking a whole new file away only stops its tests from loading.
    for hunk in hunks.iter().filter(|_| old.is_some()) {
        if !touches(&old_tests, &hunk.old) && !touches(&new_tests, &hunk.new) {
            let text = String::from_utf8_lossy(&new[hunk.new.clone()]);
            found.push(Mutation {
                edit: hunk.undoing(path, before, new),
                kind: Kind::Hunk,
                bytes: hunk.new.clone(),
                replacement: before[hunk.old.clone()].to_vec(),
                function: String::new(),
                words: words(&text).map(str::to_owned).collect(),
            });
        }
    }
    found
}

fn edit(path: &str, line: usize, from: &str, to: &str) -> Edit {
    // Two long texts with one beginning would read the same once they are cut.
    let (from, to) = (one_line(from, 2000), one_line(to, 2000));
    let shared = from
        .chars()
        .zip(to.chars())
        .take_while(|(a, b)| a == b)
        .count();
    let quote = |text: &str| match shared.checked_sub(QUOTED * 3 / 4) {
        Some(_) => format!(
            "…{}",
            text.chars().skip(shared - QUOTED / 4).collect::<String>()
        ),
        None => text.to_owned(),
    };
    let [from, to] = [from, to].map(|text| one_line(&quote(&text), QUOTED));
    Edit {
        file: path.to_owned(),
        line,
        from,
        to,
    }
}

/// The breaks that have not been tried.
pub(crate) struct Queue {
    waiting: Vec<Mutation>,
    /// How many were taken from each line, so that the search spreads before it deepens.
    taken: HashMap<(String, usize), usize>,
}

impl Queue {
    pub(crate) fn new(waiting: Vec<Mutation>) -> Self {
        Self {
            waiting,
            taken: HashMap::new(),
        }
    }

    pub(crate) fn len(&self) -> usize {
        self.waiting.len()
    }

    /// The break that a test is likeliest to catch. The choice depends on nothing but the code.
    pub(crate) fn take_for(&mut self, file: &str, test: &Test) -> Option<Mutation> {
        let title = test.name.to_lowercase();
        let cost = |mutation: &Mutation| {
            let function = &mutation.function;
            let named = test.words.contains(function)
                || (function.len() > 2 && title.contains(&function.to_lowercase()));
            let stem = mutation
                .edit
                .file
                .rsplit('/')
                .next()
                .and_then(|name| words(name).next());
            let near = stem.is_some_and(|stem| file.contains(stem));
            let shared = mutation.words.intersection(&test.words).count().min(3);
            let tried = self
                .taken
                .get(&(mutation.edit.file.clone(), mutation.edit.line));
            let appeal = 6 * usize::from(named) + 2 * usize::from(near) + shared;
            let last_resort = 4 * usize::from(mutation.kind >= Kind::Constant);
            (
                20 + last_resort + 2 * tried.unwrap_or(&0) - appeal,
                mutation.kind,
            )
        };
        let best = (0..self.waiting.len()).min_by_key(|index| cost(&self.waiting[*index]))?;
        let mutation = self.waiting.remove(best);
        *self
            .taken
            .entry((mutation.edit.file.clone(), mutation.edit.line))
            .or_default() += 1;
        Some(mutation)
    }
}
